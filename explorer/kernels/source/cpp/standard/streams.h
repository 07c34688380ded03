// Small stand-ins for the streams of the C++ library, whose own need locales and files.
// The console is printf. No file can be opened. Numbers are only written, not parsed.
#pragma once
#include <cstdio>
#include <iosfwd>
#include <string>
#include <type_traits>

_LIBCPP_BEGIN_NAMESPACE_STD

using streamsize = ptrdiff_t;
// <random> names it.
template <class, class>
class __save_flags;

class ios_base {
public:
    using fmtflags = unsigned;
    using openmode = unsigned;
    using iostate = unsigned;
    enum seekdir { beg, cur, end };
    static constexpr openmode app = 1, ate = 2, binary = 4, in = 8, out = 16, trunc = 32;

    static constexpr iostate goodbit = 0, badbit = 1, eofbit = 2, failbit = 4;

    struct Style {
        char integers = 'd', reals = 'g', fill = ' ';
        int width = 0, precision = 6;
        bool isLeft = false, namesBooleans = false;
    } style;

    bool good() const { return isGood; }
    bool fail() const { return !isGood; }
    bool bad() const { return false; }
    bool eof() const { return !isGood; }
    explicit operator bool() const { return isGood; }
    void clear() {}
    void precision(int digits) { style.precision = digits; }
    static void sync_with_stdio(bool = true) {}

protected:
    bool isGood = true;
};

template <class Char, class Traits>
class basic_ios : public ios_base {};

template <class Char, class Traits>
class basic_ostream : public basic_ios<Char, Traits> {
public:
    explicit constexpr basic_ostream(bool toConsole = false) : isConsole(toConsole) {}

    basic_ostream& write(const char* bytes, streamsize count) {
        if (this->fail()) return *this;
        text.append(bytes, count);
        if (isConsole) {
            printf("%s", text.c_str());
            text.clear();
        }
        return *this;
    }
    basic_ostream& put(char character) { return write(&character, 1); }
    basic_ostream& flush() { return *this; }

    basic_ostream& operator<<(const string& word) {
        const streamsize gap = this->style.width - static_cast<streamsize>(word.size());
        const string padding(gap > 0 ? gap : 0, this->style.fill),
            whole = this->style.isLeft ? word + padding : padding + word;
        this->style.width = 0;
        return write(whole.data(), whole.size());
    }
    basic_ostream& operator<<(string_view word) { return *this << string(word); }
    basic_ostream& operator<<(const char* word) { return *this << string(word); }
    basic_ostream& operator<<(char character) { return *this << string(1, character); }
    basic_ostream& operator<<(signed char character) { return *this << static_cast<char>(character); }
    basic_ostream& operator<<(unsigned char character) { return *this << static_cast<char>(character); }
    basic_ostream& operator<<(bool value) {
        return this->style.namesBooleans ? *this << (value ? "true" : "false") : *this << +value;
    }
    basic_ostream& operator<<(const void* pointer) { return Formatted("%p", pointer); }
    basic_ostream& operator<<(int value) { return Integer(value); }
    basic_ostream& operator<<(long value) { return Integer(value); }
    basic_ostream& operator<<(long long value) { return Integer(value); }
    basic_ostream& operator<<(unsigned value) { return Integer(value); }
    basic_ostream& operator<<(unsigned long value) { return Integer(value); }
    basic_ostream& operator<<(unsigned long long value) { return Integer(value); }
    basic_ostream& operator<<(double value) {
        const char format[] = {'%', '.', '*', this->style.reals, 0};
        return Formatted(format, this->style.precision, value);
    }
    basic_ostream& operator<<(basic_ostream& (*manipulator)(basic_ostream&)) { return manipulator(*this); }

protected:
    string text;

private:
    template <class T>
    basic_ostream& Integer(T value) {
        if (this->style.integers == 'x') return Formatted("%lx", static_cast<unsigned long>(make_unsigned_t<T>(value)));
        return Formatted(is_signed_v<T> ? "%ld" : "%lu", static_cast<long>(value));
    }
    template <class... Values>
    basic_ostream& Formatted(const char* format, Values... values) {
        char word[400];
        snprintf(word, sizeof(word), format, values...);
        return *this << word;
    }
    bool isConsole;
};

inline ostream& endl(ostream& stream) { return stream.put('\n'); }
inline ostream& flush(ostream& stream) { return stream; }

#define TX_MANIPULATOR(name, member, value) \
    inline ostream& name(ostream& stream) { \
        stream.style.member = value;        \
        return stream;                      \
    }                                       \
    static_assert(true)
TX_MANIPULATOR(dec, integers, 'd');
TX_MANIPULATOR(hex, integers, 'x');
TX_MANIPULATOR(fixed, reals, 'f');
TX_MANIPULATOR(scientific, reals, 'e');
TX_MANIPULATOR(defaultfloat, reals, 'g');
TX_MANIPULATOR(left, isLeft, true);
TX_MANIPULATOR(right, isLeft, false);
TX_MANIPULATOR(boolalpha, namesBooleans, true);

template <class T>
struct StyleSetting {
    T ios_base::Style::* member;
    T value;
    friend ostream& operator<<(ostream& stream, StyleSetting setting) {
        stream.style.*setting.member = setting.value;
        return stream;
    }
};
inline StyleSetting<int> setw(int width) { return {&ios_base::Style::width, width}; }
inline StyleSetting<int> setprecision(int digits) { return {&ios_base::Style::precision, digits}; }
inline StyleSetting<char> setfill(char fill) { return {&ios_base::Style::fill, fill}; }

template <class Char, class Traits, class Allocator>
class basic_ostringstream : public basic_ostream<Char, Traits> {
public:
    string str() const { return this->text; }
    void str(const string& contents) { this->text = contents; }
};

template <class Char, class Traits, class Allocator>
class basic_stringstream : public basic_ostringstream<Char, Traits, Allocator> {};

template <class Char, class Traits>
class basic_filebuf {
public:
    streamoff pubseekoff(streamoff, ios_base::seekdir, ios_base::openmode = 0) { return -1; }
    streamoff pubseekpos(streamoff, ios_base::openmode = 0) { return -1; }
    streamsize sgetn(char*, streamsize) { return 0; }
};

template <class Char, class Traits>
class basic_fstream : public basic_ostream<Char, Traits> {
public:
    explicit basic_fstream(const string& = "", ios_base::openmode = 0) { this->isGood = false; }
    void open(const string&, ios_base::openmode = 0) {}
    bool is_open() const { return false; }
    void close() {}
    basic_fstream& read(char*, streamsize) { return *this; }
    basic_fstream& seekg(streamoff, ios_base::seekdir = ios_base::beg) { return *this; }
    streamoff tellg() const { return -1; }
    streamsize gcount() const { return 0; }
    basic_filebuf<Char, Traits>* rdbuf() { return &buffer; }
    template <class T>
    basic_fstream& operator>>(T&) {
        return *this;
    }

private:
    basic_filebuf<Char, Traits> buffer;
};

template <class Char, class Traits>
class basic_ifstream : public basic_fstream<Char, Traits> {
    using basic_fstream<Char, Traits>::basic_fstream;
};

template <class Char, class Traits>
class basic_ofstream : public basic_fstream<Char, Traits> {
    using basic_fstream<Char, Traits>::basic_fstream;
};

_LIBCPP_END_NAMESPACE_STD
