#include "engine/broadcast.hpp"

#include <algorithm>

#include "engine/arrays.hpp"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// An array on its way down the levels, and which of its rows each row of the frame has.
struct Member {
  std::vector<Level> levels;   // as many as the frame's
  bool same = true;            // row for row
  std::vector<int64_t> picks;  // otherwise these; if there are none, it has only one row
  std::shared_ptr<Spread> spread;

  int64_t pick(int64_t row) const { return same ? row : picks.empty() ? 0 : picks[row]; }
};

class Broadcaster {
 public:
  explicit Broadcaster(std::span<const Array> arrays) : arrays_(arrays) {}

  Frame run() && {
    int32_t ndim = 0;
    for (const Array& array : arrays_) ndim = std::max(ndim, array.ndim());
    int32_t depth = 0;
    for (const Array& array : arrays_) {
      if (const int32_t own = ragged_depth(array); own > 0) {
        depth = std::max(depth, ndim - array.ndim() + own);
      }
    }
    if (depth > 0) {
      align_levels(ndim, depth);
    } else {
      frame_.values.assign(arrays_.begin(), arrays_.end());
    }
    align_values(ndim - depth);
    return std::move(frame_);
  }

 private:
  [[noreturn]] void fail_to_broadcast(const std::string& detail = {}) const {
    std::string shapes;
    for (const Array& array : arrays_) {
      if (array) shapes += (shapes.empty() ? "" : " and ") + describe_shape(array.shape());
    }
    fail(LAM_ERROR_VALUE, "shapes {} do not broadcast{}", shapes, detail);
  }

  void meet(int64_t& extent, int64_t other) const {
    if (extent == 1) extent = other;
    if (other != extent && other != 1) fail_to_broadcast();
  }

  void align_levels(int32_t ndim, int32_t depth) {
    for (const Array& array : arrays_) {
      const int32_t absent = std::min(ndim - array.ndim(), depth);
      Nested nested = split(array, depth - absent);
      nested.levels.insert(nested.levels.begin(), absent, Level(1, 1));
      members_.emplace_back().levels = std::move(nested.levels);
      frame_.values.push_back(std::move(nested.values));
    }
    for (int32_t dim = 0; dim < depth; ++dim) {
      frame_.levels.push_back(meet_level(dim, dim == 0 ? 1 : frame_.levels.back().items()));
      for (Member& member : members_) descend(member, dim, dim + 1 == depth);
    }
    frame_.shape.push_back(frame_.levels.back().items());
  }

  Level meet_level(size_t dim, int64_t rows) const {
    int64_t extent = 1;
    const Member* ragged = nullptr;
    bool identical = true;
    for (const Member& member : members_) {
      const Level& level = member.levels[dim];
      if (!level.ragged()) {
        meet(extent, level.extent());
        continue;
      }
      if (ragged == nullptr) ragged = &member;
      const Level& first = ragged->levels[dim];
      identical = identical && member.same && level.offsets().data() == first.offsets().data() &&
                  level.validity().bitmap.get() == first.validity().bitmap.get() &&
                  level.validity().offset == first.validity().offset;
    }
    if (ragged == nullptr) {
      checked_mul(rows, extent);
      return {rows, extent};
    }
    return identical && extent == 1 ? ragged->levels[dim].detached()
                                    : meet_lists(*ragged, dim, rows);
  }

