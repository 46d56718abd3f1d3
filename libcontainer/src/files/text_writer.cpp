#include "files/text_writer.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <vector>

#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files {
namespace {

void append_integer(std::string& text, auto value) {
  char digits[24];
  const char* end = std::to_chars(std::begin(digits), std::end(digits), value).ptr;
  text.append(digits, static_cast<size_t>(end - digits));
}

bool is_narrow_float(const lam_type* type) {
  const int32_t tag = lam_type_tag(type);
  return (lam_type_flags(type) & (LAM_TYPE_FLOAT | LAM_TYPE_COMPLEX)) != 0 &&
         tag != LAM_TAG_FLOAT64 && tag != LAM_TAG_COMPLEX128;
}

}  // namespace

void TextBuffer::add_integer(int64_t value) { append_integer(text_, value); }
void TextBuffer::add_integer(uint64_t value) { append_integer(text_, value); }

void TextBuffer::drain(Output& output) {
  output.write(text_);
  written_ += text_.size();
  text_.clear();
}

FloatText::FloatText(double value, const lam_type* type) {
  char* end = nullptr;
  if (is_narrow_float(type)) {
    end = std::to_chars(digits_, std::end(digits_), static_cast<float>(value)).ptr;
    // Rounding twice, first to float64, moves a few such texts to the neighbouring float32.
    double read = 0;
    std::from_chars(digits_, end, read);
    if (static_cast<float>(read) != static_cast<float>(value)) end = nullptr;
  }
  if (end == nullptr) end = std::to_chars(digits_, std::end(digits_), value).ptr;
  if (std::none_of(digits_, end, [](char c) { return c == '.' || c == 'e'; })) {
    *end++ = '.';
    *end++ = '0';
  }
  size_ = static_cast<size_t>(end - digits_);
}

int64_t row_count(const Array& array) { return array.ndim() > 0 ? array.shape()[0] : -1; }

void write_rows(const Array& array, Output& output,
                const std::function<void(const Array&, int64_t, TextBuffer&)>& format) {
  constexpr int64_t kSliceBytes = int64_t{256} << 10;
  constexpr int64_t kNanosecondsPerByte = 4;
  const int64_t rows = row_count(array);
  std::vector<TextBuffer> buffers;
  // A slice grows, from one row, until its text has about kSliceBytes.
  int64_t slice_rows = 1;
  bool sized = false;
  for (int64_t first = 0; first < rows;) {
    const int64_t slices =
        std::min(sized ? int64_t{4} * lam_thread_limit() : 1, ceil_div(rows - first, slice_rows));
    if (std::ssize(buffers) < slices) buffers.resize(static_cast<size_t>(slices));
    TextBuffer direct(&output);
    const auto buffer = [&](int64_t i) -> TextBuffer& {
      return slices == 1 ? direct : buffers[static_cast<size_t>(i)];
    };
    parallel_for(slices, slices * kSliceBytes * kNanosecondsPerByte, [&](int64_t i) {
      const int64_t start = first + i * slice_rows;
      format(array[Slice{start, start + slice_rows}], start, buffer(i));
    });
    int64_t bytes = 1;
    for (int64_t i = 0; i < slices; ++i) {
      const size_t before = slices == 1 ? 0 : buffer(i).written();
      buffer(i).drain(output);
      bytes += static_cast<int64_t>(buffer(i).written() - before);
    }
    first += slices * slice_rows;
    const int64_t fitting = kSliceBytes * slices * slice_rows / bytes;
    sized = fitting > 0 && fitting <= 16 * slice_rows;
    slice_rows = std::clamp<int64_t>(fitting, 1, 16 * slice_rows);
  }
}

}  // namespace lamina::files
