"""`whyscope evaluate`: its flags. `judging.py` does the work."""

from pathlib import PurePath
from typing import Annotated

import typer

from explainers.errors import WhyscopeError
from whyscope.cli.data_flags import JsonFlag, LabelFlag, OutFlag, RankFlag, SeedFlag
from whyscope.cli.model_flags import DeviceFlag


def evaluate(
    source: Annotated[
        str,
        typer.Argument(
            metavar="INPUT",
            help="A picture or a .whyscope file; or a data set: a sample's name, a folder, a zip or a table.",
        ),
    ],
    out: OutFlag,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Repeat it for several. Without it: gradcam, rise, deeplift, gradient."
        ),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for several. Without it: deletion, insertion."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Without it, ResNet-18. For classes that it does not know: small, a network trained on "
            "them.",
        ),
    ] = None,
    rank: RankFlag = "signed",
    fill: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="mean, black, white or blur. Without it, each metric's own."),
    ] = None,
    steps: Annotated[int, typer.Option(metavar="N", help="Of the deletion and insertion curves.")] = 16,
    seed: SeedFlag = 0,
    target: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="One picture: a label or an index. Without it, the top class."),
    ] = None,
    region: Annotated[
        str | None,
        typer.Option(
            metavar="BOX|MASK", help="One picture: LEFT,TOP,RIGHT,BOTTOM in pixels, or a mask's file."
        ),
    ] = None,
    label: LabelFlag = None,
    pictures: Annotated[
        int | None,
        typer.Option(metavar="N", help="A data set: how many pictures to judge on. Without it, 20."),
    ] = None,
    audit: Annotated[
        bool, typer.Option("--audit", help="A data set: also measure accuracy, and search for shortcuts.")
    ] = False,
    device: DeviceFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether maps are better than random ones: for one picture, or as a leaderboard on a data set."""
    from whyscope.cli.judging import Judging
    from whyscope.cli.out_folder import OutFolder
    from whyscope.evaluation.leaderboard_settings import LeaderboardSettings
    from whyscope.inputs.images import EXTENSIONS

    ending = PurePath(source).suffix.lower()[1:]
    is_single = ending in (*EXTENSIONS, "whyscope")
    misplaced = {"--target": target, "--region": region}
    if is_single:
        misplaced = {"--label": label, "--pictures": pictures, "--audit": audit or None}  # type: ignore[dict-item]
    if ending == "whyscope":
        misplaced |= {"--method": method, "--region": region}  # type: ignore[dict-item]
    for flag, value in misplaced.items():
        if value is not None:
            kind = "a saved result" if ending == "whyscope" else "one picture" if is_single else "a data set"
            raise WhyscopeError(f"{flag} has no effect on {kind}. Leave it out.")
    given = {"methods": method, "metrics": metric, "pictures": pictures}
    settings = LeaderboardSettings.checked(
        rank=rank,
        fill=fill,
        steps=steps,
        seed=seed,
        **{name: value for name, value in given.items() if value is not None},
    )
    judging = Judging(source, model, device, settings, OutFolder(out, [source]), as_json)
    if ending == "whyscope":
        judging.saved_result(target)
    elif is_single:
        judging.picture(target, region)
    else:
        judging.data_set(label, audit)
