// Keys with masks and arrays of indices in C++. lamina/select.h documents the calls.
#pragma once

#include <concepts>

#include "lamina/builder.hpp"
#include "lamina/select.h"

namespace lamina {

/// One item of a key: an array, which it borrows, or whatever makes a Key.
struct Selector : lam_selector {
  Selector(const Array& indices) noexcept : lam_selector{{}, indices.get()} {}
  template <std::convertible_to<Key> Item>
  constexpr Selector(const Item& item) noexcept : lam_selector{Key(item), nullptr} {}
};
static_assert(sizeof(Selector) == sizeof(lam_selector));

/// `select(table, {heavy, "name"})`, `select(x, {Slice{}, columns})`.
inline Array select(const Array& array, List<Selector> key) {
  return Array::from(lam_select, array.get(), key.data(), std::ssize(key));
}

inline void select_assign(const Array& target, List<Selector> key, const Array& source) {
  check(lam_select_assign(target.get(), key.data(), std::ssize(key), source.get()));
}

/// `select_assign(x, {negative}, Builder().add(0))`.
inline void select_assign(const Array& target, List<Selector> key, const Builder& source) {
  check(lam_select_assign_recorded(target.get(), key.data(), std::ssize(key), source.get()));
}

}  // namespace lamina
