// The C++ type in which each number type computes, and the reverse.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "engine/numbers.hpp"
#include "ops/formulas.hpp"

namespace lamina {

template <class T>
inline constexpr Tag kTagOf = 0;
template <Tag>
struct NativeOf;

#define LAMINA_NATIVE(tag, type)           \
  template <>                              \
  inline constexpr Tag kTagOf<type> = tag; \
  template <>                              \
  struct NativeOf<tag> {                   \
    using Type = type;                     \
  };
LAMINA_NATIVE(LAM_TAG_BOOL, bool)
LAMINA_NATIVE(LAM_TAG_INT8, int8_t)
LAMINA_NATIVE(LAM_TAG_INT16, int16_t)
LAMINA_NATIVE(LAM_TAG_INT32, int32_t)
LAMINA_NATIVE(LAM_TAG_INT64, int64_t)
LAMINA_NATIVE(LAM_TAG_UINT8, uint8_t)
LAMINA_NATIVE(LAM_TAG_UINT16, uint16_t)
LAMINA_NATIVE(LAM_TAG_UINT32, uint32_t)
LAMINA_NATIVE(LAM_TAG_UINT64, uint64_t)
LAMINA_NATIVE(LAM_TAG_FLOAT32, float)
LAMINA_NATIVE(LAM_TAG_FLOAT64, double)
LAMINA_NATIVE(LAM_TAG_COMPLEX64, formula::Complex<float>)
LAMINA_NATIVE(LAM_TAG_COMPLEX128, formula::Complex<double>)
#undef LAMINA_NATIVE

template <Tag Which>
using Native = typename NativeOf<Which>::Type;

/// How a T lies in memory, where a bool may be any byte.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, uint8_t, T>;

/// The unsigned type of a signed one, and any other type itself.
constexpr Tag unsigned_tag(Tag tag) {
  return is_signed(tag) ? tag - LAM_TAG_INT8 + LAM_TAG_UINT8 : tag;
}

/// Calls `visit.template operator()<tag>()` for each tag of a set.
template <Tags Set, class Visit>
constexpr void for_each_tag(const Visit& visit) {
  if constexpr (Set != 0) {
    visit.template operator()<__builtin_ctz(Set)>();
    for_each_tag<(Set & (Set - 1))>(visit);
  }
}

}  // namespace lamina
