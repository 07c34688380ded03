// What support.cpp offers to the other headers.
#pragma once
#include "abi.h"

namespace tx {

// One line of fields, separated by tabs, for the Python side. sandbox.py collects them.
void Answer(const char* format, ...);
// A line of ours among the printed text, as a code and its values. header_texts.py has the words.
void Remark(const char* format, ...);
// Bytes as hexadecimal digits, in memory that is never freed.
const char* Hex(const void* bytes, uint64_t count);

// Python fills this in before each core.
struct Launch {
    // As GetBlockIdx, GetBlockNum and GetTaskRatio give them.
    int64_t core, cores, ratio;
    bool isCube, isMixed;
    uint8_t* systemWorkspace;
    uint8_t* userWorkspace;
};
extern Launch launch;

// Ends main() after a launch that Python has chosen to trace.
void Launched();

// Set by the first wrap, so that calls pay for `tx_uses` only after one.
extern bool hasWrapped;

// A string that ends in "[T = the qualified name]".
template <typename T>
constexpr const char* NameOf() {
    return __PRETTY_FUNCTION__;
}

}  // namespace tx
