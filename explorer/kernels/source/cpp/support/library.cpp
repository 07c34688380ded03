// The parts of libc++ that are not in its headers. A module links only those that it uses.
#include <__chrono/steady_clock.h>
#include <__chrono/system_clock.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>
#include <string>

template class std::basic_string<char>;
template std::string std::operator+
    <char, std::char_traits<char>, std::allocator<char>>(const char*, const std::string&);

void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return operator new(bytes); }
void* operator new[](size_t bytes, const std::nothrow_t&) noexcept { return operator new(bytes); }

void* operator new(size_t bytes, std::align_val_t alignment) {
    const size_t room = bytes + static_cast<size_t>(alignment);
    const uintptr_t end = reinterpret_cast<uintptr_t>(operator new(room)) + static_cast<size_t>(alignment);
    return reinterpret_cast<void*>(end & -static_cast<size_t>(alignment));
}
void operator delete(void*, size_t, std::align_val_t) noexcept {}

namespace std {
inline namespace __1 {

#define TX_TO_STRING(Type, format)                        \
    string to_string(Type value) {                        \
        char text[400];                                   \
        std::snprintf(text, sizeof(text), format, value); \
        return text;                                      \
    }
TX_TO_STRING(int, "%d")
TX_TO_STRING(unsigned, "%u")
TX_TO_STRING(long, "%ld")
TX_TO_STRING(unsigned long, "%lu")
TX_TO_STRING(long long, "%lld")
TX_TO_STRING(unsigned long long, "%llu")
TX_TO_STRING(float, "%f")
TX_TO_STRING(double, "%f")

void __libcpp_verbose_abort(const char*, ...) noexcept { __builtin_trap(); }

// std::sort of plain numbers.
template <class Less, class Iterator>
void __sort(Iterator first, Iterator last, Less) {
    make_heap(first, last);
    sort_heap(first, last);
}
#define TX_SORTS(Type) template void __sort<__less<Type>&, Type*>(Type*, Type*, __less<Type>&)
TX_SORTS(int);
TX_SORTS(unsigned);
TX_SORTS(long);
TX_SORTS(unsigned long);
TX_SORTS(float);
TX_SORTS(double);

// The unordered containers. They work with any number of buckets.
size_t __next_prime(size_t count) { return count ? count | 1 : 0; }

size_t __hash_memory(_LIBCPP_NOESCAPE const void* bytes, size_t count) noexcept {
    size_t hash = 0;
    for (size_t i = 0; i < count; ++i) hash = 131 * hash + static_cast<const unsigned char*>(bytes)[i];
    return hash;
}

// Time stands still.
chrono::steady_clock::time_point chrono::steady_clock::now() noexcept { return {}; }
chrono::system_clock::time_point chrono::system_clock::now() noexcept { return {}; }

// std::shared_ptr.
__shared_count::~__shared_count() {}
__shared_weak_count::~__shared_weak_count() {}
const void* __shared_weak_count::__get_deleter(const type_info&) const noexcept { return nullptr; }
void __shared_weak_count::__release_weak() noexcept {
    if (__shared_weak_owners_-- == 0) __on_zero_shared_weak();
}

}  // namespace __1
}  // namespace std
