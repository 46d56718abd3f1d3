#include "build/store.hpp"

#include "build/fill.hpp"
#include "build/members.hpp"
#include "lamina/strided.h"
#include "value/transfer.hpp"

namespace lamina::core {
namespace {

/// Writes to an array that is new and so has only missing values, and that nobody else sees yet.
class Writer {
 public:
  Writer(const Node& root, Head& head, bool lenient)
      : cursor_(root), head_(head), lenient_(lenient) {}

  void value(const Spot& spot) {
    const Node& node = *spot.node;
    const Op op = head_.peek();
    if (spot.masks().has_own) {
      if (op == Op::kMissing) {
        head_.skip();
        return;
      }
      const Place& bits = spot.masks().own();
      const int64_t position = cursor_.offset(bits, spot);
      cursor_.block(bits).data()[position >> 3] |= std::byte{1} << (position & 7);
    }
    if (spot.is_list()) {
      list(spot);
    } else if (node.kind == Kind::kWrapper) {
      value(spot.child());
    } else if (node.kind == Kind::kStruct || node.kind == Kind::kUnion) {
      members(spot);
    } else if (is_compound(op)) {
      fail_to_store(head_.describe(), node.dtype);
    } else {
      scalar(spot, op);
    }
  }

  void items(const Spot& list, const Range& range) {
    const Lane lane = Lane::repeat(cursor_, list).items(range);
    const bool of_numbers = lane.spot.is(Kind::kNumber);
    for_items(range.length, [&](int64_t i) {
      lane.seek(i);
      const int64_t count = of_numbers && is_number(head_.peek()) ? numbers(lane.from(i)) : 0;
      if (count == 0) value(lane.spot);
      return std::max<int64_t>(count, 1);
    });
  }

 private:
  /// Stores as much of a run of numbers as fits, and returns how many that is.
  int64_t numbers(const Lane& lane) {
    const Node& leaf = lane.node();
    const Op op = head_.peek();
    const auto sort = static_cast<Sort>(op);
    int64_t count = head_.run_length();
    if (count == 1 || !accepts_number(leaf.tag, sort)) return 0;
    const lam_type* from = wide_type(sort);
    const auto size = static_cast<int64_t>(number_size(op));
    if (leaf.tag != lam_type_tag(from)) {
      const int64_t unfit = lam_find_unfit(leaf.dtype.get(), from, head_.run(), size, count);
      if (unfit >= 0) count = unfit;
    }
    lam_convert(leaf.dtype.get(), lane.address(), lane.stride(leaf.data), from, head_.run(), size,
                count);
    lane.mark(count, true);
    head_.skip_numbers(count);
    return count;
  }

  void scalar(const Spot& spot, Op op) {
    const Node& leaf = *spot.node;
    std::byte* address = cursor_.address(leaf.data, spot);
    const bool as_it_is = (op == Op::kInt && leaf.tag == LAM_TAG_INT64) ||
                          (op == Op::kFloat && leaf.tag == LAM_TAG_FLOAT64);
    if (as_it_is && !leaf.dtype.is(LAM_TYPE_BIG_ENDIAN | LAM_TYPE_LITTLE_ENDIAN)) {
      store(address, load<uint64_t>(head_.run()));
      head_.skip_numbers(1);
    } else if (leaf.kind == Kind::kText) {
      store(address, make_slot(leaf, head_.scalar(), cursor_.block(leaf.data)));
    } else {
      store_scalar(leaf, head_.scalar(), Origin::kProgram, address);
    }
  }

  void list(const Spot& spot) {
    const int64_t length = open_list(head_);
    if (spot.sort() != Dim::kArray) {
      const Range range = cursor_.enter(spot);
      check_length(length, range.length);
      items(spot, range);
      return;
    }
    if (length == 0) return;
    Plan plan = *spot.lists().item;
    if (Head ahead = head_; plan.measured) measure(plan, ahead, length, lenient_);
    NewBox fresh = lay_out_box(length, plan);
    Writer(fresh.items, head_, lenient_).items({&fresh.items}, {0, 1, length});
    store(cursor_.address(spot.lists().bounds, spot),
          make_array_slot(cursor_, spot, length, std::move(fresh.box)));
  }

  void members(const Spot& spot) {
    const Node& node = *spot.node;
    const auto take = [&](size_t position) {
      if (node.kind == Kind::kUnion) {
        store(cursor_.address(node.data, spot), static_cast<uint8_t>(position));
      }
      value(spot.child(position));
    };
    for_members(head_, node.dtype, lenient_, take, [](size_t) {});
  }

  Cursor cursor_;
  Head& head_;
  bool lenient_;
};

}  // namespace

Node build(Plan plan, Head value, bool lenient, LayoutOptions layout) {
  measure_whole(plan, value, lenient);
  layout.dirty = Dirty::kPresentNumbers;
  Node root = lay_out({}, plan, layout);
  Writer(root, value, lenient).value({&root});
  return root;
}

}  // namespace lamina::core
