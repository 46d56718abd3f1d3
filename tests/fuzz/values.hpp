// The values of arrays as plain trees, and what must hold for any array.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/target.hpp"
#include "lamina/array.hpp"
#include "lamina/reader.h"

namespace lamina::fuzz {

struct Tree {
  int32_t kind = 0;  // LAM_EVENT_*
  int64_t integer = 0;
  double real = 0;
  double imaginary = 0;
  std::string text;  // also a union's tag
  std::string name;  // as a field of a record
  std::vector<Tree> items;
};

/// Throws std::bad_alloc past some thousands of values, which a small file or view can stand for.
Tree tree_of(const Array& array);

/// All NaNs are alike. Floats must have the same bits, or with a tolerance be that near.
bool same(const Tree& left, const Tree& right, double tolerance = 0);

/// Makes a finding unless the arrays have the same values, dimensions and, but for layout, dtype.
void expect_same(const Array& left, const Array& right, std::string_view promise,
                 double tolerance = 0);

/// A compact copy with this LAM_STORAGE_* and LAM_ORDER_*.
Array copy_as(const Array& array, int32_t storage, int32_t order = LAM_ORDER_DEFAULT);

/// It can be shown, and copies and .lam files of it have its values.
void check_array(const Array& array);

}  // namespace lamina::fuzz
