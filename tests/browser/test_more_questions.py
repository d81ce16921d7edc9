"""The analyses' panel on the Explain page."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from whyscope.loading.text.card import DEFAULT_TEXT_MODEL

pytestmark = [pytest.mark.slow, pytest.mark.pretrained]


def test_an_option_changes_the_answer_and_another_kind_of_input_forgets_both(visit):
    visitor = visit("?model=table:wine&methods=random")
    page, panel = visitor.page, visitor.part("analyses")
    panel.get_by_text("Which rule is enough?", exact=True).click()
    expect(panel).to_contain_text("dashed: 95%")

    visitor.press("options-anchors")
    (field := page.get_by_role("spinbutton", name="Precision")).fill("0.7")
    field.press("Enter")
    expect(panel).to_contain_text("dashed: 70%")
    expect(page).to_have_url(re.compile("anchors.precision=0.7"))
    page.keyboard.press("Escape")
    with page.expect_download() as event:
        visitor.press("download-analysis")
    assert pd.read_csv(event.value.path())["precision"].iloc[-1] >= 0.7

    visitor.part("inputs").get_by_text("Pictures", exact=True).click()
    expect(page).not_to_have_url(re.compile("anchors"))


def test_the_linear_sample_sets_an_anchor_and_lime_against_the_truth(visit):
    visitor = visit(f"?model={DEFAULT_TEXT_MODEL}&methods=")
    visitor.choose("model", "Linear toy model")
    expect(visitor.page.locator(".stMain")).to_contain_text("Linear toy model gives positive")
    visitor.settle()
    (panel := visitor.part("analyses")).get_by_text("Which rule is enough?", exact=True).click()
    expect(panel.get_by_role("row").filter(has_text="The truth")).to_contain_text("witty")


def test_lexrank_offers_a_text_that_is_long_enough(visit):
    visitor = visit(f"?model={DEFAULT_TEXT_MODEL}&methods=&ask=lexrank")
    expect(visitor.part("analyses")).to_contain_text("this text has 1")
    expect(visitor.page.locator(".ws-error")).to_have_count(0)
    visitor.press("longer-example")
    expect(visitor.part("analyses")).to_contain_text("is the most central")
