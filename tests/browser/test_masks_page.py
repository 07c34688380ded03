import numpy as np

from explorer.core.running.arrays import npy_bytes


def test_a_click_names_the_keys_and_two_settings_stay_in_the_link(visitor):
    visitor.open("masks?preset=eight")
    visitor.click("scores", 5, 3)
    assert "Row 5 sees keys 2..5 (4 keys)." in visitor.text("selected")

    visitor.tab("Two settings")
    assert "A and B differ in rows 4..7 (4 rows)" in visitor.text("difference")
    visitor.type("sparseMode of B", "4")
    visitor.type("nextTokens of B", "1")
    visitor.open(visitor.page.url)
    assert "only A keeps: 0. Scores that only B keeps: 7." in visitor.text("difference")
    assert "Row 5 sees keys 2..6 (5 keys)." in visitor.text("difference")


def test_a_clicked_tile_shows_both_of_its_windows(visitor):
    visitor.open("masks?preset=window&view=Mask+window")
    visitor.click("tiles", 420, 200)
    reads = visitor.text("reads")
    assert "rows 384..511 and keys 128..255" in reads
    # The diagonal lies 256 keys to the right, which is capped at a tile's 128; the lower edge, 45 to the left.
    assert f"at offset {128 * 2048} " in reads
    assert "at offset 45 " in reads
    assert "attenMaskOffsetPre = " in visitor.text("mask-formulas")


def test_an_uploaded_mask_shows_the_score_that_the_tokens_skip(visitor):
    rows, keys = np.indices((1000, 1000))
    masked = (keys > rows) | (keys < rows - 300)
    masked[900, 7], masked[33] = False, True
    visitor.open("masks?preset=window&view=Your+mask")
    upload = {"name": "mask.npy", "mimeType": "application/octet-stream", "buffer": npy_bytes(masked)}
    with visitor.rerun():
        visitor.page.locator("input[type=file]").set_input_files(upload)
    assert "skips 1 score that the mask keeps" in visitor.text("lost")
    assert "see no key: row 33." in visitor.text("selected")
    visitor.tab("Mask and tiles")
    assert "skipped" in visitor.text("work")
    assert "band" in visitor.page.get_by_role("combobox", name="sparseMode").input_value()
    visitor.tab("Your mask")
    assert "In use: mask.npy" in visitor.text("masks-file")
    visitor.press("Show it")
    visitor.page.get_by_text("Row 900 sees keys 7, 600..900 (302 keys).").wait_for()
