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
    assert "element 1000 lies past its end" in visitor.text("verdict")
    visitor.open(visitor.page.url.replace("/custom", "/shrink"))
    visitor.press("Search")
    assert "A passing neighbour" in visitor.text("shrunk")


def test_an_edited_formula_lights_up_its_blocks_and_resets(visitor):
    visitor.open("sparse_matmul")
    visitor.tab("Formulas")
    visitor.choose("Formula", "offsetB")
    visitor.paste("offsetB", "// wrong C0\nuint16_t offsetB = params.nOffset * 16;")
    assert "Changed: " in visitor.text() and "It is uint16_t" in visitor.text("formula-numbers")
    with visitor.rerun():
        visitor.page.locator(".st-key-reset-offsetB button").first.click()
    assert "No findings" in visitor.text("verdict")
