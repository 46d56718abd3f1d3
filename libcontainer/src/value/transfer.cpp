#include "value/transfer.hpp"

#include "device/moves.hpp"
#include "lamina/strided.h"
#include "lamina/support/pacer.hpp"
#include "memory/heap.hpp"
#include "tree/layout.hpp"
#include "tree/misfit.hpp"
#include "value/rows.hpp"
#include "value/scalar.hpp"

namespace lamina::core {
namespace {

/// An assignment walks the two trees twice: the first walk does everything that can fail, the
/// second only writes, and is not interrupted. A new array needs one walk.
enum class Pass : uint8_t { kInitialise, kPrepare, kCommit };

/// How far the source may stretch over the lists of the target.
struct Stretch {
  int32_t missing_dims = 0;  // how many more levels of lists the target has
  bool scalar = false;       // the source has none
  bool ones = false;         // an extent of 1 stretches too

  Stretch inner() const { return {std::max(missing_dims - 1, 0), scalar, ones}; }
};

/// What the first walk has put into heaps for the slots that the second will write.
class Prepared {
 public:
  Prepared() = default;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() {
    for (size_t i = taken_; i < entries_.size(); ++i) {
      drop(entries_[i].leaf, entries_[i].slot, *entries_[i].block);
    }
  }

  using Slot = std::array<std::byte, 16>;

  /// `leaf` is null for the slot of an `array` dimension.
  static void drop(const Node* leaf, const Slot& slot, const lam_block& block) noexcept {
    if (leaf != nullptr) {
      drop_slot(*leaf, load<lam_slot>(&slot), block);
    } else if (const auto list = load<ArraySlot>(&slot); list.length != 0) {
      block.heap().drop(list.box);
    }
  }

  void add(const Node* leaf, const lam_block& block, const auto& make) {
    entries_.push_back({leaf, &block, {}});
    store(&entries_.back().slot, make());
  }
  Slot take() noexcept { return entries_[taken_++].slot; }

 private:
  struct Entry {
    const Node* leaf;
    const lam_block* block;
    Slot slot;
  };
  std::vector<Entry> entries_;
  size_t taken_ = 0;
};

std::string describe(const Spot& spot) {
  return spot.is_list() ? "a list" : "a value of type " + brief(spot.node->dtype);
}

[[noreturn]] void fail_unrelated(const Spot& to, const Spot& from) {
  if (to.is_list()) fail(LAM_ERROR_TYPE, "cannot store {} as a list", describe(from));
  fail_to_store(describe(from), to.node->dtype);
}

/// Whether a run has only fixed axes from this spot on.
bool is_block(const Spot& spot) {
  const Extents& extents = spot.node->extents;
  return std::find(extents.begin() + spot.dim, extents.end(), LAM_RAGGED) == extents.end();
}

/// Whether the bytes of one element are a value of the other.
bool same_bytes(const Node& to, const Node& from) {
  if (to.columns || from.columns || to.tag != from.tag || to.dtype.is(LAM_TYPE_HAS_POINTERS)) {
    return false;
  }
  const auto has_bits = [](const Node& child) {
    return !child.masks.empty() || child.dtype.is(LAM_TYPE_HAS_OPTIONAL) || !child.lists.empty();
  };
  return to.dtype == from.dtype && std::none_of(to.children.begin(), to.children.end(), has_bits);
}

class Transfer {
 public:
  /// On a GPU, work on numbers is noted in `moves`. Without those, a walk that prepares goes
  /// through them one by one, which finds the place of a fault.
  explicit Transfer(Pass pass, Moves* moves = nullptr) : pass_(pass), moves_(moves) {}
  void commit() { pass_ = Pass::kCommit; }

