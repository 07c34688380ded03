from playwright.sync_api import expect

import explorer
from explorer import views
from explorer.core.cases.presets import presets


def test_a_swept_cell_opens_its_case_which_compares_with_the_default(visitor):
    visitor.open("sweep?kernel=matmul&preset=production")
    visitor.click("sweep", 3, 1)
    visitor.page.wait_for_url("**/matmul?*")
    visitor.chart("cores").wait_for()
    expect(visitor.field("l1M")).to_have_value("64")
    expect(visitor.field("l1N")).to_have_value("256")
    opened = visitor.page.url
    visitor.page.go_back()
    visitor.chart("sweep").wait_for()
    expect(visitor.field("l1M")).to_have_value("")
    visitor.open(opened.replace("/matmul", "/compare"))
    assert "128 tiles" in visitor.text("side-A") and "256 tiles" in visitor.text("side-B")
    visitor.press("Pin B as A")
    visitor.type("M", "1024")
    assert "256 tiles" in visitor.text("side-A") and "128 tiles" in visitor.text("side-B")


def test_a_report_draws_offline_and_shows_text_as_text(browser, tmp_path):
    hostile = "nOffset * 16 /* </script><img src=x onerror=alert(1)> */ + 0"
    plan = explorer.plan(next(iter(presets("sparse_matmul").values())).case | {"formulas": {"offsetB": hostile}})
    (tmp_path / "report.html").write_text(views.report(plan), encoding="utf-8")
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".heatmaplayer image").first.wait_for()
    assert hostile in page.inner_text("body") and page.locator("img").count() == 0
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [page.url]
