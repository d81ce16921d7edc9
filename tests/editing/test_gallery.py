import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import whyscope as ws
from explainers.editing.correspondence import CellReader, Matches, vote, voters_for
from tests.evaluation import sets
from tests.fixtures import tiny
from whyscope.editing import gallery as galleries
from whyscope.editing.gallery import GallerySettings
from whyscope.findings import findings_of

COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255)}
ALL = np.ones((7, 7))


def cells(seed, count=1):
    return torch.randn(count, 49, 32, generator=torch.Generator().manual_seed(seed)).relu()


def test_a_picture_matches_itself_cell_by_cell_and_scores_one():
    matches = Matches.of(cells(0)[0], cells(0))
    assert matches.cells.tolist() == [list(range(49))]
    assert matches.scores(np.arange(49) < 9) == pytest.approx(1)


def test_a_shifted_copy_is_followed_even_past_a_better_look_alike():
    query = cells(0)[0]
    moved = query.view(7, 7, -1).roll((1, 2), (0, 1)).reshape(49, -1) + 0.1 * cells(1)[0]
    moved[0] = query[3 * 7 + 3]
    assert Matches.of(query, moved[None]).cells[0, 3 * 7 + 3] == 4 * 7 + 5


def test_the_automatic_score_equals_the_papers_steps_written_out():
    query, candidates = cells(0)[0], cells(1, 4)
    matches = Matches.of(query, candidates)
    for row, candidate in enumerate(candidates):
        likeness = [float(cell @ candidate.mean(0)) for cell in query]
        cosines = [
            float(torch.cosine_similarity(query[own], candidate[theirs], 0))
            * ((likeness[own] - min(likeness)) / (max(likeness) - min(likeness)) >= 0.55)
            for own, theirs in enumerate(matches.cells[row])
        ]
        assert matches.automatic_scores()[row] == pytest.approx(np.mean(sorted(cosines)[-5:]), rel=1e-5)


@pytest.mark.parametrize(
    ("ranked", "voters", "votes"),
    [
        ([0, 1, 1, 0, 0], 3, [1, 2, 0]),
        ([0, 1, 2, 1, 0], 2, [1, 2, 1]),
        ([1, 0, 0, 1], 4, [2, 1, 0]),
        ([2], 5, [0, 0, 1]),
    ],
)
def test_a_tie_lets_more_vote_or_at_the_end_fewer(ranked, voters, votes):
    assert vote(np.array(ranked), voters, 3).tolist() == votes


def test_twenty_vote_unless_the_gallery_or_its_classes_are_small():
    assert [
        voters_for(np.arange(n) % classes) for n, classes in ((600, 20), (600, 100), (20, 2), (2, 2))
    ] == [20, 6, 8, 1]


@pytest.fixture
def colour_reader():
    """Its features are each cell's colour."""
    net = nn.Sequential(nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return ws.load_model(net, input_size=14, mean=(0,) * 3, std=(1,) * 3, device="cpu")


@pytest.fixture
def folder(tmp_path):
    labels = np.arange(20) % 2
    noise = np.random.default_rng(0).integers(0, 60, (20, 14, 14, 3))
    pixels = np.abs(np.array(list(COLOURS.values()))[labels, None, None] - noise).astype(np.uint8)
    return sets.write(tmp_path / "colours", pixels, labels, list(COLOURS))


def red_beside_blue():
    picture = Image.new("RGB", (14, 14), "blue")
    picture.paste("red", (0, 0, 4, 14))
    return picture


def test_the_kept_cells_decide_the_vote(colour_reader, folder):
    left = np.indices((7, 7))[1] < 2
    found, other, by_pixel = (
        ws.what_if(colour_reader, red_beside_blue(), keep, mode="gallery", gallery=folder)
        for keep in (left, ~left, np.kron(left, np.ones((2, 2))))
    )
    assert (found.top(1), other.top(1)) == ([(1, "red", 1.0)], [(0, "blue", 1.0)])
    assert found.neighbours == by_pixel.neighbours
    assert len(found.neighbours) == 8 and all(one.name.startswith("red/") for one in found.neighbours)
    assert all(column < 2 and cosine > 0.95 for (_, column), _, cosine in found.neighbours[0].matches)
    assert "not by the paper's trained matcher" in found.meaning


def test_an_edit_brings_in_no_class_from_outside_the_shortlist(colour_reader, folder):
    shades = np.random.default_rng(1).integers(0, 40, (50, 14, 14, 3), np.uint8) + np.uint8([0, 0, 200])
    sets.write(folder, shades, [0] * 50, ["navy"])
    found = ws.what_if(
        colour_reader, red_beside_blue(), np.indices((7, 7))[1] < 2, mode="gallery", gallery=folder
    )
    assert found.scores[found.labels.index("red")] == 0


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_a_picture_of_the_gallery_is_refused_even_when_saved_again(colour_reader, folder, tmp_path, ending):
    photo = tiny.picture(size=(200, 200))
    photo.save(folder / "red" / "own.png")
    photo.resize((150, 150)).save(tmp_path / f"query.{ending}")
    with pytest.raises(ws.WhyscopeError, match=r"is in the gallery, as red/own\.png"):
        ws.what_if(colour_reader, tmp_path / f"query.{ending}", ALL, mode="gallery", gallery=folder)


def test_an_empty_selection_a_single_class_and_too_many_pictures_are_refused(
    colour_reader, folder, monkeypatch
):
    def ask(keep=ALL):
        ws.what_if(colour_reader, red_beside_blue(), keep, mode="gallery", gallery=folder)

    with pytest.raises(ws.WhyscopeError, match="No cell is selected"):
        ask(0.49 * ALL)
    for file in (folder / "red").iterdir():
        file.write_bytes(b"?")
    with pytest.raises(ws.WhyscopeError, match="readable pictures of two classes"):
        ask()
    monkeypatch.setattr(galleries, "MAX_PICTURES", 19)
    with pytest.raises(ws.WhyscopeError, match="at most 19 pictures"):
        ask()


def test_a_gallery_is_indexed_once_and_again_if_damaged_or_changed(card, folder, home, monkeypatch):
    model, read, counts = ws.load_model(card), CellReader.read, []
    monkeypatch.setattr(CellReader, "read", lambda self, x, run: counts.append(len(x)) or read(self, x, run))
    (folder / "red" / "broken.png").write_bytes(b"?")

    def ask():
        counts.clear()
        return ws.what_if(model, red_beside_blue(), ALL, mode="gallery", gallery=folder)

    summary, skipped = findings_of(sets.perform(folder, model, GallerySettings()))
    assert (summary.headline, skipped.headline) == (
        "20 pictures are ready to be matched",
        "1 file could not be used",
    )
    first = ask()
    assert counts == [1] and "red/broken.png is left out" in first.notes[0]
    (index,) = (home / "galleries").glob("*.npy")
    index.write_bytes(index.read_bytes()[:-9])
    assert ask().neighbours == first.neighbours and counts == [20, 1]
    (folder / "red" / "0000.png").unlink()
    assert ask() and counts == [19, 1]
