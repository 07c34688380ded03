"""The host interface: definitions, contexts, helpers and refusals, on small operators that copy nothing."""

import pytest

import explorer
from explorer.kernels.source.reading import case_of

KERNEL = """#include "kernel_operator.h"
#include "probe_data.h"
extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {}
"""
HOST = """#include "register/op_def_registry.h"
#include "experimental/math/probe/op_kernel/probe_data.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
    Data& data = *context->GetTilingData<Data>();
    BODY
    return context->SetBlockDim(1);
}
struct Probe : ops::OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_INT32})INPUT;
        Output("y").DataType({ge::DT_FLOAT, ge::DT_INT32})OUTPUT;
        DEFINITION
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
"""
BODY_LINE = 5
VARIANT = 'Attr("variant").Int(0);'
NEEDS_CONTENTS = "OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputTensor(0)->GetData<int32_t>());"


def probe(body="", *, data="int64_t v[8];", definition="", x="", y="", files=None):
    host = HOST.replace("BODY", body).replace("DEFINITION", definition).replace("INPUT", x).replace("OUTPUT", y)
    own = {"op_kernel/probe.cpp": KERNEL, "op_kernel/probe_data.h": f"struct Data {{ {data} }};"}
    return case_of(own | {"op_host/probe.cpp": host} | (files or {}))


def computed(*expressions, before="", **parts):
    """A case whose tiling holds the values of some C++ expressions."""
    body = before + "".join(f"data.v[{number}] = {one};" for number, one in enumerate(expressions))
    return probe(body, data=f"int64_t v[{len(expressions)}];", **parts)


def branches(bodies):
    """Host code that is compiled once, in which an attribute chooses a body. Each body has a line of its own."""
    chosen = "*context->GetAttrs()->GetInt(0)"
    return "\n".join(f"if ({chosen} == {number}) {{ {body} }}" for number, body in enumerate(bodies))


def with_variant(case, number):
    return case | {"problem": case["problem"] | {"attrs": {"variant": number}}}


def values(case):
    return list(explorer.plan(case).tiling["v"])


def refusal(case):
    [finding] = explorer.plan(case).check()
    assert finding.kind == "host-refuses"
    return finding


def error_of(case):
    with pytest.raises(explorer.CaseError) as caught:
        explorer.plan(case)
    return caught.value


def test_platform_follows_the_hardware():
    before = """platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
        uint64_t ub; chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);"""
    case = computed("ub", "chip.GetCoreNumAiv()", "chip.CalcTschBlockDim(7, 24, 48)", before=before)
    case["hardware"] |= {"ubSize": 65536, "vectorCores": 10}
    assert values(case) == [65536, 10, 4]


def test_shared_arithmetic():
    calls = ["CeilDiv(7, 2)", "CeilDiv(-7, 2)", "CeilDiv(7, 0)", "CeilAlign(33, 32)", "FloorAlign(33, 0)"]
    calls += ["GetUbBlockSize(context)", "EnsureNotScalar(gert::Shape()).GetDimNum()"]
    assert values(computed(*(f"Ops::Base::{call}" for call in calls))) == [4, -3, 7, 64, 0, 32, 1]


def test_temporary_sizes():
    before = """uint32_t a, b, c, d, e, f; platform_ascendc::PlatformAscendC chip(nullptr);
        AscendC::GetCosMaxMinTmpSize(ge::Shape({1024}), 4, false, a, b);
        AscendC::GetBroadCastMaxMinTmpSize(chip, ge::Shape({10, 1}), ge::Shape({10, 20}), 4, false, c, d);
        AscendC::GetReduceSumMaxMinTmpSize(ge::Shape({16, 9}), ge::DT_FLOAT, AscendC::ReducePattern::RA, 1, 0, e, f);"""
    assert values(computed(*"abcde", before=before)) == [3 * 4096, 3 * 256, 16 * 32 + 10 * 96, 8 * 128, 8 * 64]


SIZE_CALLS = [
    ("GetPowerMaxMinTmpSize(ge::Shape({1024}), ge::Shape({1024}), false, 2, false", [14 * 2048 + 256, 2048]),
    ("GetPowerMaxMinTmpSize(ge::Shape({1}), ge::Shape({1024}), true, 4, false", [7 * 4096, 7 * 256]),
    ("GetRoundMaxMinTmpSize(chip, ge::Shape({1024}), 2, false", [2048, 256]),
    ("GetFmodMaxMinTmpSize(ge::Shape({1024}), 2, false", [8 * 2048, 8 * 256]),
    ("GetLgammaMaxMinTmpSize(ge::Shape({1024}), 4, true", [7 * 4096, 7 * 256]),
    ("GetDigammaMaxMinTmpSize(ge::Shape({1024}), 2, false", [16 * 2048, 16 * 256]),
    ("GetSumMaxMinTmpSize(513, 4, false", [64, 64]),
    ("GetMeanMaxMinTmpSize(100, 2, 4, false", [32 + 448, 32 + 448]),
    ("GetCumSumMaxMinTmpSize(ge::Shape({20, 16}), 4, true, false", [4096, 2048]),
]


