"""`whyscope roar`."""

from typing import Annotated

import typer

from explainers.engine.run import Run
from explainers.errors import WhyscopeError
from whyscope.cli import terminal
from whyscope.cli.data_flags import SMALL, JsonFlag, LabelFlag, RankFlag, SeedFlag, open_with_bar
from whyscope.cli.model_flags import DeviceFlag, load
from whyscope.cli.progress import parts_bar


def roar(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A sample's name, a folder, a zip or a table.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder for the report and the table.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for several. Without it, four of the paper's methods."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model", metavar="MODEL", help="The model to explain. Without it, a small network is trained."
        ),
    ] = None,
    label: LabelFlag = None,
    mode: Annotated[str, typer.Option(metavar="NAME", help="roar, kar or recursive.")] = "roar",
    retrain: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="small, own (the model's architecture) or head (an approximation)."
        ),
    ] = "small",
    fractions: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Shares to remove. Without it, 0.1,0.3,0.5,0.7,0.9.")
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Trainings for each point.")] = 5,
    size: Annotated[
        int | None,
        typer.Option(metavar="PIXELS", help="The small network's input size. Without it, at most 64."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Of each training.")] = None,
    rank: RankFlag = "signed",
    seed: SeedFlag = 0,
    device: DeviceFlag = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how long it would take.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove what each method ranks highest, retrain, and compare with random removal.

    After an interruption, the same command goes on where it stopped.
    """
    from whyscope.charts.captions import roughly
    from whyscope.cli import reporting
    from whyscope.cli.out_folder import OutFolder
    from whyscope.evaluation.roar import RoarRequest
    from whyscope.evaluation.roar_result import RoarResult
    from whyscope.evaluation.roar_settings import FRACTIONS, METHODS, RoarSettings
    from whyscope.evaluation.work import Work
    from whyscope.findings import findings_of
    from whyscope.store.parts import KeptParts

    settings = RoarSettings.checked(
        methods=method or METHODS,
        fractions=FRACTIONS if fractions is None else _numbers(fractions),
        **{"mode": mode, "retrain": retrain, "repeats": repeats, "size": size, "epochs": epochs},
        **{"rank": rank, "seed": seed},
    )
    if out is None and not estimate:
        raise WhyscopeError("Missing option '--out'. Name a folder for the report, or ask for --estimate.")
    folder = None if out is None or estimate else OutFolder(out, [])
    work = Work(
        open_with_bar(data, label),
        None if model is None or model == SMALL else load(model, device),
        settings,
        device,
    )
    parts = KeptParts(Run())
    with parts_bar(parts):
        stages = RoarRequest(work.data, work.model, settings, device).stages(parts.run)
    seconds = sum(stage.seconds for stage in stages.values())
    if folder is None:
        terminal.say_json({"seconds": round(seconds)}) if as_json else terminal.say(
            f"It would take {roughly(seconds)}."
        )
        return
    terminal.note(f"This takes {roughly(seconds)} from the start.")
    parts.plan(stages)
    with parts_bar(parts), work.performed(parts) as outcome:
        result, findings = RoarResult.of(outcome), findings_of(outcome)
        rows = result.table.to_dict("records")
        files = reporting.write(folder, mode, f"Retraining on {work.data.name}", findings, rows)
    if as_json:
        fields = ("verdicts", "racu", "explained", "retrained", "notes", "skipped")
        tables = {"table": rows, "without_retraining": result.without_retraining.to_dict("records")}
        terminal.say_json({name: getattr(result, name) for name in fields} | tables | {"files": files})
    else:
        reporting.say(findings, files)


def _numbers(text: str) -> list[float] | str:
    """Text that holds no numbers is left for the settings to refuse."""
    try:
        return [
            float(part[:-1]) / 100 if part.endswith("%") else float(part)
            for part in text.replace(",", " ").split()
        ]
    except ValueError:
        return text
