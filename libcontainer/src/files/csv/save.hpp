// The writer of CSV and TSV, for the formats' rows in load.cpp.
#pragma once

#include "files/format.hpp"

namespace lamina::files::csv {

/// `delimiter` applies unless an option gives another.
void save(const Array& array, Output& output, const Request& request, char delimiter);

}  // namespace lamina::files::csv
