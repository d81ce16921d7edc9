"""Which concepts the model's answer depends on, with a bound on false discoveries."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from explainers.concepts import skit_draws
from explainers.concepts.betting import fewest_steps, rejection_steps
from explainers.concepts.skit import Draws, wealth_of
from explainers.declare.options import Options, option
from explainers.errors import WhyscopeError
from whyscope.analyses.declare import Answer, Question, analysis
from whyscope.analyses.list_options import Names
from whyscope.analyses.materials import CONCEPTS_IN_PICTURES
from whyscope.classes import short_label
from whyscope.concepts.evidence import ConceptsInPictures, Evidence
from whyscope.evaluation.source import small_uri
from whyscope.findings.finding import Picture
from whyscope.findings.skit import Tested, skit_finding
from whyscope.inputs.datasets.wording import listed
from whyscope.model import Model

MOST_CONDITIONAL = 50  # concepts
_FEW_CALLED = 10  # pictures
_LEAST_CORRELATION = 0.1


class SkitOptions(Options):
    test: Literal["global", "conditional", "local"] = option(
        "global",
        "Global (SKIT): does the logit go with the concept? Conditional (c-SKIT): even with the other "
        "concepts fixed? Local (x-SKIT): does one picture's amount of it make a difference?",
    )
    given: Names = option(
        "",
        "Concepts to hold at the picture's amounts, by number or name, with commas between.",
        only_with=("test", ("local",)),
    )
    level: float = option(0.05, "The false discovery rate that is allowed.", low=0.001, high=0.5)
    pictures: int = option(
        1000, "The most pictures to read. More can show weaker links.", low=50, high=10_000
    )


@analysis(
    "skit",
    title="SKIT",
    asks="Which concepts pass a test?",
    summary="Bets that the class's logit depends on each concept, and bounds the false discoveries. Options "
    "include c-SKIT and x-SKIT.",
    paper="Teneggi and Sulam 2024",
    kinds=("image",),
    takes=CONCEPTS_IN_PICTURES,
    has_target=True,
    picture_with=("test", "local"),
)
def skit(question: Question[Model, ConceptsInPictures], options: SkitOptions) -> Answer:
    model, given, run = question.model, question.given, question.run
    if (options.test == "local") != (given.picture is not None):
        raise WhyscopeError(
            "The local test is about one picture, and no other test takes one. Give both test=local and a "
            'picture (--picture, or "picture" in x), or neither.'
        )
    generator = np.random.default_rng(question.seed)
    if given.lens is None:
        evidence = Evidence.of_annotated(model, given.data, options.pictures, generator, run)
    else:
        evidence = Evidence.of_found(given.lens, given.data, options.pictures, generator, run)
    held = _places(options.given, evidence.names)
    tested = [place for place in range(len(evidence.names)) if place not in held]
    _require_feasible(options, len(tested), len(evidence.fresh))

    target = question.target
    if target is None and given.lens is not None:
        target = given.lens.bank.target
    explained, own = None, np.zeros(len(evidence.names))
    if given.picture is not None:
        seen = model.network.preprocessing.prepare(given.picture.image)
        own_logits, own = evidence.of_picture(seen)
        target = int(own_logits.argmax()) if target is None else target
        explained = Picture(uri=small_uri(seen.pixels), caption="This picture", name=given.picture.name)
    logits, amounts = evidence.read()
    _require_feasible(options, len(tested), len(logits))
    target = int(np.bincount(logits.argmax(1)).argmax()) if target is None else target
    draws = []
    for place in tested:
        run.check()
        draws.append(_draws(options.test, logits[:, target], amounts - own, place, held, generator))
    wealth = wealth_of(draws, run)

    label, called = short_label(model.labels[target]), int((logits.argmax(1) == target).sum())
    notes = (*evidence.notes, *evidence.pool.notes)
    if called < _FEW_CALLED:
        notes += (f"The model calls only {called} of these pictures “{label}”, so they say little of it.",)
    layer = evidence.pool.reader.head.cut.layer.name
    table = _table([evidence.names[place] for place in tested], draws, wealth, options.level)
    if options.test == "local":
        table["share_below"] = (amounts < own).mean(0)[tested]
    shown = Tested(
        test=options.test,
        level=options.level,
        label=label,
        held=[evidence.names[place] for place in held],
        table=table,
        wealth=wealth,
        faces=[] if given.lens is None else [given.lens.bank.concepts[place].patches[:1] for place in tested],
        explained=explained,
        origin=f"{len(logits):,} pictures of “{given.data.name}”. Model: {model.name}, at the layer {layer}.",
        notes=notes,
    )
    summary = {"target": model.labels[target], "layer": layer, "pictures": len(logits)}
    return Answer((skit_finding(shown),), table, summary | {"steps": wealth.shape[1]})


def _draws(
    test: str,
    outputs: np.ndarray,
    amounts: np.ndarray,
    place: int,
    held: list[int],
    generator: np.random.Generator,
) -> Draws:
    if test == "global":
        return skit_draws.paired(outputs, amounts[:, place])
    if test == "conditional":
        return skit_draws.neighboured(outputs, amounts[:, place], np.delete(amounts, place, 1), generator)
    return skit_draws.matched(outputs, amounts[:, place], amounts[:, held], generator)


def _table(names: list[str], draws: Sequence[Draws], wealth: np.ndarray, level: float) -> pd.DataFrame:
    rejected_at = rejection_steps(wealth, level)
    steps = np.where(rejected := rejected_at > 0, rejected_at, wealth.shape[1])
    correlations = np.array([one.correlation for one in draws])
    # A link need have no direction: the logit may be high at both ends. Each step correlates two pictures.
    least = max(_LEAST_CORRELATION, 2 / np.sqrt(2 * wealth.shape[1]))
    ways = np.select([correlations > least, correlations < -least], ["for", "against"], "unclear")
    return pd.DataFrame(
        {
            "concept": names,
            "rejected": rejected,
            "steps": steps,
            "wealth": wealth[np.arange(len(names)), steps - 1],
            "correlation": correlations,
            "direction": np.where(rejected, ways, ""),
        }
    )


def _places(given: str, names: Sequence[str]) -> list[int]:
    known = {str(place + 1): place for place in range(len(names))}
    known |= {name.casefold(): place for place, name in enumerate(names)}
    words = [word.strip() for word in given.replace("\n", ",").split(",") if word.strip()]
    if unknown := [word for word in words if word.casefold() not in known]:
        raise WhyscopeError(
            f"There is no concept {listed(unknown[:1])} to hold. Give numbers from 1 to {len(names)}, or "
            f"names among {listed(names)}."
        )
    return sorted({known[word.casefold()] for word in words})


def _require_feasible(options: SkitOptions, concepts: int, pictures: int) -> None:
    if not concepts:
        raise WhyscopeError("Every concept is held, so none is left to test. Name fewer as given.")
    steps = fewest_steps(concepts / options.level)
    if options.test == "conditional":
        if concepts > MOST_CONDITIONAL:
            raise WhyscopeError(
                f"The conditional test takes {MOST_CONDITIONAL} concepts at most, and there are {concepts}. "
                "Keep fewer columns, or choose another test."
            )
        steps = max(steps, 2 * concepts)  # for its regression on the others
    if skit_draws.steps_from(pictures, options.test) < steps:
        needed = (steps + 1) * skit_draws.PICTURES_A_STEP[options.test]
        raise WhyscopeError(
            f"The {options.test} test of these concepts needs at least {needed:,} different pictures that "
            f"they were not learned from, and has {pictures:,}. Give more, raise the option pictures, or "
            "learn the concepts from fewer."
        )
