// Whether two views share memory, judged by the lowest and highest address of each buffer.
#include "tree/array.hpp"

namespace lamina::core {
namespace {

struct Interval {
  uintptr_t begin;
  uintptr_t end;
  bool left;
};

using Intervals = SmallVector<Interval, 8>;

class Collector {
 public:
  Collector(Intervals& intervals, bool left) : intervals_(intervals), left_(left) {}

  void add(const Node& node) {
    const size_t outer = extents_.size();
    for (size_t axis = 0; axis < node.rank(); ++axis) {
      if (!node.is_fixed(axis)) {
        const Lists& lists = node.lists[axis];
        // Any block could be one of a box's.
        if (lists.sort == Dim::kArray) intervals_.push_back({0, UINTPTR_MAX, left_});
        add(lists.masks);
      }
      extents_.push_back(node.extents[axis]);
    }
    add(node.masks);
    if (node.children.empty() && !node.columns) add(node.data, node.dtype.datasize(), 1);
    if (node.kind == Kind::kUnion) add(node.data, 1, 1);
    for (const Node& child : node.children) add(child);
    extents_.resize(outer);
  }

 private:
  void add(const Masks& masks) {
    for (const Place& bits : masks.bits) add(bits, 1, 8);
  }

  void add(const Place& place, int64_t size, int64_t units_per_byte) {
    if (!place.block || std::find(extents_.begin(), extents_.end(), 0) != extents_.end()) return;
    int64_t low = place.offset;
    int64_t high = place.offset + size;
    for (size_t axis = 0; axis < extents_.size(); ++axis) {
      const int64_t stride = place.stride(axis);
      if (stride != 0 && extents_[axis] == LAM_RAGGED) {
        low = 0;
        high = place.block->size() * units_per_byte;
        break;
      }
      (stride < 0 ? low : high) += stride * (extents_[axis] - 1);
    }
    const auto start = reinterpret_cast<uintptr_t>(place.block->data());
    if (low < high) {
      intervals_.push_back(
          {start + low / units_per_byte, start + (high - 1) / units_per_byte + 1, left_});
    }
  }

  Intervals& intervals_;
  bool left_;
  Extents extents_;
};

}  // namespace

bool may_overlap(const Node& left, const Node& right) {
  Intervals intervals;
  Collector(intervals, true).add(left);
  Collector(intervals, false).add(right);
  std::sort(intervals.begin(), intervals.end(),
            [](const Interval& a, const Interval& b) { return a.begin < b.begin; });
  uintptr_t left_end = 0;
  uintptr_t right_end = 0;
  for (const Interval& interval : intervals) {
    if (interval.begin < (interval.left ? right_end : left_end)) return true;
    uintptr_t& end = interval.left ? left_end : right_end;
    end = std::max(end, interval.end);
  }
  return false;
}

}  // namespace lamina::core
