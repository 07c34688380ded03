// The log and check macros of host code. Errors are kept with their line, and other levels are dropped unevaluated.
#pragma once
#include <cstdio>

#include "../common/support.h"

#define OP_LOGE(context, ...)                                             \
    do {                                                                  \
        char txMessage[1024];                                             \
        std::snprintf(txMessage, sizeof(txMessage), "" __VA_ARGS__);      \
        ::tx::Answer("error\t%s\t%d\t%s", __FILE__, __LINE__, txMessage); \
    } while (0)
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
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is nullptr", #pointer), return ge::GRAPH_FAILED)
