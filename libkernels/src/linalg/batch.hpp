// The outer dimensions of a call on vectors or matrices, broadcast and merged.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/arrays.hpp"
#include "linalg/matrix.hpp"

namespace lamina::linalg {

/// What is wrong with one matrix. Only the outermost caller knows how to name its place.
struct MatrixError {
  std::string fault;  // "is singular"
  Ints shape;
  int64_t position;
};

inline constexpr const char* kSingular = "is singular";
inline constexpr const char* kIndefinite = "is not positive definite";
inline constexpr const char* kNotFinite = "holds a NaN or an infinity";
inline constexpr const char* kDiverges = "does not converge";

/// The numbers of a strided array in this type, aligned, and a whole number of elements apart.
Array loadable(const Array& x, Tag tag);

/// A view of a strided array's memory, from its first element on.
Array restrided(const Array& x, const Type& dtype, const Ints& shape, const Ints& strides);

/// A complex array that is `loadable`, as reals with one more dimension, of extent 2.
Array parts_of(const Array& x);

/// A view with the last two dimensions swapped.
Array transpose_matrices(const Array& x);

/// A view of a diagonal of each matrix. A positive offset moves it up, and any is allowed.
Array diagonals_of(const Array& matrices, int64_t offset = 0);

/// The extent of a dimension, counted from the end: -1 is the last.
inline int64_t extent(const Array& x, int32_t axis) { return x.shape()[x.ndim() + axis]; }

/// Sets every number of a new array to zero, and returns it.
Array zeroed(Array x);

/// One thread's working memory, which it reuses from one item to the next.
class Scratch {
 public:
  /// A dense matrix in Fortran order, which lasts until `rewind`.
  Matrix matrix(int64_t rows, int64_t columns, int64_t size);
  Matrix copy(const Matrix& from, int64_t size);
  void rewind() { used_ = 0; }

 private:
  std::vector<Block> blocks_;
  size_t used_ = 0;
};

/// A part of one item's result.
struct MatrixTile {
  int64_t position;
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
  Scratch& scratch;

  Matrix of(const Matrix& whole) const {
    return whole.some_rows(row, rows).some_columns(column, columns);
  }
};

struct Area {
  int64_t rows;
  int64_t columns;
};

/// Operands are numbered in the order in which they are given, the inputs first. The first says
/// where the work is done. On a GPU, the addresses of matrices are the device's.
class MatrixBatch {
 public:
  struct Input {
    const Array& array;
    int32_t core;  // 2 for matrices, 1 for vectors, 0 for scalars
    Tag tag = 0;   // unless it is the batch's
  };

  /// The inputs are converted to `tag`. Throws unless their outer dimensions broadcast.
  MatrixBatch(Tag tag, List<Input> inputs);

  /// A C-contiguous array with these extents under the outer ones, all of which the caller must
  /// write. It is `room` if that is just such an array, and apart from the inputs.
  Array add_output(Tag tag, List<int64_t> core, const Array& room = {});

  Tag tag() const { return tag_; }
  /// False for the CPU.
  Device device() const { return device_; }
  /// An input after its conversion but not broadcast, or an output.
  const Array& array(size_t operand) const { return operands_[operand].array; }
  const Ints& shape() const { return shape_; }
  int64_t count() const { return count_; }
  /// How many items in turn are evenly spaced in every operand. It divides the count.
  int64_t run_length() const { return merged_.empty() ? 1 : merged_.back(); }
  /// An operand's matrix at a position in C order, with the step to the next one of its run.
  Matrix at(size_t operand, int64_t position) const;

  /// Covers the batch with calls of `body(first, count)`, each for items that are evenly spaced in
  /// every operand, on as many threads as the work is worth.
  void for_each_run(double nanoseconds_each,
                    const std::function<void(int64_t, int64_t)>& body) const;
  /// The same in tiles of results that have the extents `whole`, so that threads share even one.
  void for_each_tile(Area whole, Area tile, double nanoseconds_an_element,
                     const std::function<void(const MatrixTile&)>& body) const;

  [[noreturn]] void fail_at(int64_t position, std::string fault) const {
    throw MatrixError{std::move(fault), shape_, position};
  }

 private:
  struct Operand {
    Array array;
    Matrix first;
    Ints strides;  // of the merged dimensions; none if one step leads through the whole batch
  };

  void merge_dimensions();

  Tag tag_;
  Device device_;
  Ints shape_;
  Ints merged_;
  int64_t count_ = 1;
  std::vector<Operand> operands_;
};

}  // namespace lamina::linalg