@pytest.mark.parametrize(("call", "expected"), SIZE_CALLS)
def test_temporary_sizes_of_single_calls(call, expected):
    before = "uint32_t a, b; platform_ascendc::PlatformAscendC chip(nullptr);"
    calls = {one: f"AscendC::{one}, a, b);" for one, _ in SIZE_CALLS}
    case = computed("a", "b", before=before + branches(calls.values()), definition=VARIANT)
    assert values(with_variant(case, list(calls).index(call))) == expected


def test_key_header_without_a_guard_is_included_twice():
    keys = "ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 5, 7));"
    twice = '#include "keys.h"\n#include "keys.h"\nstruct Data { int64_t v[1]; };'
    files = {"op_kernel/keys.h": keys, "op_kernel/probe_data.h": twice}
    assert values(computed("GET_TPL_TILING_KEY(7)", files=files)) == [1]


@pytest.mark.parametrize(("chip", "kib"), [("910B2", 192), ("310P3", 256), ("950PR_9589", 248)])
def test_kernel_sees_the_ub_size_of_its_chip(chip, kib):
    kernel = KERNEL + f"static_assert(AscendC::TOTAL_UB_SIZE == {kib} * 1024);"
    case = computed("1", files={"op_kernel/probe.cpp": kernel}) | {"hardware": {"chip": chip}}
    assert values(case) == [1]


@pytest.mark.parametrize(("defines", "mode"), [({}, 1), ({"HIGH_PRECISION": 1}, 2), ({"HIGH_PERFORMANCE": 0}, 3)])
def test_an_operator_is_built_for_high_performance_by_default(defines, mode):
    choice = (
        "#if HIGH_PERFORMANCE\n#define MODE 1\n#elif HIGH_PRECISION\n#define MODE 2\n#else\n#define MODE 3\n#endif\n"
    )
    case = computed("1", files={"op_kernel/probe.cpp": f"{KERNEL}{choice}static_assert(MODE == {mode});"})
    case["problem"]["defines"] = defines
    assert values(case) == [1]


def test_standard_library():
    before = """std::vector<int64_t> v{5, 1, 3}; std::sort(v.begin(), v.end());
        std::unordered_map<std::string, int> m; for (int i = 0; i < 40; ++i) m[std::to_string(i)] = i;
        std::ostringstream s; s << "n=" << std::setw(4) << 12 << std::hex << 255 << ' ' << 0.5f;
        std::function<int()> f = [p = std::make_shared<int>(9)] { return *p; }; char room[4];"""
    expressions = ["v[0]", 'm.at("37")', 's.str() == "n=  12ff 0.5"', "f()", "memset_s(room, 4, 0, 5) == EOK"]
    expressions.append("(__int128{1} << 100) / (__int128{-1} << 90)")
    assert values(computed(*expressions, before=before)) == [1, 37, 1, 9, 0, -1024]


def test_attributes_take_their_defaults_from_the_definition():
    definition = 'Attr("n").Int(3); Attr("axes").ListInt({4, 5}); Attr("mode").String("sum"); Attr("on").Bool();'
    reads = ["*a.GetInt(0)", "a.GetListInt(1)->GetData()[1]", "strlen(a.GetStr(2))", "*a.GetBool(3)"]
    case = computed(*reads, before="auto& a = *context->GetAttrs();", definition=definition)
    assert case["problem"]["attrs"] == {"n": 3, "axes": [4, 5], "mode": "sum"}
    assert error_of(case).field == "problem.attrs.on"
    case["problem"]["attrs"] |= {"on": True, "axes": [0, -1]}
    assert values(case) == [3, -1, 3, 1]


def test_a_dynamic_input_has_instances():
    reads = ["context->GetIrInputInstanceInfo(0)->GetInstanceNum()", "!context->GetDynamicInputShape(0, 3)"]
    case = computed(*reads, x=".ParamType(ops::DYNAMIC)")
    case["problem"]["tensors"]["x"]["count"] = 3
    assert values(case) == [3, 1]


