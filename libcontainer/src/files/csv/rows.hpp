// Cuts CSV into rows and cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "files/byte_finder.hpp"
#include "files/csv/dialect.hpp"
#include "files/text.hpp"

namespace lamina::files::csv {

/// A cell without its quotes, or else without the white space around it.
struct Cell {
  const char* data;
  uint32_t size;
  bool quoted;
  bool escaped;  // it has doubled quotes

  std::string_view text() const noexcept { return {data, size}; }
  /// Where it begins in the file.
  const char* place() const noexcept { return quoted ? data - 1 : data; }
};

/// Reads the rows of a part of the text, which begins at a row's start and ends at a row's end.
class RowReader {
 public:
  RowReader(const Text& text, const Dialect& dialect, std::string_view part);

  /// Passes over blank rows. False if no row is left.
  bool find_row();
  /// The start of the row that was found, or the end of the one that was read.
  const char* position() const noexcept { return position_; }

  /// Reads the row and returns its number of cells, of which the first `capacity` go to
  /// `cells[i * stride]`. Throws if its quotes are broken.
  size_t read_row(Cell* cells, size_t stride, size_t capacity);
  std::vector<Cell> read_row();

 private:
  struct Separators {
    signed char delimiter;
    auto operator()(auto bytes) const {
      return (bytes == delimiter) | (bytes == '\n') | (bytes == '\r');
    }
  };

  /// Reads a cell that begins with white space or a quote, and returns the byte after it.
  const char* read_irregular(const char* start, Cell& cell);

  const Text& text_;
  const Dialect& dialect_;
  const char* position_;
  const char* end_;
  ByteFinder<Separators> separators_;
};

/// Whole rows that one thread reads.
struct Chunk {
  std::string_view text;
  int64_t first_row = 0;
  int64_t rows = 0;
};

/// Cuts rows into chunks of about `size` bytes, and counts them, on several threads.
std::vector<Chunk> split_rows(std::string_view rows, const Dialect& dialect, size_t size);

/// Past the line end, of any system, that follows `position`; or the end.
const char* next_line(const char* position, const char* end);

}  // namespace lamina::files::csv
