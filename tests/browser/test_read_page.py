from pathlib import Path

import explorer
from explorer.core.cases.document import to_link
from explorer.planning.registry import kernel_named

SAMPLES = Path(__file__).parent.parent / "samples"


def test_a_pasted_fault_opens_its_kernel_with_the_block_selected(visitor):
    visitor.open("read")
    with visitor.rerun():
        visitor.page.get_by_role("textbox", name="Paste").fill((SAMPLES / "aicore_error_slice.log").read_text())
        visitor.page.keyboard.press("Control+Enter")
    assert "2150502424, which overflows int32" in visitor.text("read-faults")
    assert "what the host tiler chooses" in visitor.text("read-host")
    with visitor.rerun():
        visitor.page.get_by_role("link", name="with core 32 selected").click()
    assert "/slice?" in visitor.page.url
    assert "core=32" in visitor.page.url
    assert visitor.field("Selected core").input_value() == "32"


def test_a_sanitizer_report_is_held_against_a_dropped_log(visitor):
    visitor.open("read")
    names = ["mssanitizer_attention_update.log", "plog_attention_update.log"]
    visitor.page.locator("input[type=file]").set_input_files([SAMPLES / name for name in names])
    visitor.page.get_by_text("Enter dtype to continue.").wait_for()
    visitor.choose("dtype", "float16")
    visitor.page.get_by_text("tail of length 89. Copying the full length 96").first.wait_for()


def test_an_example_and_its_answers_stay_in_the_address(visitor):
    visitor.open("read?example=profiler")
    visitor.type("offsets", "1 3")
    assert "needs one entry per axis" in visitor.text()
    visitor.type("offsets", "1 3 16")
    visitor.open(visitor.page.url)
    assert "has 6 tiles" in visitor.text("read-open")


def test_prints_and_their_launch_go_together_to_the_comparison(visitor):
    visitor.open("read")
    files = [Path(__file__).parents[1] / "samples" / f"{kind}_sparse_matmul.log" for kind in ("printf", "plog")]
    with visitor.rerun():
        visitor.page.locator("input[type=file]").set_input_files(files)
    visitor.page.get_by_text("Use the case of this launch").wait_for()
    visitor.page.get_by_test_id("stMain").get_by_role("button", name="Compare my offsets").click()
    visitor.page.get_by_text("offsetB fits nOffset·16").wait_for()
    visitor.page.go_back()
    visitor.page.get_by_text("In use: printf_sparse_matmul.log").wait_for()


def test_a_report_of_an_own_kernel_in_utf16_with_an_unknown_line(visitor):
    faults = SAMPLES.parent / "faults"
    text = (faults / "own_kernel.log").read_text() + "====== ERROR: LeakCheck: detected memory leaks\n"
    visitor.open("custom?case=" + to_link(explorer.plan(faults / "own_kernel.json").clean_case))
    visitor.page.get_by_test_id("stTopNavSection").filter(has_text="Check").first.click()
    with visitor.rerun():
        visitor.page.locator('a[href$="/read"]:visible').first.click()
    upload = {"name": "own.log", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    visitor.page.locator("input[type=file]").set_input_files(upload)
    visitor.page.get_by_text("Not read:").wait_for()
    visitor.choose("Compare the faults with my current case on the page", kernel_named("custom").title)
    assert "2944" in visitor.text("read-faults")
