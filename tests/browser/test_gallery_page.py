from itertools import pairwise

import pytest
from playwright.sync_api import expect


def test_a_bug_is_chosen_kept_in_the_address_and_opened_on_its_page(visitor):
    visitor.open("gallery?kind=padding&bug=over-read")
    assert "element 20" in visitor.text("findings")
    for label in ("Tails", "Last core uses the remainder of a full core"):
        with visitor.rerun():
            visitor.page.get_by_test_id("stSidebar").get_by_text(label, exact=True).click()
    visitor.open(visitor.page.url)
    assert "perCore % tile" in visitor.text("broken")
    assert "never-written" in visitor.text("findings")
    assert "No findings" in visitor.text("hidden-result")
    with visitor.rerun():
        visitor.page.get_by_text("Open the broken case").click()
    assert "y[16]" in visitor.text("verdict")


def test_a_link_to_an_unknown_bug_says_so(visitor):
    visitor.page.goto(f"{visitor.address}/gallery?kind=tails&bug=over-read")
    visitor.page.get_by_text("This link cannot be opened").wait_for()
    assert not visitor.chart("gallery.broken").count()


@pytest.mark.parametrize("width", [420, 800])
def test_on_a_narrow_screen_each_picture_follows_its_own_verdict_and_code(visitor, width):
    visitor.page.set_viewport_size({"width": width, "height": 900})
    visitor.open("gallery?kind=tails&bug=wrong-remainder")
    boxes = []
    for state, verdict, code in (
        ("broken", "1 error", "perCore % tile"),
        ("hidden", "No findings", "perCore % tile"),
        ("fixed", "No findings", "count % tile"),
    ):
        assert all(words in visitor.text(f"{state}-result") for words in (state.title(), verdict, code))
        parts = visitor.page.locator(f".st-key-{state}-result"), visitor.chart(f"gallery.{state}")
        boxes += [part.bounding_box() for part in parts]
    assert all(above["y"] + above["height"] <= below["y"] for above, below in pairwise(boxes))
    assert all(box["width"] >= 280 and box["x"] + box["width"] <= width for box in boxes)


def test_a_narrow_screen_reaches_the_next_bug_and_can_close_the_sidebar(visitor):
    visitor.page.set_viewport_size({"width": 420, "height": 900})
    visitor.open("gallery?lang=zh")
    first = visitor.text("broken")
    visitor.press("下一个 Bug")
    assert visitor.text("broken") != first
    opener = visitor.page.get_by_test_id("stExpandSidebarButton")
    opener.click()
    expect(visitor.page.get_by_test_id("stSidebarNavViewButton")).to_contain_text("展开其余")
    visitor.page.get_by_test_id("stSidebarCollapseButton").locator("button").click()
    expect(opener).to_be_visible()
    with visitor.rerun():
        visitor.page.get_by_role("radio", name="English").click()