  void values(const Lane& to, const Lane& from, int64_t count, Stretch stretch) {
    pacer_.advance(count);
    if (count == 0 || few_numbers(to, from, count)) return;
    if (to.spot.is_picked() || from.spot.is_picked()) {
      for (int64_t i = 0; i < count; ++i) {
        to.seek(i);
        from.seek(i);
        values(Lane::repeat(*to.cursor, to.cursor->settle(to.spot)),
               Lane::repeat(*from.cursor, from.cursor->settle(from.spot)), 1, stretch);
      }
      return;
    }
    if (block(to, from, count, stretch, false)) return;
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
      bool present = true;
      end = from.stretch_end(begin, count, present);
      if (present) {
        present_values(to.from(begin), from.from(begin), end - begin, stretch);
      } else {
        missing_values(to.from(begin), end - begin, stretch);
      }
    }
  }

 private:
  bool checks() const { return pass_ != Pass::kCommit; }
  bool writes() const { return pass_ != Pass::kPrepare; }

  void mark(const Lane& to, int64_t count, bool present) const {
    const Masks& masks = to.spot.masks();
    if (moves_ == nullptr || !masks.has_own || !masks.own().block->is_remote()) {
      return to.mark(count, present);
    }
    const Place& bits = masks.own();
    to.seek(0);
    moves_->fill_bits({count},
                      {bits.block->data(), to.cursor->offset(bits, to.spot), {to.stride(bits)}},
                      present);
  }

  /// Moves a short row of numbers that cannot fail, with the least to set up.
  bool few_numbers(const Lane& to, const Lane& from, int64_t count) const {
    const Node& target = to.node();
    const Node& source = from.node();
    if (count > 64 || !to.spot.is(Kind::kNumber) || from.spot.is_list() ||
        target.tag != source.tag || target.masks.inherited() + source.masks.inherited() != 0 ||
        (source.masks.has_own && !target.masks.has_own) || to.is_remote()) {
      return false;
    }
    if (!writes()) return true;
    to.seek(0);
    from.seek(0);
    lam_convert(target.dtype.get(), to.address(), to.stride(target.data), source.dtype.get(),
                from.address(), from.stride(source.data), count);
    if (!source.masks.has_own) {
      to.mark(count, true);
      return true;
    }
    uint64_t word = 0;
    from.read_bits(&word, count);
    const Place& bits = target.masks.own();
    lam_bits_write(to.cursor->block(bits).data(), to.cursor->offset(bits, to.spot), to.stride(bits),
                   &word, count);
    return true;
  }

  /// Where a place, if there is one, lies for a lane and the fixed dimensions under it, with
  /// `added` more that it is repeated over.
  static void locate(Strided& result, const Lane& lane, const Place* place, size_t added) {
    result.base = nullptr;
    result.offset = 0;
    result.strides.clear();
    if (place == nullptr) return;
    lane.seek(0);
    result.base = lane.cursor->block(*place).data();
    result.offset = lane.cursor->offset(*place, lane.spot);
    result.strides.push_back(lane.stride(*place));
    result.strides.resize(1 + added);
    size_t axis = lane.spot.axis;
    for (const int64_t extent : std::span(lane.node().extents).subspan(lane.spot.dim)) {
      result.strides.push_back(extent == 1 ? 0 : place->stride(axis));
      ++axis;
    }
  }

