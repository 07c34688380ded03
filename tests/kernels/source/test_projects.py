"""The four styles of project, and how their files are read."""

import io
import zipfile

import pytest

import explorer
from explorer.kernels.source.limits import MAX_FILES, MAX_SOURCE_BYTES
from explorer.kernels.source.reading import case_of, source_files

COPY = """#include "kernel_operator.h"
using namespace AscendC;
template <typename T>
__aicore__ void CopyShare(GM_ADDR x, GM_ADDR y, uint32_t share) {
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, share * sizeof(T));
    GlobalTensor<T> source, target;
    source.SetGlobalBuffer((__gm__ T*)x + GetBlockIdx() * share);
    target.SetGlobalBuffer((__gm__ T*)y + GetBlockIdx() * share);
    LocalTensor<T> tile = queue.template AllocTensor<T>();
    DataCopy(tile, source, share);
    queue.EnQue(tile);
    tile = queue.template DeQue<T>();
    DataCopy(target, tile, share);
    queue.FreeTensor(tile);
}
"""
DEFINITION = """struct Move : ops::OpDef {
    explicit Move(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Move);
IMPL_OP_OPTILING(Move).Tiling(Tile);
"""
REPOSITORY = {
    "op_kernel/move_data.h": """struct MoveData { uint32_t share; };
        ASCENDC_TPL_ARGS_DECL(Move, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
                              ASCENDC_TPL_UINT_DECL(PARTS, 2, ASCENDC_TPL_UI_LIST, 1, 2, 4, ), );""",
    "op_kernel/move.cpp": COPY
    + """#include "move_data.h"
        template <typename T, uint32_t PARTS>
        __global__ __aicore__ void move(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
            REGISTER_TILING_DEFAULT(MoveData);
            GET_TILING_DATA(data, tiling);
            CopyShare<T>(x, y, data.share / PARTS);
        }""",
    "op_host/move.cpp": """#include "../op_kernel/move_data.h"
        static ge::graphStatus Tile(gert::TilingContext* context) {
            context->GetTilingData<MoveData>()->share = context->GetInputTensor(0)->GetShapeSize();
            ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), 4);
            return context->SetBlockDim(4);
        }
        """
    + DEFINITION,
}
MSOPGEN = {
    "op_host/move_tiling.h": """#include "register/tilingdata_base.h"
        namespace optiling {
        BEGIN_TILING_DATA_DEF(Split)
            TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, shares);
        END_TILING_DATA_DEF;
        BEGIN_TILING_DATA_DEF(MoveData)
            TILING_DATA_FIELD_DEF(uint8_t, which);
            TILING_DATA_FIELD_DEF_STRUCT(Split, split);
        END_TILING_DATA_DEF;
        REGISTER_TILING_DATA_CLASS(Move, MoveData)
        }""",
    "op_host/move.cpp": """#include "move_tiling.h"
        static ge::graphStatus Tile(gert::TilingContext* context) {
            optiling::MoveData data;
            uint16_t shares[] = {0, 0, uint16_t(context->GetInputTensor(0)->GetShapeSize() / 4)};
            data.set_which(2);
            data.split.set_shares(shares);
            data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
            context->GetRawTilingData()->SetDataSize(data.GetDataSize());
            context->SetTilingKey(7);
            return context->SetBlockDim(4);
        }
        """
    + DEFINITION,
    "op_kernel/move.cpp": COPY
    + """extern "C" __global__ __aicore__ void move(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
            GET_TILING_DATA(data, tiling);
            if (TILING_KEY_IS(7)) CopyShare<DTYPE_X>(x, y, data.split.shares[data.which]);
        }""",
}
PROGRAM = (
    "".join(f"#include <{name}>\n" for name in ("chrono", "fstream", "iomanip", "iostream", "random", "vector"))
    + COPY
    + """#include "acl/acl.h"
    #include "tiling/tiling_api.h"
    struct MoveTiling { uint32_t share; };
    __global__ __aicore__ void unused(GM_ADDR x) {}
    template <typename Tiling>
    __global__ __aicore__ void move(GM_ADDR x, GM_ADDR y, Tiling tiling) { CopyShare<float>(x, y, tiling.share); }
    int main() {
        const uint32_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();
        std::vector<float> input(64 * cores);
        std::ifstream file("input.bin", std::ios::binary);
        if (!file.read((char*)input.data(), 4)) std::cerr << "no input " << std::setw(3) << cores << std::endl;
        std::mt19937 numbers(std::random_device{}());
        input[0] = std::uniform_real_distribution<float>(0, 1)(numbers);
        auto start = std::chrono::steady_clock::now();
        uint8_t *x, *y;
        aclrtMalloc((void**)&x, 4 * input.size(), ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMalloc((void**)&y, 4 * input.size(), ACL_MEM_MALLOC_HUGE_FIRST);
        if (cores < 100) LAUNCH<<<cores, nullptr, nullptr>>>(x, y, MoveTiling{64});
    }"""
)
BARE = (
    COPY
    + """__global__ __aicore__ void move(GM_ADDR x, GM_ADDR y, uint32_t share) { CopyShare<half>(x, y, share); }
    namespace other { __global__ __aicore__ void idle(GM_ADDR x) {} }"""
)


