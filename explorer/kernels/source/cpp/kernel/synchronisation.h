// Flags between pipes, barriers, and the meeting of all cores.
#pragma once
#include "tensors.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void set_flag(pipe_t from, pipe_t to, int32_t id, TX_HERE) {
    tx::Begin("SetFlag", static_cast<tx::Pipe>(from), here);
    tx_set_flag(static_cast<tx::Pipe>(from), static_cast<tx::Pipe>(to), id);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, TX_HERE) {
    tx::Begin("WaitFlag", static_cast<tx::Pipe>(to), here);
    tx_wait_flag(static_cast<tx::Pipe>(from), static_cast<tx::Pipe>(to), id);
}

inline void pipe_barrier(pipe_t pipe, TX_HERE) {
    if (pipe != PIPE_ALL) return;
    tx::Begin("PipeBarrier", tx::Pipe::S, here);
    tx_barrier(tx::Pipe::All);
}

namespace AscendC {

using TEventID = int8_t;

// An event's value holds its two pipes.
#define TX_EVENT(from, to) from##_##to = PIPE_##from * 8 + PIPE_##to
#define TX_EVENTS(first, second) TX_EVENT(first, second), TX_EVENT(second, first)
enum class HardEvent : uint8_t {
    TX_EVENTS(MTE2, MTE1),
    TX_EVENTS(MTE1, M),
    TX_EVENTS(MTE2, V),
    TX_EVENTS(MTE3, V),
    TX_EVENTS(M, V),
    TX_EVENTS(MTE3, MTE1),
    TX_EVENTS(MTE1, V),
    TX_EVENTS(MTE2, M),
    TX_EVENTS(M, FIX),
    TX_EVENTS(MTE3, MTE2),
    TX_EVENTS(S, V),
    TX_EVENTS(S, MTE2),
    TX_EVENTS(S, MTE3),
    TX_EVENTS(MTE2, FIX),
    TX_EVENTS(FIX, S),
    TX_EVENTS(M, S),
    TX_EVENTS(FIX, MTE3),
    TX_EVENTS(MTE1, FIX),
    TX_EVENTS(FIX, V),
    TX_EVENT(V, V),
    TX_EVENT(FIX, FIX),
    MAX = 64
};

template <HardEvent event>
void SetFlag(int32_t id, TX_HERE) {
    set_flag(static_cast<pipe_t>(static_cast<int>(event) / 8), static_cast<pipe_t>(static_cast<int>(event) % 8), id,
             here);
}

template <HardEvent event>
void WaitFlag(int32_t id, TX_HERE) {
    wait_flag(static_cast<pipe_t>(static_cast<int>(event) / 8), static_cast<pipe_t>(static_cast<int>(event) % 8), id,
              here);
}

template <pipe_t pipe>
void PipeBarrier(TX_HERE) {
    pipe_barrier(pipe, here);
}

template <pipe_t from, pipe_t to>
struct TQueSync {
    void SetFlag(TEventID id, TX_HERE) { set_flag(from, to, id, here); }
    void WaitFlag(TEventID id, TX_HERE) { wait_flag(from, to, id, here); }
};

}  // namespace AscendC

namespace tx {

// The modes of a flag between cores.
constexpr uint32_t AMONG_ONE_KIND = 0, CUBE_AND_VECTORS = 2;

// The cube cores hear from their vector cores, meet, and answer.
inline void MeetInMixedKernel(bool onlyVectorCores, const Here& here) {
    constexpr uint32_t ARRIVED = 16, MET = 17, RELEASED = 18;
    if (onlyVectorCores && launch.isCube) return;
    pipe_barrier(PIPE_ALL, here);
    const auto set = [&](uint32_t mode, uint32_t id) { Begin("SyncAll", Pipe::S, here), tx_set_core_flag(mode, id); };
    const auto wait = [&](uint32_t id) { Begin("SyncAll", Pipe::S, here), tx_wait_core_flag(id); };
    if (onlyVectorCores) {
        set(AMONG_ONE_KIND, MET);
        wait(MET);
    } else if (launch.isCube) {
        wait(ARRIVED);
        set(AMONG_ONE_KIND, MET);
        wait(MET);
        set(CUBE_AND_VECTORS, RELEASED);
    } else {
        set(CUBE_AND_VECTORS, ARRIVED);
        wait(RELEASED);
    }
}

}  // namespace tx

namespace AscendC {

template <bool isAIVOnly = true>
void SyncAll(TX_HERE) {
    if (tx::launch.isMixed) return tx::MeetInMixedKernel(isAIVOnly, here);
    tx::Begin("SyncAll", tx::Pipe::S, here);
    tx_sync_all();
}

// The software form. Its own use of the two workspaces is not traced.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t = 0, TX_HERE) {
    SyncAll(here);
}

}  // namespace AscendC

namespace tx {

// A flag that lies in GM. The order that it gives is not followed.
inline void CrossCoreFlag(const char* call, const Here& here) {
    Begin(call, Pipe::S, here);
    tx_report(Event::CrossCoreFlag, nullptr, 0, 0, 0);
}

// For a call that waits for its own vector work. The manual reserves this event id.
inline void AwaitVectorPipe(const char* call, const Here& here) {
    Begin(call, Pipe::V, here);
    tx_set_flag(Pipe::V, Pipe::S, EVENT_ID7);
    Begin(call, Pipe::S, here);
    tx_wait_flag(Pipe::V, Pipe::S, EVENT_ID7);
}

}  // namespace tx

namespace AscendC {

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, TX_HERE) {
    if (modeId >= tx::CORE_FLAG_MODES) tx::Unsupported("CrossCoreSetFlag<4>", here);
    tx::Begin("CrossCoreSetFlag", static_cast<tx::Pipe>(pipe), here);
    tx::CheckField("flagId", flagId, 0, 15);
    tx_set_core_flag(modeId, flagId % 16);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, TX_HERE) {
    if (modeId >= tx::CORE_FLAG_MODES) tx::Unsupported("CrossCoreWaitFlag<4>", here);
    tx::Begin("CrossCoreWaitFlag", tx::Pipe::S, here);
    tx::CheckField("flagId", flagId, 0, 15);
    tx_wait_core_flag(flagId % 16);
}

// These also wait for all pipes of their own core.
#define TX_FLAG_IN_GM(Name)                                                                                         \
    template <bool isAIVOnly = true>                                                                                \
    void Name(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t blockIdx = 0, int32_t eventId = 0, \
              TX_HERE) {                                                                                            \
        tx::CrossCoreFlag(#Name, here);                                                                             \
        tx_barrier(tx::Pipe::All);                                                                                  \
    }
TX_FLAG_IN_GM(IBSet)
TX_FLAG_IN_GM(IBWait)
TX_FLAG_IN_GM(InitDetermineComputeWorkspace)
TX_FLAG_IN_GM(NotifyNextBlock)
TX_FLAG_IN_GM(WaitPreBlock)

// The scalar pipe's own accesses are traced in order, and other kernels are not traced at all.
enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT>
void DataSyncBarrier() {}
inline void Barrier() {}
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

}  // namespace AscendC