  /// Moves numbers or plain structs, with all the fixed dimensions over them, in bulk. Returns
  /// false if they are not that, or if one is at fault: the slower way then finds out which.
  /// `marked` says that the validity of both sides has been dealt with.
  bool block(const Lane& to, const Lane& from, int64_t count, Stretch stretch, bool marked) {
    const Node& target = to.node();
    const Node& source = from.node();
    const bool numbers = target.kind == Kind::kNumber && source.kind == Kind::kNumber;
    const size_t rank = target.rank() - to.spot.dim;
    const size_t added = rank - (source.rank() - from.spot.dim);
    if (rank >= LAM_MAX_DIMS) return false;  // the lane is one more dimension
    if (added != static_cast<size_t>(stretch.missing_dims) || added > rank || !is_block(to.spot) ||
        !is_block(from.spot) || !(numbers || (same_bytes(target, source) && !to.is_remote())) ||
        (!marked && target.masks.inherited() + source.masks.inherited() != 0)) {
      return false;
    }
    auto& [shape, data, bits, into, marks] = room_;
    shape.clear();
    shape.push_back(count);
    shape.append(std::span(target.extents).subspan(to.spot.dim));
    for (size_t dim = 0; dim < rank; ++dim) {
      const bool own = dim >= added;
      const int64_t extent = own ? source.extents[from.spot.dim + dim - added] : 1;
      const bool may_stretch =
          to.spot.dim + dim == 0 && target.outer_var ? stretch.scalar : !own || stretch.ones;
      if (!(own && extent == shape[dim + 1]) && !(extent == 1 && may_stretch)) return false;
    }
    if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return true;

    const bool has_bits = !marked && source.masks.has_own;
    const bool has_marks = !marked && target.masks.has_own;
    locate(data, from, &source.data, added);
    locate(bits, from, has_bits ? &source.masks.own() : nullptr, added);
    locate(into, to, &target.data, 0);
    locate(marks, to, has_marks ? &target.masks.own() : nullptr, 0);
    if (checks() && to.is_remote()) {
      if (moves_ == nullptr) return false;
      if (has_bits && target.masks.empty()) moves_->require_set(shape, bits);
      moves_->require_fit(shape, target.dtype, source.dtype, data, bits);
    } else if (checks()) {
      if (has_bits && target.masks.empty() && !all_bits_set(shape, bits)) return false;
      if (target.tag != source.tag && !all_fit(shape, target.dtype, source.dtype, data, bits)) {
        return false;
      }
    }
    if (!writes()) return true;

    if (moves_ != nullptr) {
      moves_->convert(shape, target.dtype, into, source.dtype, data);
    } else if (numbers && rank == 0 && count < kWorthPlanning) {
      lam_convert(target.dtype.get(), into.base + into.offset, into.strides[0], source.dtype.get(),
                  data.base + data.offset, data.strides[0], count);
    } else {
      check(lam_strided_copy(static_cast<int32_t>(shape.size()), shape.data(), target.dtype.get(),
                             into.base + into.offset, into.strides.data(), source.dtype.get(),
                             data.base + data.offset, data.strides.data()));
    }
    if (has_marks) {
      if (has_bits) {
        moves_ != nullptr ? moves_->copy_bits(shape, marks, bits) : copy_bits(shape, marks, bits);
      } else {
        moves_ != nullptr ? moves_->fill_bits(shape, marks, true) : set_bits(shape, marks);
      }
    }
    return true;
  }

  void missing_values(const Lane& to, int64_t count, Stretch stretch) {
    const Masks& masks = to.spot.masks();
    if (masks.has_own && masks.inherited() == 0) {
      if (writes()) mark(to, count, false);
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      to.seek(i);
      const Lane one = Lane::repeat(*to.cursor, to.cursor->settle(to.spot));
      if (!one.cursor->surroundings_present(one.spot)) continue;
      if (one.spot.masks().has_own) {
        if (writes()) mark(one, 1, false);
      } else if (one.spot.is(Kind::kWrapper)) {
        missing_values(one.child(), 1, stretch);
      } else if (one.spot.is_list() && stretch.missing_dims > 0) {
        for_items(one, one.cursor->enter(one.spot), [&](const Lane& items, int64_t length) {
          missing_values(items, length, stretch.inner());
        });
      } else if (one.spot.is_list()) {
        fail(LAM_ERROR_TYPE, "cannot store a missing value as a list that is not optional");
      } else if (!one.spot.masks().empty()) {
        fail(LAM_ERROR_TYPE, "this value can be missing only together with the record around it");
      } else {
        store_scalar(one.node(), {}, Origin::kArray, writes() ? one.address() : nullptr);
      }
    }
  }

