// How Python calls the entry function, and what a core knows about its launch.
#pragma once
#include <cstring>
#include <utility>

#include "instruction.h"

namespace tx {

template <typename T>
inline const bool DECLARED_AS_TILING = (Answer("struct\t%s", NameOf<T>()), true);

template <typename T>
T ReadConstant(const void* address) {
    uint64_t words[(sizeof(T) + 7) / 8];
    for (uint64_t i = 0; i < sizeof(words) / 8; ++i)
        words[i] = tx_constant(reinterpret_cast<uint64_t>(address) + 8 * i, 8);
    return *reinterpret_cast<T*>(words);
}

template <typename T>
T ReadTiling(const void* address) {
    static_cast<void>(DECLARED_AS_TILING<std::remove_cv_t<T>>);
    return ReadConstant<T>(address);
}

template <typename... Keys>
constexpr bool IsAmong(uint64_t key, Keys... keys) {
    return ((key == static_cast<uint64_t>(keys)) || ...);
}

// The arguments lie one after the other, and the tiling data follows them.
inline const void* parameterBlock = nullptr;

// `arguments[i]` points at the bytes of argument i.
template <typename... Parameters, size_t... I>
void CallWith(void (*entry)(Parameters...), void* const* arguments, std::index_sequence<I...>) {
    entry(*static_cast<std::decay_t<Parameters>*>(arguments[I])...);
}

template <typename... Parameters>
void Invoke(void (*entry)(), void* const* arguments) {
    if (sizeof...(Parameters)) parameterBlock = arguments[0];
    CallWith(reinterpret_cast<void (*)(Parameters...)>(entry), arguments, std::index_sequence_for<Parameters...>());
}

// `value` is null unless the program's own main() gives the argument.
template <typename Parameter>
void DescribeParameter(const void* value) {
    using T = std::decay_t<Parameter>;
    using Pointee = std::conditional_t<std::is_void_v<std::remove_pointer_t<T>>, uint8_t, std::remove_pointer_t<T>>;
    const bool isStruct = std::is_class_v<Pointee> && !std::is_same_v<std::remove_cv_t<Pointee>, bfloat16_t>;
    Answer("parameter\t%d\t%d\t%d\t%s\t%s", int{std::is_pointer_v<T>}, int{sizeof(T)}, static_cast<int>(TYPE<Pointee>),
           isStruct ? NameOf<std::remove_cv_t<Pointee>>() : "", value ? Hex(value, sizeof(T)) : "");
}

template <typename... Parameters>
void DescribeEntry(void (*entry)(Parameters...), const char* name, uint32_t blockDim) {
    Answer("entry\t%s\t%lu\t%lu\t%u", name, reinterpret_cast<uint64_t>(entry),
           reinterpret_cast<uint64_t>(&Invoke<Parameters...>), blockDim);
}

template <typename... Parameters>
void Select(void (*entry)(Parameters...), const char* name) {
    DescribeEntry(entry, name, 0);
    (DescribeParameter<Parameters>(nullptr), ...);
}

// `entry<<<blockDim, ...>>>(arguments)` becomes `Launcher(entry, "entry", blockDim, ...)(arguments)`.
template <typename... Parameters>
struct Launcher {
    template <typename... Rest>
    Launcher(void (*entry)(Parameters...), const char* name, uint32_t blockDim, Rest...) {
        DescribeEntry(entry, name, blockDim);
    }
    void operator()(Parameters... arguments) const {
        (DescribeParameter<Parameters>(&arguments), ...);
        Launched();
    }
};

// The C++ type behind a DT_* number, for the template arguments in a tiling key.
template <uint64_t CODE>
struct TypeFromCode;
#define TX_TYPE_CODE(code, Type) \
    template <>                  \
    struct TypeFromCode<code> {  \
        using type = Type;       \
    };
TX_TYPE_CODE(DT_FLOAT, float)
TX_TYPE_CODE(DT_FLOAT16, half)
TX_TYPE_CODE(DT_INT8, int8_t)
TX_TYPE_CODE(DT_INT32, int32_t)
TX_TYPE_CODE(DT_UINT8, uint8_t)
TX_TYPE_CODE(DT_INT16, int16_t)
TX_TYPE_CODE(DT_UINT16, uint16_t)
TX_TYPE_CODE(DT_UINT32, uint32_t)
TX_TYPE_CODE(DT_INT64, int64_t)
TX_TYPE_CODE(DT_UINT64, uint64_t)
TX_TYPE_CODE(DT_DOUBLE, double)
TX_TYPE_CODE(DT_BOOL, bool)
TX_TYPE_CODE(DT_BF16, bfloat16_t)
TX_TYPE_CODE(DT_INT4, int4b_t)

// Converts to whatever type a template parameter has.
struct AnyValue {
    uint64_t value;
    template <typename T>
    constexpr operator T() const {
        return static_cast<T>(value);
    }
};

}  // namespace tx

namespace AscendC {

inline int64_t GetBlockIdx() { return tx::launch.core; }
inline int64_t GetBlockNum() { return tx::launch.cores; }
inline int64_t GetSubBlockIdx() { return tx::launch.core % tx::launch.ratio; }
inline int64_t GetSubBlockNum() { return tx::launch.ratio; }
inline int64_t GetTaskRation() { return tx::launch.ratio; }
inline int64_t GetTaskRatio() { return tx::launch.ratio; }
inline void InitSocState() {}

// As on a device, the argument is ignored.
inline uint8_t* GetUserWorkspace(uint8_t*) { return tx::launch.userWorkspace; }
inline uint8_t* GetSysWorkSpacePtr() { return tx::launch.systemWorkspace; }
inline void SetSysWorkspace(uint8_t*) {}
inline void SetSysWorkSpace(uint8_t*) {}

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
