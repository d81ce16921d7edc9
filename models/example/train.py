"""Trains the example on scikit-learn's digits, and writes its weights. Run it from this folder."""

import safetensors.torch
import torch
from network import build
from sklearn.datasets import load_digits
from torch.nn import functional

torch.manual_seed(0)
digits = load_digits()
images = (torch.tensor(digits.images, dtype=torch.float32)[:, None] / 16 - 0.3) / 0.4
labels, model = torch.tensor(digits.target), build(8)
optimiser = torch.optim.Adam(model.parameters(), 3e-3)
for _ in range(15):
    for rows in torch.randperm(len(images)).split(64):
        optimiser.zero_grad()
        functional.cross_entropy(model(images[rows]), labels[rows]).backward()
        optimiser.step()
safetensors.torch.save_file(model.state_dict(), "digits.safetensors")