def shaped(files, dtype):
    case = case_of(files)
    case["problem"]["tensors"] = {"x": {"shape": [4, 64], "dtype": dtype}}
    return case


def bare_case(text=BARE, **tiling):
    case = case_of({"move.cpp": text}, "move")
    tensor = {"shape": [256], "dtype": "float16"}
    case["problem"]["tensors"] = {"x": tensor, "y": tensor | {"output": True}}
    return case | {"tiling": tiling}


def errors(plan):
    return {finding.kind for finding in plan.check() if finding.severity == "error"}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return {"operator.zip": data.getvalue()}


@pytest.mark.parametrize(("dtype", "code"), [("float32", 0), ("float16", 1)])
def test_a_tiling_key_chooses_the_template_arguments(dtype, code):
    case = shaped(REPOSITORY, dtype)
    plan = explorer.plan(case)
    assert dict(plan.tiling) == {"share": 256, "blockDim": 4, "tilingKey": 2 << 8 | code, "workspaceSize": 0}
    assert not errors(plan)
    assert "out-of-bounds" in errors(explorer.plan(case | {"tiling": {"tilingKey": 1 << 8 | code}}))


def test_an_msopgen_project_with_a_nested_struct():
    case = shaped(MSOPGEN, "float16")
    plan = explorer.plan(case)
    assert (plan.tiling["split"], plan.tiling["tilingKey"]) == ({"shares": [0, 0, 64]}, 7)
    assert not errors(plan)
    assert errors(explorer.plan(case | {"tiling": {"split": {"shares": [0, 0, 32]}}})) == {"never-written"}


@pytest.mark.parametrize("launch", ["move<MoveTiling>", "move"])
def test_a_program_supplies_its_own_launch(launch):
    case = case_of({"move.asc": PROGRAM.replace("LAUNCH", launch)})
    case["hardware"]["vectorCores"] = 6
    plan = explorer.plan(case)
    assert (plan.tiling["blockDim"], plan.tiling["share"]) == (6, 64)
    assert not errors(plan)
    assert "out-of-bounds" in errors(explorer.plan(case | {"tiling": {"share": 128}}))


def test_a_tiling_that_main_reads_from_a_file_is_required():
    program = """struct MoveTiling { uint32_t share; };
    __global__ __aicore__ void move(GM_ADDR x, __gm__ MoveTiling* tiling) {}
    int main() {
        void *x, *tiling, *read;
        aclrtMalloc(&x, 64, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMalloc(&tiling, 4, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMallocHost(&read, 4);
        if (FILE* file = fopen("tiling.bin", "rb")) fread(read, 4, 1, file);
        aclrtMemcpy(tiling, 4, read, 4, ACL_MEMCPY_HOST_TO_DEVICE);
        move<<<1, nullptr, nullptr>>>((uint8_t*)x, (MoveTiling*)tiling);
    }"""
    case = case_of({"move.asc": program})
    with pytest.raises(explorer.CaseError, match=r"tiling\.share: is required"):
        explorer.plan(case)
    assert explorer.plan(case | {"tiling": {"share": 3}}).tiling["share"] == 3


