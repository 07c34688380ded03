import re

import pytest

import explorer
from explorer.learn.gallery.bugs import REFUSED, WRONG_RESULT, assignments, bug_kinds
from explorer.learn.gallery.figures import bug_picture
from explorer.views.spans import reach

BUGS = {name: bug for kind in bug_kinds().values() for name, bug in kind.bugs.items()}
every_bug = pytest.mark.parametrize("bug", BUGS.values(), ids=BUGS)


def faults(variant):
    plan = explorer.plan(variant.case)
    found = {finding.kind for finding in plan.check()}
    if variant.decode:
        try:
            explorer.decode_tiling(plan.kernel.name, variant.decode["words"], variant.decode["tilingKey"])
        except explorer.CaseError:
            found.add(REFUSED)
    elif plan.kernel.name != "custom" and not plan.run().ok:
        found.add(WRONG_RESULT)
    return found


def test_there_are_nine_credited_kinds_and_no_name_is_used_twice():
    kinds = bug_kinds().values()
    assert len(kinds) == 9
    assert all(kind.bugs and kind.sources for kind in kinds)
    assert len(BUGS) == sum(len(kind.bugs) for kind in kinds)


@every_bug
def test_the_broken_case_is_caught_and_the_other_two_are_clean(bug):
    found = faults(bug.broken)
    assert bug.finding in found
    if bug.broken.case["kernel"] != "custom" and not bug.broken.decode:
        assert WRONG_RESULT in found
    assert faults(bug.hidden) == faults(bug.fixed) == set()


@every_bug
def test_the_hiding_shape_keeps_the_wrong_line(bug):
    def names(changes):
        return {line.partition(" = ")[0] for line in assignments(changes)}

    assert names(bug.wrong) == names(bug.right)
    assert not names(bug.wrong) & names(bug.hides)
    assert len(re.findall(r"\.(?: |$)", bug.explanation)) == 2


@pytest.mark.parametrize("name", [name for name, bug in BUGS.items() if bug.finding != REFUSED])
def test_only_the_broken_picture_marks_a_fault(name):
    def is_marked(variant):
        figure = bug_picture(BUGS[name], explorer.plan(variant.case))
        assert len(figure.to_json()) < 500_000
        hatched = any(bars.marker.pattern.shape for bars in figure.select_traces({"type": "bar"}))
        return hatched or any(
            "thin" in (dots.marker.symbol or "") for dots in figure.select_traces({"type": "scatter"})
        )

    bug = BUGS[name]
    assert [is_marked(variant) for variant in (bug.broken, bug.hidden, bug.fixed)] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("late-widening", "2147483648 becomes -2147483648"),
        ("unsigned-gap", "-4 becomes 4294967292"),
        ("unpadded-reservation", "768..1023"),
        ("idle-cores", "-4"),
        ("own-height", "element 512"),
        ("both-halves", str(208 * 1024)),
    ],
)
def test_the_findings_hold_the_numbers_of_the_explanation(name, numbers):
    assert any(numbers in finding.message for finding in explorer.plan(BUGS[name].broken.case).check())


def test_reach_cuts_a_read_at_the_end_of_its_buffer():
    bars = reach(explorer.plan(BUGS["over-read"].broken.case).log, "x").data
    assert {bar.name: bar.hovertext for bar in bars} == {"inside the buffer": ("0..19",), "past the end": ("20..31",)}


def test_the_stored_words_are_what_the_host_sends():
    for variant in (BUGS["one-struct"].fixed, BUGS["one-struct"].hidden):
        tiling = explorer.plan(variant.case).tiling
        tiling = tiling | tiling["moveAlignParams"]
        decoded = explorer.decode_tiling("slice", variant.decode["words"])
        assert decoded == {name: tiling[name] for name in decoded}
        assert decoded["tilingKey"] == variant.decode["tilingKey"]


@pytest.mark.parametrize("name", [name for name, bug in BUGS.items() if bug.finding != REFUSED])
def test_a_bug_shrinks_on_default_settings(name):
    found = explorer.shrink(BUGS[name].broken.case)
    assert found.finding in explorer.plan(found.failing).check()
    assert not [finding for finding in explorer.plan(found.passing).check() if finding.severity == "error"]
    known = {"both-halves": ({"blockRows": 65}, {"blockRows": 64})}
    known["fractal-order"] = {"rows": 17, "cols": 17}, {"rows": 16, "cols": 17}
    if name in known:
        assert (found.failing_values, found.passing_values) == known[name]
