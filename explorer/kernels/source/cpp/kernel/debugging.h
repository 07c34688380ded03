// Printing, assertions and profiling marks.
#pragma once
#include <cassert>
#include <cstdio>

#include "tensors.h"

// The device's assert may have a message after the condition.
#undef assert
#define assert(condition, ...) ::tx::Assert(static_cast<bool>(condition), #condition)

namespace tx {

inline void Dump(const char* call, uint32_t label, uint32_t count) {
    printf("%s: desc=%u, %u elements. Their values are not traced.\n", call, label, count);
}

}  // namespace tx

namespace AscendC {

using ::printf;
#define PRINTF printf

template <typename T>
void DumpTensor(const tx::Tensor<T>&, uint32_t desc, uint32_t dumpSize, const ShapeInfo& = {}) {
    tx::Dump("DumpTensor", desc, dumpSize);
}

template <typename T>
void DumpAccChkPoint(const tx::Tensor<T>&, uint32_t desc, uint32_t offset, uint32_t dumpSize) {
    tx::Dump("DumpAccChkPoint", desc, dumpSize);
}

inline void Trap(TX_HERE) { tx::Assert(false, "Trap()", here); }

inline void PrintTimeStamp(uint32_t desc) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

}  // namespace AscendC
