import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.core.cases.presets import presets
from explorer.core.formula.listing import Listing, join_statements


def elementwise(constants=(), **formulas):
    case = copy.deepcopy(presets("custom")["elementwise"].case)
    case["problem"]["constants"] |= dict(constants)
    case["formulas"] |= formulas
    return case


def kinds(case):
    return {finding.kind for finding in explorer.plan(case).check()}


def test_blocks_locate_and_explain():
    plan = explorer.plan(elementwise({"n": 100, "perCore": 34, "tile": "0x10"}))
    assert plan.blocks["len"].tolist() == [16, 16, 2, 16, 16, 2, 16, 16]
    assert plan.locate("y", 67)[["core", "step"]].to_numpy().tolist() == [[1, 2]]
    assert plan.explain("at", 2, 1) == "core * perCore + step * tile = 2 * 34 + 1 * 16 = 84"
    with pytest.raises(explorer.CaseError, match="no arithmetic"):
        plan.run()


@pytest.mark.parametrize("name", ["elementwise", "tiles", "reduction", "split-k", "nd-to-nz"])
@settings(max_examples=10)
@given(st.data())
def test_the_templates_are_right_at_any_shape(name, data):
    case = copy.deepcopy(presets("custom")[name].case)
    for size in sorted(case["problem"]["constants"].keys() & {"n", "M", "N", "K"}):
        case["problem"]["constants"][size] = data.draw(st.integers(1, 380))
    assert explorer.plan(case).check() == []


@pytest.mark.parametrize(
    ("case", "kind"),
    [
        (elementwise(count="perCore"), "out-of-bounds"),
        (elementwise(len="tile"), "written-twice"),
        (elementwise(len="count % tile"), "never-written"),
        (elementwise(at="uint8_t at = core * perCore + step * tile;"), "overflow"),
        (elementwise({"tile": "(uint8_t)320"}), "overflow"),
        (elementwise({"tile": 49153}), "capacity"),
        (elementwise(count="core ? perCore : -200"), "field-range"),
    ],
)
def test_each_kind_is_caught(case, kind):
    assert kind in kinds(case)


def test_a_declared_constant_keeps_its_type():
    product = {"at": "(int64_t)(wide * wide) * 0 + core * perCore + step * tile"}
    assert not kinds(elementwise({"wide": "1 << 16"}, **product))
    assert kinds(elementwise({"wide": "const int32_t wide = 1 << 16;"}, **product)) == {"overflow"}


def test_a_buffer_may_end_exactly_at_the_capacity():
    assert not kinds(elementwise({"tile": 49152}))


BOXES = st.tuples(
    st.integers(-1, 9), st.integers(0, 3), st.integers(0, 4), st.integers(0, 5), st.sampled_from([1, 1, 2, -1])
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["read", "write", "write", "accumulate"]), min_size=1, max_size=3), st.data())
def test_uninitialised_reads_agree_with_replaying_every_element(modes, data):
    size, steps = 16, 5
    pools = [data.draw(st.lists(BOXES, min_size=1, max_size=2)) for _ in modes]
    boxes = [[data.draw(st.sampled_from(pool)) for _ in range(2 * steps)] for pool in pools]
    expected = {}
    for core in range(2):
        writers = [None] * size
        for row in range(core * steps, (core + 1) * steps):
            for number, mode in enumerate(modes):
                offset, rows, columns, pitch, stride = boxes[number][row]
                addresses = {offset + i * pitch + j * stride for i in range(rows) for j in range(columns)}
                if mode == "write" and addresses:
                    site = number, offset
                    writers = [
                        site if at in addresses else None if old == site else old for at, old in enumerate(writers)
                    ]
                elif faulty := [at for at in addresses if 0 <= at < size and writers[at] is None]:
                    expected.setdefault(number, []).append(min(faulty))

    def field(number, position):
        return f"box{number}[(core * {steps} + step) * 5 + {position}]"

    accesses = [
        {
            "buffer": "ub",
            "mode": mode,
            "offset": field(n, 0),
            "extents": [field(n, 1), field(n, 2)],
            "strides": [field(n, 3), field(n, 4)],
        }
        for n, mode in enumerate(modes)
    ]
    problem = {
        "constants": {f"box{n}": np.ravel(column).tolist() for n, column in enumerate(boxes)},
        "cores": 2,
        "steps": steps,
    }
    problem |= {"buffers": {"ub": {"space": "UB", "dtype": "int8", "shape": [size]}}, "accesses": accesses}
    found = [
        f for f in explorer.plan({"kernel": "custom", "problem": problem}).check() if f.kind == "uninitialised-read"
    ]
    assert sorted((f.address, f.count) for f in found) == sorted((min(at), len(at)) for at in expected.values())


