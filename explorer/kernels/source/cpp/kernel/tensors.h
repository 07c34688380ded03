// GlobalTensor and LocalTensor.
#pragma once
#include "instruction.h"

using float16_t = half;
using float32_t = float;
// Operators ask the preprocessor whether this type exists.
#define bfloat16_t bfloat16_t

namespace AscendC {

using ::bfloat16_t;
using ::half;
using ::int4b_t;

enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};
using QuePosition = TPosition;
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
using TTagType = int32_t;

struct ShapeInfo {
    ShapeInfo() {}
    ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, sizes, rank, sizes, format) {}
    ShapeInfo(uint8_t rank, const uint32_t sizes[], uint8_t originalRank, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int axis = 0; axis < rank && axis < 8; ++axis) shape[axis] = sizes[axis];
        for (int axis = 0; axis < originalRank && axis < 8; ++axis) originalShape[axis] = originalSizes[axis];
    }

    uint8_t shapeDim = 0, originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
    uint32_t shape[8] = {}, originalShape[8] = {};
};

inline int GetShapeSize(const ShapeInfo& info) {
    int size = info.shapeDim > 0;
    for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

}  // namespace AscendC

namespace tx {

constexpr Space SpaceOf(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    switch (position) {
        case P::GM:
            return Space::GM;
        case P::A1:
        case P::B1:
        case P::C1:
        case P::TSCM:
            return Space::L1;
        case P::A2:
            return Space::L0A;
        case P::B2:
            return Space::L0B;
        case P::CO1:
            return Space::L0C;
        case P::C2:
            return Space::BT;
        case P::C2PIPE2GM:
            return Space::FB;
        default:
            return Space::UB;
    }
}

template <typename T>
Pointer Advanced(const Pointer& at, uint64_t elements) {
    Uses(elements);
    return {at.address + (BITS<T> < 8 ? elements / 2 : elements * sizeof(T)), at.lease};
}

template <typename T>
T Load(const char* call, const Pointer& at, const Here& here) {
    Begin(call, Pipe::S, here);
    return FromBits<T>(tx_load(TYPE<T>, at.address, at.lease));
}

template <typename T>
void Store(const char* call, const Pointer& at, T value, const Here& here) {
    Begin(call, Pipe::S, here);
    tx_store(TYPE<T>, at.address, at.lease, ToBits(value));
}

// A tag belongs to the buffer, so it passes through a queue. The low half of a lease numbers the buffer.
inline AscendC::TTagType& UserTag(const Pointer& at) {
    static AscendC::TTagType tags[1024];
    return tags[at.lease % 1024];
}

// An index that knows the line it was written on, for operators, which cannot have default arguments.
struct Index {
    uint64_t value;
    Here here;

    template <typename Integer>
    Index(Integer index, Here at = Here()) : value(static_cast<uint64_t>(index)), here(at) {}
};

// What `tensor(i)` gives: it reads when used as a value, and writes when assigned to.
template <typename T>
struct Element {
    Pointer at;
    Here here;

    operator T() const { return Load<T>("operator()", at, here); }
    const Element& operator=(T value) const {
        Store<T>("operator()", at, value, here);
        return *this;
    }
    const Element& operator=(const Element& other) const { return *this = static_cast<T>(other); }
    const Element& operator+=(T value) const { return *this = static_cast<T>(static_cast<T>(*this) + value); }
    const Element& operator-=(T value) const { return *this = static_cast<T>(static_cast<T>(*this) - value); }
    const Element& operator*=(T value) const { return *this = static_cast<T>(static_cast<T>(*this) * value); }
    const Element& operator/=(T value) const { return *this = static_cast<T>(static_cast<T>(*this) / value); }
};

// What both kinds of tensor can do. `size` counts elements.
template <typename T>
struct Tensor {
    using PrimType = T;
    Pointer at;
    uint64_t size = 0;
    const AscendC::ShapeInfo* shapeInfo = nullptr;

    void SetShapeInfo(const AscendC::ShapeInfo& info) { shapeInfo = new AscendC::ShapeInfo(info); }
    AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo ? *shapeInfo : AscendC::ShapeInfo(); }
    T GetValue(uint64_t index, TX_HERE) const { return Load<T>("GetValue", Advanced<T>(at, index), here); }
    template <typename Value>
    void SetValue(uint64_t index, const Value& value, TX_HERE) const {
        Store<T>("SetValue", Advanced<T>(at, index), static_cast<T>(value), here);
    }
    Element<T> operator()(Index index) const { return {Advanced<T>(at, index.value), index.here}; }
};

}  // namespace tx

namespace AscendC {

template <typename T>
struct GlobalTensor : tx::Tensor<T> {
    void SetGlobalBuffer(const T* address, uint64_t count = 0) {
        this->at = {reinterpret_cast<uint64_t>(address), 0};
        this->size = count;
    }
    GlobalTensor operator[](uint64_t offset) const {
        return {{tx::Advanced<T>(this->at, offset), this->size > offset ? this->size - offset : 0}};
    }
    T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>(tx::Advanced<T>(this->at, offset).address); }
    uint64_t GetSize() const { return this->size; }
    template <typename Other>
    GlobalTensor<Other> ReinterpretCast() const {
        return {{this->at, this->size * tx::BITS<T> / tx::BITS<Other>}};
    }
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode) {}
};

template <typename T>
struct LocalTensor : tx::Tensor<T> {
    LocalTensor() = default;
    LocalTensor(const tx::Pointer& start, uint64_t count, TPosition place)
        : tx::Tensor<T>{start, count}, position(place) {}
    // A tensor at a byte address that the kernel chooses.
    LocalTensor(TPosition place, uint32_t address, uint32_t count, TX_HERE) : position(place) {
        tx::Begin("LocalTensor", tx::Pipe::S, here);
        const int32_t pool =
            tx_create_pool(tx::SpaceOf(place), address, 1, tx::Bytes<T>(count), tx::Pipe::S, tx::Pipe::S, -1);
        this->at.lease = tx_pool_lease(pool);
        this->at.address = tx_lease_start(this->at.lease);
        this->size = count;
    }

    LocalTensor operator[](uint32_t offset) const {
        return {tx::Advanced<T>(this->at, offset), this->size > offset ? this->size - offset : 0, position};
    }
    template <typename Other>
    LocalTensor<Other> ReinterpretCast() const {
        return {this->at, this->size * tx::BITS<T> / tx::BITS<Other>, position};
    }
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return tx::Advanced<T>(this->at, offset).address; }
    uint32_t GetSize() const { return this->size; }
    uint32_t GetLength() const { return tx::Bytes<T>(this->size); }
    void SetSize(uint32_t count) { this->size = count; }
    void SetBufferLen(uint32_t bytes) { this->size = uint64_t{bytes} * 8 / tx::BITS<T>; }
    int32_t GetPosition() const { return static_cast<int32_t>(position); }
    void SetUserTag(TTagType tag) const { tx::UserTag(this->at) = tag; }
    TTagType GetUserTag() const { return tx::UserTag(this->at); }
    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& other, uint32_t offset) {
        *this = other[offset].template ReinterpretCast<T>();
    }
    // `dst = a + b` and the like: see operators.h.
    template <typename Expression, typename = typename Expression::IsTensorExpression>
    void operator=(const Expression& expression) const {
        expression.AssignTo(*this);
    }

    TPosition position = TPosition::VECCALC;
};

}  // namespace AscendC
