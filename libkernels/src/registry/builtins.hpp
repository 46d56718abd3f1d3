// The families of the default table. Each adds its functions from its own file, and builtins.cpp
// calls them. Editing this header recompiles every family; editing that list does not.
#pragma once

#include "registry/table.hpp"

namespace lamina {

void add_builtins(Table& table);

void add_arithmetic(Table& table);
void add_arranging(Table& table);
void add_choices(Table& table);
void add_comparisons(Table& table);
void add_conversions(Table& table);
void add_creation(Table& table);
void add_elementary(Table& table);
void add_folding(Table& table);
void add_grids(Table& table);
void add_logic(Table& table);
void add_math(Table& table);
void add_missing(Table& table);
void add_ragged(Table& table);
void add_random(Table& table);
void add_rounding(Table& table);
void add_scans(Table& table);
void add_selection(Table& table);
void add_sorting(Table& table);
void add_statistics(Table& table);
void add_unions(Table& table);
void add_views(Table& table);

}  // namespace lamina
