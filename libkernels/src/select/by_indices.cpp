// Indexing by rectangular arrays of integers.
#include <algorithm>
#include <numeric>

#include "engine/arrays.hpp"
#include "select/indices.hpp"
#include "select/levels.hpp"
#include "select/moves.hpp"
#include "select/on_device.hpp"
#include "select/selection.hpp"

namespace lamina {
namespace {

/// The leading dimensions of an array, and the items under them in one dimension.
struct Layout {
  std::vector<Level> levels;
  Array items;
  /// How far a step along each dimension moves among the items, from the last ragged one on.
  Ints steps;
  int64_t origin = 0;
};

/// Strided dimensions that do not merge still lie on a lattice, whose spacing divides all their
/// strides. A view of that has items that are not the array's, but they are never picked.
Layout lattice_of(const Array& array, int32_t depth) {
  const auto shape = array.shape();
  const auto strides = array.strides();
  int64_t spacing = 0;
  for (int32_t dim = 0; dim < depth; ++dim) {
    if (shape[dim] > 1) spacing = std::gcd(spacing, strides[dim]);
  }
  Layout layout;
  int64_t count = 1;
  for (int32_t dim = 0; dim < depth; ++dim) {
    add_fixed_level(layout.levels, shape[dim]);
    layout.steps.push_back(shape[dim] > 1 && spacing != 0 ? strides[dim] / spacing : 0);
    const int64_t reach = layout.steps[dim] * (shape[dim] - 1);
    layout.origin -= std::min<int64_t>(reach, 0);
    count += std::abs(reach);
  }
  Ints extents(shape.subspan(depth - 1));
  Ints distances(strides.subspan(depth - 1));
  extents[0] = count;
  distances[0] = spacing;
  lam_place place{};
  lam_array_places(array.get(), &place, nullptr);
  place = {place.block, place.offset - layout.origin * spacing, distances.data()};
  layout.items = Array::wrap(array.dtype(), std::span<const int64_t>(extents), place);
  return layout;
}

Layout layout_of(const Array& array, int32_t depth) {
  if (depth == 1 && array.shape()[0] != LAM_RAGGED)
    return {{Level(1, array.shape()[0])}, array, {1}};
  if (is_raw(array) && !has_optional_dtype(array) && !array.is(LAM_ARRAY_C_CONTIGUOUS) &&
      element_count(array.shape()) != 0) {
    return lattice_of(array, depth);
  }
  Nested nested = items_of(array, depth);
  Ints steps(depth, 1);
  for (int32_t dim = depth - 1; dim > 0 && !nested.levels[dim].ragged(); --dim) {
    steps[dim - 1] = checked_mul(steps[dim], nested.levels[dim].extent());
  }
  return {std::move(nested.levels), std::move(nested.values), std::move(steps)};
}

/// Every sum of one of `major` and one of `minor`, which is a gap if either is. `origin` keeps the
/// two from being negative otherwise, and so is in both.
Picks all_sums(const Array& major, const Array& minor, int64_t origin, bool gaps) {
  const Level pairs(major.shape()[0], minor.shape()[0]);
  const auto formula = [=](int64_t first, std::span<int64_t> positions) {
    const auto* rows = data_of<const int64_t>(major);
    const auto* columns = data_of<const int64_t>(minor);
    for_list_parts(pairs, first, std::ssize(positions),
                   [&](int64_t row, int64_t done, int64_t skip, int64_t count) {
                     const int64_t start = rows[row];
                     for (int64_t i = 0; i < count; ++i) {
                       const int64_t step = columns[skip + i];
                       positions[done + i] = (start | step) < 0 ? kGap : start + step - origin;
                     }
                   });
  };
  return Picks::computed(checked_mul(pairs.rows(), pairs.extent()), formula, gaps);
}

/// The picks as an array where they lie.
Array stored(const Picks& picks) {
  return picks.on_device() ? picks.on_device() : picks.positions();
}

class Indexing {
 public:
  Indexing(const Array& array, std::span<const AxisIndex> indices, bool adjacent)
      : depth_(indices.back().axis + 1),
        first_(adjacent ? indices.front().axis : 0),
        adjacent_(adjacent),
        layout_(layout_of(array, depth_)),
        dims_(depth_) {
    Ints shape;
    for (const AxisIndex& index : indices) {
      shape = broadcast_shapes(shape, index.indices.shape(), LAM_ERROR_INDEX);
    }
    count_ = element_count(shape);
    for (const AxisIndex& index : indices) {
      const bool fits = Ints(index.indices.shape()) == shape;
      Dim& dim = dims_[index.axis];
      dim.indices.emplace(
          fits ? index.indices : index.indices.broadcast(std::span<const int64_t>(shape)),
          "indices", is_fixed() ? Integers::kWhereTheyAre : Integers::kOnHost);
      dim.length = index.length;
      const Level& level = layout_.levels[index.axis];
      if (!level.ragged()) check_length(index.axis, level.extent());
    }
    levels_.assign(layout_.levels.begin(), layout_.levels.begin() + first_);
    rows_ = item_count(levels_);
    for (const int64_t extent : shape) add_fixed_level(levels_, extent);
  }

