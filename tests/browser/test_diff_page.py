from pathlib import Path


def test_example_leads_to_the_cause_and_the_damage(visitor):
    visitor.open("diff?kernel=slice&preset=tails")
    visitor.press("Show an example")
    visitor.open(visitor.page.url)
    assert "offsetB fits nOffset·16, expected nOffset·32" in visitor.text("diff-verdict")
    assert "First difference: core 1, step 0" in visitor.text("diff-block")
    visitor.click("diff", 5, 0)
    assert "offsetB is 8192, expected 16384" in visitor.text("diff-block")
    visitor.press("Try it")
    assert "No difference in 9 compared rows" in visitor.text("diff-verdict")


def test_an_upload_survives_a_refused_case_and_can_be_renamed(visitor, tmp_path: Path):
    (file := tmp_path / "mine.csv").write_text("core;step;mine\n0;0;7\n")
    visitor.open("diff")
    with visitor.rerun():
        visitor.page.locator(".st-key-diff-upload input[type=file]").set_input_files(file)
    visitor.page.get_by_text("Nothing was compared").wait_for()
    visitor.type("M", "oops")
    visitor.type("M", "500")
    visitor.choose("Plan's name for column 1", "mTileIndex")
    assert "mTileIndex is 7, expected 0" in visitor.text("diff-block")
