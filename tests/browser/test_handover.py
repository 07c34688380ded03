from pathlib import Path

from explorer.core.cases.document import to_link

SAMPLES = Path(__file__).parents[1] / "samples"


def go_to_read_logs(visitor):
    """Through the menu, so that the session goes on."""
    visitor.page.get_by_test_id("stTopNavSection").filter(has_text="Check").filter(visible=True).last.click()
    visitor.page.get_by_text("Read logs", exact=True).filter(visible=True).first.click()
    visitor.page.get_by_text("Or drop files").wait_for()


def test_a_trial_leaves_an_own_formula_alone(visitor):
    access = {"buffer": "x", "mode": "read", "offset": "at", "extents": [64]}
    problem = {"cores": 3, "steps": 1, "buffers": {"x": {"dtype": "float16", "shape": [192]}}, "accesses": [access]}
    case = {"kernel": "custom", "problem": problem, "formulas": {"at": "int32_t at = core * 64;"}}
    visitor.open(f"diff?case={to_link(case)}")
    visitor.paste("Paste kernel prints or a CSV", "core 0 at 0\ncore 1 at 128\ncore 2 at[256]")
    address = visitor.page.url
    visitor.press("Try it")
    assert "int32_t at = core * 128;" in visitor.text("diff-trial") and "out-of-bounds" in visitor.text("diff-trial")
    assert "Your prints differ from the plan" in visitor.text("diff-verdict")
    assert visitor.page.url == address
    visitor.press("Undo the trial")
    assert "Trial" not in visitor.text("diff-verdict")


def test_prints_from_read_logs_replace_the_example(visitor):
    visitor.open("diff")
    visitor.press("Show an example")
    go_to_read_logs(visitor)
    visitor.paste("Paste", "[AIC Block 0/9] offsetA=77 offsetB=0")
    visitor.page.get_by_test_id("stMain").get_by_role("button", name="Compare my offsets").click()
    visitor.page.get_by_text("offsetA is 77, expected 0").wait_for()


def test_both_tensors_from_read_logs_replace_the_example(visitor):
    visitor.open("tensors")
    visitor.press("A Slice that loses its tails")
    go_to_read_logs(visitor)
    golden = (SAMPLES / "slice_golden_bf16.npy").read_bytes()
    files = {"expected.npy": golden, "output.bin": golden[-2 * 2944 :]}
    with visitor.rerun():
        visitor.page.locator("input[type=file]").set_input_files(
            [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
        )
    visitor.page.get_by_text("Found 2 records").wait_for()
    visitor.page.get_by_test_id("stMain").get_by_role("button", name="Compare my tensors").click()
    visitor.page.get_by_text("The output matches the golden.").wait_for()
    assert "output.bin" in visitor.text("tensor-upload-output")
    assert "expected.npy" in visitor.text("tensor-upload-golden")
    assert "512 MB" in visitor.text() and "1GB" not in visitor.text()
    visitor.press("Swap output and golden")
    assert "expected.npy" in visitor.text("tensor-upload-output")


def test_a_host_log_leads_to_the_prints_and_on_to_the_faulty_tile(visitor):
    visitor.open("read")
    visitor.paste("Paste", (SAMPLES / "plog_sparse_matmul.log").read_text())
    with visitor.rerun():
        visitor.page.get_by_role("link", name="Compare my kernel's prints").click()
    visitor.paste("Paste kernel prints or a CSV", (SAMPLES / "printf_sparse_matmul.log").read_text())
    assert "6 of 9 compared rows differ" in visitor.text("diff-verdict")
    with visitor.rerun():
        visitor.page.get_by_role("link", name="Open this tile").click()
    assert "/sparse_matmul?" in visitor.page.url
    assert visitor.field("Selected core").input_value() == "1"