  Selection select() && {
    Picks picks = is_fixed() ? by_steps() : by_walking();
    return {std::move(levels_), std::move(layout_.items), std::move(picks)};
  }

 private:
  struct Dim {
    std::optional<Integers> indices;  // none if it is kept
    int64_t length = LAM_RAGGED;
    std::vector<int64_t> kept_lengths;
  };

  bool is_fixed() const {
    return std::none_of(layout_.levels.begin() + first_, layout_.levels.end(),
                        [](const Level& level) { return level.ragged(); });
  }

  void check_length(int32_t dim, int64_t length) const {
    if (dims_[dim].length == LAM_RAGGED || dims_[dim].length == length) return;
    fail(LAM_ERROR_INDEX, "a mask of length {} does not fit a length of {} along axis {}",
         dims_[dim].length, length, dim);
  }

  // ---- Over fixed dimensions a position is a sum, with a term for each ----

  /// The positions that the indices give when all kept dimensions are at 0.
  Picks indexed_terms(bool gaps) const {
    struct Term {
      Picks picks;
      int64_t step;
    };
    std::vector<Term> terms;
    for (int32_t dim = first_; dim < depth_; ++dim) {
      if (!dims_[dim].indices) continue;
      terms.push_back(
          {dims_[dim].indices->picks(layout_.levels[dim].extent()), layout_.steps[dim]});
    }
    if (terms.size() == 1 && terms[0].step == 1 && layout_.origin == 0) return terms[0].picks;
    if (const Device device = processor_of(layout_.items)) {
      Array sum;
      for (const auto& [picks, step] : terms) {
        sum = add_terms_on_device(device, sum, stored(picks), step, layout_.origin);
      }
      return Picks::listed(sum, gaps);
    }
    const auto formula = [terms, origin = layout_.origin](int64_t first, std::span<int64_t> sums) {
      std::ranges::fill(sums, origin);
      for (size_t done = 0; done < sums.size(); done += kTile) {
        const std::span some = sums.subspan(done, std::min<size_t>(kTile, sums.size() - done));
        for (const Term& term : terms) {
          int64_t room[kTile];
          const int64_t step = term.step;
          const int64_t* next =
              term.picks.read(first + static_cast<int64_t>(done), {room, some.size()});
          for (int64_t& sum : some) {
            sum = (sum | *next) < 0 ? kGap : sum + *next * step;
            ++next;
          }
        }
      }
    };
    return Picks::computed(count_, formula, gaps);
  }

  /// The positions that the kept dimensions give when all indices are 0.
  Array kept_terms(int64_t count) const {
    Array terms = new_positions(count);
    if (count == 0) return terms;
    auto* to = data_of<int64_t>(terms);
    to[0] = layout_.origin;
    for (int64_t dim = depth_ - 1, done = 1; done < count; --dim) {
      if (dims_[dim].indices) continue;
      // From a ragged dimension outward, items simply follow one another.
      const Level& level = layout_.levels[dim];
      const int64_t end = level.ragged() ? count : done * level.extent();
      for (int64_t i = done; i < end; ++i) to[i] = to[i - done] + layout_.steps[dim];
      done = end;
    }
    return terms;
  }

