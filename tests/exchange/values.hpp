// What an array holds, apart from its type, for comparing the two ends of a conversion.
#pragma once

#include <initializer_list>
#include <string>

#include "lamina/array.hpp"

namespace lamina::test {

/// The values as text, in which sorts of dimension, widths of numbers and wrappers do not show.
/// Without `names`, neither does the difference between records and tuples.
std::string values_of(const Array& array, bool names = true);

/// The type without layout.
inline std::string type_of(const Array& array) { return array.pattern().str(); }

/// The bytes of these numbers.
template <class T>
std::string raw(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

}  // namespace lamina::test
