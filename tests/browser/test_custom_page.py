def test_a_pasted_bug_is_found_and_shrunk(visitor):
    visitor.open("custom")
    assert "No findings" in visitor.text("verdict")
    visitor.paste(
        "Formulas",
        "count = perCore;\nuint32_t at = GetBlockIdx() * perCore + step * tile;\nlen = Min(tile, count - steep * tile)",
    )
    assert "did you mean 'step'" in visitor.text() and "^" in visitor.text("formula-position")
    visitor.paste(
        "Formulas",
        "count = perCore;\nuint32_t at = GetBlockIdx() * perCore + step * tile;\nlen = Min(tile, count - step * tile)",
    )
    assert "element 1000 is past the end of the buffer" in visitor.text("verdict")
    visitor.open(visitor.page.url.replace("/custom", "/shrink"))
    visitor.press("Search")
    assert "A similar shape that passes" in visitor.text("shrunk")


def test_an_edited_formula_lights_up_its_blocks_and_resets(visitor):
    visitor.open("sparse_matmul")
    visitor.tab("Offsets", "Formulas")
    visitor.choose("Formula", "offsetB")
    visitor.paste("offsetB", "// wrong C0\nuint16_t offsetB = params.nOffset * 16;")
    assert "Changed: " in visitor.text() and "Type: uint16_t" in visitor.text("formula-numbers")
    with visitor.rerun():
        visitor.page.locator(".st-key-reset-offsetB button").first.click()
    assert "No findings" in visitor.text("verdict")


def test_pasted_constants_stay_as_typed_and_keep_their_order(visitor):
    text = "uint32_t n = 1000; // 元素\ntile = 500;\nperCore = tile / 2;\nif (tile > 128) {\n  tile = 128;\n}"
    box = visitor.page.get_by_role("textbox", name="Constants", exact=True)
    entry = visitor.page.get_by_role("textbox", name="n", exact=True)
    visitor.open("custom")
    visitor.paste("Constants", text.replace("= 128", "= 12 8"))
    assert "at line 5, column 13" in visitor.text()
    visitor.paste("Constants", text)
    assert box.input_value() == text and "4 of 48 cores" in visitor.text("verdict")
    entry.fill("8*1023")
    with visitor.rerun():
        entry.press("Enter")
    assert entry.input_value() == "8*1023" and box.input_value() == text.replace("1000", "8*1023")


def test_a_long_formula_scrolls_instead_of_wrapping(visitor):
    visitor.open("custom?preset=big-small-cores")
    box = visitor.page.get_by_role("textbox", name="Formulas", exact=True)
    assert box.evaluate("box => box.scrollWidth > box.clientWidth")
