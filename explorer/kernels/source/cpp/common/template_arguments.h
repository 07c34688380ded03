// ASCENDC_TPL_*: a tiling key that packs the template arguments of the kernel, lowest bits first.
#pragma once
#include <cstdint>
#include <initializer_list>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

enum : uint32_t {
    ASCENDC_TPL_AIV_ONLY = 0,
    ASCENDC_TPL_AIC_ONLY = 1,
    ASCENDC_TPL_MIX_AIV_1_0 = 4,
    ASCENDC_TPL_MIX_AIC_1_0 = 5,
    ASCENDC_TPL_MIX_AIC_1_1 = 6,
    ASCENDC_TPL_MIX_AIC_1_2 = 7,
    ASCENDC_TPL_AICORE = 8,
    ASCENDC_TPL_VECTORCORE = 9,
    ASCENDC_TPL_MIX_AICORE = 10,
    ASCENDC_TPL_MIX_VECTOR_CORE = 11
};

enum C_DataType : uint32_t {
    C_DT_FLOAT = 0,
    C_DT_FLOAT16 = 1,
    C_DT_INT8 = 2,
    C_DT_INT32 = 3,
    C_DT_UINT8 = 4,
    C_DT_INT16 = 6,
    C_DT_UINT16 = 7,
    C_DT_UINT32 = 8,
    C_DT_INT64 = 9,
    C_DT_UINT64 = 10,
    C_DT_DOUBLE = 11,
    C_DT_BOOL = 12,
    C_DT_COMPLEX64 = 16,
    C_DT_COMPLEX128 = 17,
    C_DT_BF16 = 27,
    C_DT_INT4 = 29,
    C_DT_UINT1 = 30,
    C_DT_INT2 = 31,
    C_DT_COMPLEX32 = 33
};
enum C_Format : uint32_t { C_FORMAT_NCHW = 0, C_FORMAT_NHWC = 1, C_FORMAT_ND = 2, C_FORMAT_FRACTAL_NZ = 29 };

namespace tx {

constexpr uint64_t INVALID_KEY = ~uint64_t{0};

// An unsigned parameter is stored as its index among the declared values. Any other is stored as it is.
struct TemplateParameter {
    static constexpr int MOST_VALUES = 256;
    uint64_t width = 0, count = 0, values[MOST_VALUES] = {};

    constexpr TemplateParameter(uint64_t bits) : width(bits) {}

    // After a range or mixed form comes the number of ranges, their inclusive ends, and then single values.
    template <typename... Values>
    constexpr TemplateParameter(uint64_t bits, int form, Values... given) : width(bits) {
        const uint64_t listed[] = {static_cast<uint64_t>(given)...};
        uint64_t at = 0;
        if (form != ASCENDC_TPL_UI_LIST) {
            for (at = 1; at < 2 * listed[0]; at += 2) {
                for (uint64_t value = listed[at]; value <= listed[at + 1]; ++value) values[count++] = value;
            }
        }
        for (; at < sizeof...(given); ++at) values[count++] = listed[at];
    }
};

template <uint64_t COUNT, typename... Arguments>
constexpr uint64_t EncodeKey(const TemplateParameter (&parameters)[COUNT], Arguments... given) {
    const uint64_t arguments[] = {static_cast<uint64_t>(given)...};
    uint64_t key = 0, shift = 0;
    for (uint64_t i = 0; i < COUNT && i < sizeof...(given); shift += parameters[i++].width) {
        uint64_t code = parameters[i].count ? 0 : arguments[i];
        while (code < parameters[i].count && parameters[i].values[code] != arguments[i]) ++code;
        if (parameters[i].count && code == parameters[i].count) return INVALID_KEY;
        key |= code << shift;
    }
    return key;
}

// Template argument `index`, or INVALID_KEY if the key names no declared value.
template <uint64_t COUNT>
constexpr uint64_t DecodeKey(const TemplateParameter (&parameters)[COUNT], uint64_t key, uint64_t index) {
    if (index >= COUNT) return INVALID_KEY;
    for (uint64_t i = 0; i < index; ++i) key >>= parameters[i].width;
    const TemplateParameter& parameter = parameters[index];
    // The last parameter takes all that is left, because some operators declare it too narrow.
    const uint64_t code = index + 1 == COUNT ? key : key & ((uint64_t{1} << parameter.width) - 1);
    return !parameter.count ? code : code < parameter.count ? parameter.values[code] : INVALID_KEY;
}

}  // namespace tx

#define ASCENDC_TPL_UINT_DECL(name, width, ...) \
    ::tx::TemplateParameter { width, __VA_ARGS__ }
#define ASCENDC_TPL_BOOL_DECL(...) ::tx::TemplateParameter(1)
#define ASCENDC_TPL_DTYPE_DECL(...) ::tx::TemplateParameter(8)
#define ASCENDC_TPL_DATATYPE_DECL(...) ::tx::TemplateParameter(8)
#define ASCENDC_TPL_FORMAT_DECL(...) ::tx::TemplateParameter(8)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(...) ::tx::TemplateParameter(8)
#define ASCENDC_TPL_ARGS_DECL(name, ...) \
    static constexpr ::tx::TemplateParameter txTemplateParameters[] = {__VA_ARGS__};
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::tx::EncodeKey(txTemplateParameters, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
