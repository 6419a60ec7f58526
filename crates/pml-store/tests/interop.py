"""The Python side of interop.rs. Arguments: numpy or torch, a folder, and dtype names."""

import importlib
import json
import sys
from pathlib import Path

TABLE = [[0, 2, 4], [1, 3, 5]]


def main(library_name: str, folder: Path, dtypes: list[str]) -> None:
    library = importlib.import_module(library_name)
    files = importlib.import_module(f"safetensors.{library_name}")
    safe_open = importlib.import_module("safetensors").safe_open

    expected = {name: library.asarray(TABLE, dtype=getattr(library, name)) for name in dtypes}
    expected["scalar"] = library.asarray(2.5, dtype=library.float32)
    expected["empty"] = library.zeros((0, 3), dtype=library.float32)

    ours = files.load_file(folder / "ours.safetensors")
    assert ours.keys() == expected.keys()
    for name, wanted in expected.items():
        assert (ours[name].dtype, ours[name].shape) == (wanted.dtype, wanted.shape), name
        assert ours[name].tolist() == wanted.tolist(), name
    with safe_open(folder / "ours.safetensors", library_name) as file:
        assert file.metadata() == {"writer": "pml"}

    config = json.loads((folder / "model/config.json").read_text())
    state = files.load_file(folder / "model" / config["tensor_file"])
    assert [state[key].tolist() for key in config["model"]["tensors"]] == [TABLE]

    expected["int16"] = library.asarray(TABLE, dtype=library.int16)
    files.save_file(expected, folder / "theirs.safetensors", metadata={"writer": library_name})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
