// Enough of the ACL runtime for a main() that allocates tensors, copies them, and launches a kernel.
#pragma once
#include <cstdlib>
#include <cstring>

#include "../common/half.h"
#include "../common/platform.h"
#include "../common/secure_c.h"
#include "../common/support.h"

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclFloat16 = uint16_t;
constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
};

#define TX_SUCCEEDS(name)            \
    template <typename... Arguments> \
    aclError name(Arguments...) {    \
        return ACL_SUCCESS;          \
    }
TX_SUCCEEDS(aclInit)
TX_SUCCEEDS(aclFinalize)
TX_SUCCEEDS(aclrtSetDevice)
TX_SUCCEEDS(aclrtResetDevice)
TX_SUCCEEDS(aclrtCreateContext)
TX_SUCCEEDS(aclrtDestroyContext)
TX_SUCCEEDS(aclrtCreateStream)
TX_SUCCEEDS(aclrtDestroyStream)
TX_SUCCEEDS(aclrtSynchronizeStream)
TX_SUCCEEDS(aclrtSynchronizeDevice)
TX_SUCCEEDS(aclrtFree)
TX_SUCCEEDS(aclrtFreeHost)
TX_SUCCEEDS(aclrtMemset)
TX_SUCCEEDS(aclrtMemsetAsync)
TX_SUCCEEDS(aclrtSetCurrentContext)
TX_SUCCEEDS(aclrtSynchronizeStreamWithTimeout)
TX_SUCCEEDS(aclrtCreateEvent)
TX_SUCCEEDS(aclrtDestroyEvent)
TX_SUCCEEDS(aclrtRecordEvent)
TX_SUCCEEDS(aclrtSynchronizeEvent)
TX_SUCCEEDS(aclrtStreamWaitEvent)
TX_SUCCEEDS(aclrtEventElapsedTime)
TX_SUCCEEDS(aclrtGetLastError)

inline const char* aclGetRecentErrMsg() { return nullptr; }
inline float aclFloat16ToFloat(aclFloat16 bits) { return tx::HalfToFloat(bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return tx::FloatToHalf(value); }

inline aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    static uint64_t count = 0;
    *pointer = reinterpret_cast<void*>(++count << tx::REGION_BITS);
    tx::Answer("allocated\t%lu\t%lu", count << tx::REGION_BITS, bytes);
    return ACL_SUCCESS;
}

inline aclError aclrtMallocHost(void** pointer, size_t bytes) {
    *pointer = std::calloc(bytes, 1);
    return ACL_SUCCESS;
}

// A small copy to the device may be the tiling, so Python gets its bytes.
inline aclError aclrtMemcpy(void* target, size_t, const void* source, size_t bytes, aclrtMemcpyKind kind) {
    if (kind == ACL_MEMCPY_HOST_TO_HOST) std::memmove(target, source, bytes);
    if (kind == ACL_MEMCPY_HOST_TO_DEVICE && bytes <= 65536) {
        tx::Answer("copied\t%lu\t%s", reinterpret_cast<uint64_t>(target), tx::Hex(source, bytes));
    }
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind kind,
                                 aclrtStream) {
    return aclrtMemcpy(target, capacity, source, bytes, kind);
}
