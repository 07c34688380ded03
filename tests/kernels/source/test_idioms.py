"""Less common ways in which real operators are written."""

import pytest

import explorer
from explorer.kernels.source.reading import case_of
from tests.kernels.source.test_projects import COPY, REPOSITORY, bare_case, errors, shaped


def changed(path, old, new):
    assert old in REPOSITORY[path]
    return shaped(REPOSITORY | {path: REPOSITORY[path].replace(old, new)}, "float32")


def test_a_launch_without_main_may_leave_out_template_arguments():
    wrapper = "void Start(uint8_t* p) { move<<<4, nullptr, nullptr>>>(p, p, p, p); }"
    files = REPOSITORY | {"op_kernel/move.cpp": REPOSITORY["op_kernel/move.cpp"] + wrapper}
    assert errors(explorer.plan(shaped(files, "float32"))) == set()


def test_the_parameter_block_holds_the_arguments_and_then_the_tiling_data():
    call = """auto* block = reinterpret_cast<GM_ADDR*>(get_para_base());
        CopyShare<T>(block[0], block[1], reinterpret_cast<MoveData*>(block + 4)->share / PARTS);"""
    plan = explorer.plan(changed("op_kernel/move.cpp", "CopyShare<T>(x, y, data.share / PARTS);", call))
    assert plan.check() == []


def test_host_code_may_initialise_an_array_of_variable_length():
    code = """int n = context->GetInputShape(0)->GetStorageShape().GetDimNum();
        int none[n] = {};
        int some[n] = {3};
        return context->SetBlockDim(1 + some[0] + some[1] + none[1]);"""
    plan = explorer.plan(changed("op_host/move.cpp", "return context->SetBlockDim(4);", code))
    assert plan.tiling["blockDim"] == 4


def test_helpers_for_images_spread_a_list_and_order_the_axes():
    code = """const int64_t two[] = {1, 2};
        const gert::ContinuousVector plain{two, 2};
        auto* list = reinterpret_cast<const gert::TypedContinuousVector<int64_t>*>(&plain);
        auto positive = [](int64_t value) { return value > 0; };
        auto [spread, pads] = Ops::Math::UnpackAdaptDimListIntAttr<4>(context, "pads", list, positive, "");
        auto [fixed, none] = Ops::Math::UnpackFixedDimListIntAttr<4>(context, "pads", list, positive, "");
        int64_t n, c, h, w;
        Ops::Math::GetImgDataDimsByNCHWOrder(context, "x", gert::Shape{5, 6, 7, 8}, ge::FORMAT_NHWC, n, c, h, w);
        context->GetWorkspaceSizes(1)[0] = pads[1] * 1000 + pads[2] * 100 + c * 10 + (fixed != spread);
        return context->SetBlockDim(4);"""
    plan = explorer.plan(changed("op_host/move.cpp", "return context->SetBlockDim(4);", code))
    assert plan.tiling["workspaceSize"] == 1281


def test_a_count_needs_a_dynamic_tensor():
    case = shaped(REPOSITORY, "float32")
    case["problem"]["tensors"]["x"]["count"] = 2
    with pytest.raises(explorer.CaseError, match="DYNAMIC") as refusal:
        explorer.plan(case)
    assert refusal.value.field == "problem.tensors.x.count"


def test_a_count_makes_a_list_where_there_is_no_definition():
    entry = """__global__ __aicore__ void move(GM_ADDR x, GM_ADDR y) {
        CopyShare<half>(ListTensorDesc(x).GetDataPtr<uint8_t>(1), y, 256 / block_num); }"""
    case = bare_case(COPY.replace("GetBlockIdx()", "block_idx") + entry, blockDim=4)
    case["problem"]["tensors"]["x"]["count"] = 2
    plan = explorer.plan(case)
    assert errors(plan) == set()
    assert {"x1", "y"} <= set(plan.trace["buffer"])


@pytest.mark.parametrize(("gap", "is_traced"), [(0, True), (64, False)])
def test_a_pool_of_the_users_own_places_its_buffers(gap, is_traced):
    pool = f"""struct Own {{
        template <typename Queue> void InitBuffer(Queue& queue, uint8_t copies, uint32_t length) {{
            queue.InitStartBufHandle(GetBufHandle(0), copies, length);
            for (int i = 0; i < copies; ++i)
                queue.InitBufHandle(this, i, GetBufHandle(0), GetCurAddr() + i * (length + {gap}), length);
        }}
        EXTERN_IMPL_BUFPOOL(Own, TPosition::VECCALC, 4);
    }};
    template <typename T>"""
    text = COPY.replace("template <typename T>", pool).replace(
        "pipe.InitBuffer(queue, 1,", "Own own; pipe.InitBufPool(own, 1024); own.InitBuffer(queue, 2,"
    )
    entry = "__global__ __aicore__ void move(GM_ADDR x, GM_ADDR y) { CopyShare<half>(x, y, 64); }"
    findings = explorer.plan(bare_case(text + entry, blockDim=4)).check()
    assert [("InitBufHandle" in finding.message) for finding in findings] == ([] if is_traced else [True])


def refusal_of(case):
    with pytest.raises(explorer.CaseError) as refusal:
        explorer.plan(case)
    return refusal.value


def test_an_attribute_that_the_definition_lacks_is_named_by_its_index():
    code = """auto* cores = context->GetAttrs()->GetInt(0);
        return cores ? context->SetBlockDim(*cores) : ge::GRAPH_FAILED;"""
    case = changed("op_host/move.cpp", "return context->SetBlockDim(4);", code)
    assert refusal_of(case).field == "problem.attrs.0"
    case["problem"]["attrs"] = {"0": "3"}
    assert explorer.plan(case).tiling["blockDim"] == 3
    case["problem"]["attrs"] = {"0": 3, "2": 1}
    assert refusal_of(case).field == "problem.attrs.2"


def test_an_output_gets_no_example_shape():
    host = REPOSITORY["op_host/move.cpp"].replace('Input("x")', 'Output("x")')
    tensors = case_of(REPOSITORY | {"op_host/move.cpp": host})["problem"]["tensors"]
    assert [tensor.get("shape") for tensor in tensors.values()] == [None, None]


def test_a_tiling_key_that_names_no_type_is_explained():
    refusal = refusal_of(shaped(REPOSITORY, "float32") | {"tiling": {"tilingKey": 128}})
    assert "The tiling key gives 128 for a type parameter" in str(refusal)
