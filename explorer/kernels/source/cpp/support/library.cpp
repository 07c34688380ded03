// The parts of libc++ that are not in its headers. A module links only those that it uses.
#include <cstdio>
#include <string>

template class std::basic_string<char>;
template std::string std::operator+
    <char, std::char_traits<char>, std::allocator<char>>(const char*, const std::string&);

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

}  // namespace __1
}  // namespace std
