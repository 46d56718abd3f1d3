// What the writers of CSV and JSON share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "files/output.hpp"
#include "lamina/array.hpp"

namespace lamina::files {

/// Text on its way to an output: straight there in pieces, or kept until its turn comes.
class TextBuffer {
 public:
  explicit TextBuffer(Output* direct = nullptr) : direct_(direct) {}

  void add(char c) { text_ += c; }
  void add(std::string_view text) { text_ += text; }
  void add_integer(int64_t value);
  void add_integer(uint64_t value);

  /// Called between values, so that one huge value is not all in memory.
  void drain_if_full() {
    if (direct_ != nullptr && text_.size() >= kFull) drain(*direct_);
  }
  void drain(Output& output);
  /// How much has been drained.
  size_t written() const noexcept { return written_; }

 private:
  static constexpr size_t kFull = size_t{1} << 20;

  std::string text_;
  Output* direct_;
  size_t written_ = 0;
};

/// The shortest text of a finite number that reads back the same in `type`, also by way of float64.
/// It has a point or an exponent, so it reads back as a float.
class FloatText {
 public:
  FloatText(double value, const lam_type* type);
  std::string_view view() const noexcept { return {digits_, size_}; }

 private:
  char digits_[32];
  size_t size_ = 0;
};

/// The outermost extent, or -1 for an array without dimensions or a missing list.
int64_t row_count(const Array& array);

/// Calls `format(rows, first, text)` for consecutive slices of the array's rows, on several
/// threads, and writes the texts in order. `first` is the position of the slice.
void write_rows(const Array& array, Output& output,
                const std::function<void(const Array&, int64_t, TextBuffer&)>& format);

}  // namespace lamina::files
