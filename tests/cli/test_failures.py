"""Whichever command meets the fault, it says so in one line and exits 2."""

from pathlib import Path

import pytest
import torch

from tests.fixtures.tiny import png_claiming, repository, timm_net


@pytest.fixture(params=["predict", "explain --method gradient --out out"], ids=["predict", "explain"])
def refusal(request, whyscope, card):
    def run(picture):
        ran = whyscope(request.param, picture, "--model", card)
        assert (ran.status, ran.out, ran.err.count("\n"), list(Path().glob("out/*"))) == (2, "", 1, [])
        return ran.err

    return run


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[: len(data) // 2], "is damaged or incomplete"),
        (lambda data: b"<html>Not found</html>", "is not a picture"),
        (lambda data: png_claiming(20_000, 20_000), "has too many pixels"),
    ],
    ids=["empty", "cut short", "text", "oversized"],
)
def test_a_bad_picture(refusal, spoil, words):
    Path("bad.png").write_bytes(spoil(Path("cat.png").read_bytes()))
    assert f"bad.png {words}" in refusal("bad.png")


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_non_finite_score(refusal, hub, value):
    module, config = timm_net()
    weights = module.state_dict() | {"fc.bias": torch.tensor([0, value, 0, 0, 0])}
    hub.repositories["tests/tiny"] = repository(config, weights)
    assert "non-finite" in refusal("cat.png")


def test_a_failing_download(refusal, hub):
    hub.answer_all_with = 503
    assert "HTTP 503. Try again later." in refusal("cat.png")


def test_a_wrong_card(refusal, card):
    card.write_text(card.read_text().replace("input_size", "inputsize"))
    assert "did you mean 'input_size'" in refusal("cat.png")
