"""Each model of the catalogue, against the same model loaded the way its own library loads it."""

import numpy as np
import pytest
import torch
from PIL import Image

import whyscope as ws
from whyscope.inputs.samples import SAMPLES
from whyscope.loading.catalogue import catalogue


def by_timm(repository):
    import timm

    module = timm.create_model(f"hf-hub:{repository}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(module))
    names = timm.data.ImageNetInfo(timm.data.infer_imagenet_subset(module))
    return transform, module, [names.index_to_description(index) for index in range(module.num_classes)]


def by_transformers(repository):
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    processor = AutoImageProcessor.from_pretrained(repository)
    module = AutoModelForImageClassification.from_pretrained(repository, use_safetensors=True).eval()
    return (
        lambda image: processor(image, return_tensors="pt")["pixel_values"][0],
        lambda images: module(images).logits,
        [module.config.id2label[index] for index in range(module.config.num_labels)],
    )


@pytest.mark.pretrained
@pytest.mark.parametrize("card", catalogue().values(), ids=catalogue())
def test_preprocessing_scores_and_labels_are_the_librarys_own(card):
    model = ws.load_model(card.name, device="cpu")
    prepare, score, labels = {"timm": by_timm, "transformers": by_transformers}[card.library](card.repository)
    assert (list(model.labels), model.notes) == (labels, ())

    for height, width in [(300, 451), (500, 333), (224, 224), (31, 97)]:
        noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))
        found = model.network.preprocessing.prepare(noise).tensor
        torch.testing.assert_close(found, prepare(noise), atol=1e-5, rtol=0)

    cat = SAMPLES["cat"].photo().image
    prediction = ws.predict(model, cat)
    with torch.no_grad():
        np.testing.assert_allclose(prediction.logits, score(prepare(cat)[None])[0], atol=1e-4)
    assert "cat" in prediction.top(1)[0][1]
