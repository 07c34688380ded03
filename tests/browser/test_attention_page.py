from playwright.sync_api import expect


def assert_selected(visitor, core, step):
    # A number field takes its new value a moment after the rerun has ended.
    expect(visitor.field("Selected core")).to_have_value(str(core))
    expect(visitor.field("Selected step")).to_have_value(str(step))


def test_a_clicked_tile_is_followed_through_the_tabs(visitor):
    visitor.open("flash_attention?preset=causal")
    assert "60 tiles" in visitor.text("verdict")
    visitor.click("cores", 300, 200)
    assert_selected(visitor, 0, 4)
    assert "keyOffset = 16384" in visitor.text("block-report")
    visitor.type("Head", "2")
    assert f"keyOffset = {(600 + 128) * 128}" in visitor.text("block-report")

    visitor.tab("Cores", "Load and tasks")
    visitor.click("tasks", 1, 0)
    assert_selected(visitor, 0, 1)
    visitor.tab("Cores", "Pipeline")
    visitor.click("pipeline", 2, 7)
    assert_selected(visitor, 0, 5)
    visitor.tab("Memory", "Writes")
    assert not visitor.page.get_by_role("radio", name="KV pages").count()


def test_a_page_leads_to_its_tile(visitor):
    visitor.open("flash_attention?preset=paged&view=Pages&core=0&step=0")
    visitor.click("pages", 0, 4)
    assert_selected(visitor, 0, 2)
    assert "1 piece." in visitor.text()


def test_the_form_follows_the_layout_and_the_mask_link_keeps_the_case(visitor):
    visitor.open("flash_attention?preset=variable")
    assert visitor.field("actualSeqQlen").input_value() == "700, 790, 1200"
    assert not visitor.field("s1Size").count()
    visitor.choose("sparseMode", "2 leftUpCausal")
    visitor.open(visitor.page.get_by_role("link", name="See this case's mask").get_attribute("href"))
    assert "Mode 2, leftUpCausal; 700 rows" in visitor.text("rule")
