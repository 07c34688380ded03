// The keywords and macros of Ascend C. The search for entry functions uses this header alone.
#pragma once

#ifdef TX_FINDING_ENTRIES
// building/entries.py and core_mix.py look for these words.
#define __global__ tx_entry
#define TX_CORES(cube, vector) tx_cores_##cube##_##vector
#define KERNEL_TASK_TYPE(key, type) tx_task_type(key, type)
#define REGIST_MATMUL_OBJ(...) tx_registers_matmul(ASCENDC_CUBE_ONLY)
#else
#define __global__
#define TX_CORES(cube, vector)
#define KERNEL_TASK_TYPE(key, type)
// In a mixed kernel, the kind of core that does not call on the Matmul API ends here.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                      \
    if (::tx::launch.isMixed && ::tx::launch.isCube == bool{TX_CUBE_SERVES}) return; \
    ::tx::RegisterMatmuls(::tx::Here(), __VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define KERNEL_TASK_TYPE_DEFAULT(type) KERNEL_TASK_TYPE(default, type)
#define __aicore__
#define __vector__ TX_CORES(0, 1)
#define __cube__ TX_CORES(1, 0)
#define __mix__(cube, vector) TX_CORES(cube, vector)
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __tiling_data_ptr__
#define __kfc_workspace__
#define __schedmode__(...)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define GM_ADDR uint8_t*
#define likely(condition) (condition)
#define unlikely(condition) (condition)

#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_BF16 27
#define DT_INT4 29
#define DT_COMPLEX32 33
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_FRACTAL_NZ 29

// Each tiling key has a build of its own.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) ::tx::IsAmong(TILING_KEY_VAR, __VA_ARGS__)

#define REGISTER_TILING_DEFAULT(Struct) using TxTiling = Struct
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) Struct name = ::tx::ReadTiling<Struct>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(TxTiling, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) auto name = ::tx::ReadTiling<Struct>(address).member
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) \
    GET_TILING_DATA_WITH_STRUCT(Struct, name##Copy, address);  \
    Struct* name = &name##Copy

#define ASCEND_IS_AIV (g_coreType == ::AscendC::AIV)
#define ASCEND_IS_AIC (g_coreType == ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV

// These two check only in the vendor's CPU debug build, and their arguments need not compile elsewhere.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)
#define ascendc_assert(condition, ...) ::tx::Assert(static_cast<bool>(condition), #condition)
