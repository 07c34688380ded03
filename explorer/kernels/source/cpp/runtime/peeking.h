// Reading registers, and reading memory without a record.
#pragma once
#include "accesses.h"

TX_CALL(int32_t, is_known)(uint64_t address, int64_t bytes) {
    using namespace tx;
    if (running.withValues) return true;
    const Place place = Resolve(address, 0);
    return place.pool >= 0 && bytes > 0 && place.Memory().StateOf(place.start + place.offset, bytes) == KNOWN;
}

TX_CALL(uint64_t, peek)(uint64_t address, int32_t bytes) {
    using namespace tx;
    return Remembered([&] {
        const Place place = Resolve(address, 0);
        uint64_t bits = ~uint64_t{0};
        if (place.pool >= 0 && bytes > 0)
            place.Memory().Read(place.start + place.offset, Least(bytes, 8), reinterpret_cast<uint8_t*>(&bits));
        return bits;
    });
}

TX_CALL(void, load_register)(tx::Register name, uint64_t address, int32_t bytes) {
    using namespace tx;
    if (running.IsReplaying()) return;
    RegisterContents& contents = running.core->memory->registers[name];
    contents.Forget();
    if (bytes <= 0 || bytes > RegisterContents::BYTES) return;
    const Place place = Resolve(address, 0);
    if (place.pool < 0) return;
    place.Memory().Read(place.start + place.offset, bytes, contents.bytes);
    place.Memory().ReadStates(place.start + place.offset, bytes, contents.states);
    for (uint8_t& state : contents.states) state = Attributed(state, place.space == Space::GM ? -1 : place.pool);
}

TX_CALL(uint64_t, read_register)(tx::Register name, tx::Type type, int32_t element) {
    using namespace tx;
    return Remembered([&] {
        const RegisterContents& contents = running.core->memory->registers[name];
        const int64_t width = BytesOf(type, 1), start = element * width;
        uint64_t bits = 0;
        if (width < 1 || width > 8 || start < 0 || start + width > RegisterContents::BYTES) return bits;
        if (contents.states[start] > UNKNOWN) ReachScalar(contents.states[start]);
        if (contents.states[start] != KNOWN && !running.withValues) return UnknownValue(type);
        __builtin_memcpy(&bits, contents.bytes + start, width);
        return FromRegister(type, bits);
    });
}
