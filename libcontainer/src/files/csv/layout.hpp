// Finds the table in a CSV file: its delimiter, its header, and what stands above and below it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "files/csv/dialect.hpp"
#include "files/text.hpp"
#include "lamina/type.hpp"

namespace lamina::files::csv {

struct Layout {
  std::string_view rows;  // of data
  bool has_header = false;
  std::string_view header;  // its text, if it has one
  /// One for each cell of a row; empty where the header has none. They may repeat.
  std::vector<std::string> names;
};

/// Judges by the first rows and the last, and completes the dialect but for its decimal mark. The
/// field names of `dtype`, which may be null, help to know the header. Throws where it is in doubt.
Layout find_layout(const Text& text, const Settings& settings, const Type& dtype, Dialect& dialect);

}  // namespace lamina::files::csv