def test_a_tail_read_at_its_padded_length_is_stale():
    case = elementwise({"n": 88, "perCore": 88})
    case["problem"]["accesses"][2]["extents"] = "AlignUp(len, 16)"
    (finding,) = explorer.plan(case).check()
    assert (finding.kind, finding.step, finding.address) == ("uninitialised-read", 1, 24) and "stale" in finding.message
    case["problem"]["accesses"][2]["payload"] = "len"
    assert not kinds(case)


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        (("cores",), "n / 0", "problem.cores"),
        (("cores",), "len", "problem.cores"),
        (("cores",), 10**6, "problem.cores"),
        (("steps",), "len", "problem.steps"),
        (("steps",), "n * n", "problem.steps"),
        (("constants", "n"), "m + 1", "problem.constants.n"),
        (("constants", "n"), "n + 1", "problem.constants.n"),
        (("constants", "n"), 1.5, "problem.constants.n"),
        (("constants", "core"), 1, "problem.constants.core"),
        (("constants", "<b>"), 1, "problem.constants.<b>"),
        (("buffers", "x", "shape"), ["-n"], "problem.buffers.x.shape"),
        (("buffers", "x", "dtype"), "real", "problem.buffers.x.dtype"),
        (("accesses", 1, "buffer"), "uub", "problem.accesses.1.buffer"),
        (("accesses", 1, "extents"), ["length"], "problem.accesses.1.extents"),
        (("accesses", 1, "strides"), [1, 2], "problem.accesses.1.strides"),
        (("accesses", 3, "mode"), "copy", "problem.accesses.3.mode"),
    ],
)
def test_a_refusal_names_its_place(path, value, field):
    case = elementwise()
    section = case["problem"]
    for name in path[:-1]:
        section = section[name]
    section[path[-1]] = value
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.plan(case)
    assert refusal.value.field == field


def test_pasted_statements_become_formulas_and_survive_the_editor():
    text = """// per core\r\nconst uint32_t count = Min(perCore,\r\n   n - GetBlockIdx() * perCore);
    at = core * perCore; at += step * tile  // a = b; c
    len ＝ Min(tile, count - step * tile)"""
    formulas = Listing(text).formulas
    assert list(formulas) == ["count", "at", "len"] and Listing(join_statements(formulas)).formulas == formulas
    assert explorer.plan(elementwise(**formulas)).blocks.equals(explorer.plan(elementwise()).blocks)


def reading(count, **buffer):
    buffers = {"x": {"dtype": "float16", "shape": [100], **buffer}}
    accesses = [{"buffer": "x", "mode": "read", "extents": [count]}]
    return {"kernel": "custom", "problem": {"buffers": buffers, "accesses": accesses}}


@pytest.mark.parametrize(
    ("count", "padded", "expected"),
    [
        (100, True, []),
        (101, False, [("out-of-bounds", "error")]),
        (101, True, [("padding-overrun", "warning")]),
        (115, True, [("padding-overrun", "warning")]),
        (116, True, [("out-of-bounds", "error")]),
    ],
)
def test_a_padded_buffer_allows_less_than_one_block_more(count, padded, expected):
    assert [(one.kind, one.severity) for one in explorer.plan(reading(count, padded=padded)).check()] == expected


def test_only_a_buffer_in_gm_can_be_padded():
    with pytest.raises(explorer.CaseError, match=r"problem\.buffers\.x\.padded"):
        explorer.plan(reading(100, padded=True, space="UB"))
