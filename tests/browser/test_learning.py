def test_a_lesson_checks_a_prediction_and_leads_to_its_page(visitor):
    visitor.open("learn")
    visitor.press("Next: From ND to Nz")
    visitor.type("Your answer", "256")
    assert "The answer is 512, not 256" in visitor.text("question")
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


def test_a_lesson_follows_an_element_from_nz_to_zn(visitor):
    visitor.open("learn?lesson=nz-to-zn")
    visitor.hover("lesson.1", 17, 2)
    assert visitor.chart("lesson.2").locator(".explorer-mark").get_attribute("data-address") == str(512 + 2 * 16 + 1)


def test_a_source_lesson_leads_to_the_same_finding_on_the_source_page(visitor):
    visitor.open("learn?lesson=missing-flag")
    assert "[race]" in visitor.text("broken")
    with visitor.rerun():
        visitor.page.locator("[class*=st-key-knob] button").last.click()
    assert "[deadlock]" in visitor.text("broken")
    assert "No findings" in visitor.text("fixed")
    with visitor.rerun():
        visitor.page.get_by_text("Open the broken code").click()
    assert "/source" in visitor.page.url
    assert "softsign.asc:42" in visitor.text("verdict")
    assert "deadlock" in visitor.text("verdict")


def test_the_next_lesson_keeps_the_language(visitor):
    visitor.open("learn?lang=zh")
    with visitor.rerun():
        visitor.page.get_by_test_id("stBaseButton-primary").click()
    assert "lesson=nd-to-nz" in visitor.page.url
    assert "lang=zh" in visitor.page.url
