// The type traits of Ascend C, and its part of the standard library.
#pragma once
#include <algorithm>
#include <tuple>
#include <type_traits>
#include <utility>

#include "scalars.h"

namespace AscendC {

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool condition, typename Then, typename Else>
struct Conditional : std::conditional<condition, Then, Else> {};

template <typename T, typename... Supported>
constexpr bool SupportType() {
    return (std::is_same_v<T, Supported> || ...);
}

template <typename First, typename Second>
struct Tuple {};

template <typename T>
using PrimT = T;

namespace Std {

using ::abs, ::max, ::min, ::sqrt;
using std::add_const, std::add_const_t;
using std::add_pointer, std::add_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t;
using std::decay, std::decay_t;
using std::declval, std::forward, std::index_sequence, std::make_index_sequence, std::move;
using std::enable_if, std::enable_if_t;
using std::get, std::make_tuple, std::tie, std::tuple;
using std::is_array, std::is_array_v;
using std::is_base_of, std::is_base_of_v;
using std::is_const, std::is_const_v;
using std::is_convertible, std::is_convertible_v;
using std::is_integral, std::is_integral_v;
using std::is_pointer, std::is_pointer_v;
using std::is_reference, std::is_reference_v;
using std::is_same, std::is_same_v;
using std::is_signed, std::is_signed_v;
using std::is_unsigned, std::is_unsigned_v;
using std::is_void, std::is_void_v;
using std::remove_const, std::remove_const_t;
using std::remove_cv, std::remove_cv_t;
using std::remove_pointer, std::remove_pointer_t;
using std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t;
using std::tuple_element, std::tuple_element_t;
using std::tuple_size, std::tuple_size_v;

template <typename T>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<T> || SupportType<std::remove_cv_t<T>, half, bfloat16_t>();
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <typename T, typename... Others>
inline constexpr bool is_one_of_v = SupportType<T, Others...>();
template <typename T, typename... Others>
struct is_one_of : bool_constant<is_one_of_v<T, Others...>> {};

template <typename T, typename U>
constexpr auto ceil_div(T value, U unit) {
    return (value + unit - 1) / unit;
}
template <typename T, typename U>
constexpr auto ceil_align(T value, U unit) {
    return ceil_div(value, unit) * unit;
}

}  // namespace Std
}  // namespace AscendC
