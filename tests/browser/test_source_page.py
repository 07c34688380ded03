"""Check my operator: from dropped files to a fixed line, and where the source may and may not go."""

import io
import sys
import zipfile
from urllib.parse import parse_qs, urlparse

import pytest

from explorer.basics.errors import CaseError
from explorer.basics.paths import DATA
from explorer.core.cases.document import from_link, to_link
from explorer.core.cases.presets import presets
from tests.browser.driver import Visitor, server

GOOD = "DataCopyPad(zGm[done], result, DataCopyExtParams{1, bytes, 0, 0, 0});"
BAD = "DataCopy(zGm[done], result, count);"
DROP = """(target, bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "operator.zip"));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
BARE_KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
// <img src=x onerror="document.title='markup'">
extern "C" __global__ __aicore__ void fill(GM_ADDR y, uint32_t share) {
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * share);
    for (uint32_t i = 0; i < share; ++i) out.SetValue(i, 1.0f);
    printf("<b>share</b> %u\\n", share);
}
"""


def drop_zip(visitor, files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in files.items():
            archive.writestr(f"my_operator/{path}", text)
    with visitor.rerun():
        visitor.page.locator("h1").evaluate(DROP, list(packed.getvalue()))


def code(visitor):
    return visitor.page.get_by_label("Source code")


def row(visitor, kind):
    return visitor.page.locator(f".source-editor .row.{kind}")


def retype(visitor, old, new):
    select = "(area, old) => area.setSelectionRange(area.value.indexOf(old), area.value.indexOf(old) + old.length)"
    code(visitor).focus()
    code(visitor).evaluate(select, old)
    visitor.page.keyboard.insert_text(new)
    with visitor.rerun():
        visitor.page.keyboard.press("Control+Enter")


def assert_holds_no_source(address):
    parameters = parse_qs(urlparse(address).query)
    for link in [*parameters["case"], *parameters.get("pin", [])]:
        assert len(link) < 50
        with pytest.raises(CaseError):
            from_link(link)


def test_a_dropped_zip_gets_a_marked_line_and_mending_it_gives_a_clean_verdict(visitor):
    visitor.open("source")
    drop_zip(visitor, presets("source")["lost-tail"].case["problem"]["files"])
    visitor.type("x", "997x991")
    assert "1 error" in visitor.text("verdict")
    assert "x [997, 991]" in visitor.text("judged")
    assert BAD in row(visitor, "error").inner_text()
    assert "sq_diff.cpp:12" in visitor.page.locator(".source-editor .stack").inner_text()

    retype(visitor, BAD, GOOD.replace("bytes", "byts"))
    assert "Nothing was checked" in visitor.text("verdict")
    assert "byts" in row(visitor, "error").inner_text()
    assert visitor.field("x").input_value() == "997x991"
    assert visitor.field("tileLen").is_visible()

    retype(visitor, "byts", "bytes")
    assert "No findings" in visitor.text("verdict")
    assert row(visitor, "error").count() == 0

    drop_zip(visitor, presets("source")["overlapping-cores"].case["problem"]["files"])
    assert "written-twice" in visitor.text("verdict")
    assert "x [997, 991]" in visitor.text("judged")


def test_a_reload_keeps_the_source_and_no_address_holds_it(visitor):
    visitor.open("source?preset=lost-tail")
    retype(visitor, BAD, f"{GOOD} // mended here")
    links = visitor.page.locator("[data-testid=stPageLink] a").evaluate_all("links => links.map(link => link.href)")
    assert len(links) >= 4
    for address in [visitor.page.url, *links]:
        assert_holds_no_source(address)
    visitor.open(visitor.page.url)
    assert "// mended here" in code(visitor).input_value()
    visitor.open(next(link for link in links if "/compare" in link))
    assert "No findings" in visitor.text("side-B")
    assert_holds_no_source(visitor.page.url)


def test_the_code_of_a_link_waits_for_a_click(visitor):
    visitor.open("source?preset=lost-tail")
    visitor.press("Make a link with the source")
    link = visitor.text("link-with-code").strip()
    for address in (link.replace("/source?", "/shrink?"), link):
        visitor.open(address)
        assert BAD in visitor.text("consent")
        assert visitor.page.locator(".st-key-verdict").count() == 0
    visitor.press("Compile and check it")
    assert "never-written" in visitor.text("verdict")
    assert_holds_no_source(visitor.page.url)

    visitor.open(f"compare?case=source.sq-diff&pin={to_link(presets('source')['lost-tail'].case)}")
    assert "Nothing has been compiled" in visitor.text("consent")
    visitor.press("Compile and check it")
    assert "1 error" in visitor.text("side-A")


def test_lines_and_pictures_select_each_other(visitor):
    visitor.open("source?preset=sq-diff")
    with visitor.rerun():
        visitor.page.locator('.source-editor .row[data-line="32"] .line-number').click()
    assert "sq_diff.h:32 makes 288 accesses" in visitor.text("line-accesses")
    with visitor.rerun():
        visitor.page.locator(".source-editor .stack button").last.click()
    assert visitor.page.get_by_label("File", exact=True).input_value() == "op_kernel/sq_diff.cpp"
    assert "sq_diff.h:32" in visitor.page.locator(".source-editor .stack").inner_text()
    assert "cores 0–38: 20,608 elements each" in visitor.text("cores-in-words")
    visitor.click("cores", 500, 500)
    assert GOOD in row(visitor, "selected").inner_text()

    visitor.choose("Preset", "Broken: a race between pipes")
    visitor.press("Show")
    assert "race" in visitor.chart("lanes").locator(".annotation-text").all_text_contents()
    assert "Div(" in row(visitor, "partner").inner_text()
    visitor.tab("Memory", "On-chip buffers")
    assert "inPair" in visitor.chart("memory").text_content()
    visitor.click("memory", 0, 1000)
    assert "inPair(" in row(visitor, "selected").inner_text()


def test_a_pasted_kernel_gets_a_form_while_it_is_refused(visitor):
    visitor.open("source")
    visitor.press("Paste")
    visitor.page.get_by_label("Code", exact=True).fill(BARE_KERNEL)
    visitor.press("Check this code")
    assert "Nothing was checked" in visitor.text("verdict")
    for label, text in {"y": "n", "n": "64", "share": "32", "blockDim": "2"}.items():
        visitor.type(label, text)
    visitor.choose("y.dtype", "float32")
    assert "y [64] float32" in visitor.text("judged")
    visitor.tab("Run", "Prints")
    assert "Cores 0–1 ──\n<b>share</b> 32" in visitor.text("prints")
    assert visitor.page.locator(".source-editor img").count() == 0


def test_a_chosen_folder_keeps_its_paths(visitor):
    visitor.open("")
    with visitor.rerun():
        visitor.page.locator(".st-key-entrance-Debug a").first.click()
    with visitor.rerun():
        visitor.page.locator(".source-drop input").last.set_input_files(DATA / "operators" / "total_sum")
    assert "Checked total_sum" in visitor.text("judged")
    assert "op_host/total_sum.cpp" in visitor.page.locator(".source-editor select").inner_text()


@pytest.mark.parametrize("flags", [[], ["--allow-source"]])
def test_a_shared_server_takes_source_only_with_the_flag(browser, flags):
    # The app takes this spelling of 127.0.0.1 for a shared address, so the test opens no port to other machines.
    command = [sys.executable, "-c", "from explorer.cli import main; main()", "--host", "127.1", *flags]
    with server(command) as address:
        guest = Visitor(browser, address)
        for path in ("source", "shrink?case=source.lost-tail"):
            guest.open(path)
            assert ("--allow-source" in guest.text()) == (not flags)
            assert ("Checked sq_diff" in guest.text()) == bool(flags)
        guest.page.context.close()


def test_the_rare_fields_appear_when_they_are_opened(visitor):
    visitor.open("source?preset=sq-diff")
    with visitor.rerun():
        visitor.page.get_by_text("Values, outputs and defines").click()
    visitor.paste("Defines", "zGm=")
    assert "Nothing was checked" in visitor.text("verdict")
    visitor.paste("Defines", "")
    assert "No findings" in visitor.text("verdict")
