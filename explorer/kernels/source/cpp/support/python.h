// All that user code can ask of the world outside the sandbox.
#pragma once
#include <stdarg.h>

#include "../common/abi.h"

enum class Channel : int32_t { Print, Answer, Buffer, Remark };

// printf's formatting. Only Channel::Buffer uses `buffer`. Returns the length of the whole text.
TX_IMPORT("python", format)
int32_t python_format(Channel channel, char* buffer, uint64_t capacity, const char* format, va_list arguments);
// A function of libm, by its name.
TX_IMPORT("python", math) double python_math(const char* name, double first, double second);
// Whether main() has launched the kernel that is to be traced.
TX_IMPORT("python", launched) int32_t python_launched();
