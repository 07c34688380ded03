def legend(visitor, buffer):
    return visitor.chart(f"journey.{buffer}").locator(".legendtext").all_text_contents()


def test_stepping_moves_the_data_and_the_link_keeps_the_place(visitor):
    visitor.open("matmul?preset=tails&view=Journey&core=0&step=0")
    assert "Nd2Nz(ndNum=1, nValue=32, dValue=64" in visitor.text("journey-call")
    assert legend(visitor, "bL1") == ["poison"]

    visitor.press("Next")
    call = visitor.text("journey-call")
    assert "Instruction 2 of 14" in call
    assert legend(visitor, "bL1") == ["data", "written"]
    visitor.hover("journey.bL1", 5, 20)
    assert "element 1108 of the buffer" in visitor.chart("journey.bL1").locator(".hovertext").text_content()

    visitor.open(visitor.page.url)
    assert visitor.text("journey-call") == call
    with visitor.rerun():
        visitor.page.get_by_role("button", name="Back", exact=True).click()
    assert "Instruction 1 of 14" in visitor.text("journey-call")


def test_playing_stops_at_the_poisoned_tile_and_the_formula_mends_it(visitor):
    visitor.open("matmul?preset=rounded-k&view=Journey&core=0&step=0&instruction=12")
    visitor.page.get_by_role("button", name="Play").click()
    visitor.page.wait_for_url("**instruction=14*")
    visitor.chart("journey.c").get_by_text("poison").wait_for()
    assert visitor.page.get_by_role("button", name="Play").is_visible()

    visitor.tab("Offsets", "Formulas")
    visitor.paste("mmadK", "kPartActual")
    visitor.tab("Data flow")
    assert "sums" in legend(visitor, "c")
    assert "poison" not in legend(visitor, "c")
