// What an operator's module and the tracing runtime agree on. abi.py reads the enumerations from this file.
#pragma once
#include <stdint.h>

#include "operations.h"

namespace tx {

enum class Pipe : int32_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
enum class Space : int32_t { GM, UB, L1, L0A, L0B, L0C, BT, FB };

// What a record does. Scratch is a write of values that mean nothing. Signal and Wait are the two ends of a flag.
enum class Mode : int32_t { Read, Write, Accumulate, Scratch, Signal, Wait, Barrier, Allocate };

// Named as the project names them. `bit` is the type of a mask.
enum class Type : int32_t {
    uint8,
    int8,
    uint16,
    int16,
    uint32,
    int32,
    uint64,
    int64,
    float16,
    bfloat16,
    float32,
    float64,
    boolean,
    int4,
    bit
};

enum class Atomic : int32_t { None, Add, Max, Min };

// What the runtime reports beside the records. events.py has a message for each.
enum class Event : int32_t {
    Unallocated,
    Misaligned,
    FieldRange,
    RoundedDown,
    Race,
    RaceUnchecked,
    NoFreeTensor,
    EmptyQueue,
    NoFlag,
    QueueFull,
    FlagSetTwice,
    UsedAfterFree,
    FreedTwice,
    ForeignTensor,
    TensorLeft,
    FlagLeft,
    QueueNotInitialised,
    NoEventId,
    Wrap,
    DivisionByZero,
    Assertion,
    BrokenRule,
    Approximate,
    Unsupported,
    DataRead,
    CrossCoreFlag,
    Budget,
    Undefined,
    NoArithmetic
};

// What the vendor's interfaces ask of their caller. header_texts.py has a message for each.
enum class ApiRule : int32_t {
    OneResultPerBlock,
    IterateFirst,
    TilingFirst,
    ShapeAddressFirst,
    RowsOfBlocks,
    BasicBlock,
    TilingAgrees,
    WholeChannels
};

enum class Operation : int32_t { Add, Subtract, Multiply, Negate, Divide, Convert };

// Pointers into GM and on-chip memory are made up, so tensors take no memory and an address names its buffer.
// GM buffer i starts at (i + 1) << REGION_BITS. Raw pointers into on-chip space s start at region CHIP_REGION + s.
constexpr int REGION_BITS = 44;
constexpr uint64_t CHIP_REGION = 4096;
constexpr int64_t BLOCK_BYTES = 32;
constexpr int64_t REPEAT_BYTES = 256;
// A kernel has the ids up to 15. SyncAll uses higher ones.
constexpr int CORE_FLAG_MODES = 3, CORE_FLAG_IDS = 32;

constexpr int BitsOf(Type type) {
    constexpr int BITS[] = {8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 64, 8, 4, 1};
    return BITS[static_cast<int>(type)];
}

}  // namespace tx

#define TX_IMPORT(module, name) extern "C" __attribute__((import_module(module), import_name(#name)))
#define TX_EXPORT(name) extern "C" __attribute__((export_name(#name)))

#ifdef TX_RUNTIME
#define TX_CALL(result, name) TX_EXPORT(name) result tx_##name
#else
#define TX_CALL(result, name) TX_IMPORT("runtime", name) result tx_##name
#endif

// An instruction is `begin`, then its operands. Strings are addresses in the operator's module.
// A `lease` says which allocation an on-chip address belongs to, and is 0 for GM and for raw pointers.
TX_CALL(void, begin)(const char* call, const char* file, int32_t line, tx::Pipe pipe);

// `outerCount` groups of `count` runs of `bytes` contiguous bytes. Pitches count bytes.
TX_CALL(void, span)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease, int32_t alignment, int64_t bytes,
                    int64_t count, int64_t pitch, int64_t outerCount, int64_t outerPitch);
// The whole allocation from `address` on, for an operand whose footprint depends on data.
TX_CALL(void, rest)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease);

