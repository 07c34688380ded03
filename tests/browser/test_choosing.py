from pathlib import Path

from playwright.sync_api import expect

from explorer.core.cases.document import to_link

PROFILE = Path(__file__).parents[1] / "samples" / "op_summary_matmul.csv"
MATMUL = to_link({"kernel": "matmul", "problem": {"M": 512, "N": 768, "K": 520}})


def test_shapes_get_their_times_and_a_found_tiling_opens(visitor):
    visitor.open(f"sweep?case={MATMUL}&vary=shapes&trials=40")
    visitor.paste("Shapes", "M N K\n512 768 520\n4096 11008 4096\n0 16 16")
    assert "2 of 3 cells are legal" in visitor.text()
    visitor.page.get_by_text("Your measured times").click()
    visitor.page.locator(".st-key-profiler-table input[type=file]").set_input_files(PROFILE)
    expect(visitor.page.get_by_text("Used 5 of 6 launches")).to_be_visible()
    with visitor.rerun():
        visitor.page.get_by_text("Find better tilings", exact=True).click()
    visitor.press("Search")
    assert "Work (busiest core) 32.8k → " in visitor.text("found-1")
    visitor.page.locator(".st-key-found-1").get_by_role("link").click()
    visitor.page.wait_for_url("**/matmul?*")