  void present_values(const Lane& to, const Lane& from, int64_t count, Stretch stretch) {
    if (to.spot.is_list() && stretch.missing_dims > 0) {
      broadcast(to, from, count, stretch);
      return;
    }
    const bool unwrap = from.spot.is(Kind::kWrapper);
    if (unwrap && !to.spot.is(Kind::kWrapper)) {
      values(to, from.child(), count, stretch);
      return;
    }
    mark_present(to, count);
    if (to.spot.is_list() != from.spot.is_list() && !to.spot.is(Kind::kWrapper)) {
      to.seek(0);
      fail_unrelated(to.spot, from.spot);
    }
    if (to.spot.is_list()) {
      lists(to, from, count, stretch);
    } else if (!from.spot.is_list() && block(to, from, count, stretch, true)) {
      return;
    } else if (to.spot.is(Kind::kWrapper)) {
      values(to.child(), unwrap ? from.child() : from, count, stretch);
    } else if (to.node().kind == Kind::kStruct || from.node().kind == Kind::kStruct) {
      structs(to, from, count);
    } else {
      for (int64_t i = 0; i < count; ++i) {
        to.seek(i);
        from.seek(i);
        if (to.node().kind == Kind::kUnion || from.node().kind == Kind::kUnion) {
          one_union(to.repeat(), from.repeat());
        } else {
          one_scalar(to, from);
        }
      }
    }
  }

  void mark_present(const Lane& to, int64_t count) const {
    if (checks() && to.spot.masks().inherited() != 0) {
      for (int64_t i = 0; i < count; ++i) {
        to.seek(i);
        if (to.cursor->surroundings_present(to.spot)) continue;
        fail(LAM_ERROR_VALUE, "cannot store a value inside a record or list that is missing");
      }
    }
    if (writes()) mark(to, count, true);
  }

  static void for_items(const Lane& list, const Range& range, const auto& body) {
    if (range.length == 0) return;
    const Lane items = list.items(range);
    items.seek(0);
    under_index([&] { return items.index(); }, [&] { body(items, range.length); });
  }

  void broadcast(const Lane& to, const Lane& from, int64_t count, Stretch stretch) {
    if (!stretch.scalar && to.spot.sort() != Dim::kFixed) {
      fail(LAM_ERROR_VALUE, "a list cannot be repeated over a ragged dimension");
    }
    // Above an extent of 0 there can be billions of rows, with nothing to store.
    const Extents& extents = to.node().extents;
    const size_t end =
        std::min(to.spot.dim + static_cast<size_t>(stretch.missing_dims), extents.size());
    for (size_t dim = to.spot.dim; dim < end && extents[dim] != LAM_RAGGED; ++dim) {
      if (extents[dim] == 0) return;
    }
    for (int64_t i = 0; i < count; ++i) {
      to.seek(i);
      from.seek(i);
      if (!to.present()) continue;
      for_items(to, to.cursor->enter(to.spot), [&](const Lane& items, int64_t length) {
        values(items, from.repeat(), length, stretch.inner());
      });
    }
  }

  void lists(const Lane& to, const Lane& from, int64_t count, Stretch stretch) {
    if (count >= kWorthJoining && joined_lists(to, from, count, stretch)) return;
    const bool replace = to.spot.sort() == Dim::kArray && to.spot.lists().item;
    for (int64_t i = 0; i < count; ++i) {
      to.seek(i);
      from.seek(i);
      Range source = from.cursor->enter(from.spot);
      if (replace) {
        replace_list(to, from.items(source), source.length);
        continue;
      }
      const Range target = to.cursor->enter(to.spot);
      if (source.length != target.length) {
        if (!stretch.ones || source.length != 1 || !from.spot.is_fixed() ||
            to.spot.sort() != Dim::kFixed) {
          fail(LAM_ERROR_VALUE, "cannot store {} items in a list of length {}", source.length,
               target.length);
        }
        source.step = 0;
      }
      for_items(to, target, [&](const Lane& items, int64_t length) {
        values(items, from.items(source), length, stretch);
      });
    }
  }

