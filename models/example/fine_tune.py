"""`python fine_tune.py FOLDER OUT.pt`: an ordinary training script, for docs/your-own-model.md."""

import sys

import timm
import torch
from torch.nn import functional
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

torch.manual_seed(0)
steps = [
    transforms.Resize((160, 160)),
    transforms.RandomHorizontalFlip(),
    transforms.ToTensor(),
    transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
]
pictures = datasets.ImageFolder(sys.argv[1], transforms.Compose(steps))
model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(pictures.classes))
optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
for epoch in range(3):
    for images, labels in DataLoader(pictures, 16, shuffle=True):
        optimiser.zero_grad()
        (loss := functional.cross_entropy(model(images), labels)).backward()
        optimiser.step()
    print(f"Epoch {epoch + 1}: loss {loss.item():.2f}")
torch.save({"epoch": epoch, "model_state_dict": model.state_dict()}, sys.argv[2])
