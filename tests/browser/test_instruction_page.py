from playwright.sync_api import expect


def test_the_op_menu_cannot_be_emptied_and_hovering_gives_bytes(visitor):
    visitor.open("instruction")
    menu = visitor.page.locator(".st-key-instruction-op")
    expect(menu.get_by_role("combobox")).to_be_visible()
    expect(menu.get_by_label("Clear value")).to_have_count(0)
    visitor.choose("op", "FixpipeV220")
    visitor.hover("dst", 1, 16)
    expect(visitor.chart("dst")).to_contain_text("dst: element 56, byte 112")
    expect(visitor.chart("dst")).to_contain_text("src: element 272, byte 1088")
