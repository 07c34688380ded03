import json
import math
import struct
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import explorer
from explorer.core.cases.document import to_link
from explorer.readers.logs.comparison import device_tiling
from explorer.readers.logs.reading import read_data
from tests.headless import open_page
from tests.saved_operator import open_with, twice

REPORT = (Path(__file__).parents[2] / "faults" / "own_kernel.log").read_text()
HOSTS = struct.pack("<QIIf2H", 6144, 256, 768, 0.1, 64, 96)


def decoded(data, case=None):
    (record,) = read_data(data, "tiling.bin") if isinstance(data, bytes) else read_data(data.encode())
    return device_tiling(record, explorer.plan(case or twice()))


def differing(tiling):
    return {one.name: (one.device, one.expected) for one in tiling.fields if one.differs}


def test_the_hosts_own_bytes_agree_whatever_the_case_overrides():
    tiling = decoded(HOSTS, twice(total=5))
    assert len(tiling.fields) == 5 and not differing(tiling) and not tiling.notes


def test_short_data_gives_only_the_values_that_it_reaches():
    assert decoded(HOSTS[:22]).overrides["dims"] == [64]
    tiling = decoded(HOSTS[:14])
    assert tiling.overrides == {"total": 6144, "share": {"tileLen": 256}} and not differing(tiling)
    assert (
        "only 14 bytes, but TwiceTilingData has 24" in tiling.notes[0]
        and "share.perCore, factor, dims" in tiling.notes[1]
    )


@pytest.mark.parametrize("size", [32, 48, 120, 312])
def test_long_data_is_never_taken_for_a_modelled_kernels(size):
    (record,) = read_data(HOSTS.ljust(size, b"\0"), "tiling.bin")
    plain = record.without_struct()
    assert (plain.kernel, plain.values, plain.warnings, plain.notes) == (None, {}, [], [])
    tiling = device_tiling(record, explorer.plan(twice()))
    assert not differing(tiling) and ["extra bytes are ignored" in note for note in tiling.notes] == [True]


def test_printed_names_find_their_fields():
    tiling = decoded("t.total: 6144, tile_len: 128, factor: 0.100000, dims[0]: 64, dims[1]: 9, perCore: -1, x: 2")
    assert differing(tiling) == {"share.tileLen": (128, 256), "dims": ([64, 9], [64, 96])}
    assert "perCore is not compared" in tiling.notes[0] and tiling.notes[1].endswith("TwiceTilingData: x.")
    assert explorer.plan(twice(**tiling.overrides)).tiling["share"] == {"tileLen": 128, "perCore": 768}


def test_a_dump_in_a_log_wins_over_its_printed_names():
    prefix = "[INFO] OP(7,python3):2026-03-09-10:15:02.104.348 [a.cpp:8][NNOP][{}][7] OpName:[Twice] "
    words = " ".join(map(str, struct.unpack("<6I", HOSTS)))
    tiling = decoded(
        f"{prefix.format('DumpTilingInfo')}total: 77\n"
        f"{prefix.format('SplitDataAndPrint')}PrintTilingData[0]: Aligned TilingData Size: 24, data(uint32_t): {words} "
    )
    assert len(tiling.fields) == 5 and not differing(tiling)
    assert tiling.notes == ["The bytes and the printed values differ for total. The bytes are used."]


def test_without_a_host_function_the_cases_values_are_compared():
    case = twice(blockDim=8, total=6144, share={"tileLen": 64, "perCore": 768}, factor=0.1, dims=[64, 96])
    del case["problem"]["files"]["op_host/twice.cpp"], case["problem"]["attrs"]
    assert decoded(HOSTS, case).differences() == ["differs: share.tileLen is 256; the case has 64"]


def test_a_nan_is_shown_and_is_no_override():
    tiling = decoded(struct.pack("<QIIf2H", 6144, 256, 768, math.nan, 64, 96))
    assert differing(tiling)["factor"][0] == "nan" and "factor" not in tiling.overrides
    assert "factor" in tiling.notes[0] and json.dumps(tiling.fields, allow_nan=False)


def test_a_refused_case_has_nothing_to_compare():
    case = twice()
    case["problem"]["tensors"]["x"]["shape"] = [5]
    tiling = decoded(HOSTS, case)
    assert tiling.verdict == "No tiling field was compared." and "rejects this case" in tiling.notes[-1]


def test_the_read_page_decodes_with_the_current_case():
    page = open_page("read")
    page.session_state["page-state-source"] = open_with("source", to_link(twice())).session_state["page-state-source"]
    page.text_area[0].input(REPORT).run()
    next(box for box in page.selectbox if "current case" in box.label).select("source").run()
    assert ["total", "46", "6144", "differs"] in page.dataframe[0].value.to_numpy().tolist()
    assert not any("No struct" in str(element.value) for element in [*page.text, *page.code])
    assert any("with core 5 selected" in link.proto.label for link in page.get("page_link"))


def _panel(case):
    import streamlit as st

    import explorer
    from explorer.kernels.source.panels.device_data import show_device_data
    from explorer.ui.page import Page
    from explorer.ui.state import state_of

    state = state_of("source")
    if "loaded" not in st.session_state:
        st.session_state["loaded"] = state.load(case)
    show_device_data(Page(state, explorer.plan(state.draft)))


def test_the_panel_selects_the_faulting_block_and_applies_the_values():
    app = AppTest.from_function(_panel, args=(twice(),), default_timeout=120).run()
    app.text_area[0].input(REPORT).run()
    state = app.session_state["page-state-source"]
    assert state.view["core"] == "5"
    app.button(key="device-apply").click().run()
    assert state.draft["tiling"] == {"total": 46, "share": {"tileLen": 8, "perCore": 0}, "blockDim": 6, "tilingKey": 0}
    app.text_area[0].input("nothing of use").run()
    assert app.error and not app.exception
