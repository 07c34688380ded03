"""From Home to a case, and from the case to its next steps."""

from playwright.sync_api import expect

import explorer
from explorer.core.cases.presets import presets


def click(visitor, text):
    with visitor.rerun():
        visitor.page.get_by_text(text).last.click()


def test_home_shows_the_finding_that_its_example_has(visitor):
    case = presets("source")["lost-tail"].case
    finding = explorer.plan(case).check()[0]
    line = case["problem"]["files"][finding.file].splitlines()[finding.line - 1].strip()
    visitor.open("")
    assert f"▶ {finding.line} {line}" in visitor.text("example-Debug")
    assert visitor.text("home-finding").strip() == str(finding)
    click(visitor, "Open this example")
    assert finding.message in visitor.text("verdict")


def test_a_tool_from_the_menu_works_on_the_case_that_was_seen_last(visitor):
    visitor.open("cube_matmul")
    visitor.type("M", "777")
    visitor.page.get_by_test_id("stTopNavSection").filter(has_text="Current case").last.click()
    click(visitor, "Compare two cases")
    assert "Cube matmul" in visitor.text("current-case")
    expect(visitor.field("M")).to_have_value("777")
    expect(visitor.page.get_by_role("combobox", name="Kernel")).to_have_count(0)
    visitor.type("M", "778")
    click(visitor, "Open this case on the")
    assert "/cube_matmul" in visitor.page.url
    expect(visitor.field("M")).to_have_value("778")


def test_a_picture_shows_that_it_is_loading(visitor):
    visitor.open("sparse_matmul")
    shown = "plot => getComputedStyle(plot, '::after').display"
    chart = visitor.page.locator(".explorer-chart").first
    assert chart.evaluate(shown) == "none"
    visitor.page.evaluate("() => { Plotly.react = () => new Promise(() => {}); }")
    visitor.field("M").fill("1000")
    visitor.field("M").press("Enter")
    expect(chart).to_have_attribute("data-painted", "no")
    assert chart.evaluate(shown) == "block"


def test_pictures_appear_after_a_failed_download_of_plotly(visitor):
    visitor.page.route("**/plotly-*.js", lambda route: route.abort(), times=1)
    visitor.open("sparse_matmul")
    assert len([url for url in visitor.requests if "/plotly-" in url]) == 2
    expect(visitor.chart("cores").locator(".hm image")).to_be_visible()
