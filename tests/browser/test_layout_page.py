from pathlib import Path

import numpy as np
from playwright.sync_api import expect


def assert_marked(visitor, chart, row, column, address):
    mark = visitor.chart(chart).locator(f'.explorer-mark[data-address="{address}"]')
    box = mark.bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert np.allclose(centre, visitor.point(chart, row, column), atol=2)


def test_hovering_links_both_ways_without_the_server_and_a_click_calculates(visitor):
    visitor.open("layout")
    reruns = visitor.page.locator("#reruns").get_attribute("data-count")
    # In 20 × 28 float16 Nz, (3, 20) lies at 512 + 3 * 16 + 4, and offset 290 holds (18, 2).
    visitor.hover("matrix", 3, 20)
    assert_marked(visitor, "memory", 35, 4, 564)
    expect(visitor.chart("matrix")).to_contain_text("offset 564 in elements, 1128 in bytes")
    visitor.hover("memory", 18, 2)
    assert_marked(visitor, "matrix", 18, 2, 18 * 32 + 2)
    visitor.page.mouse.move(0, 0)
    expect(visitor.page.locator(".explorer-mark")).to_have_count(0)
    assert visitor.page.locator("#reruns").get_attribute("data-count") == reruns

    visitor.click("memory", 35, 4)
    assert "= 1 * 32 * 16 + 0 * 256 + 3 * 16 + 4 = 564" in visitor.text("calculator")
    visitor.type("byte", "0x7fe")
    assert "(31, 31) is padding" in visitor.text("calculator")
    visitor.type("offset", "1024")
    assert "offset: '1024' is outside 0 to 1,023" in visitor.text("calculator")


def test_a_production_layout_zooms_to_single_elements(visitor):
    visitor.open("layout?preset=production&row=9000&column=12345")
    expect(visitor.chart("matrix")).to_contain_text("sampled")
    visitor.drag("matrix", (8000, 12000), (10000, 14000))
    assert "zoom.matrix=" in visitor.page.url
    visitor.press("Zoom to")
    for chart in ("matrix", "memory"):
        expect(visitor.chart(chart)).to_contain_text(str(9000 * 16384 + 12345))
    visitor.hover("matrix", 9000, 12346)
    offset = 771 * 16384 * 16 + 9000 * 16 + 10
    assert_marked(visitor, "memory", *divmod(offset, 16384), offset)


def test_a_file_is_packed_and_a_dump_is_identified(visitor, tmp_path):
    matrix = np.arange(560, dtype=np.float16).reshape(20, 28)
    fractals = np.pad(matrix, [(0, 12), (0, 4)]).reshape(2, 16, 2, 16)
    np.save(tmp_path / "matrix.npy", matrix)
    fractals.transpose(0, 2, 1, 3).tofile(tmp_path / "zz.bin")
    visitor.open("layout?preset=ragged&view=Your+data")
    visitor.page.locator(".st-key-layout-file-matrix input").set_input_files(tmp_path / "matrix.npy")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="Download packed .bin").click()
    assert Path(download.value.path()).read_bytes() == fractals.transpose(2, 0, 1, 3).tobytes()
    visitor.page.locator(".st-key-layout-file-stored input").set_input_files(tmp_path / "zz.bin")
    assert "when read as Zz, but not when read as Nz" in visitor.text("identity")


def test_files_keep_their_type_and_stay_until_they_are_removed(visitor, tmp_path):
    matrix = (np.arange(560) % 100).astype(np.int8).reshape(20, 28)
    np.save(tmp_path / "matrix.npy", matrix)
    np.save(tmp_path / "stored.npy", np.pad(matrix, [(0, 12), (0, 4)]))
    visitor.open("layout?preset=ragged&view=your-data")
    for field in ("matrix", "stored"):
        visitor.page.locator(f".st-key-layout-file-{field} input").set_input_files(tmp_path / f"{field}.npy")
        assert "holds int8. It is read as float16" in visitor.text(f"other-type-{field}")
    visitor.press("Use the dtype of the file, int8")
    visitor.tab("Names")
    visitor.tab("Your data")
    assert "Packed: int8" in visitor.text("packed")
    assert "The dump equals the matrix when read as Nz." in visitor.text("identity")
    visitor.press("Remove")
    expect(visitor.page.locator(".st-key-identity, .st-key-packed")).to_have_count(0)
