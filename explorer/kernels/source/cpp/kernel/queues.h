// TPipe, TQue and TBuf.
#pragma once
#include "synchronisation.h"

namespace tx {

using AscendC::TPosition;

// The pipe that fills a queue's buffers, and the one that empties them.
constexpr Pipe ProducerOf(TPosition from, TPosition to) {
    if (from == TPosition::GM || (from == TPosition::VECIN && to == TPosition::VECOUT)) return Pipe::MTE2;
    if (SpaceOf(from) == Space::L1) return SpaceOf(to) == Space::FB ? Pipe::FIX : Pipe::MTE1;
    if (SpaceOf(from) == Space::L0C) return Pipe::M;
    return SpaceOf(to) == Space::L1 ? Pipe::MTE3 : Pipe::V;
}

constexpr Pipe ConsumerOf(TPosition from, TPosition to) {
    if (SpaceOf(from) == Space::L0C) return Pipe::FIX;
    if (to == TPosition::GM || (from == TPosition::VECIN && to == TPosition::VECOUT)) return Pipe::MTE3;
    if (SpaceOf(to) == Space::L1) return Pipe::MTE1;
    return SpaceOf(to) == Space::UB ? Pipe::V : to == TPosition::C2PIPE2GM ? Pipe::FIX : Pipe::M;
}

// A TQue names one position. These are the two ends that it stands for.
constexpr TPosition SourceOf(TPosition position) {
    switch (position) {
        case TPosition::A2:
            return TPosition::A1;
        case TPosition::B2:
        case TPosition::C2PIPE2GM:
            return TPosition::B1;
        case TPosition::C2:
            return TPosition::C1;
        case TPosition::VECOUT:
        case TPosition::VECCALC:
        case TPosition::CO1:
        case TPosition::CO2:
            return position;
        default:
            return TPosition::GM;
    }
}

constexpr TPosition TargetOf(TPosition position) {
    const bool leaves = position == TPosition::VECOUT || position == TPosition::CO2;
    return leaves ? TPosition::GM : position == TPosition::CO1 ? TPosition::CO2 : position;
}

// The buffers of one queue or TBuf.
struct Pool {
    int32_t number = 0;
    uint32_t bytes = 0;

    void Create(TPosition position, int64_t start, int32_t copies, uint32_t length, Pipe producer, Pipe consumer,
                int32_t depth, const Here& here) {
        Begin("InitBuffer", Pipe::S, here);
        Uses(length);
        bytes = static_cast<uint32_t>(AlignUp(length, BLOCK_BYTES));
        number = tx_create_pool(SpaceOf(position), start, copies, length, producer, consumer, depth);
    }

    // A pool of the user's own gives the address of each copy. They must lie one after the other.
    int32_t plannedCopies = 0;
    int64_t firstAddress = 0;
    bool IsFirstCopy(uint32_t index, int64_t address, uint32_t length, const Here& here) {
        if (index == 0) firstAddress = address;
        if (index && (address != firstAddress + int64_t{index} * bytes || AlignUp(length, BLOCK_BYTES) != bytes))
            Unsupported("InitBufHandle", here);
        return index == 0;
    }

    template <typename T>
    AscendC::LocalTensor<T> Leased(uint64_t lease, TPosition position) const {
        return {Pointer{tx_lease_start(lease), lease}, uint64_t{bytes} * 8 / BITS<T>, position};
    }
};

}  // namespace tx

namespace AscendC {

using TBufHandle = uint8_t*;

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition source, TPosition target, int32_t depth, auto mask = 0>
class TQueBind {
public:
    static constexpr TPosition POSITION = target == TPosition::GM || source == TPosition::CO1 ? source : target;
    static constexpr tx::Pipe PRODUCER = tx::ProducerOf(source, target), CONSUMER = tx::ConsumerOf(source, target);

