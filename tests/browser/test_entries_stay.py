"""Downloads, uploads and the Back button keep to what the visitor entered."""

import json
import re
from pathlib import Path

import numpy as np
from playwright.sync_api import expect


def downloaded(visitor, label):
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name=label).click()
    return Path(download.value.path()).read_text(encoding="utf-8")


def go_back(visitor):
    with visitor.rerun():
        visitor.page.go_back()


def pick(visitor, label):
    with visitor.rerun():
        visitor.page.get_by_test_id("stSidebar").get_by_text(label, exact=True).click()


def test_downloads_and_links_have_an_edit_that_was_not_confirmed(visitor):
    visitor.open("sparse_matmul")
    visitor.field("M").fill("777")
    assert json.loads(downloaded(visitor, "Download the case"))["problem"]["M"] == 777
    visitor.field("M").fill("778")
    assert re.search(r'M(&quot;|"): (\d+)', downloaded(visitor, "Download a report"))[2] == "778"
    visitor.field("M").fill("779")
    visitor.page.get_by_test_id("stMain").get_by_role("link", name="Sweep").click()
    visitor.page.get_by_text("Open this case on the").wait_for()
    expect(visitor.field("M")).to_have_value("779")


def test_a_run_keeps_its_uploads_and_says_what_it_ran(visitor, tmp_path):
    np.save(path := tmp_path / "mine.npy", np.ones((104, 88), np.float16))
    visitor.open("matmul?preset=tails&view=run")
    visitor.press("Run")
    assert "for random inputs with a fixed seed" in visitor.text("run-verdict")
    visitor.page.get_by_text("Your own inputs").click()
    visitor.page.locator(".st-key-matmul-input-a input[type=file]").set_input_files(path)
    expect(visitor.page.locator(".st-key-run-inputs")).to_contain_text("a from mine.npy")
    expect(visitor.page.locator(".st-key-run-verdict")).to_have_count(0)
    visitor.tab("Tiling")
    visitor.tab("Run")
    visitor.press("Run")
    assert "for your inputs and random values in the other inputs" in visitor.text("run-verdict")


def test_back_returns_to_the_same_bug_and_the_own_kernel_survives_the_gallery(visitor):
    visitor.open("custom")
    visitor.type("n", "999")
    with visitor.rerun():
        visitor.page.get_by_test_id("stTopNavSection").filter(has_text="Learn").last.click()
        visitor.page.get_by_text("Bug gallery").last.click()
    for label in ("Tails", "Last core uses the remainder of a full core"):
        pick(visitor, label)
    other_kind = visitor.page.get_by_role("radiogroup", name="Kind of bug").locator("label").last
    with visitor.rerun():
        other_kind.click()
    go_back(visitor)
    assert "perCore % tile" in visitor.text("broken")
    with visitor.rerun():
        visitor.page.get_by_text("Open the broken case").click()
    visitor.press("Back to your own case")
    expect(visitor.field("n")).to_have_value("999")


def test_back_returns_to_a_lesson_as_it_was_left(visitor):
    visitor.open("learn")
    visitor.press("Next: From ND to Nz")
    with visitor.rerun():
        visitor.page.locator("[class*=st-key-knob] button").last.click()
    visitor.type("Your answer", "257")
    question = visitor.text("question")
    with visitor.rerun():
        visitor.page.get_by_text("Open this case on the Layouts page").click()
    go_back(visitor)
    assert visitor.text("question") == question
    visitor.press("Next:")
    go_back(visitor)
    assert visitor.text("question") == question
