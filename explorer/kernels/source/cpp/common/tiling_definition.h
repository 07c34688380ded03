// BEGIN_TILING_DATA_DEF: a plain struct with a setter and a getter for each field.
#pragma once
#include <cstdint>
#include <cstring>

#include "support.h"

namespace tx {

template <typename Struct>
struct TilingDefinition {
    void SaveToBuffer(void* buffer, size_t capacity) {
        Answer("struct\t%s", NameOf<Struct>());
        if (sizeof(Struct) <= capacity) std::memcpy(buffer, static_cast<Struct*>(this), sizeof(Struct));
    }
    size_t GetDataSize() const { return (sizeof(Struct) + 7) / 8 * 8; }
};

}  // namespace tx

#define BEGIN_TILING_DATA_DEF(Name) struct Name : ::tx::TilingDefinition<Name> {
#define END_TILING_DATA_DEF }
#define TILING_DATA_FIELD_DEF(Type, name)               \
    Type name{};                                        \
    void set_##name(Type value) { this->name = value; } \
    Type get_##name() const { return this->name; }
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                              \
    Type name[count]{};                                                                           \
    void set_##name(const Type* values) { std::memmove(this->name, values, sizeof(this->name)); } \
    Type* get_##name() { return this->name; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;
#define REGISTER_TILING_DATA_CLASS(...)
