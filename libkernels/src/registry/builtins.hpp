// The families of the default table. Each adds its functions from its own file.
#pragma once

#include "registry/table.hpp"

namespace lamina {

void add_arithmetic(Table& table);
void add_math(Table& table);
void add_comparisons(Table& table);
void add_logic(Table& table);
void add_missing_operations(Table& table);
void add_missing(Table& table);
void add_conversions(Table& table);
void add_creation(Table& table);
void add_statistics(Table& table);

inline void add_builtins(Table& table) {
  add_arithmetic(table);
  add_math(table);
  add_comparisons(table);
  add_logic(table);
  add_missing_operations(table);
  add_missing(table);
  add_conversions(table);
  add_creation(table);
  add_statistics(table);
}

}  // namespace lamina
