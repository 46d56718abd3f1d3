// A preview between choosing what to show and laying it out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lamina::previews {

inline constexpr std::string_view kEllipsis = "\u2026";

/// All its text is as the data have it: escaping belongs to the layout.
struct Sheet {
  struct Column {
    std::vector<std::string> cells;  // the header rows, and then the values
    bool numeric = false;
  };

  std::string type;
  /// A table, whose first column labels the rows, or else `nested`.
  std::vector<Column> columns;
  size_t header_rows = 0;
  std::string nested;
  /// A closing line, or nothing.
  std::string note;
};

/// Limits are INT64_MAX where there is none.
std::string to_text(const Sheet& sheet, int64_t width, int64_t cell_width);
std::string to_html(const Sheet& sheet, int64_t cell_width);

}  // namespace lamina::previews