@pytest.mark.parametrize(("share", "expected"), [(64, set()), (128, {"out-of-bounds"})])
def test_a_table_of_pointers_from_main_is_followed(share, expected):
    program = """__global__ __aicore__ void move(GM_ADDR table, GM_ADDR y) {
        GlobalTensor<uint64_t> words;
        words.SetGlobalBuffer((__gm__ uint64_t*)table);
        CopyShare<float>((GM_ADDR)words.GetValue(1), y, words.GetValue(0));
    }
    int main() {
        void *x, *y, *table;
        aclrtMalloc(&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMalloc(&y, 4 * SHARE, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMalloc(&table, 16, ACL_MEM_MALLOC_HUGE_FIRST);
        const uint64_t words[] = {SHARE, (uint64_t)x};
        aclrtMemcpy(table, 16, words, 16, ACL_MEMCPY_HOST_TO_DEVICE);
        move<<<1, nullptr, nullptr>>>((uint8_t*)table, (uint8_t*)y);
    }"""
    assert errors(explorer.plan(case_of({"move.asc": COPY + program.replace("SHARE", str(share))}))) == expected


def test_a_bare_kernel_takes_its_scalars_from_the_tiling():
    assert not errors(explorer.plan(bare_case(share=64, blockDim=4)))
    assert errors(explorer.plan(bare_case(share=64, blockDim=3))) == {"never-written"}


@pytest.mark.parametrize(
    ("tiling", "field"),
    [
        ({"blockDim": 4}, "tiling.share"),
        ({"share": 64}, "tiling.blockDim"),
        ({"share": -1, "blockDim": 4}, "tiling.share"),
        ({"share": 64, "blockDim": 4, "shares": 1}, "tiling.shares"),
    ],
)
def test_a_bare_kernel_names_the_wrong_field(tiling, field):
    with pytest.raises(explorer.CaseError) as caught:
        explorer.plan(bare_case(**tiling))
    assert caught.value.field == field


def test_one_of_several_entries_must_be_chosen():
    case = case_of({"move.cpp": BARE})
    with pytest.raises(explorer.CaseError, match=r"problem\.entry: .*idle, move"):
        explorer.plan(case)
    case["problem"] |= {"entry": "idle", "tensors": {"x": {"shape": [8], "dtype": "int8"}}}
    assert explorer.plan(case | {"tiling": {"blockDim": 2}}).tiling["blockDim"] == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("void f() { AscendC::Teleport(1); }", "Teleport is misspelled, or it is not modelled"),
        ('#include "simt_api/asc_simt.h"', "SIMT interface"),
        ('#include "mine.h"', "Add mine.h to the files"),
        ("int broken = ;", "expected expression"),
    ],
)
def test_a_kernel_that_does_not_compile_names_its_line(line, words):
    with pytest.raises(explorer.CaseError, match=f"move.cpp:2: .*{words}"):
        explorer.plan(bare_case(f"\n{line}\n{BARE}", share=64, blockDim=4))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_a_folder_written_on_windows(tmp_path, encoding):
    # In GBK, the last character of this comment ends with the byte of a backslash.
    comment = "// 按核切分数据，淺\n"
    for path, text in (REPOSITORY | {"tests/test_move.cpp": "not C++"}).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes((comment + text).replace("\n", "\r\n").encode(encoding))
    files = explorer.read_operator(tmp_path)["problem"]["files"]
    assert files == {path: comment + text for path, text in REPOSITORY.items()}


def test_a_zip_loses_its_top_folder_and_what_is_not_source():
    extras = {"__MACOSX/move/._a.cpp": "", "move/README.md": "", "move/examples/run.cpp": ""}
    assert source_files(zipped({f"move/{path}": text for path, text in MSOPGEN.items()} | extras)) == MSOPGEN


@pytest.mark.parametrize(
    ("uploads", "words"),
    [
        (zipped({"../move.cpp": ""}), "not a relative path"),
        (zipped({"/move.cpp": ""}), "not a relative path"),
        (zipped({"move.cpp": " " * (MAX_SOURCE_BYTES + 1)}), "the limits are"),
        (zipped({f"{number}.h": "" for number in range(MAX_FILES + 1)}), "the limits are"),
        (zipped({"notes.txt": ""}), "there is no source file"),
        ({"operator.zip": b"not a zip"}, "cannot be unpacked"),
    ],
)
def test_bad_uploads_are_refused(uploads, words):
    with pytest.raises(explorer.CaseError, match=rf"problem\.files: .*{words}"):
        source_files(uploads)