  /// The offsets of a lane's lists, if the items of all of them form one range.
  static const int64_t* adjacent_offsets(const Lane& lane) {
    if (lane.spot.is_fixed()) return nullptr;
    const Lists& lists = lane.spot.lists();
    if (lists.sort != Dim::kVar || !lists.cuts.empty() ||
        lane.stride(lists.bounds) != sizeof(int64_t) ||
        !independent_of(lane.node(), lane.spot.dim, lane.axis)) {
      return nullptr;
    }
    lane.seek(0);
    return reinterpret_cast<const int64_t*>(lane.cursor->address(lists.bounds, lane.spot));
  }

  /// Moves the items of many lists as if they were one.
  bool joined_lists(const Lane& to, const Lane& from, int64_t count, Stretch stretch) {
    const int64_t* target = adjacent_offsets(to);
    const int64_t* source = adjacent_offsets(from);
    if (target == nullptr || source == nullptr) return false;
    for (int64_t i = 1; i <= count && target != source; ++i) {
      if (target[i] - target[0] != source[i] - source[0]) return false;
    }
    const int64_t length = target[count] - target[0];
    const Lane items = to.items({target[0], 1, length});
    items.seek(0);
    try {
      values(items, from.items({source[0], 1, length}), length, stretch);
    } catch (const Error&) {
      const int64_t item = target[0] + items.index();
      const int64_t list = std::upper_bound(target, target + count, item) - target - 1;
      to.seek(list);
      rethrow_under(std::to_string(item - target[list]));
    }
    return true;
  }

  /// Stores the slot that `make` gives, or that it gave in the first walk.
  void replace_slot(const Lane& to, const Place& slots, const Node* leaf, const auto& make) {
    const lam_block& block = to.cursor->block(slots);
    std::byte* address = to.cursor->address(slots, to.spot);
    if (pass_ == Pass::kInitialise) {
      store(address, make());
    } else if (pass_ == Pass::kPrepare) {
      prepared_.add(leaf, block, make);
    } else {
      const auto old = load<Prepared::Slot>(address);
      store(address, prepared_.take());
      Prepared::drop(leaf, old, block);
    }
  }

  void replace_list(const Lane& to, const Lane& items, int64_t length) {
    replace_slot(to, to.spot.lists().bounds, nullptr, [&] {
      if (length == 0) return ArraySlot{};
      Plan plan = *to.spot.lists().item;
      measure(plan, items, length);
      NewBox fresh = lay_out_box(length, plan);
      Cursor cursor(fresh.items);
      for_items(Lane::repeat(cursor, {&fresh.items}), {0, 1, length},
                [&](const Lane& into, int64_t) {
                  Transfer(Pass::kInitialise).values(into, items, length, {});
                });
      return make_array_slot(*to.cursor, to.spot, length, std::move(fresh.box));
    });
  }

  void structs(const Lane& to, const Lane& from, int64_t count) {
    const Node& target = to.node();
    const Node& source = from.node();
    to.seek(0);
    if (target.tag != source.tag) fail_unrelated(to.spot, from.spot);
    const auto refuse = [&](int32_t code) {
      fail_with_code(code, "cannot store {} as {}: their fields differ", brief(source.dtype),
                     brief(target.dtype));
    };
    if (target.children.size() != source.children.size()) refuse(LAM_CODE_NONE);
    for (size_t i = 0; i < target.children.size(); ++i) {
      auto counterpart = static_cast<int64_t>(i);
      if (target.tag == LAM_TAG_RECORD && target.dtype.get() != source.dtype.get()) {
        counterpart = source.dtype.find_child(target.dtype.child_name(counterpart));
        if (counterpart < 0) refuse(LAM_CODE_MISSING_FIELD);
      }
      to.seek(0);
      under_member(target.dtype, i,
                   [&] { values(to.child(i), from.child(counterpart), count, {}); });
    }
  }

