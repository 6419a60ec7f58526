"""The NumPy and PyTorch side of the tensor benchmark.

It answers each JSON request on standard input with one JSON line of timings.
`crates/pml-tensor/benches/tensor.rs` starts it, and times PML in the same way.
"""

import importlib
import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

# Imported by name, so that this file type-checks where PyTorch is not installed.
torch: Any = importlib.import_module("torch")

Call = Callable[[], Any]


def values(shape: list[int], salt: int) -> Any:
    at = np.arange(math.prod(shape), dtype=np.int64)
    spread = ((at * 7919 + salt * 104_729) % 8191).astype(np.float32)
    return (spread / 1024 - 4).reshape(shape)


def numpy_sigmoid(a: Any) -> Any:
    out = np.negative(a)
    np.exp(out, out=out)
    out += 1
    return np.reciprocal(out, out=out)


def numpy_softmax(a: Any) -> Any:
    out = a - a.max(axis=1, keepdims=True)
    np.exp(out, out=out)
    out /= out.sum(axis=1, keepdims=True)
    return out


def numpy_calls(a: Any, b: Any, rows: Any) -> dict[str, Call]:
    zero = np.float32(0)
    return {
        "matmul": lambda: a @ b,
        "add": lambda: a + b,
        "multiply": lambda: a * b,
        "relu": lambda: np.maximum(a, zero),
        "exp": lambda: np.exp(a),
        "sigmoid": lambda: numpy_sigmoid(a),
        "tanh": lambda: np.tanh(a),
        "sum_axis0": lambda: a.sum(0),
        "sum_axis1": lambda: a.sum(1),
        "softmax": lambda: numpy_softmax(a),
        "transposed_copy": lambda: np.ascontiguousarray(a),
        "take_rows": lambda: a.take(rows, 0),
    }


def torch_calls(a: Any, b: Any, rows: Any) -> dict[str, Call]:
    # A clone keeps the strides, and moves the data to PyTorch's own aligned memory.
    a, b, rows = (torch.from_numpy(array).clone() for array in (a, b, rows))
    return {
        "matmul": lambda: a.mm(b),
        "add": lambda: a + b,
        "multiply": lambda: a * b,
        "relu": a.relu,
        "exp": a.exp,
        "sigmoid": a.sigmoid,
        "tanh": a.tanh,
        "sum_axis0": lambda: a.sum(0),
        "sum_axis1": lambda: a.sum(1),
        "softmax": lambda: a.softmax(1),
        "transposed_copy": a.contiguous,
        "take_rows": lambda: a.index_select(0, rows),
    }


def prepare(library: str, op: str, shapes: list[list[int]]) -> Call:
    a, b = values(shapes[0], 0), values(shapes[-1], 1)
    if op in ("matmul_ta", "transposed_copy"):
        a = a.T
    if op == "matmul_tb":
        b = b.T
    at = np.arange(min(shapes[-1][0], 8192), dtype=np.int64)
    rows = at * at * 7919 % shapes[0][0]
    calls = numpy_calls if library == "numpy" else torch_calls
    return calls(a, b, rows)["matmul" if op.startswith("matmul") else op]


def best_seconds(call: Call, turn: float, batch: float) -> float:
    """The best time a call, over the batches that last at least `batch` seconds."""
    begin, calls, best = time.perf_counter(), 1, math.inf
    while time.perf_counter() - begin < turn or math.isinf(best):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        elapsed = time.perf_counter() - start
        if elapsed < batch:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return best


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        call = prepare(request["library"], request["op"], request["shapes"])
        with torch.inference_mode():
            size = float(np.abs(np.asarray(call())).sum(dtype=np.float64))
            seconds = best_seconds(call, request["turn"], request["batch"])
        print(json.dumps({"seconds": seconds, "size": size}), flush=True)


if __name__ == "__main__":
    main()
