"""The language follows the browser, the switch and the link, and each visitor has their own."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import Visitor


def switch_to(visitor, name):
    with visitor.rerun():
        visitor.page.locator(".st-key-language").get_by_text(name).click()


def follow(visitor, label):
    with visitor.rerun():
        visitor.page.get_by_test_id("stMain").get_by_role("link", name=label).first.click()


def test_two_visitors_see_one_case_in_their_browsers_languages(visitor, browser, address):
    chinese = Visitor(browser, address, locale="zh-CN")
    for guest in (chinese, visitor):
        guest.open("sparse_matmul?preset=wrong-c0")
    for guest in (chinese, visitor):
        guest.tab("Tiling")
    assert "个错误" in chinese.text("verdict") and "error" not in chinese.text("verdict")
    assert "error" in visitor.text("verdict") and "错误" not in visitor.text("verdict")
    expect(chinese.page.get_by_test_id("stFileUploaderDropzone")).to_contain_text("上传")
    with chinese.page.expect_download() as download:
        chinese.page.get_by_role("button", name="下载报告").click()
    report = Path(download.value.path()).read_text(encoding="utf-8")
    assert '<html lang="zh' in report and "1 个问题" in report
    chinese.open("sparse_matmul?preset=tails&lang=en")
    assert "No findings" in chinese.text("verdict")
    chinese.page.context.close()


def test_the_switch_keeps_the_case_and_the_view_and_stays_in_links(visitor):
    visitor.open("sparse_matmul")
    visitor.type("M", "333")
    visitor.tab("Memory", "Writes")
    switch_to(visitor, "中文")
    assert "lang=zh" in visitor.page.url and "view=writes" in visitor.page.url
    expect(visitor.page.get_by_role("tab", selected=True)).to_have_text("内存")
    follow(visitor, "参数扫描")
    assert "/sweep" in visitor.page.url and "lang=zh" in visitor.page.url
    visitor.open(visitor.page.url)
    expect(visitor.field("M")).to_have_value("333")
    assert "当前用例" in visitor.text("current-case")
    switch_to(visitor, "English")
    assert "lang=en" in visitor.page.url and "Current case" in visitor.text("current-case")
    expect(visitor.page.get_by_test_id("stFileUploaderDropzone").first).to_contain_text("Upload")
    expect(visitor.field("M")).to_have_value("333")