  /// Compares the lists row by row.
  Level meet_lists(const Member& first, size_t dim, int64_t rows) const {
    SmallVector<const Member*, 4> lists;
    bool optional = false;
    for (const Member& member : members_) {
      if (member.levels[dim].extent() != 1) lists.push_back(&member);
      optional = optional || member.levels[dim].optional();
    }
    const auto present = [&](int64_t row) {
      return !optional || std::all_of(lists.begin(), lists.end(), [&](const Member* member) {
        return member->levels[dim].present(member->pick(row));
      });
    };
    const auto length = [&](const Member& member, int64_t row) {
      return member.levels[dim].length(member.pick(row));
    };
    int64_t total = 0;
    for (int64_t row = 0; row < rows; ++row) {
      if (!present(row)) continue;
      const int64_t expected = length(first, row);
      for (const Member* member : lists) {
        if (length(*member, row) == expected) continue;
        fail_to_broadcast(fmt::format(": row {} has lengths {} and {}",
                                      describe_item(frame_.levels, row), expected,
                                      length(*member, row)));
      }
      total = checked_add(total, expected);
    }
    Validity bits = optional ? make_validity(rows, present) : Validity();
    for (const Member* member : lists) {
      const Level& level = member->levels[dim];
      if (member->same && level.ragged() && level.items() == total) {
        return Level(level.offsets(), std::move(bits));
      }
    }
    const auto fill = [&](int64_t* offsets) {
      offsets[0] = 0;
      for (int64_t row = 0; row < rows; ++row) {
        offsets[row + 1] = offsets[row] + (present(row) ? length(first, row) : 0);
      }
    };
    return Level(make_offsets(rows, fill), std::move(bits));
  }

  /// Goes from a level's rows to its items.
  void descend(Member& member, size_t dim, bool is_last) const {
    const Level& own = member.levels[dim];
    const Level& common = frame_.levels[dim];
    const bool stretches = own.extent() == 1 && common.extent() != 1;
    if (member.same && !stretches && own.items() == common.items()) return;

    std::vector<int64_t> picks;
    const int64_t step = own.extent() == 1 ? 0 : 1;
    if (own.items() > 1 && is_last) {
      member.spread = std::make_shared<Spread>(Spread{common.offsets(), {}, step});
      if (!member.same || step != 0) {
        member.spread->starts.resize(common.rows());
        for (int64_t row = 0; row < common.rows(); ++row) {
          member.spread->starts[row] = own.start(member.pick(row));
        }
      }
    } else if (own.items() > 1) {
      picks.reserve(common.items());
      for (int64_t row = 0; row < common.rows(); ++row) {
        const int64_t start = own.start(member.pick(row));
        for (int64_t i = 0; i < common.length(row); ++i) picks.push_back(start + i * step);
      }
    }
    member.same = false;
    member.picks = std::move(picks);
  }

  void align_values(size_t below) {
    Ints& shape = frame_.shape;
    shape.resize(shape.size() + below, 1);
    for (const Array& values : frame_.values) {
      const std::span<const int64_t> own = values.shape();
      for (size_t i = 1; i <= std::min(below, own.size()); ++i) {
        meet(shape[shape.size() - i], own[own.size() - i]);
      }
    }
    frame_.views.reserve(arrays_.size() + 1);  // a result usually follows
    for (size_t i = 0; i < arrays_.size(); ++i) {
      const Array& values = frame_.values[i];
      frame_.views.push_back(values ? View::of(values.get(), shape.size()) : View());
      const std::span<const int64_t> own = values.shape();
      bool exact = std::equal(own.begin(), own.end(), shape.begin(), shape.end());
      if (!members_.empty()) {
        frame_.views.back().spread = members_[i].spread;
        exact =
            exact && members_[i].same && arrays_[i].shape().size() == frame_.levels.size() + below;
      }
      frame_.exact.push_back(exact);
    }
  }

  std::span<const Array> arrays_;
  std::vector<Member> members_;
  Frame frame_;
};

}  // namespace

std::string Frame::describe_place(int64_t position) const {
  if (shape.empty()) return "";
  if (levels.empty()) return " at " + describe_position(shape, position);
  const std::span<const int64_t> below = std::span(shape).subspan(1);
  const int64_t each = element_count(below);
  return " at " + describe_item(levels, position / each) +
         describe_position(below, position % each);
}

Frame broadcast(std::span<const Array> arrays) { return Broadcaster(arrays).run(); }

}  // namespace lamina
