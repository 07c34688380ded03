// On-chip tensors that need no queue or TBuf.
#pragma once
#include "constants.h"
#include "tensors.h"

namespace AscendC {

template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(uint32_t count, TX_HERE) {
        const uint32_t start = used;
        used += tx::AlignUp(tx::Bytes<T>(count), tx::BLOCK_BYTES);
        LocalTensor<T> tensor(position, start, (used - start) * 8 / tx::BITS<T>, here);
        tensor.SetSize(count);
        return tensor;
    }
    template <TPosition position, typename T, uint32_t count>
    LocalTensor<T> Alloc(TX_HERE) {
        return Alloc<position, T>(count, here);
    }
    template <typename T>
    LocalTensor<T> Alloc(uint32_t count, TX_HERE) {
        return Alloc<POSITIONS[static_cast<int>(memory)], T>(count, here);
    }
    template <typename T, uint32_t count>
    LocalTensor<T> Alloc(TX_HERE) {
        return Alloc<T>(count, here);
    }
    uint32_t GetCurAddr() const { return used; }

private:
    // In the order of Hardware.
    static constexpr TPosition POSITIONS[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                              TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    uint32_t used = 0;
};

// All of UB that no buffer has taken.
template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, TX_HERE) {
    if (tx::SpaceOf(position) != tx::Space::UB) tx::Unsupported("PopStackBuffer", here);
    const int64_t start = tx_used_bytes(tx::Space::UB), left = start < TOTAL_UB_SIZE ? TOTAL_UB_SIZE - start : 0;
    tensor = LocalTensor<T>(position, start, left * 8 / tx::BITS<T>, here);
    return left > 0;
}

}  // namespace AscendC
