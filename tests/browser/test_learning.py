def test_a_lesson_checks_a_prediction_and_leads_to_its_page(visitor):
    visitor.open("learn")
    visitor.press("Next: From ND to Nz")
    visitor.type("Your answer", "256")
    assert "Not 256, but 512" in visitor.text("question")
    with visitor.rerun():
        visitor.page.get_by_text("Open this case on the Layouts page").click()
    assert visitor.field("rows").input_value() == "32"


def test_a_copy_links_its_two_sides_and_follows_the_op(visitor):
    visitor.open("instruction")
    visitor.hover("src", 3, 17)
    assert visitor.chart("dst").locator(".explorer-mark").get_attribute("data-address") == str(256 + 3 * 16 + 1)
    visitor.choose("op", "LoadData2D")
    visitor.type("repeatTimes", "0x101")
    assert "narrows it to 1" in visitor.text("verdict")
    assert "repeatTimes=1," in visitor.text("calls")
