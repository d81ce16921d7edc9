"""The Explain page: choose a model and a picture, and see why the model answered as it did."""

from functools import partial

from whyscope.jobs.board import BOARD
from whyscope.jobs.pictures import order_for
from whyscope.ui import frame, model_picker, settings
from whyscope.ui.cards import show_cards
from whyscope.ui.picture_picker import SAVED
from whyscope.ui.question import ask
from whyscope.ui.saved import show_saved

viewer = frame.viewer()
card, picture, look, device, seed = settings.pick_sidebar()

if (saved := SAVED.read()) is not None:
    show_saved(saved, look)
elif (model := model_picker.framed(model_picker.loaded(card, device))) is None:
    BOARD.keep_only(viewer, [])
else:
    question = ask(model, card.title, picture)
    make_order = partial(order_for, viewer.owner, model, picture, target=question.target, seed=seed)
    show_cards(question.methods, model, lambda method, options: make_order(method, options=options), look)
    frame.aside(
        "Hover over a map for its values. Drag to zoom, and double-click to zoom out. "
        "This page's address reopens what you see.",
        f"The model, {model.name}, runs on {model.device.upper()}. {model.network.preprocessing.describe()}",
    )
