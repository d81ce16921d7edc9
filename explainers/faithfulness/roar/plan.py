"""An experiment's stages, and how long each should take."""

import math
from functools import partial

from explainers.engine.parts import Stage, seconds_for
from explainers.engine.run import Run
from explainers.faithfulness.many_maps import chunk_size, sharing_groups
from explainers.faithfulness.roar.design import Design
from explainers.faithfulness.roar.pictures import Reduced
from explainers.faithfulness.roar.rankers import Subject, title_of
from explainers.faithfulness.roar.retrainers import Head, Retrainer, Small

FIRST = "Training the network to explain"
UNRETRAINED = "Testing without retraining"
RETRAINING = "Retraining"
MASKS_ALONE = "Training on the masks alone"


def stages(design: Design, retrainer: Retrainer, given: Subject | None, run: Run) -> dict[str, Stage]:
    """Times a little of each kind of work."""
    pictures = retrainer.pictures
    steps, training = len(design.fractions), retrainer.seconds_each(run)
    untrained = retrainer.subject(retrainer.untrained(0).requires_grad_(False).eval())
    subject = given or untrained
    stages = {} if given else {FIRST: Stage(1, training)}
    size = chunk_size(subject.model.engine.input_shape)
    for group in sharing_groups(design.rankers):
        parts = math.ceil(len(pictures) / size)
        stages[ranking_stage(group)] = Stage(parts, subject.seconds_a_map(group, run) * len(pictures) / parts)
    some = pictures.test[:32]
    scoring = seconds_for(partial(subject.predicted, Reduced(pictures), some, run)) / len(some)
    stages[UNRETRAINED] = Stage(len(design.rankers), scoring * len(pictures.test) * (steps + 1))
    trainings = design.repeats * (1 + len(design.rankers) * steps)
    if isinstance(retrainer, Head) and not design.recursive:
        training = training / design.repeats + 0.3
    again = sum(
        untrained.seconds_a_map((name,), run) for name in filter(design.is_ranked_again, design.methods)
    )
    ranking = again * len(pictures) * design.repeats * (steps - 1) / trainings
    if isinstance(retrainer, Small):
        stages[MASKS_ALONE] = Stage(len(design.rankers), training)
    return stages | {RETRAINING: Stage(trainings, training + ranking, retrainer.at_once)}


def ranking_stage(group: tuple[str, ...]) -> str:
    return f"Ranking by {', '.join(map(title_of, group))}"
