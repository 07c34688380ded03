from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"


def test_the_example_names_its_cores_and_a_click_names_a_block(visitor):
    visitor.open("tensors")
    visitor.press("A Slice that loses its tails")
    assert "cores 2 and 5" in visitor.text("tensor-verdict")
    visitor.click("mismatches", 42, 5)
    visitor.open(visitor.page.url)
    assert "Written by core 5, step 0 (a tail)." in visitor.text("tensor-element-report")
    visitor.type("Data index", "data index: 001024, expected: 1.0, actual: 0.0, rdiff: 1.0")
    assert "Wrong: y[0, 16, 0] (element 1024)" in visitor.text("tensor-element-report")


def test_uploads_outlive_a_refused_case(visitor):
    visitor.open("tensors?kernel=slice&preset=lost-tail")
    for position, name in enumerate(("slice_output_bf16.bin", "slice_golden_bf16.npy")):
        with visitor.rerun():
            visitor.page.locator("[data-testid=stMain] input[type=file]").nth(position).set_input_files(SAMPLES / name)
    visitor.page.locator(".st-key-tensor-verdict").wait_for()
    visitor.type("ubFactor", "nonsense")
    assert "cannot be planned" in visitor.text()
    visitor.type("ubFactor", "8")
    assert "No tile of this plan writes 896" in visitor.text("tensor-verdict")


def test_the_values_are_one_click_away_and_a_wrong_tile_opens_on_its_page(visitor):
    visitor.open("tensors")
    visitor.press("A Slice that loses its tails")
    with visitor.rerun():
        visitor.page.get_by_role("radio", name="Values").click()
    visitor.click("golden", 42, 5)
    assert "Written by core 5, step 0 (a tail)." in visitor.text("tensor-element-report")
    with visitor.rerun():
        visitor.page.get_by_role("link", name="Open the first wrong tile").click()
    assert "/slice?" in visitor.page.url
    assert visitor.field("Selected core").input_value() == "2"
