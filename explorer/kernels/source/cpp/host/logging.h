// The log and check macros of host code. Errors are kept with their line, and other levels are dropped unevaluated.
#pragma once
#include <cstdio>

#include <string>

#include "../common/support.h"

namespace tx {

// host.py puts this around each failure that the code returns.
template <typename Status>
constexpr Status FailedAt(Status status, const char* file, int line) {
    if (!__builtin_is_constant_evaluated()) Answer("failed_at\t%s\t%d", file, line);
    return status;
}

template <typename... Others>
std::string Fields(const std::string& first, const Others&... others) {
    return (first + ... + ("\t" + std::string(others)));
}

}  // namespace tx

// header_texts.py has the words for each code. After "text" comes the user's own message.
#define TX_LOG(code, fields) ::tx::Answer("error\t%s\t%d\t%s\t%s", __FILE__, __LINE__, code, fields)
#define OP_LOGE(context, ...)                                     \
    do {                                                          \
        char txMessage[1024];                                     \
        std::snprintf(txMessage, sizeof(txMessage), __VA_ARGS__); \
        TX_LOG("text", txMessage);                                \
    } while (0)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OPS_LOG_E OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define VECTOR_INFER_SHAPE_INNER_ERR_REPORT OP_LOGE

// After the name and what was found comes what was expected, or a reason.
#define TX_LOG_INVALID(property, ...) TX_LOG(property, ::tx::Fields(__VA_ARGS__).c_str())
#define OP_LOGE_FOR_INVALID_VALUE(context, ...) TX_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(context, ...) TX_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(context, ...) TX_LOG_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(context, ...) TX_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(context, ...) TX_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(context, ...) TX_LOG_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(context, ...) TX_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(context, ...) TX_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(context, ...) TX_LOG_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(context, ...) TX_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(context, ...) TX_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(context, ...) TX_LOG_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(context, ...) TX_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(context, ...) TX_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(context, ...) TX_LOG_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(context, ...) TX_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(context, ...) TX_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(context, ...) TX_LOG_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(context, ...) TX_LOG_INVALID("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE

#define OPS_LOG_W OP_LOGW
#define OPS_LOG_I OP_LOGI
#define OPS_LOG_D OP_LOGD
#define OP_LOGW(...) static_cast<void>(0)
#define OP_LOGI(...) static_cast<void>(0)
#define OP_LOGD(...) static_cast<void>(0)

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (0)
#define OP_TILING_CHECK OP_CHECK_IF
#define OP_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, TX_LOG("null", #pointer), return ge::GRAPH_FAILED)

#define likely(condition) (condition)
#define unlikely(condition) (condition)
