"""Builds a card's model from its downloaded files. Every weight must be there and be used."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from explainers.engine.seeding import global_randomness
from explainers.errors import WhyscopeError
from whyscope.loading.cards import ModelCard
from whyscope.loading.download import ModelFiles


def build(card: ModelCard, files: ModelFiles) -> tuple[nn.Module, tuple[str, ...] | None]:
    """The model, and the labels that its repository gives, if any."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        config = json.loads(files.config.read_bytes())
        weights = load_file(files.weights)
    except (OSError, ValueError, SafetensorError) as error:
        raise WhyscopeError(
            f"The files of {card.name} are damaged ({error}). "
            f"Delete {files.weights.parent} and load the model again."
        ) from error
    builder = _build_timm if card.library == "timm" else _build_transformers
    try:
        with global_randomness(0):
            return builder(card, config, weights)
    except WhyscopeError:
        raise
    except Exception as error:  # the libraries raise anything on a configuration that they don't know
        raise WhyscopeError(
            f"{card.library} cannot build {card.repository} ({type(error).__name__}: {error}). "
            f"Check the card's `library`, or upgrade {card.library}."
        ) from error


def _build_timm(
    card: ModelCard, config: dict[str, Any], weights: dict[str, Tensor]
) -> tuple[nn.Module, tuple[str, ...] | None]:
    import timm

    architecture = config.get("architecture")
    if not isinstance(architecture, str) or not timm.is_model(architecture):
        raise WhyscopeError(
            f"{card.repository} names no architecture that timm knows. "
            "Check the card's `library`, or upgrade timm."
        )
    arguments = {"num_classes": config["num_classes"], **config.get("model_args", {})}
    # Not `create_model`: through it, a repository's arguments could name a local file to unpickle.
    module = timm.models.model_entrypoint(architecture)(pretrained=False, **arguments)
    expected = module.state_dict()
    _require_exact_fit(
        card,
        missing=expected.keys() - weights.keys(),
        unused=weights.keys() - expected.keys(),
        misshapen=[
            key for key in expected.keys() & weights.keys() if expected[key].shape != weights[key].shape
        ],
    )
    module.load_state_dict(weights, strict=True)
    names = config.get("label_names")
    return module, tuple(map(str, names)) if isinstance(names, list) else None


def _build_transformers(
    card: ModelCard, config: dict[str, Any], weights: dict[str, Tensor]
) -> tuple[nn.Module, tuple[str, ...] | None]:
    from transformers import CONFIG_MAPPING, MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING

    model_type = config.get("model_type")
    known = (
        model_type in CONFIG_MAPPING and CONFIG_MAPPING[model_type] in MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
    )
    if not known:
        raise WhyscopeError(
            f"{card.repository} is not an image classifier that transformers itself provides, and code "
            "from a repository is never run. Check the card's `library`, or pass the loaded module instead."
        )
    if config.get("problem_type") in ("multi_label_classification", "regression"):
        raise WhyscopeError(
            f"{card.repository} is made for {config['problem_type'].replace('_', ' ')}, and Whyscope would "
            "misread its scores. Choose a model that picks one class out of several."
        )
    with _quiet_transformers():
        settings = CONFIG_MAPPING[model_type].from_dict(config)
        classes = MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING[type(settings)]
        if isinstance(classes, tuple):
            named = [one for one in classes if one.__name__ in (settings.architectures or ())]
            classes = (named or classes)[0]
        # Through `from_pretrained`, because it knows how older checkpoints' keys were renamed.
        module, report = classes.from_pretrained(
            None,
            config=settings,
            state_dict={key: tensor.clone() for key, tensor in weights.items()},  # let go of the mapped file
            dtype=torch.float32,
            attn_implementation="eager",  # plain operators, which tracing and export can follow
            ignore_mismatched_sizes=True,  # so that they are reported, and refused below
            output_loading_info=True,
        )
    _require_exact_fit(
        card,
        missing=report["missing_keys"],
        unused=report["unexpected_keys"],
        misshapen=[entry[0] for entry in report["mismatched_keys"]],
    )
    if "id2label" not in config:
        return module, None
    return module, tuple(str(settings.id2label[index]) for index in range(len(settings.id2label)))


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def _require_exact_fit(card: ModelCard, **faults: Iterable[str]) -> None:
    found = []
    for fault, keys in faults.items():
        if names := sorted(keys):
            more = f" and {len(names) - 4} more" if len(names) > 4 else ""
            found.append(f"{fault}: {', '.join(names[:4])}{more}")
    if found:
        raise WhyscopeError(
            f"The weights of {card.repository} do not fit its architecture ({'; '.join(found)}). "
            "Choose a repository that holds a whole trained classifier, with its head."
        )