def test_an_output_with_an_initial_value_need_not_be_written():
    assert "never-written" in {finding.kind for finding in explorer.plan(probe()).check()}
    assert "never-written" not in {finding.kind for finding in explorer.plan(probe(y=".InitValue(0)")).check()}


def test_contents_that_the_host_reads_are_asked_for():
    case = computed("context->GetInputTensor(0)->GetData<int32_t>()[1]", before=NEEDS_CONTENTS)
    case["problem"]["tensors"] = {"x": {"shape": [2], "dtype": "int32"}}
    assert error_of(case).field == "problem.tensors.x.values"
    case["problem"]["tensors"]["x"]["values"] = [6, 7]
    assert values(case) == [7]


INFERENCE = """static ge::graphStatus Infer(gert::InferShapeContext* context) {
    const int64_t axis = -1;
    return Ops::Base::ReduceDimsWithKeepDims(context->GetInputShape(0), &axis, 1, context->GetOutputShape(0));
}
IMPL_OP_INFERSHAPE(Probe).InferShape(Infer);
"""
OUTPUT_SIZE = "context->GetOutputShape(0)->GetStorageShape().GetShapeSize()"


def test_the_shape_of_an_output_is_inferred():
    assert values(computed(OUTPUT_SIZE, files={"op_host/probe_infershape.cpp": INFERENCE})) == [1001]


def with_inference(body):
    head, tail = INFERENCE.partition("\n")[0], INFERENCE[INFERENCE.index("}\n") :]
    return computed(OUTPUT_SIZE, files={"op_host/probe_infershape.cpp": f"{head}\n{body}\n{tail}"})


@pytest.mark.parametrize("body", ["return ge::GRAPH_SUCCESS;", "return ge::GRAPH_FAILED;"])
def test_a_shape_that_the_inference_leaves_open_is_assumed_and_proves_no_error(body):
    case = with_inference(body)
    assert values(case) == [1001 * 777]
    [gap] = explorer.plan(case).check()
    assert (gap.kind, gap.severity) == ("never-written", "warning") and "is assumed" in gap.message
    case["problem"]["tensors"]["y"]["shape"] = [5]
    assert [finding.severity for finding in explorer.plan(case).check()] == ["error"]


def test_an_inferred_scalar_is_kept():
    assert values(with_inference("context->GetOutputShape(0)->SetDimNum(0); return ge::GRAPH_SUCCESS;")) == [1]


def test_contents_are_required_only_if_the_null_pointer_is_read():
    before = "const int32_t* x = context->GetInputTensor(0)->GetData<int32_t>();"
    assert error_of(computed("x[1]", before=before)).field == "problem.tensors.x.values"
    assert values(computed("x ? x[1] : 9", before=before)) == [9]


def test_contents_are_required_if_the_host_multiplies_many_of_them():
    before = """const int64_t* x = context->GetInputTensor(0)->GetData<int64_t>(); uint32_t product = 1;
        for (int i = 0; i < 1001; ++i) product *= x[i];"""
    assert error_of(computed("product", before=before)).field == "problem.tensors.x.values"


def test_the_only_tiling_function_serves_every_chip():
    case = computed("4")
    files = case["problem"]["files"]
    tiling, struct, definition = files["op_host/probe.cpp"].partition("struct Probe")
    files["op_host/arch35/probe_tiling.cpp"] = tiling + "IMPL_OP_OPTILING(Probe).Tiling(Tile);"
    files["op_host/probe.cpp"] = struct + definition.replace(".SetTiling(Tile)", "")
    assert values(case) == [4]


def test_the_mask_of_a_comparison_has_an_effect_only_on_the_950():
    body = """{ using namespace AscendC; TPipe pipe; TBuf<> numbers, bits;
        pipe.InitBuffer(numbers, 32); pipe.InitBuffer(bits, 32);
        CompareScalar(bits.Get<uint8_t>(), numbers.Get<float>(), 0.f, CMPMODE::GT, 8, 1, {1, 1, 8, 8}); }"""
    case = computed("1", files={"op_kernel/probe.cpp": KERNEL.replace("{}", body)})

    def overruns(chip):
        findings = explorer.plan(case | {"hardware": {"chip": chip}}).check()
        return [finding.message for finding in findings if finding.kind == "out-of-bounds"]

    [message] = overruns("910B2")
    assert "whole repeats" in message
    assert not overruns("950PR_9589")


def test_inference_that_does_not_compile_makes_the_shape_required():
    case = computed(OUTPUT_SIZE, files={"op_host/probe_infershape.cpp": INFERENCE.replace("ReduceDims", "Fold")})
    error = error_of(case)
    assert error.field == "problem.tensors.y.shape"
    assert "op_host/probe_infershape.cpp:3" in str(error)
    case["problem"]["tensors"]["y"]["shape"] = [5]
    assert values(case) == [5]


