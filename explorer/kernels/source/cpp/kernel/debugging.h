// Printing, assertions and profiling marks.
#pragma once
#include <algorithm>
#include <cassert>
#include <cstdio>

#include "tensors.h"

// The device's assert may have a message after the condition.
#undef assert
#define assert(condition, ...) ::tx::Assert(static_cast<bool>(condition), #condition)

namespace tx {

constexpr uint32_t MOST_DUMPED = 512;

template <typename T>
void PrintElement(const char* before, const Pointer& at, uint32_t index) {
    const uint64_t bits = tx_peek(Advanced<T>(at, index).address, sizeof(T));
    if constexpr (TYPE<T> >= Type::float16 && TYPE<T> <= Type::float64) {
        printf("%s%f", before, static_cast<double>(FromBits<T>(bits)));
    } else if constexpr (TYPE<T> == Type::int4) {
        printf("%s%d", before, static_cast<int>((bits >> index % 2 * 4 & 15) ^ 8) - 8);
    } else if constexpr (std::is_signed_v<T>) {
        printf("%s%lld", before, static_cast<long long>(FromBits<T>(bits)));
    } else {
        printf("%s%llu", before,
               static_cast<unsigned long long>(bits & ~uint64_t{0} >> (64 - std::min<int64_t>(BITS<T>, 64))));
    }
}

// In the format of a device. It makes no record, so that adding a dump changes no finding.
template <typename T>
void Dump(const char* call, const Pointer& at, uint32_t label, uint32_t count, const Here& here) {
    constexpr const char* TYPES[] = {"uint8", "int8",    "uint16",   "int16",   "uint32",  "int32", "uint64",
                                     "int64", "float16", "bfloat16", "float32", "float64", "bool",  "int4"};
    constexpr const char* SPACES[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    const uint32_t shown = std::min(count, MOST_DUMPED);
    Begin(call, Pipe::S, here);
    if (!tx_is_known(at.address, Bytes<T>(shown))) {
        Remark("unknown_values\t%s\t%u\t%u", call, label, count);
        return;
    }
    const uint64_t region = at.address >> REGION_BITS, space = region < CHIP_REGION ? 0 : (region - CHIP_REGION) % 8;
    printf("%s: desc=%u, addr=%x, data_type=%s, position=%s, dump_size=%u\n[", call, label,
           static_cast<uint32_t>(at.address), TYPES[static_cast<int>(TYPE<T>)], SPACES[space], count);
    for (uint32_t i = 0; i < shown; ++i) PrintElement<T>(i ? ", " : "", at, i);
    printf("]\n");
    if (shown < count) Remark("first_elements\t%u", shown);
}

}  // namespace tx

namespace AscendC {

using ::printf;
#define PRINTF printf

template <typename T>
void DumpTensor(const tx::Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& = {}, TX_HERE) {
    tx::Dump<T>("DumpTensor", tensor.at, desc, dumpSize, here);
}

template <typename T>
void DumpAccChkPoint(const tx::Tensor<T>& tensor, uint32_t desc, uint32_t offset, uint32_t dumpSize, TX_HERE) {
    tx::Dump<T>("DumpAccChkPoint", tx::Advanced<T>(tensor.at, offset), desc, dumpSize, here);
}

inline void Trap(TX_HERE) { tx::Assert(false, "Trap()", here); }

inline void PrintTimeStamp(uint32_t desc) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

}  // namespace AscendC