  void one_union(const Lane& to, const Lane& from) {
    const Node& target = to.node();
    if (target.kind != from.node().kind) fail_unrelated(to.spot, from.spot);
    const size_t active = from.cursor->active_member(from.spot);
    const std::string_view tag = from.node().dtype.child_name(static_cast<int64_t>(active));
    const int64_t member = target.dtype.find_child(tag);
    if (member < 0)
      fail(LAM_ERROR_VALUE, "there is no tag {} in {}", brief(tag), brief(target.dtype));
    if (std::byte* address = to.address(); writes() && load<uint8_t>(address) != member) {
      if (!target.columns && !target.dtype.is(LAM_TYPE_HAS_POINTERS)) {
        std::memset(address, 0, target.dtype.datasize());
      }
      store(address, static_cast<uint8_t>(member));
    }
    under_member(target.dtype, member,
                 [&] { values(to.child(member), from.child(active), 1, {}); });
  }

  void one_scalar(const Lane& to, const Lane& from) {
    pacer_.advance(1);
    const Node& leaf = to.node();
    const Scalar value = load_scalar(*from.cursor, from.spot, scratch_);
    if (value.sort == Sort::kMissing && (leaf.tag != LAM_TAG_CATEGORICAL || leaf.masks.has_own)) {
      missing_values(to.repeat(), 1, {});
    } else if (leaf.kind == Kind::kText) {
      replace_slot(to, leaf.data, &leaf,
                   [&] { return make_slot(leaf, value, to.cursor->block(leaf.data)); });
    } else {
      store_scalar(leaf, value, Origin::kArray, writes() ? to.address() : nullptr);
    }
  }

  static constexpr int64_t kWorthPlanning = 4096;
  static constexpr int64_t kWorthJoining = 4;

  Pass pass_;
  Moves* moves_;
  Prepared prepared_;
  Pacer pacer_;
  std::string scratch_;
  /// For `block`. It grows in the first walk, so that the second allocates nothing.
  struct {
    Extents shape;
    Strided data, bits, into, marks;
  } room_;
};

/// Both views lie on this GPU.
void transfer_on(const lam_device* device, Pass first, const Lane& to, const Lane& from,
                 Stretch stretch) {
  Moves moves(device);
  Transfer transfer(first, &moves);
  transfer.values(to, from, 1, stretch);
  if (!moves.meets_requirements()) {
    Transfer(Pass::kPrepare).values(to, from, 1, stretch);
    fail(LAM_ERROR_VALUE, "the source changed while it was being stored");
  }
  const InterruptScope uninterrupted;
  if (first == Pass::kPrepare) {
    transfer.commit();
    transfer.values(to, from, 1, stretch);
  }
  moves.run();
}

}  // namespace

void initialise(const Node& target, const Node& source) {
  Cursor to(target);
  Cursor from(source);
  const Lane into = Lane::repeat(to, {&target});
  const Lane out_of = Lane::repeat(from, {&source});
  if (const lam_device* device = processor_of(target)) {
    return transfer_on(device, Pass::kInitialise, into, out_of, {});
  }
  Transfer(Pass::kInitialise).values(into, out_of, 1, {});
}

void assign_apart(const Node& target, const Node& source) {
  const int32_t depth = list_depth(source);
  const Stretch stretch{std::max(list_depth(target) - depth, 0), depth == 0, true};
  Cursor to(target);
  Cursor from(source);
  const Lane into = Lane::repeat(to, {&target});
  const Lane out_of = Lane::repeat(from, {&source});
  if (const lam_device* device = processor_of(target)) {
    return transfer_on(device, Pass::kPrepare, into, out_of, stretch);
  }
  Transfer transfer(Pass::kPrepare);
  transfer.values(into, out_of, 1, stretch);
  const InterruptScope uninterrupted;
  transfer.commit();
  transfer.values(into, out_of, 1, stretch);
}

ArraySlot make_array_slot(const Cursor& cursor, const Spot& spot, int64_t length, BlockRef box) {
  return {length, cursor.block(spot.lists().bounds).heap().add(std::move(box))};
}

}  // namespace lamina::core