def test_tiling_classes_are_tried_in_order_of_priority():
    steps = ("GetPlatformInfo", "GetShapeAttrsInfo", "DoOpTiling", "DoLibApiTiling", "GetWorkspaceSize", "PostTiling")
    classes = f"""template <int KEY> struct Way : Ops::Base::TilingBaseClass {{
        using TilingBaseClass::TilingBaseClass;
        bool IsCapable() override {{ return KEY > 1; }}
        uint64_t GetTilingKey() const override {{ return KEY; }}
        {"".join(f"ge::graphStatus {step}() override {{ return 0; }}" for step in steps)}
    }};
    {"".join(f"REGISTER_OPS_TILING_TEMPLATE(Probe, Way<{key}>, {key});" for key in (3, 1, 2))}"""
    body = "Ops::Math::OpTiling::TilingRegistry::GetInstance().DoTilingImpl(context);"
    assert explorer.plan(probe(body, files={"op_host/ways.cpp": classes})).tiling["tilingKey"] == 2


REFUSALS = [
    ('OP_CHECK_IF(true, OP_LOGE(context, "rank %d is too low", 2), return ge::GRAPH_FAILED);', "rank 2 is too low"),
    (
        'OP_LOGE_FOR_INVALID_DTYPE("", "x", "int8", "float"); return ge::GRAPH_FAILED;',
        "x has the invalid dtype int8; float",
    ),
    ("if (context) return ge::GRAPH_FAILED;", "logs no reason"),
    ("data.v[0] = 8 / data.v[1];", "divides by zero"),
    ("int* shape = nullptr; OP_CHECK_NULL_WITH_CONTEXT(context, shape);", "shape is nullptr"),
]


def refusal_by(body):
    bodies = [one for one, _ in REFUSALS]
    return refusal(with_variant(probe(branches(bodies), definition=VARIANT), bodies.index(body)))


@pytest.mark.parametrize(("body", "words"), REFUSALS)
def test_a_refusal_names_its_line(body, words):
    finding = refusal_by(body)
    assert (finding.file, finding.line) == ("op_host/probe.cpp", BODY_LINE + REFUSALS.index((body, words)))
    assert words in finding.message


def test_an_enumeration_in_a_bit_field_is_unsigned():
    assert (
        explorer.plan(probe("data.mode = Data::C;", data="enum Mode { A, B, C }; Mode mode : 2;")).tiling["mode"] == 2
    )


def test_types_that_the_definition_does_not_combine_are_refused():
    case = probe()
    case["problem"]["tensors"]["x"]["dtype"] = "int32"
    assert "x: int32, y: float32" in refusal(case).message


def test_structs_are_decoded_and_overridden():
    data = """enum class Mode : uint8_t { A, B, C }; struct Part { int16_t low; float scale; };
        Mode mode; bool on; Part parts[2]; uint32_t grid[2][2]; int32_t small : 3; uint32_t wide : 9; uint64_t big;"""
    body = """data.mode = Data::Mode::C; data.on = true; data.parts[1] = {-4, 0.5f}; data.grid[1][0] = 7;
        data.small = -2; data.wide = 300; data.big = ~0ul;"""
    case = probe(body, data=data)
    case["tiling"] = {"wide": 511, "parts": [{"low": 1}]}
    assert dict(explorer.plan(case).tiling) == {
        "mode": 2,
        "on": True,
        "parts": [{"low": 1, "scale": 0.0}, {"low": -4, "scale": 0.5}],
        "grid": [[0, 0], [7, 0]],
        "small": -2,
        "wide": 511,
        "big": 2**64 - 1,
        "blockDim": 1,
        "tilingKey": 0,
        "workspaceSize": 0,
    }
    case["tiling"] = {"wide": 512}
    assert error_of(case).field == "tiling.wide"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("context->GetSomethingNew();", "GetSomethingNew is misspelled, or it is not modelled"),
        ("Ops::Base::Unheard(1);", "Unheard is misspelled, or it is not modelled"),
        ("int elsewhere(); elsewhere();", "elsewhere, which is not defined in any file"),
        ("int x = ;", "expected expression"),
    ],
)
def test_host_code_that_cannot_be_built_names_its_line(body, words):
    with pytest.raises(explorer.CaseError, match=f"op_host/probe.cpp:{BODY_LINE}: .*{words}"):
        explorer.plan(probe(body))
