// An element type of a user's own.
#pragma once

#include "lamina/type_of.hpp"

namespace lamina::test {

struct Point {
  int32_t id;
  double x;
  bool operator==(const Point&) const = default;
};

}  // namespace lamina::test

template <>
inline constexpr std::string_view lamina::type_text<lamina::test::Point> =
    "{id: int32, x: float64}";
