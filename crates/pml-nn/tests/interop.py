"""The Python side of interop.rs. Its argument is a folder."""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

folder = Path(sys.argv[1])
rows = load_file(folder / "rows.safetensors")["rows"]
model = nn.Sequential(
    nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.LayerNorm(8), nn.Linear(8, 1)
)
model.load_state_dict(load_file(folder / "network/state.safetensors"))
outputs = {"loaded": model.eval()(rows).detach()}

optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
model.train()(rows).square().mean().backward()
optimizer.step()
outputs["trained"] = model.eval()(rows).detach()
assert not torch.allclose(outputs["loaded"], outputs["trained"], atol=1e-3)
save_file(model.state_dict(), folder / "weights.safetensors")
save_file(outputs, folder / "outputs.safetensors")
