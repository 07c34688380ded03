import json
from pathlib import Path

from playwright.sync_api import expect

import explorer
from explorer.core.cases.presets import presets


def test_home_leads_to_a_picture_and_a_click_shows_the_offsets(visitor):
    visitor.open("")
    with visitor.rerun():
        visitor.page.get_by_text("Explore a kernel").click()
    visitor.click("cores", 280, 670)
    report = visitor.text("block-report")
    assert "offsetC = 179840" in report
    assert "256 * 700 + 640" in report
    assert "singleCoreM = 44" in report

    visitor.open(visitor.page.url)
    assert visitor.text("block-report") == report


def test_a_click_selects_the_block_on_the_other_kernels(visitor):
    for kernel, column in (("slice", "inputGmAddr"), ("attention_update", "goOffset")):
        plan = explorer.plan(next(iter(presets(kernel).values())).case)
        output = plan.log.outputs[0]
        visitor.open(kernel)
        if kernel == "slice":
            visitor.tab("Cores")
        visitor.click("cores", output.rows - 2, 3)
        (expected,) = plan.locate(output.name, (output.rows - 2) * output.columns + 3)[column]
        assert f"{column} = {expected}\n" in visitor.text("block-report")


def test_a_gap_is_zoomed_to_single_elements_and_looked_up(visitor):
    visitor.open("sparse_matmul?preset=row-gaps&view=Writes")
    visitor.drag("writes", (30, 20), (70, 90))
    assert "zoom.writes.y=" in visitor.page.url
    visitor.click("writes", 50, 40)
    assert "y[50, 40] (element 16040), at byte 32080, is accessed by 0 tiles" in visitor.text("lookup")
    visitor.type("Index or offset", "0x10")
    assert "accessed by 1 tile: core 0, step 0" in visitor.text("lookup")


def test_mending_a_formula_mends_the_run(visitor):
    visitor.open("sparse_matmul?preset=wrong-c0&view=Run")
    visitor.press("Run")
    assert "first at [0, 256]" in visitor.text("run-verdict")
    visitor.tab("Offsets", "Formulas")
    visitor.paste("offsetB", "nOffset << 5")
    visitor.tab("Run")
    visitor.press("Run")
    assert "bit for bit" in visitor.text("run-verdict")


def test_a_downloaded_case_opens_from_another_page(visitor):
    visitor.open("sparse_matmul")
    visitor.type("M", "１２８")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="Download the case").click()
    saved = Path(download.value.path())
    assert json.loads(saved.read_text())["problem"]["M"] == 128

    visitor.open("slice")
    visitor.page.locator("input[type=file]").first.set_input_files(saved)
    visitor.page.wait_for_url("**/sparse_matmul?case=*")
    expect(visitor.field("M")).to_have_value("128")


def lit_cells(visitor):
    """The core and step of each cell of the map that is not dimmed."""
    return visitor.chart("cores").evaluate(
        """plot => plot._fullData[1].z.flatMap((row, y) => Array.from(row).flatMap(
             (value, x) => Number.isNaN(value) ? [] : [Array.from(plot._fullData[0].customdata[y][x])]))"""
    )


def test_the_followed_core_and_wave_move_with_a_click_and_stay_in_the_link(visitor):
    visitor.open("sparse_matmul?preset=tails")
    with visitor.rerun():
        visitor.page.get_by_role("radio", name="this core").click()
    visitor.click("cores", 150, 300)
    assert sorted(lit_cells(visitor)) == [[5, step] for step in range(5)]
    with visitor.rerun():
        visitor.page.get_by_role("radio", name="this wave").click()
    visitor.open(visitor.page.url)
    assert sorted(lit_cells(visitor)) == [[core, 0] for core in range(6)]


def test_a_tile_shows_its_offset_in_bytes_and_its_formulas_unbroken(visitor):
    visitor.open("sparse_matmul?preset=tails")
    visitor.hover("cores", 280, 670)
    expect(visitor.chart("cores").locator(".hovertext")).to_contain_text("y: element 179840, byte 359680")
    code = visitor.page.locator(".st-key-block-report code")
    assert code.evaluate("code => getComputedStyle(code).whiteSpace") == "pre"


def test_the_colour_bar_of_three_steps_has_three_ticks(visitor):
    visitor.open("cube_matmul?preset=tails&view=shares")
    expect(visitor.chart("share").locator(".colorbar .cbaxis text")).to_have_text(["0", "1", "2"])
