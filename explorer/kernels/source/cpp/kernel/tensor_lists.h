// A list of tensors, which the launch passes as a table of 8-byte words: the byte offset of the pointers; for each
// tensor a word with its rank, then its shape; and the pointers.
#pragma once
#include "tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* sizes) { shape = sizes; }
    uint64_t GetDim() const { return rank; }
    uint64_t GetIndex() const { return index; }
    uint64_t GetShape(uint32_t axis) const { return shape[axis]; }
    T* GetDataPtr() const { return data; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t count = 1;
        for (uint64_t axis = 0; axis < rank; ++axis) count *= shape[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data, count);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t rank = 0, index = 0;
    uint64_t* shape = nullptr;
    T* data = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(const void* data, uint32_t length = ~0u, uint32_t shapeSize = ~0u) { Init(data); }
    void Init(const void* data, uint32_t length = ~0u, uint32_t shapeSize = ~0u) {
        table = reinterpret_cast<uint64_t>(data);
    }

    uint32_t GetSize() const { return Word(0) > 8 ? (Word(0) / 8 - 1) / WordsPerTensor() : 0; }

    template <typename T>
    T* GetDataPtr(uint32_t index, TX_HERE) const {
        tx::Begin("GetDataPtr", tx::Pipe::S, here);
        tx::CheckField("index", index, 0, int64_t{GetSize()} - 1);
        return reinterpret_cast<T*>(Word(Word(0) / 8 + index));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, TX_HERE) const {
        desc.data = GetDataPtr<T>(index, here);
        desc.index = index;
        desc.rank = Rank();
        tx::Require(desc.shape || !desc.rank, tx::ApiRule::ShapeAddressFirst, here);
        for (uint64_t axis = 0; axis < desc.rank; ++axis) desc.shape[axis] = Word(2 + index * WordsPerTensor() + axis);
    }

private:
    uint64_t Word(uint64_t number) const { return tx_constant(table + 8 * number, 8); }
    uint64_t Rank() const { return Word(1) & 0xFFFFFFFF; }
    // A scalar has one word in place of a shape.
    uint64_t WordsPerTensor() const { return 1 + (Rank() ? Rank() : 1); }

    uint64_t table = 0;
};

}  // namespace AscendC
