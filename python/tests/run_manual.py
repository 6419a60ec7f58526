"""Runs the Python blocks of a page in one namespace, in a scratch folder that has `data`.

usage: run_manual.py PAGE
"""

import os
import re
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    page = Path(sys.argv[1]).resolve()
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    assert blocks, f"{page} has no Python"
    with tempfile.TemporaryDirectory() as scratch:
        os.symlink(Path(__file__).resolve().parents[2] / "data", Path(scratch, "data"))
        os.chdir(scratch)
        exec("\n".join(blocks), {"__name__": "manual"})  # noqa: S102
