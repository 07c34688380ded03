"""SoftMax, the norms, CumSum and quantisation: values against numpy, footprints, planted bugs and refusals."""

import ml_dtypes
import numpy as np
import pytest

from explorer.basics.errors import CaseError
from tests.kernels.source.slot_kernel import SLOT, SlotKernel

F16, F32, BF16 = np.float16, np.float32, ml_dtypes.bfloat16
C_TYPES = {F16: "half", F32: "float"}
RANDOM = np.random.default_rng(5)
CONFIGS = """
constexpr SoftmaxConfig PACKED{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC}, FIXED{true, 5, 27};
constexpr LayerNormConfig NO_BETA{true}, NO_GAMMA{false, true}, ONLY_OUTPUT{false, false, true};
constexpr CumSumConfig DOWN{false, false, true}, ACROSS{true, false, false};
constexpr CumSumConfig TREE{true, false, false, CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY};
constexpr AscendQuantConfig COUNTED{96, 0, 0, 512};
constexpr SoftMaxShapeInfo PADDED{5, 32, 5, 27};
const SoftMaxTiling none;
void Define(const LocalTensor<float>& tensor, int count) { Duplicate(tensor, 1.0f, count); }
template <typename T> SoftMaxTiling TilingFor(int64_t rows, int64_t columns, uint32_t bytes) {
    SoftMaxTiling tiling; SoftMaxTilingFunc(ge::Shape({rows, columns}), sizeof(T), bytes, tiling); return tiling; }
template <typename T> RmsNormTiling RmsFor(uint32_t bytes, int64_t columns = 27) {
    RmsNormTiling tiling;
    GetRmsNormTilingInfo(ge::Shape({1, 5, 32}), ge::Shape({1, 5, columns}), bytes, sizeof(T), tiling); return tiling; }
template <typename T> LayerNormTiling LayerFor(uint32_t bytes, bool reuses = false, int64_t columns = 32) {
    LayerNormTiling tiling;
    GetLayerNormNDTilingInfo(ge::Shape({1, 5, 32, columns}), bytes, sizeof(T), reuses, tiling); return tiling; }
template <typename T> LayerNormSeparateTiling RstdFor(uint32_t bytes, int64_t columns = 32) {
    LayerNormSeparateTiling tiling;
    GetLayerNormNDTilingInfo(ge::Shape({5, columns}), bytes, sizeof(T), false, true, tiling); return tiling; }
template <typename T> void FillPadding(const LocalTensor<T>& rows, int count, int pitch, int columns) {
    for (int i = 0; i < count * pitch; ++i) if (i % pitch >= columns) rows.SetValue(i, T(0.0f)); }
"""


def normal(dtype, *shape):
    return (3 * RANDOM.standard_normal(shape) + 1).astype(dtype)


