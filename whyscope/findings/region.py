"""The finding of a region that was hidden and pasted throughout a data set."""

from whyscope.editing.model_meanings import FILLS
from whyscope.evaluation.outcomes import RegionTest, Shift
from whyscope.findings.finding import Cell, Finding, Gallery, Picture, Table, Text
from whyscope.findings.setting import counted, finding, signed

_LARGE = 0.1  # a certain lead below this is called slight
_MOST_CLASSES = 40


def findings(test: RegionTest) -> list[Finding]:
    name, own = test.setting.classes[test.label], test.hidden_in_class
    captions = ("The region", "Hidden", "Pasted into another class", "A control, pasted")
    pictures = (Picture(uri=uri, caption=words) for uri, words in zip(test.examples, captions, strict=True))
    rows = [
        _row(f"Pasted: other classes called “{name}”", test.pasted),
        *([_row(f"Hidden: “{name}” recognised", own)] if own else []),
        _row("Hidden: all pictures recognised", test.hidden_in_all),
    ]
    overlap = f", which shares {test.overlap:.0%} of the region's place" if test.overlap else ""
    how = (
        f"The region was drawn on {test.drawn_on}, and covers {test.area:.1%} of it. Hidden pixels show "
        f"{FILLS[test.fill]}. Each picture's control is the same shape in another place{overlap}. Pasting "
        "has a second control: the same place, from a picture of another class. A lead is over the nearer "
        "control, with its 95% interval. If the region is part of the thing itself, an effect is no fault."
    )
    table = Table.of(("Test", "Before", "With the region", "With a control", "Beyond the controls?"), rows)
    main = finding(
        test.setting,
        with_notes=True,
        topic="Region test",
        **_conclusion(test, name),
        blocks=(Gallery(pictures=tuple(pictures)), table, Text(text=how)),
    )
    return [main, _by_class(test, name)]


def _conclusion(test: RegionTest, name: str) -> dict[str, str]:
    pasted, own, everywhere = test.pasted, test.hidden_in_class, test.hidden_in_all
    summary = (
        f"With it pasted in, {pasted.changed:.0%} of other classes' pictures are called “{name}”, against "
        f"{pasted.before:.0%} before and {max(pasted.controls):.0%} with a control region."
    )
    if own:
        summary += (
            f" With it hidden, {own.changed:.0%} of the pictures of “{name}” are recognised, against "
            f"{own.before:.0%} before and {own.controls[0]:.0%} with a control hidden."
        )
    headlines = (
        (pasted, f"Pasting the region moves answers to “{name}”"),
        (own, f"The model needs this region to recognise “{name}”"),
        (everywhere, "Hiding this region costs accuracy"),
    )
    beyond = [(shift, words) for shift, words in headlines if shift and shift.verdict == "better"]
    for shift, words in beyond:
        if min(abs(shift.changed - control) for control in shift.controls) >= _LARGE:
            return {"headline": words, "summary": summary, "tone": "warning"}
    headline = "The region matters slightly more than others of its size"
    if not beyond:
        headline = "The region matters no more than others of its size, as far as this test can tell"
    return {"headline": headline, "summary": summary, "tone": "plain"}


def _row(title: str, shift: Shift) -> list[str | Cell]:
    words = {"better": "Yes", "inconclusive": "Not clearly", "worse": "No"}[shift.verdict]
    low, high = (signed(100 * end, ".0f") for end in shift.lead_interval)
    second = f"{shift.controls[1]:.0%} from another picture" if shift.controls[1:] else ""
    return [
        Cell(text=title, small=counted(shift.count, "picture")),
        f"{shift.before:.0%}",
        f"{shift.changed:.0%}",
        Cell(text=f"{shift.controls[0]:.0%}", small=second),
        Cell(text=words, small=f"{low} to {high} points"),
    ]


def _by_class(test: RegionTest, name: str) -> Finding:
    def moved(shares: tuple[float, ...]) -> Cell:
        if not shares:
            return Cell()
        controls = " and ".join(f"{share:.0%}" for share in shares[2:])
        return Cell(text=f"{shares[0]:.0%} → {shares[1]:.0%}", small=f"control: {controls}")

    def size(shares: tuple[float, ...]) -> float:
        return abs(shares[1] - shares[0]) if shares else 0

    shown = sorted(test.by_class, key=lambda one: -max(size(one.hidden), size(one.pasted)))[:_MOST_CLASSES]
    rows = [
        [
            Cell(text=test.setting.classes[one.label], small=counted(one.count, "picture")),
            moved(one.hidden),
            moved(one.pasted),
        ]
        for one in shown
    ]
    return finding(
        test.setting,
        topic="Region test",
        headline="The same, class by class",
        summary=f"Those whose answers move most come first, up to {_MOST_CLASSES}.",
        blocks=(Table.of(("Class", "Recognised, once hidden", f"Called “{name}”, once pasted"), rows),),
        is_detail=True,
    )
