import pytest
import torch
from torch import nn
from torchvision.models import get_model

from explainers.operators.deeplift import contributions
from explainers.operators.trace import trace
from tests.operators.helpers import frozen, logit_change

BOTH_RULES = ["rescale", "reveal_cancel"]


def responsive(name, images):
    """Freshly made, these models barely react to their input, and any rule would seem to add up."""
    model = frozen(get_model(name))
    for weight_name, weight in model.named_parameters():
        if weight_name.endswith("layer_scale"):
            weight.uniform_(0.5, 1)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.train().momentum = 1.0
    model(images)
    *_, head = (module for module in model.modules() if isinstance(module, nn.Linear))
    head.weight.normal_(0, 0.1)
    return model.eval()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("resnet18", BOTH_RULES),
        ("densenet121", BOTH_RULES),
        ("efficientnet_b0", BOTH_RULES),
        ("convnext_tiny", ["rescale"]),
    ],
)
def test_contributions_add_up_to_the_logits_change(name, rules):
    images = torch.randn(4, 3, 64, 64)
    x, reference = images[:1], images[1:2].zero_()
    model = responsive(name, images)
    weights = torch.eye(1000)[(model(x) - model(reference)).argmax()]
    change = logit_change(model, x, reference, weights)
    assert change >= 1

    graph = trace(model, reference)
    for rule in rules:
        total = float(contributions(graph, x, reference, weights, rule=rule).values.sum())
        print(f"{name}, {rule}: the logit moves by {change:.1f}, error {abs(total / change - 1):.5%}")
        assert total == pytest.approx(change, rel=1e-3)
