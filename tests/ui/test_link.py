import pytest
import streamlit as st

from whyscope.ui.link import Choice


@pytest.fixture
def state(monkeypatch):
    """A stand-in, because the real browser sends these orders of events only once in dozens of tries."""
    monkeypatch.setattr(st, "session_state", {"address": {}})
    monkeypatch.setattr(st.query_params.__class__, "to_dict", lambda _: {})
    return st.session_state


def test_a_replaced_widgets_old_value_does_not_undo_a_choice(state):
    choice = Choice("class", 285, int)
    old = choice.bound()
    state[old["key"]] = 285
    choice.write(281)
    new = choice.bound()
    old["on_change"]()
    assert (choice.read(), new["value"]) == (281, 281)
    assert new["key"] != old["key"]


def test_a_change_and_its_undoing_both_count_with_no_run_between(state):
    choice = Choice("seed", 0, int)
    widget = choice.bound()
    for value in (5, 0):
        state[widget["key"]] = value
        widget["on_change"]()
        assert choice.read() == value