  Picks by_steps() {
    int64_t kept = rows_;
    bool gaps = false;
    for (int32_t dim = first_; dim < depth_; ++dim) {
      if (dims_[dim].indices) {
        gaps = gaps || dims_[dim].indices->optional();
      } else {
        add_fixed_level(levels_, layout_.levels[dim].extent());
        kept = checked_mul(kept, layout_.levels[dim].extent());
      }
    }
    Picks picks = indexed_terms(gaps);
    if (kept == 1) return picks;
    const Array indexed = stored(picks);
    const Array others = kept_terms(kept);
    const Array& major = adjacent_ ? others : indexed;
    const Array& minor = adjacent_ ? indexed : others;
    const Device device = processor_of(layout_.items);
    if (!device) return all_sums(major, minor, layout_.origin, gaps);
    return Picks::listed(all_sums_on_device(device, major, minor, layout_.origin), gaps);
  }

  // ---- Over ragged ones each list has to be visited ----

  void visit(int32_t dim, int64_t row, int64_t which, std::vector<int64_t>& positions) {
    for (; dim < depth_ && dims_[dim].indices; ++dim) {
      const Level& level = layout_.levels[dim];
      const Integers& indices = *dims_[dim].indices;
      if (row == kGap || !level.present(row) || !indices.present(which)) {
        row = kGap;
        continue;
      }
      try {
        check_length(dim, level.length(row));
        row = level.start(row) + indices.position(which, level.length(row));
      } catch (const Error& error) {
        fail(error.kind(), "in the list at {}: {}",
             describe_item(std::span(layout_.levels).first(dim), row), error.what());
      }
    }
    if (dim == depth_) return positions.push_back(row);
    const Level& level = layout_.levels[dim];
    const bool present = row != kGap && level.present(row);
    const int64_t length = present ? level.length(row) : level.extent();
    static_assert(kMissingList == LAM_RAGGED);
    if (level.ragged()) dims_[dim].kept_lengths.push_back(length);
    for (int64_t i = 0; i < length; ++i) {
      visit(dim + 1, present ? level.start(row) + i : kGap, which, positions);
    }
  }

  Picks by_walking() {
    std::vector<int64_t> positions;
    positions.reserve(item_count(levels_));
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t which = 0; which < count_; ++which) visit(first_, row, which, positions);
    }
    bool gaps = false;
    for (int32_t dim = first_; dim < depth_; ++dim) {
      const Level& level = layout_.levels[dim];
      gaps = gaps || level.optional() || (dims_[dim].indices && dims_[dim].indices->optional());
      if (dims_[dim].indices) continue;
      if (level.ragged()) {
        const std::vector<int64_t>& lengths = dims_[dim].kept_lengths;
        levels_.push_back(make_level(std::ssize(lengths), std::exchange(gaps, false),
                                     [&](int64_t row) { return lengths[row]; }));
      } else {
        add_fixed_level(levels_, level.extent());
      }
    }
    const Array listed = new_positions(std::ssize(positions));
    std::copy(positions.begin(), positions.end(), data_of<int64_t>(listed));
    return Picks::listed(listed, gaps);
  }

  int32_t depth_;
  int32_t first_;  // the dimensions before this one stay as they are, with `rows_` items
  bool adjacent_;
  Layout layout_;
  std::vector<Dim> dims_;
  int64_t count_ = 0;  // of the broadcast indices
  int64_t rows_ = 0;
  std::vector<Level> levels_;
};

}  // namespace

Selection select_by_indices(const Array& array, std::span<const AxisIndex> indices, bool adjacent) {
  return Indexing(array, indices, adjacent).select();
}

}  // namespace lamina