    template <typename T>
    LocalTensor<T> AllocTensor(TX_HERE) {
        tx::Begin("AllocTensor", PRODUCER, here);
        return pool.Leased<T>(tx_alloc_tensor(pool.number), POSITION);
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, TX_HERE) {
        tensor = AllocTensor<T>(here);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, TX_HERE) {
        tx::Begin("FreeTensor", CONSUMER, here);
        tx_free_tensor(pool.number, tensor.at.lease);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, TX_HERE) {
        return EnQue<source, target, T>(tensor, here);
    }
    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, TX_HERE) {
        constexpr tx::Pipe pipe = tx::ProducerOf(from, to);
        tx::Begin("EnQue", pipe, here);
        tx_enqueue(pool.number, tensor.at.lease, pipe);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue(TX_HERE) {
        return DeQue<source, target, T>(here);
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, TX_HERE) {
        tensor = DeQue<T>(here);
    }
    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(TX_HERE) {
        constexpr tx::Pipe pipe = tx::ConsumerOf(from, to);
        tx::Begin("DeQue", pipe, here);
        return pool.Leased<T>(tx_dequeue(pool.number, pipe), POSITION);
    }

    int32_t GetTensorCountInQue() const { return tx_queued_count(pool.number); }
    bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
    bool VacantInQue() const { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() const { return tx_free_count(pool.number) > 0; }
    void FreeAllEvent() {}

    void InitStartBufHandle(TBufHandle, uint8_t copies, uint32_t) { pool.plannedCopies = copies; }
    template <typename Owner>
    void InitBufHandle(Owner*, uint32_t index, TBufHandle, uint32_t address, uint32_t length, TX_HERE) {
        if (pool.IsFirstCopy(index, address, length, here)) Place(address, pool.plannedCopies, length, here);
    }

    // Returns the bytes taken. A queue of depth 0 works in place and has no limit of its own.
    int64_t Place(int64_t start, uint8_t copies, uint32_t length, const tx::Here& here) {
        pool.Create(POSITION, start, copies, length, PRODUCER, CONSUMER, depth ? depth : copies, here);
        return int64_t{copies} * pool.bytes;
    }

private:
    tx::Pool pool;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<tx::SourceOf(position), tx::TargetOf(position), depth, mask> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() const {
        return pool.Leased<T>(tx_pool_lease(pool.number), position);
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t count) const {
        return GetWithOffset<T>(count, 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset) const {
        return {tx::Advanced<uint8_t>(Get<T>().at, byteOffset), count, position};
    }
    template <typename T>
    LocalTensor<T> AllocTensor() const {
        return Get<T>();
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>&) const {}

    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
    template <typename Owner>
    void InitBufHandle(Owner*, uint32_t, TBufHandle, uint32_t address, uint32_t length, TX_HERE) {
        Place(address, length, here);
    }

    int64_t Place(int64_t start, uint32_t length, const tx::Here& here) {
        pool.Create(position, start, 1, length, tx::Pipe::S, tx::Pipe::S, 0, here);
        return pool.bytes;
    }

private:
    tx::Pool pool;
};

// A stretch of memory from which buffers are placed one after the other. Stretches may share their memory.
template <TPosition position, uint32_t bufIDSize = 4>
class TBufPool {
public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t copies, uint32_t length, TX_HERE) {
        return Take(queue.Place(start + used, copies, length, here));
    }
    template <TPosition place>
    bool InitBuffer(TBuf<place>& buffer, uint32_t length, TX_HERE) {
        return Take(buffer.Place(start + used, length, here));
    }
    template <typename Part>
    bool InitBufPool(Part& part, uint32_t length, TX_HERE) {
        tx::Begin("InitBufPool", tx::Pipe::S, here);
        part.Cover(start + used, length);
        return Take(part.bytes);
    }
    template <typename Part, typename Shared>
    bool InitBufPool(Part& part, uint32_t length, Shared& shared, TX_HERE) {
        return part.Share(shared, length, here);
    }
    void Reset(TX_HERE) {
        tx::Begin("Reset", tx::Pipe::S, here);
        tx_barrier(tx::Pipe::All);
        used = 0;
    }

    void Cover(int64_t from, uint32_t length) {
        start = from;
        bytes = tx::AlignUp(length, tx::BLOCK_BYTES);
        used = 0;
    }
    void Reserve(uint32_t length, const tx::Here& here) {
        Cover(tx_used_bytes(tx::SpaceOf(position)), length);
        TBuf<position>().Place(-1, length, here);
    }
    template <typename Shared>
    bool Share(const Shared& shared, uint32_t length, const tx::Here& here) {
        tx::Begin("InitBufPool", tx::Pipe::S, here);
        tx::CheckField("len", length, 0, shared.bytes);
        Cover(shared.start, length);
        return true;
    }

    int64_t start = 0, bytes = 0, used = 0;

private:
    bool Take(int64_t length) {
        tx::CheckField("len", length, 0, used < bytes ? bytes - used : 0);
        used += length;
        return true;
    }
};

// Makes a class of the user's a pool that TPipe::InitBufPool accepts. The class places the buffers itself.
#define EXTERN_IMPL_BUFPOOL(Class, position, handleCount)                             \
public:                                                                               \
    ::AscendC::TBufPool<position> txStretch;                                          \
    uint8_t txHandles[handleCount] = {}, txHandlesUsed = 0;                           \
    void Init() { txStretch.used = txHandlesUsed = 0; }                               \
    void Reset(TX_HERE) {                                                             \
        txStretch.Reset(here);                                                        \
        Init();                                                                       \
    }                                                                                 \
    ::AscendC::TBufHandle GetBufHandle(uint8_t offset) { return txHandles + offset; } \
    uint32_t GetCurAddr() const { return txStretch.start + txStretch.used; }          \
    void SetCurAddr(uint32_t address) { txStretch.used = address - txStretch.start; } \
    uint8_t GetCurBufSize() const { return txHandlesUsed; }                           \
    void SetCurBufSize(uint8_t count) { txHandlesUsed = count; }

template <TPosition position, uint32_t bufIDSize>
auto& StretchOf(TBufPool<position, bufIDSize>& pool) {
    return pool;
}
template <typename Custom>
auto StretchOf(Custom& pool) -> decltype((pool.txStretch)) {
    return pool.txStretch;
}

class TPipe;
inline TPipe* currentPipe = nullptr;

class TPipe {
public:
    TPipe() { currentPipe = this; }
    ~TPipe() { Destroy(); }

    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t copies, uint32_t length, TX_HERE) {
        queue.Place(-1, copies, length, here);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t length, TX_HERE) {
        buffer.Place(-1, length, here);
        return true;
    }

    template <typename Part>
    bool InitBufPool(Part& part, uint32_t length, TX_HERE) {
        StretchOf(part).Reserve(length, here);
        return true;
    }
    template <typename Part, typename Shared>
    bool InitBufPool(Part& part, uint32_t length, Shared& shared, TX_HERE) {
        return StretchOf(part).Share(StretchOf(shared), length, here);
    }

    void Init() {}
    void Reset(TX_HERE) {
        tx::Begin("Reset", tx::Pipe::S, here);
        tx_release_all();
    }
    void Destroy() {
        if (tx_used_bytes(tx::Space::UB) || tx_used_bytes(tx::Space::L1)) Reset(created);
    }

    // The lowest id that is not allocated.
    TEventID FetchEventID(HardEvent event) const { return __builtin_ctz(~taken[static_cast<int>(event)]); }
    template <HardEvent event>
    TEventID FetchEventID() const {
        return FetchEventID(event);
    }
    template <HardEvent event>
    TEventID AllocEventID() {
        const TEventID id = FetchEventID(event);
        taken[static_cast<int>(event)] |= 1u << id;
        return id;
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        taken[static_cast<int>(event)] &= ~(1u << id);
    }

private:
    uint32_t taken[static_cast<int>(HardEvent::MAX)] = {};
    tx::Here created{nullptr, 0};
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return AscendC::currentPipe; }

namespace AscendC {
using ::GetTPipePtr;
}
