// Sorting. A sorted entry is a score and its index in 8 bytes, and a repeat has 32 entries.
#pragma once
#include "lanes.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0, repeatTimes = 1;
};

}  // namespace AscendC

namespace tx {

constexpr int64_t ENTRY_BYTES = 8, ENTRIES_PER_REPEAT = 32;

// Returns the number of entries.
inline int64_t BeginSorting(const char* call, int64_t repeats, const Here& here) {
    Begin(call, Pipe::V, here);
    CheckField("repeatTime", repeats, 0, 255);
    return repeats * ENTRIES_PER_REPEAT;
}

template <typename T>
void SortEntries(const char* call, const Tensor<T>& dst, const Tensor<T>& scores, const Tensor<uint32_t>& indices,
                 const Pointer* scratch, int64_t repeats, const Here& here) {
    const int64_t entries = BeginSorting(call, repeats, here);
    ReadsFirst(scores, entries);
    ReadsFirst(indices, entries);
    if (scratch && repeats > 1) Contiguous(Mode::Scratch, TYPE<T>, *scratch, entries * ENTRY_BYTES);
    Contiguous(Mode::Write, TYPE<T>, dst.at, entries * ENTRY_BYTES);
    Compute(Op::Sort, scratch ? entries : ENTRIES_PER_REPEAT);
}

}  // namespace tx

namespace AscendC {

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int32_t repeatTime, TX_HERE) {
    tx::SortEntries("Sort32", dst, src0, src1, nullptr, repeatTime, here);
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& scratch, int32_t repeatTime, TX_HERE) {
    tx::SortEntries("Sort", dst, concat, index, isFullSort ? &scratch.at : nullptr, repeatTime, here);
}

// Scores are sorted as they lie, so this only makes `concat` another name of `src`.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t repeatTime) {
    concat = src;
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
             int32_t repeatTime, TX_HERE) {
    const int64_t entries = tx::BeginSorting("Extract", repeatTime, here);
    tx::Contiguous(tx::Mode::Read, tx::TYPE<T>, sorted.at, entries * tx::ENTRY_BYTES);
    tx::WritesFirst(dstValue, entries);
    tx::WritesFirst(dstIndex, entries);
    tx::Compute(tx::Op::Extract);
}

// Each repeat moves on by the length of all lists. A merge that stops at the first exhausted list may write less.
template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, TX_HERE) {
    const tx::Pointer lists[] = {src.src1.at, src.src2.at, src.src3.at, src.src4.at};
    int64_t bytes[MRG_SORT_ELEMENT_LEN] = {}, total = 0, present = 0;
    tx::BeginSorting("MrgSort", params.repeatTimes, here);
    for (int i = 0; i < MRG_SORT_ELEMENT_LEN; ++i) {
        if (!(params.validBit >> i & 1)) continue;
        tx::CheckField("elementLengths", params.elementLengths[i], 0, 4095);
        total += bytes[i] = params.elementLengths[i] * tx::ENTRY_BYTES;
        present |= (bytes[i] > 0) << i;
    }
    for (int i = 0; i < MRG_SORT_ELEMENT_LEN; ++i)
        tx::Strided(tx::Mode::Read, tx::TYPE<T>, lists[i], bytes[i], params.repeatTimes, total, tx::ENTRY_BYTES);
    const int64_t count = total * params.repeatTimes / sizeof(T);
    params.ifExhaustedSuspension ? tx::WritesAtMost(dst, count) : tx::WritesFirst(dst, count);
    tx::Forget(tx::Register::Merge);
    tx::Compute(tx::Op::Merge, params.repeatTimes, params.ifExhaustedSuspension, present);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[MRG_SORT_ELEMENT_LEN],
             uint32_t sortedNum[MRG_SORT_ELEMENT_LEN], uint16_t validBit, int32_t repeatTime, TX_HERE) {
    MrgSort(dst, src, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime), here);
    for (int i = 0; isExhaustedSuspension && i < MRG_SORT_ELEMENT_LEN; ++i)
        sortedNum[i] = tx::ReadRegister<uint16_t>("MrgSort", tx::Register::Merge, i, here);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, TX_HERE) {
    int list = 0;
    for (uint16_t* count : {&first, &second, &third, &fourth})
        *count = tx::ReadRegister<uint16_t>("GetMrgSortResult", tx::Register::Merge, list++, here);
}

// Both count elements of T.
template <typename T>
uint32_t GetSortLen(uint32_t entries) {
    return entries * (tx::ENTRY_BYTES / sizeof(T));
}
template <typename T>
uint32_t GetSortOffset(uint32_t entries) {
    return GetSortLen<T>(entries);
}

}  // namespace AscendC
