#include "select/levels.hpp"

#include <algorithm>
#include <array>

#include "engine/arrays.hpp"
#include "select/gather.hpp"

namespace lamina {

Nested items_of(const Array& array, int32_t depth) {
  const Array regular = plain(array);
  if (depth == 0) return {{}, regular[new_axis]};
  if (regular.shape()[0] == LAM_RAGGED) fail(LAM_ERROR_VALUE, "the whole array is a missing list");
  return split(regular, depth);
}

Array with_levels(std::span<const Level> levels, const Array& values) {
  if (levels.empty()) return values[0];
  if (levels.size() == 1) return values;
  std::vector<Level> own;
  own.reserve(levels.size());
  for (const Level& level : levels) own.push_back(level.detached());
  return join(own, values);
}

bool same_lengths(const Level& left, const Level& right) {
  if (left.rows() != right.rows()) return false;
  if (!left.ragged() && !right.ragged()) return left.extent() == right.extent();
  if (left.offsets().data() == right.offsets().data()) return true;
  for (int64_t row = 1; row <= left.rows(); ++row) {
    if (left.start(row) != right.start(row)) return false;
  }
  return true;
}

Aligned::Aligned(std::span<const std::span<const Level>> arrays, bool stretch, int32_t kind)
    : positions_(arrays.size()), data_(arrays.size()) {
  std::vector<const Level*> next(arrays.size());
  for (size_t dim = 0; dim < arrays[0].size(); ++dim) {
    for (size_t i = 0; i < arrays.size(); ++i) next[i] = &arrays[i][dim];
    add(next, stretch, kind);
  }
}

Aligned::Aligned(std::span<const Level> left, std::span<const Level> right, bool stretch,
                 int32_t kind)
    : Aligned(std::array{left, right}, stretch, kind) {}

void Aligned::add(std::span<const Level* const> next, bool stretch, int32_t kind) {
  const int64_t rows = count();
  const auto stretches = [&](const Level* level) { return stretch && level->extent() == 1; };
  const auto any = [&](auto test) { return std::any_of(next.begin(), next.end(), test); };
  const Level* fixed = nullptr;
  const Level* ragged = nullptr;
  for (const Level* level : next) {
    if (level->ragged()) {
      if (ragged == nullptr || level->optional()) ragged = level;
    } else if (fixed == nullptr || stretches(fixed)) {
      fixed = level;
    } else if (level->extent() != fixed->extent() && !stretches(level)) {
      fail(kind, "the lengths {} and {} along axis {} differ", fixed->extent(), level->extent(),
           levels_.size());
    }
  }

  const auto common_length = [&](int64_t row) {
    for (size_t i = 0; i < next.size(); ++i) {
      if (!next[i]->present(position(i, row))) return kMissingList;
    }
    int64_t common = kMissingList;
    for (size_t i = 0; i < next.size(); ++i) {
      if (stretches(next[i])) continue;
      const int64_t length = next[i]->length(position(i, row));
      if (common != kMissingList && common != length) {
        fail(kind, "the lengths {} and {} of the lists at {} differ", common, length,
             describe_item(levels_, row));
      }
      common = length;
    }
    return common;
  };
  const bool in_order = std::count(data_.begin(), data_.end(), nullptr) == std::ssize(data_);
  const auto differs = [&](const Level* level) {
    return level != ragged && (level->optional() || !same_lengths(*level, *ragged));
  };
  if (ragged == nullptr) {
    add_fixed_level(levels_, fixed->extent());
  } else if (in_order && !any(differs)) {
    levels_.push_back(*ragged);
    return;
  } else {
    levels_.push_back(make_level(rows, ragged->optional(), common_length));
  }

  const Level& common = levels_.back();
  for (size_t i = 0; i < next.size(); ++i) {
    if (data_[i] == nullptr && same_lengths(*next[i], common)) continue;
    Array items = new_positions(common.items());
    auto* to = data_of<int64_t>(items);
    const int64_t step = stretches(next[i]) ? 0 : 1;
    for_ranges(common.items(), 1, [&](int64_t first, int64_t end) {
      for_list_parts(common, first, end - first,
                     [&](int64_t row, int64_t done, int64_t skip, int64_t length) {
                       const int64_t start = next[i]->start(position(i, row)) + skip * step;
                       for (int64_t j = 0; j < length; ++j) to[first + done + j] = start + j * step;
                     });
    });
    positions_[i] = std::move(items);
    data_[i] = to;
  }
}

Array Aligned::values(size_t array, const Array& own) const {
  return positions_[array] ? gather(own, Picks::listed(positions_[array])) : own;
}

}  // namespace lamina