def spread(column, dtype):
    """A block for each row."""
    return np.repeat(column.reshape(-1, 1), 32 // np.dtype(dtype).itemsize, axis=1).astype(dtype)


def zero_from(column, matrix):
    return np.where(np.arange(matrix.shape[1]) < column, matrix, 0).astype(matrix.dtype)


def softmax(x, columns, floor=-np.inf):
    """The powers, their sums and the maxima. Only the first columns are data."""
    x = x.astype(float)
    top = np.maximum(x[:, :columns].max(axis=1, keepdims=True), floor)
    powers = np.exp(x - top)
    return powers, powers[:, :columns].sum(axis=1, keepdims=True), top


def softmax_cases(dtype, sums):
    """Slots of the type `sums` are written as G(slot)."""
    x = normal(dtype, 5, 32)
    x[:, 27:] = x[:, :27].max() + 1  # padding that would change each maximum
    powers, total, top = softmax(x, 27)
    shares, statistics = (powers / total).astype(dtype), [spread(total, sums), spread(top, sums)]
    least = "least = GetSoftMaxMinTmpSize(ge::Shape({5, 32}), sizeof(S), false);"
    yield "SoftMax<T>(r, G(s), G(t), a, none, PADDED);", [x], [shares, *statistics]
    tiled = least + "SoftMax<T>(r, G(s), G(t), a, scratch(least), TilingFor<S>(5, 32, least), PADDED);"
    yield tiled, [x], [shares, *statistics]
    yield "SimpleSoftMax<T>(r, G(b), G(c), a, none, PADDED);", [x, *statistics], [shares]
    flash = "SoftmaxFlashV2<T, {}>(r, G(s), G(t), a, u, G(b), G(c), none, PADDED);"
    yield flash.format("false"), [x], [powers.astype(dtype), *statistics]
    old_sum, old_top = np.arange(1.0, 6)[:, None], (top + np.c_[[2, -2, 1, -1, 0]]).astype(sums).astype(float)
    powers, total, new_top = softmax(x, 27, old_top)
    factor = np.exp(old_top - new_top)
    results = [(powers, dtype), (factor * old_sum + total, sums), (new_top, sums), (factor, dtype), (top, sums)]
    before = [x, spread(old_sum, sums), spread(old_top, sums)]
    yield flash.format("true"), before, [powers.astype(dtype), *(spread(*one) for one in results[1:4])]
    packed = """auto tiling = SoftMaxFlashV2TilingFunc(PADDED, sizeof(T), sizeof(S), 1024, true, false, false, true);
        SoftmaxFlashV2<T, true, false, false, false, PACKED>(
            r, G(v), G(s), G(t), a, u, G(b), G(c), scratch(4096), tiling, PADDED);"""
    yield packed, [x, old_sum.astype(sums), old_top.astype(sums)], [one.astype(kind) for one, kind in results]


def one_type_softmax_cases(dtype):
    x = normal(dtype, 8, 128)
    powers, total, top = softmax(x, 128)
    shares, statistics = (powers / total).astype(dtype), [spread(total, dtype), spread(top, dtype)]
    in_place = "Adds(r, a, T(0), 1024); SoftMax<T, false, true>(r, s, t, r, none, {8, 128, 8, 128});"
    yield in_place, [x], [shares, *statistics]
    shaped = "uint32_t axes[] = {2, 4, 128}; a.SetShapeInfo(ShapeInfo(3, axes)); SoftMax(r, a, none);"
    yield shaped, [x], [shares]
    yield "SoftMax(r, a, none, {8, 128, 3, 128});", [x], [shares[:3]]
    logarithm = "LogSoftMax(r, s, t, a, scratch(1024), LogSoftMaxTiling(), {8, 128, 8, 128});"
    yield logarithm, [x], [np.log10(powers / total).astype(dtype), *statistics]
    bits = int(statistics[1][2, :1].view(f"u{x.itemsize}")[0])
    adjusted = f"SoftMax(r, s, t, a, none, {{8, 128, 8, 128}}); AdjustSoftMaxRes(r, t, {bits}u, T(7), {{8, 128}});"
    yield adjusted, [x], [np.where(top == top[2], 7, shares).astype(dtype), *statistics]
    powers, total, _ = softmax(x := zero_from(27, normal(dtype, 5, 32)), 27)
    yield "SoftMax<T, false, false, FIXED>(r, a, none, PADDED);", [x], [(powers / total).astype(dtype)]


def norm_cases(dtype):
    sources = x, gamma, beta = normal(dtype, 5, 32), normal(dtype, 32), normal(dtype, 32)
    wide = x.astype(float)
    rms = (wide / np.sqrt(np.mean(wide[:, :27] ** 2, axis=1, keepdims=True) + 0.5) * gamma).astype(dtype)
    for size in ("least", "most"):
        sizes = "GetRmsNormMaxMinTmpSize(ge::Shape({1, 5, 32}), sizeof(T), most, least);"
        yield sizes + f"RmsNorm(r, a, b, scratch({size}), T(0.5), RmsFor<T>({size}));", sources, [rms]
    mean, variance = wide.mean(axis=1, keepdims=True), wide.var(axis=1, keepdims=True)
    plain = (wide - mean) * (rstd := 1 / np.sqrt(variance + 0.5))
    results = [one.astype(dtype) for one in (plain * gamma + beta, mean, variance)]
    for size in ("least", "most", "2 * least"):
        sizes = "GetLayerNormMaxMinTmpSize(ge::Shape({1, 5, 32, 32}), sizeof(T), false, most, least);"
        call = f"auto tiling = LayerFor<T>({size}); LayerNorm(r, s, t, a, b, c, scratch({size}), T(0.5), tiling);"
        yield sizes + call, sources, results
    statistics = [mean.astype(F32), rstd.astype(F32)]
    zeros = zero_from(27, wide)
    centred = zeros - (part_mean := zeros.sum(axis=1, keepdims=True) / 27)
    spread_out = np.sum(centred**2, axis=1, keepdims=True) / 27  # the zeros of the padding count too
    with_zeros = [centred / np.sqrt(spread_out + 0.5) * gamma + beta, part_mean, spread_out]
    call = "auto tiling = LayerFor<T>(4096, false, 27); LayerNorm(r, s, t, a, b, c, T(0.5), tiling);"
    yield call, [zeros.astype(dtype), gamma, beta], [one.astype(dtype) for one in with_zeros]
    call = "LayerNorm<T, T, false, {}>(r, F(s), F(t), a, b, c, 0.5f, {{5, 32, 32}}, RstdFor<T>(4096));"
    yield call.format("NO_BETA"), sources, [(plain * gamma).astype(dtype), *statistics]
    yield call.format("NO_GAMMA"), sources, [(plain + beta).astype(dtype), *statistics]
    given = np.stack([np.resize(one, 8) for one in (mean, variance)]).astype(F32)
    yield (
        "Normalize(r, F(s), F(d), F(d)[8], a, b, c, 0.5f, {5, 32, 32});",
        [*sources, given],
        [results[0], statistics[1]],
    )
    part, gamma, beta = wide[:3, :27], gamma.astype(F32), beta.astype(F32)
    mean, rstd = part.mean(axis=1, keepdims=True), 1 / np.sqrt(part.var(axis=1, keepdims=True) + 0.5)
    padded = """GetLayerNormMaxMinTmpSize(ge::Shape({5, 27}), sizeof(T), false, true, false, most, least);
        LayerNorm(r, F(s), F(t), a, F(b), F(c), 0.5f, scratch(least), {3, 27, 32}, RstdFor<T>(least, 27));
        FillPadding(r, 3, 32, 27);"""
    result = zero_from(27, (wide[:3] - mean) * rstd * gamma + beta).astype(dtype)
    yield padded, [x, gamma, beta], [result, mean.astype(F32), rstd.astype(F32)]


def cumsum_cases(dtype):
    x = normal(dtype, 5, 48)
    across, down = (np.cumsum(x.astype(F32), axis).astype(dtype) for axis in (1, 0))
    yield "CumSum(r, s, a, {5, 48});", [x], [across, across[-1]]
    for config, results in (("ACROSS", [across]), ("DOWN", [down, down[-1]])):
        sizes = f"GetCumSumMaxMinTmpSize(ge::Shape({{5, 48}}), sizeof(T), {config}.isLastAxis, false, most, least);"
        yield sizes + f"CumSum<T, {config}>(r, s, a, scratch(least + 32), {{5, 48}});", [x], results


def quantised(x, scale, offset):
    """Each step is rounded to half."""
    return np.clip(np.rint(F16(x) * F16(scale) + F16(offset)), -128, 127).astype(np.int8)


def quant_cases(dtype):
    sources = x, scales, offsets = 9 * normal(dtype, 3, 32), normal(dtype, 32), normal(dtype, 32)
    to = "auto q = As<int8_t>(slot[4]); "
    yield to + "AscendQuant(q, a, 2.3f, -0.7f, 96);", sources, [quantised(x, 2.3, -0.7)]
    yield to + "AscendQuant<T, false, COUNTED>(q, a, scratch(512), 0.5f, 0, 96);", sources, [quantised(x, 0.5, 0)]
    yield to + "AscendQuant(q, a, b, T(1.5), 32, 96);", sources, [quantised(x, scales, 1.5)]
    whole = "a.SetSize(96), b.SetSize(32), c.SetSize(32); AscendQuant(q, a, scratch(512), b, c);"
    yield to + whole, sources, [quantised(x, scales, offsets)]


def dequant_cases():
    x, scales = RANDOM.integers(-900, 900, (4, 24), np.int32), normal(F32, 24)
    ints, with_controls = "auto n = As<int32_t>(slot[0]); ", scales.view(np.uint32) + np.uint64(0xABCD << 32)
    yield "float", ints + "AscendDequant(r, n, b, {4, 24, 24});", [x, scales], [(x * scales).astype(F32)]
    yield "float", ints + "AscendDequant(r, n, bf16(0.25f), scratch(1024), {4, 24, 24});", [x], [F32(x / 4)]
    folded = (x.reshape(-1, 8) * scales[:8]).astype(F32)
    yield "float", ints + "AscendDequant(r, n, b, {1, 96, 8});", [x, scales], [folded]
    yield "float", ints + "n.SetSize(96), b.SetSize(8); AscendDequant(r, n, b);", [x, scales], [folded]
    one_row = "AscendDequant<T, T, DeQuantMode::DEQUANT_WITH_MULTI_ROW>(r, n, b, {1, 96, 8}); FillPadding(r, 1, 96, 8);"
    yield "float", ints + one_row, [x, scales], [np.pad(folded[0], (0, 88))]
    padded, fill = np.pad((x * scales)[:, :20], [(0, 0), (0, 12)]), "{4, 24, 20}); FillPadding(r, 4, 32, 20);"
    yield "half", ints + f"AscendDequant(r, n, As<uint64_t>(slot[1]), {fill}", [x, with_controls], [F16(padded)]
    yield "bf16", ints + f"AscendDequant(r, n, F(b), {fill}", [x, scales], [padded.astype(BF16)]


def all_cases():
    for dtype, sums in ((F32, F32), (F16, F16), (F16, F32)):
        for body, *arrays in softmax_cases(dtype, sums):
            prelude = (
                f"using S = {C_TYPES[sums]}; auto G = [](LocalTensor<T> one) {{ return one.ReinterpretCast<S>(); }};"
            )
            yield (C_TYPES[dtype], prelude + body), *arrays
    for dtype, ctype in C_TYPES.items():
        for family in (one_type_softmax_cases, norm_cases, cumsum_cases, quant_cases):
            yield from (((ctype, body), *arrays) for body, *arrays in family(dtype))
    yield from (((ctype, body), *arrays) for ctype, body, *arrays in dequant_cases())


CASES = list(all_cases())
LAYER = "auto tiling = LayerFor<T>(4096);\n"
QUANT = "auto q = As<int8_t>(slot[4]); auto n = As<int32_t>(slot[0]);\n"
UNDEFINED = "uninitialised-read"
# With the first of the last two values in `{}`, a body is right. With the second, its last line has the finding.
BUGS = [
    ("out-of-bounds", "float", "SoftMax(Last(r, {}), a, none, PADDED);", 160, 152),
    ("out-of-bounds", "float", "SoftMax(r, Last(s, {}), t, a, none, PADDED);", 40, 32),
    ("out-of-bounds", "half", "SoftMax(r, F(s), Last(F(t), {}), a, none, PADDED);", 40, 32),
    (
        "out-of-bounds",
        "half",
        "SoftmaxFlashV2<T, true>(r, F(s), F(t), a, Last(u, {}), F(b), F(c), none, PADDED);",
        80,
        64,
    ),
    ("out-of-bounds", "float", "SimpleSoftMax(r, b, Last(c, {}), a, none, PADDED);", 40, 32),
    ("out-of-bounds", "half", "SoftMax(r, a, scratch(1024), TilingFor<T>(8, 64, {}), {{8, 64, 8, 64}});", 1024, 8192),
    ("out-of-bounds", "float", "RmsNorm(r, a, Last(b, {}), 0.5f, RmsFor<T>(4096));", 32, 24),
    ("out-of-bounds", "float", "RmsNorm(r, a, b, scratch(160), 0.5f, RmsFor<T>({}));", 160, 4096),
    ("out-of-bounds", "float", LAYER + "LayerNorm(Last(r, {}), s, t, a, b, c, 0.5f, tiling);", 160, 152),
    ("out-of-bounds", "float", "CumSum(r, Last(s, {}), a, {{5, 48}});", 48, 40),
    ("out-of-bounds", "float", "CumSum(r, s, a, scratch({}), {{5, 8}});", 1024, 992),
    ("out-of-bounds", "float", QUANT + "AscendQuant(Last(q, {}), a, 1.0f, 0.0f, 96);", 96, 64),
    ("out-of-bounds", "bf16", QUANT + "AscendDequant(Last(s, {}), n, 1.0f, {{2, 16, 16}});", 32, 16),
    (UNDEFINED, "float", "SoftMax(r, s, t, {}, none, PADDED);", "a", "unwritten"),
    (UNDEFINED, "float", "SoftmaxFlashV2<T, {}>(r, s, t, a, u, b, unwritten, none, PADDED);", "false", "true"),
    (UNDEFINED, "float", "Define(unwritten, {});\nSimpleSoftMax(r, unwritten, c, a, none, {{1, 8, 1, 8}});", 8, 1),
    (UNDEFINED, "float", "Define(unwritten, 27);\nSoftMax(d, s, t, unwritten, none, {{1, 32, 1, {}}});", 27, 28),
    (UNDEFINED, "half", "RmsNorm(r, a, {}, 0.5f, RmsFor<T>(4096));", "b", "unwritten"),
    (UNDEFINED, "float", LAYER + "LayerNorm(r, s, t, a, b, {}, 0.5f, tiling);", "c", "unwritten"),
    (
        UNDEFINED,
        "float",
        LAYER + "LayerNorm<T, {}>(r, s, t, a, b, c, 0.5f, tiling);\nAdds(u, a, 1.0f, 8);",
        "false",
        "true",
    ),
    (
        UNDEFINED,
        "float",
        "Define(unwritten, 5);\nCumSum<T, ACROSS>(d, s, unwritten, {{1, 8}}); Adds(r, d, 1.0f, {});",
        5,
        6,
    ),
    (UNDEFINED, "float", QUANT + "AscendQuant(q, a, {}, 0.0f, 32, 96);", "b", "unwritten"),
    (UNDEFINED, "float", QUANT + "AscendDequant(d, n, b, {{2, 8, 5}});\nAdds(r, d, 1.0f, {});", 5, 6),
    ("field-range", "float", "SoftMax(r, a, none, {{5, 32, 5, {}}});", 32, 33),
    ("field-range", "float", "SoftMax(r, a, TilingFor<T>(5, 32, {}), PADDED);", 416, 415),
    ("field-range", "half", "SoftMax(r, F(s), F(t), a, TilingFor<{}>(5, 32, 4096), PADDED);", "float", "half"),
    ("field-range", "float", "RmsNorm(r, a, b, 0.5f, RmsFor<T>({}));", 160, 159),
    ("field-range", "float", "LayerNorm(r, s, t, a, b, c, 0.5f, {{{}, 32, 32}}, RstdFor<T>(4096));", 5, 6),
    ("misuse", "half", "SoftMax(r, a, none, {{5, {0}, 5, {0}}});", 32, 24),
    ("misuse", "float", "SoftMax<T, false, {}>(r, a, none, {{8, 32, 8, 32}});", "false", "true"),
    (
        "misuse",
        "float",
        "auto tiling = RmsFor<T>(320); tiling.inputTailPos += {};\nRmsNorm(r, a, b, 0.5f, tiling);",
        0,
        32,
    ),
    ("misuse", "float", QUANT + "AscendQuant(q, a, b, 0.0f, 32, {});", 96, 80),
]
REFUSALS = {
    "SoftMax(r, a, none);": "SoftMaxShapeInfo",
    "SoftMax<T, false, false, true>(r, s, t, a, none, PADDED);": "isDataFormatNZ",
    "LogSoftMax<T, false, true>(r, s, t, a, scratch(1024), {}, PADDED);": "isDataFormatNZ",
    "AdjustSoftMaxRes<T, T, true>(r, a, 0, 0, PADDED);": "isDataFormatNZ",
    "SoftMax<T, false, false, PACKED>(r, a, none, PADDED);": "SOFTMAX_OUTPUT_WITHOUT_BRC",
    "SoftmaxFlashV2(r, v, s, t, a, u, b, c, none, PADDED);": "outReduceMax",
    "SoftMax<T, false, false, FIXED>(r, a, none, {5, 32, 5, 32});": "constant config",
    "SoftMax<T, false, true>(r, a, none, {8, 64, 8, 60});": "isBasicBlock with padded rows",
    "LayerNorm<T, T, false, ONLY_OUTPUT>(r, s, t, a, b, c, 0.5f, {5, 32, 32}, RstdFor<T>(4096));": "isOnlyOutput",
    "auto two = LayerFor<T>(768); for (auto y : {r, u}) LayerNorm(y, s, t, a, b, c, 0.5f, two);": "earlier call",
    "CumSum<T, TREE>(r, s, a, {5, 48});": "SKLANSKY",
    "AscendQuant<T, false, COUNTED>(As<int8_t>(slot[4]), a, 1.0f, 0.0f, 64);": "constant config",
    "b.SetSize(8); AscendDequant(r, As<int32_t>(slot[0]), b, 12);": "ends inside a row",
}


def filled(ctype, body, value=None):
    return ctype, f"{body if value is None else body.format(value)} // here"


PLAIN_SOFTMAX, PLAIN_RMS = filled("float", "SoftMax(r, a, none, PADDED);"), filled(*BUGS[6][1:4])
KERNEL = SlotKernel(
    [
        *(body for body, _, _ in CASES),
        *(filled(ctype, body, value) for _, ctype, body, *values in BUGS for value in values),
        *(filled("float", body) for body in REFUSALS),
        PLAIN_SOFTMAX,
    ],
    CONFIGS,
)


@pytest.mark.parametrize(("body", "sources", "results"), CASES)
def test_values_and_written_bytes(body, sources, results):
    KERNEL.assert_gives(body, sources, results)


@pytest.mark.parametrize(("kind", "ctype", "body", "right", "wrong"), BUGS)
def test_a_planted_bug_is_found_on_its_line(kind, ctype, body, right, wrong):
    assert KERNEL.plan(filled(ctype, body, right)).check() == []
    buggy = filled(ctype, body, wrong)
    found = {(finding.kind, finding.line) for finding in KERNEL.plan(buggy).check() if finding.severity == "error"}
    assert found == {(kind, KERNEL.marked_line(buggy))}


@pytest.mark.parametrize(("body", "words"), REFUSALS.items())
def test_a_setting_that_is_not_modelled_is_named(body, words):
    plan = KERNEL.plan(refused := filled("float", body))
    (finding,) = plan.check()
    assert (finding.kind, finding.line) == ("not-checked", KERNEL.marked_line(refused))
    assert words in finding.message
    with pytest.raises(CaseError, match=f"calls.cpp:{finding.line}"):
        plan.run()


def test_another_chip_is_refused():
    (finding,) = SlotKernel([PLAIN_SOFTMAX], CONFIGS).plan(PLAIN_SOFTMAX, "310P3").check()
    assert finding.message.startswith("SoftMax is not modelled")


@pytest.mark.parametrize(("body", "others"), [(PLAIN_SOFTMAX, []), (PLAIN_RMS, [2 * SLOT // 4 - 32 + 3])])
def test_a_value_comes_from_the_data_of_its_row(body, others):
    plan, run = KERNEL.run(body, [normal(F32, 5, 32)])
    origin = plan.origin(run, "target", 4 * (2 * 32 + 3))
    assert KERNEL.marked_line(body) in [step.place.line for step in origin.steps]
    assert sorted(set(origin.inputs["source"] // 4)) == [*range(64, 64 + 27), *others]