// The vector mask register. In counter mode `low` is a number of elements.
TX_CALL(void, set_mask)(uint64_t high, uint64_t low);
TX_CALL(void, set_counter_mode)(int32_t on);
// Choose the lanes of the current instruction: by count, or by the mask register with `repeats`.
// `laneBits` is the width of its widest operand. Each returns the number of repeats.
TX_CALL(int64_t, select_count)(int32_t laneBits, int64_t count);
TX_CALL(int64_t, select_masked)(int32_t laneBits, int64_t repeats);
// An operand that follows the chosen lanes. Strides count 32-byte blocks. A negative repeatStride means packed.
TX_CALL(void, lanes)(tx::Mode mode, tx::Type type, uint64_t address, uint64_t lease, int64_t blockStride,
                     int64_t repeatStride);

// Ends an instruction with its arithmetic. `scalarType` is a Type, or -1 if there is no scalar.
// An instruction that never calls this can be traced, but not run.
TX_CALL(void, compute)(tx::Op op, int32_t scalarType, uint64_t scalarBits, int64_t first, int64_t second, int64_t third,
                       int64_t fourth);

// One element on the scalar pipe, as its bits.
TX_CALL(uint64_t, load)(tx::Type type, uint64_t address, uint64_t lease);
TX_CALL(void, store)(tx::Type type, uint64_t address, uint64_t lease, uint64_t bits);
// A value that the vector unit computed, such as a count of selected elements.
TX_CALL(uint64_t, computed_value)();
// Fill a register from memory, with no record. With no bytes, its contents become unknown.
TX_CALL(void, load_register)(tx::Register name, uint64_t address, int32_t bytes);
TX_CALL(uint64_t, read_register)(tx::Register name, tx::Type type, int32_t element);
// Whether memory has values, as it always does in a run, and up to 8 bytes of them. Neither makes a record.
TX_CALL(int32_t, is_known)(uint64_t address, int64_t bytes);
TX_CALL(uint64_t, peek)(uint64_t address, int32_t bytes);
// Up to 8 bytes that the launch put into GM, with no record.
TX_CALL(uint64_t, constant)(uint64_t address, int32_t bytes);
// The result is the mode before.
TX_CALL(tx::Atomic, set_atomic)(tx::Atomic atomic);

// Allocations. A pool is `copies` buffers of one TQue or TBuf. A negative `start` takes the next free place.
TX_CALL(int32_t, create_pool)(tx::Space space, int64_t start, int32_t copies, int64_t bytes, tx::Pipe producer,
                              tx::Pipe consumer, int32_t depth);
TX_CALL(int64_t, used_bytes)(tx::Space space);
TX_CALL(void, release_all)();
TX_CALL(uint64_t, pool_lease)(int32_t pool);
TX_CALL(uint64_t, lease_start)(uint64_t lease);
TX_CALL(uint64_t, alloc_tensor)(int32_t pool);
TX_CALL(void, free_tensor)(int32_t pool, uint64_t lease);
// Pipe::All stands for the queue's own pipe.
TX_CALL(void, enqueue)(int32_t pool, uint64_t lease, tx::Pipe producer);
TX_CALL(uint64_t, dequeue)(int32_t pool, tx::Pipe consumer);
TX_CALL(int32_t, queued_count)(int32_t pool);
TX_CALL(int32_t, free_count)(int32_t pool);

TX_CALL(void, set_flag)(tx::Pipe from, tx::Pipe to, int32_t id);
TX_CALL(void, wait_flag)(tx::Pipe from, tx::Pipe to, int32_t id);
TX_CALL(void, barrier)(tx::Pipe pipe);
// The hardware makes the current instruction wait for what another pipe was given before it.
TX_CALL(void, follow)(tx::Pipe pipe);
TX_CALL(void, sync_all)();
// A flag between cores, set on the pipe of the current instruction.
TX_CALL(void, set_core_flag)(uint32_t mode, uint32_t id);
TX_CALL(void, wait_core_flag)(uint32_t id);

// An event at the current instruction. `text` is a string or null. A fatal one ends the core.
TX_CALL(void, report)(tx::Event event, const char* text, int64_t first, int64_t second, int64_t third);
TX_CALL(void, stop)();
// Integer arithmetic that lost bits. `types` packs the width and sign of the operands and of the result.
TX_CALL(void, wrapped)(const char* file, int32_t line, tx::Operation operation, int32_t types, uint64_t left,
                       uint64_t right, uint64_t result);
// A length, count or offset that is handed to an instruction. Called only after a wrap.
TX_CALL(void, uses)(uint64_t value);
