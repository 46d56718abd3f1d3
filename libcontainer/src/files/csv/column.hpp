// Turns the cells of one column into an array.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "files/csv/inference.hpp"
#include "lamina/array.hpp"

namespace lamina::files::csv {

/// The most cells of a column that are read at once.
inline constexpr size_t kBatch = 256;

/// Cells are read into their final place in the way that the column's first cells suggest, and
/// their traits are gathered meanwhile. A column whose traits end otherwise is read once more.
class Column {
 public:
  /// What one thread gathers from one chunk.
  struct Part {
    Traits traits = 0;
    bool has_missing = false;
    const char* unfit = nullptr;  // the first cell that the reading cannot take
    std::string long_texts;
  };

  /// `type` is null unless the caller gave one.
  Column(std::string name, Type type, const Dialect& dialect);

  const std::string& name() const noexcept { return name_; }
  const Type& type() const noexcept { return type_; }
  Traits traits() const noexcept { return traits_; }
  const char* unfit() const noexcept { return unfit_; }

  /// Notes a cell's traits without reading it.
  void observe(const Cell& cell);
  Decision decide(const Evidence& evidence) const;

  /// Prepares to read all rows in this way. False if they have been read so already.
  bool begin(const Reading& reading, int64_t rows, size_t chunks);
  /// Threads may read different rows at once.
  void read(std::span<const Cell> cells, int64_t first_row, size_t chunk, Part& part) const;
  /// Threads may keep the texts of different chunks at once, but must take turns to merge.
  void keep_texts(const Part& part, size_t chunk);
  void merge(const Part& part);

  Array finish();

 private:
  class Batch;

  std::string name_;
  Type type_;
  const Dialect* dialect_;
  Kind given_;
  bool may_be_missing_;
  int64_t least_ = 0;  // the range of an integer type
  uint64_t most_ = 0;

  Traits traits_ = 0;
  bool settled_ = false;  // it is read as text, and no cell can change that
  Reading reading_;
  int64_t rows_ = 0;
  Block values_;
  Block validity_;
  std::vector<Block> texts_;  // for each chunk
  bool has_missing_ = false;
  const char* unfit_ = nullptr;
};

}  // namespace lamina::files::csv
