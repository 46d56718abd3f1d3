// The Lamina type of a C++ type.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "lamina/type.hpp"

namespace lamina {

/// Specialise this to use a trivially copyable type of your own as an element:
///   template <> inline constexpr std::string_view lamina::type_text<Point> = "{x: int32, y:
///   int32}";
template <class T>
inline constexpr std::string_view type_text{};

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

/// Zero for a type that is neither bool nor a number. Characters are not numbers.
template <class T>
constexpr int32_t number_tag() noexcept {
  if constexpr (OneOf<T, signed char, short, int, long, long long>) {
    return LAM_TAG_INT8 + std::countr_zero(sizeof(T));
  } else if constexpr (OneOf<T, unsigned char, unsigned short, unsigned, unsigned long,
                             unsigned long long>) {
    return LAM_TAG_UINT8 + std::countr_zero(sizeof(T));
  }
  if (std::same_as<T, bool>) return LAM_TAG_BOOL;
  if (std::same_as<T, float>) return LAM_TAG_FLOAT32;
  if (std::same_as<T, double>) return LAM_TAG_FLOAT64;
  if (std::same_as<T, std::complex<float>>) return LAM_TAG_COMPLEX64;
  if (std::same_as<T, std::complex<double>>) return LAM_TAG_COMPLEX128;
  return 0;
}

template <class T>
concept Number = number_tag<T>() != 0;
template <class T>
concept Described = !type_text<T>.empty();
template <class T>
concept Text = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;
template <class T>
concept Bytes = std::convertible_to<const T&, std::span<const std::byte>>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Sequence = !Text<T> && !Bytes<T> && !Described<T> &&
                   requires(const T& items) { std::begin(items) != std::end(items); };
template <class T>
concept TupleLike =
    !Sequence<T> && !Bytes<T> && !Number<T> && requires { std::tuple_size<T>::value; };

template <class T>
using ItemOf = std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>;

/// The length of a sequence, where its type fixes that; otherwise -1.
template <class T>
inline constexpr int64_t kFixedLength = -1;
template <class T, size_t Length>
inline constexpr int64_t kFixedLength<std::array<T, Length>> = Length;
template <class T, size_t Length>
inline constexpr int64_t kFixedLength<T[Length]> = Length;

}  // namespace detail

/// A type whose bytes are an element of an array as they stand: bool, a number, or a type that
/// `type_text` describes.
template <class T>
concept Plain = detail::Number<std::remove_const_t<T>> || detail::Described<std::remove_const_t<T>>;

/// `float32` for float, `?string` for std::optional<std::string>, `(int32, bool)` for a tuple,
/// `3 * T` for a std::array and `var * T` for any other sequence.
template <class Qualified>
Type type_of() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (detail::Number<T>) {
    return Type::primitive(detail::number_tag<T>());
  } else if constexpr (detail::Described<T>) {
    static_assert(std::is_trivially_copyable_v<T>);
    Type type(type_text<T>);
    if (type.datasize() != int64_t{sizeof(T)} || type.ndim() != 0 ||
        type.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR)) {
      throw Error(LAM_ERROR_TYPE, "'" + type.str() + "' does not describe a plain C++ element of " +
                                      std::to_string(sizeof(T)) + " bytes");
    }
    return type;
  } else if constexpr (detail::Text<T>) {
    return Type::primitive(LAM_TAG_STRING);
  } else if constexpr (detail::Bytes<T>) {
    return Type::primitive(LAM_TAG_BYTES);
  } else if constexpr (detail::Optional<T>) {
    // Only a `var` dimension can be missing.
    using Content = typename T::value_type;
    if constexpr (detail::Sequence<Content>) {
      return Type::var(type_of<detail::ItemOf<Content>>()).with_optional();
    } else {
      return type_of<Content>().with_optional();
    }
  } else if constexpr (detail::Sequence<T>) {
    const Type item = type_of<detail::ItemOf<T>>();
    if constexpr (detail::kFixedLength<T> >= 0) return Type::fixed(detail::kFixedLength<T>, item);
    return Type::var(item);
  } else {
    static_assert(detail::TupleLike<T>, "this type has no Lamina type; see lamina::type_text");
    return []<size_t... I>(std::index_sequence<I...>) {
      const std::array<Type, sizeof...(I)> types = {
          type_of<std::remove_cvref_t<std::tuple_element_t<I, T>>>()...};
      const std::array<lam_member, sizeof...(I)> members = {
          lam_member{types[I].get(), nullptr, 0, 0, 0}...};
      return Type::tuple(members);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  }
}

}  // namespace lamina
