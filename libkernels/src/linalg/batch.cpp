#include "linalg/batch.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "engine/apply.hpp"
#include "engine/tiles.hpp"
#include "extend/batch.hpp"
#include "lamina/support/checked.hpp"
#include "lamina/support/job.hpp"

namespace lamina::linalg {
namespace {

Matrix first_matrix(const Array& array, int32_t core) {
  const int64_t size = size_of(tag_of(array));
  const size_t outer = array.ndim() - core;
  Matrix matrix{data_of<std::byte>(array), 1, 1, size, size};
  if (core > 0) matrix.rows = array.shape()[outer];
  if (core > 1) matrix.columns = array.shape()[outer + 1];
  // The stride of a lone row or column means nothing, so it is made to look dense.
  if (matrix.rows > 1) matrix.row_stride = array.strides()[outer];
  if (matrix.columns > 1) matrix.column_stride = array.strides()[outer + 1];
  return matrix;
}

int64_t whole_nanoseconds(double nanoseconds) {
  return static_cast<int64_t>(std::min(nanoseconds, 1e18));
}

}  // namespace

void copy_matrix(const Matrix& to, const Matrix& from, int64_t size) {
  if (from.rows == 0 || from.columns == 0) return;
  if (from.rows > 1 && (from.columns == 1 || (to.row_stride == size && to.column_stride != size))) {
    return copy_matrix(to.transposed(), from.transposed(), size);
  }
  // A transposing copy goes in strips, whose cache lines stay until all of each has been used.
  const bool transposes = std::abs(from.column_stride) > std::abs(from.row_stride);
  const int64_t width = transposes && from.rows > 1 ? 16 : from.columns;
  for (int64_t first = 0; first < from.columns; first += width) {
    tile_loops().copy(size, {to.address(0, first), to.row_stride, to.column_stride},
                      {from.address(0, first), from.row_stride, from.column_stride}, from.rows,
                      std::min(width, from.columns - first));
  }
}

Array loadable(const Array& x, Tag tag) {
  Array numbers = convert(x, tag);
  bool fits = reinterpret_cast<uintptr_t>(numbers.data()) % size_of(real_tag(tag)) == 0;
  for (int32_t dim = 0; dim < numbers.ndim(); ++dim) {
    fits = fits && (numbers.strides()[dim] & (size_of(tag) - 1)) == 0;
  }
  const Type native = Type::primitive(tag);
  if (fits && numbers.dtype() == native) return numbers;
  return numbers.copy(native);
}

Array restrided(const Array& x, const Type& dtype, const Ints& shape, const Ints& strides) {
  if (element_count(shape) == 0)
    return blank_array(dtype, std::span<const int64_t>(shape), processor_of(x));
  lam_place place{};
  lam_array_places(x.get(), &place, nullptr);
  place.strides = strides.data();
  return Array::wrap(dtype, std::span<const int64_t>(shape), place);
}

Array parts_of(const Array& x) {
  const Tag part = real_tag(tag_of(x));
  Ints shape(x.shape());
  Ints strides(x.strides());
  shape.push_back(2);
  strides.push_back(size_of(part));
  return restrided(x, Type::primitive(part), shape, strides);
}

Array transpose_matrices(const Array& x) {
  SmallVector<int32_t, 8> axes(x.ndim());
  std::iota(axes.begin(), axes.end(), 0);
  std::reverse(axes.end() - 2, axes.end());
  return x.transpose(std::span<const int32_t>(axes));
}

Array diagonals_of(const Array& matrices, int64_t offset) {
  offset = std::clamp(offset, -extent(matrices, -2), extent(matrices, -1));
  const Array x =
      matrices(ellipsis, Slice{std::max<int64_t>(-offset, 0)}, Slice{std::max<int64_t>(offset, 0)});
  Ints shape(x.shape());
  Ints strides(x.strides());
  shape.pop_back();
  strides.pop_back();
  shape.back() = std::min(extent(x, -2), extent(x, -1));
  if (shape.back() > 1) strides.back() += x.strides().back();
  return restrided(x, x.dtype(), shape, strides);
}

Array zeroed(Array x) {
  const int64_t bytes = element_count(x.shape()) * size_of(tag_of(x));
  if (const Device gpu = processor_of(x)) {
    check(backend::gpu_of(gpu.get()).zero(x.data(), bytes));
  } else if (bytes > 0) {
    std::memset(x.data(), 0, bytes);
  }
  return x;
}

Matrix Scratch::matrix(int64_t rows, int64_t columns, int64_t size) {
  const int64_t bytes = checked_mul(checked_mul(rows, columns), size);
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[used_++];
  if (!block || block.size() < bytes) block = Block::allocate(bytes);
  return {block.data(), rows, columns, size, rows * size};
}

Matrix Scratch::copy(const Matrix& from, int64_t size) {
  const Matrix to = matrix(from.rows, from.columns, size);
  copy_matrix(to, from, size);
  return to;
}

MatrixBatch::MatrixBatch(Tag tag, List<Input> inputs)
    : tag_(tag), device_(processor_of(inputs[0].array)) {
  const auto outer_of = [](const Input& input) {
    return input.array.shape().first(input.array.ndim() - input.core);
  };
  for (const Input& input : inputs) {
    const std::span<const int64_t> own = outer_of(input);
    while (shape_.size() < own.size()) shape_.insert_at(0, 1);
    for (size_t dim = 0; dim < own.size(); ++dim) {
      int64_t& common = shape_[shape_.size() - own.size() + dim];
      if (common == 1) common = own[dim];
      if (own[dim] != common && own[dim] != 1) {
        fail(LAM_ERROR_VALUE, "the batch shapes {} and {} do not broadcast",
             describe_shape(outer_of(inputs[0])), describe_shape(own));
      }
    }
  }
  count_ = element_count(shape_);
  operands_.reserve(inputs.size() + 1);
  for (const Input& input : inputs) {
    Array array = loadable(input.array, input.tag != 0 ? input.tag : tag);
    const std::span<const int64_t> own = outer_of(input);
    Ints strides(shape_.size() - own.size(), 0);
    for (size_t dim = 0; dim < own.size(); ++dim) {
      strides.push_back(own[dim] == 1 ? 0 : array.strides()[dim]);
    }
    const Matrix first = first_matrix(array, input.core);
    operands_.push_back({std::move(array), first, std::move(strides)});
  }
  if (count_ > 0) merge_dimensions();
}

void MatrixBatch::merge_dimensions() {
  merged_ = shape_;
  for (size_t dim = merged_.size(); dim-- > 0;) {
    const auto continues = [&](const Operand& input) {
      return input.strides[dim] == input.strides[dim + 1] * merged_[dim + 1];
    };
    if (merged_[dim] != 1) {
      if (dim + 1 == merged_.size() || !std::ranges::all_of(operands_, continues)) continue;
      merged_[dim + 1] *= merged_[dim];
    }
    merged_.erase_at(dim);
    for (Operand& input : operands_) input.strides.erase_at(dim);
  }
  for (Operand& input : operands_) {
    if (!merged_.empty()) input.first.step = input.strides.back();
    if (merged_.size() == 1) input.strides.clear();
  }
}

Array MatrixBatch::add_output(Tag tag, List<int64_t> core, const Array& room) {
  Ints shape = shape_;
  shape.append(core);
  const auto overlaps = [&](const Operand& other) {
    return lam_array_may_overlap(room.get(), other.array.get()) != 0;
  };
  const int64_t alignment = size_of(device_ ? tag : real_tag(tag));
  const bool suits = room && processor_of(room) == device_ &&
                     room.dtype() == Type::primitive(tag) && room.is(LAM_ARRAY_C_CONTIGUOUS) &&
                     !room.is(LAM_ARRAY_READONLY) && std::ranges::equal(room.shape(), shape) &&
                     reinterpret_cast<uintptr_t>(room.data()) % alignment == 0 &&
                     std::ranges::none_of(operands_, overlaps);
  Array array =
      suits ? room : new_array(number_type(tag), std::span<const int64_t>(shape), device_);
  Matrix first = first_matrix(array, core.count());
  if (count_ > 0) first.step = element_count(core) * size_of(tag);
  operands_.push_back({array, first, {}});
  return array;
}

Matrix MatrixBatch::at(size_t operand, int64_t position) const {
  const Operand& chosen = operands_[operand];
  if (chosen.strides.empty()) return chosen.first.later(position);
  Matrix matrix = chosen.first;
  for (size_t dim = merged_.size(); dim-- > 0; position /= merged_[dim]) {
    matrix.data += position % merged_[dim] * chosen.strides[dim];
  }
  return matrix;
}

void MatrixBatch::for_each_run(double nanoseconds_each,
                               const std::function<void(int64_t, int64_t)>& body) const {
  if (count_ == 1) return body(0, 1);
  const int64_t nanoseconds = whole_nanoseconds(nanoseconds_each * static_cast<double>(count_));
  for_each_share(count_, nanoseconds, [&](int64_t first, int64_t last) {
    while (first < last) {
      const int64_t length = std::min(last - first, merged_.back() - first % merged_.back());
      body(first, length);
      first += length;
    }
  });
}

void MatrixBatch::for_each_tile(Area whole, Area tile, double nanoseconds_an_element,
                                const std::function<void(const MatrixTile&)>& body) const {
  const int64_t elements = element_count(std::array{count_, whole.rows, whole.columns});
  if (elements == 0) return;
  const int64_t across = ceil_div(whole.columns, tile.columns);
  const int64_t each = ceil_div(whole.rows, tile.rows) * across;
  const double nanoseconds = nanoseconds_an_element * static_cast<double>(elements);
  for_each_share(count_ * each, whole_nanoseconds(nanoseconds), [&](int64_t first, int64_t last) {
    Scratch scratch;
    for (int64_t i = first; i < last; ++i) {
      const int64_t row = i % each / across * tile.rows;
      const int64_t column = i % across * tile.columns;
      scratch.rewind();
      body({i / each, row, column, std::min(tile.rows, whole.rows - row),
            std::min(tile.columns, whole.columns - column), scratch});
    }
  });
}

}  // namespace lamina::linalg
