// Operands as the engine sees them: a flat sequence of elements, read and written a tile at a time.
// Strides, casts, byte order, misalignment, validity and stretching over lists all end here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/tiles.hpp"
#include "lamina/array.hpp"
#include "registry/call.hpp"

namespace lamina {

/// Maps the first dimension of an iteration space, whose items lie in lists, to an operand that has
/// other items: item j of list r is the operand's item `start(r) + j * step`.
struct Spread {
  Array offsets;
  std::vector<int64_t> starts;  // empty if start(r) is r
  int64_t step = 0;

  int64_t start(int64_t list) const { return starts.empty() ? list : starts[list]; }
};

/// Writes the numbers at `count` positions in C order, at most kTile, from `start` on.
using TileMaker = std::function<void(int64_t start, int64_t count, void* tile)>;

/// The same numbers for a GPU: a formula whose result is T, of the position and these parameters.
struct MakerFormula {
  struct Parameter {
    Parameter() = default;
    Parameter(int64_t integer) : tag(LAM_TAG_INT64), bits(integer) {}
    Parameter(uint64_t integer) : tag(LAM_TAG_UINT64), bits(static_cast<int64_t>(integer)) {}
    Parameter(double real) : tag(LAM_TAG_FLOAT64), bits(__builtin_bit_cast(int64_t, real)) {}
    int32_t tag;
    int64_t bits;
  };

  const char* text = nullptr;
  SmallVector<Parameter, 6> parameters{};
};

/// Where an operand's elements lie: strides for each dimension of an iteration space.
struct View {
  /// A strided array, aligned at the right of `ndim` dimensions and stretched where it has none or
  /// an extent of 1. The array must outlive the view.
  static View of(const lam_array* array, size_t ndim);
  /// One value for every element.
  static View constant(const lam_type* type, const void* value, size_t ndim);
  /// Numbers that lie nowhere, in C order of a shape. The maker must outlive the view.
  static View made(const lam_type* type, const TileMaker& maker, std::span<const int64_t> shape);

  /// Dimension i becomes what was dimension `order[i]`; those left out stay at index 0.
  void permute(std::span<const int64_t> order);
  /// Moves the origin along a dimension.
  void advance(size_t dim, int64_t steps);

  const lam_type* type = nullptr;
  std::byte* data = nullptr;
  Ints strides;
  uint8_t* bitmap = nullptr;
  bool optional = false;
  int64_t bit_offset = 0;
  Ints bit_strides;
  std::shared_ptr<const Spread> spread;
  /// If there is one, `bit_offset` and `bit_strides` count its positions, and there are no data.
  const TileMaker* maker = nullptr;
  const MakerFormula* formula = nullptr;
  /// The GPU that works on the elements, or null.
  const lam_device* device = nullptr;
};

/// The distances of a shape's elements from the first, with dimensions merged where they can be.
class Walk {
 public:
  Walk() = default;
  Walk(std::span<const int64_t> shape, std::span<const int64_t> strides);

  int64_t inner_extent() const { return dims_.back().extent; }
  int64_t inner_stride() const { return dims_.back().stride; }
  /// Whether the first dimension has the stride 0.
  bool repeats() const { return dims_[0].stride == 0; }

  static constexpr int64_t kNoPhase = -1;
  /// Ranges of one phase, other than kNoPhase, begin with the same distances.
  int64_t phase(int64_t start, int64_t count) const {
    if (repeats()) return period_ == 1 ? 0 : start % period_;
    if (period_ == 0 || start % span_ + count > span_) return kNoPhase;
    return start / span_ * period_ + start % span_ % period_;
  }

  int64_t distance(int64_t position) const;
  /// Whether the elements lie in one line, and if so the distance of the first.
  bool in_line(int64_t start, int64_t count, int64_t& first) const {
    if (dims_.size() > 1 && start % inner_extent() + count > inner_extent()) return false;
    first = dims_.size() > 1 ? distance(start) : start * inner_stride();
    return true;
  }
  /// Of `count` rows of `length` elements from `start` on, how many are lines with one distance
  /// between them, and if there are any, that of the first and that between them.
  int64_t in_rows(int64_t start, int64_t length, int64_t count, int64_t& first,
                  int64_t& between) const;
  /// Covers the elements with grids: `visit(done, distance, row_stride, rows, columns)`.
  template <class Visit>
  void for_each_grid(int64_t start, int64_t count, const Visit& visit) const;

 private:
  struct Dim {
    int64_t extent;
    int64_t stride;
  };
  SmallVector<Dim, 3> dims_;
  /// Of the first dimension with the stride 0: the elements in one of its items, and in them all.
  int64_t period_ = 0;
  int64_t span_ = 0;
};

/// Rows that are each dense and aligned. There may be none.
struct DenseRows {
  const std::byte* data = nullptr;
  int64_t stride = 0;
  int64_t count = 0;
};

/// A view in C order of a shape without zero extents. One thread uses it at a time.
class Stream {
 public:
  /// The view must outlive the stream.
  Stream(std::span<const int64_t> shape, const View& view);

  const View& view() const { return *view_; }
  int64_t item_size() const { return size_; }
  const Walk& walk() const { return values_; }
  /// As a walk's, for the values.
  int64_t phase(int64_t start, int64_t count) const {
    if (view_->spread) return Walk::kNoPhase;
    return (view_->maker != nullptr ? bits_ : values_).phase(start, count);
  }

  /// Whether the elements differ from `type` in more than `?`.
  bool needs_cast(const lam_type* type) const;
  /// The elements' own memory if they are dense and aligned there, or else null.
  std::byte* dense(int64_t start, int64_t count) const {
    int64_t first = 0;
    return is_dense_ && values_.in_line(start, count, first) ? view_->data + first : nullptr;
  }

  /// The same for as many of `count` rows of `length` elements as lie at equal distances.
  DenseRows dense_rows(int64_t start, int64_t length, int64_t count) const;

  /// Copy at most kTile elements to or from a tile buffer. If `cast` is not null, the tile has that
  /// type, and `spare` is another tile buffer with room for the stream's own elements.
  void read(int64_t start, int64_t count, std::byte* tile, const lam_type* cast, std::byte* spare);
  void write(int64_t start, int64_t count, std::byte* tile, const lam_type* cast,
             std::byte* spare) const;

  /// The view's own validity bits, if they are dense and begin a byte there, or else null.
  const uint8_t* dense_bits(int64_t start, int64_t count) const;
  /// These need an optional view. A null mask says that all are present.
  void read_mask(int64_t start, int64_t count, uint64_t* mask);
  void write_mask(int64_t start, int64_t count, const uint64_t* mask) const;

 private:
  void gather(int64_t start, int64_t count, std::byte* tile);
  void make(int64_t start, int64_t count, std::byte* tile) const;
  /// Moves `list_` to the list of the spread that holds this item.
  void seek(int64_t item);
  /// Calls `visit(i, distance)` for each element of a view that has a spread.
  template <class Visit>
  void for_each_spread(const Walk& walk, int64_t stride, int64_t start, int64_t count,
                       const Visit& visit);

  const View* view_;
  const TileLoops* loops_;
  int64_t size_;
  Walk values_;  // with a spread, these two leave out the first dimension
  Walk bits_;
  bool is_dense_ = false;
  int64_t count_;  // of the elements, or with a spread of those in an item
  std::span<const int64_t> offsets_;
  int64_t list_ = 0;
};

}  // namespace lamina
