// Registers in which a vector call leaves something for a later call.
#pragma once
#include "storage.h"

namespace tx {

struct RegisterContents {
    static constexpr int64_t BYTES = 16;
    uint8_t bytes[BYTES], states[BYTES];

    void Forget() {
        Fill(bytes, POISON, BYTES);
        Fill(states, UNKNOWN, BYTES);
    }
};

struct Registers {
    RegisterContents all[static_cast<int>(Register::Count)];

    RegisterContents& operator[](Register name) {
        return all[static_cast<uint32_t>(name) % static_cast<uint32_t>(Register::Count)];
    }
    void Forget() {
        for (RegisterContents& contents : all) contents.Forget();
    }
};

}  // namespace tx
