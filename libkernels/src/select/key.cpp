// Keys with arrays in them: the C functions of lamina/select.h.
#include <algorithm>

#include "engine/arrays.hpp"
#include "lamina/select.h"
#include "lamina/support/placement.hpp"
#include "select/direct.hpp"
#include "select/elements.hpp"
#include "select/moves.hpp"
#include "select/scatter.hpp"

namespace lamina {
namespace {

using Selectors = std::span<const lam_selector>;

bool has_arrays(Selectors key) {
  return std::any_of(key.begin(), key.end(),
                     [](const auto& item) { return item.array != nullptr; });
}

Array view_of(const Array& array, Selectors key) {
  SmallVector<lam_key, 4> items;
  for (const lam_selector& item : key) items.push_back(item.key);
  return Array::from(lam_array_index, array.get(), items.data(), std::ssize(items));
}

bool is_mask(const Array& array) { return tag_of(array) == LAM_TAG_BOOL; }
bool is_ragged(const Array& array) { return !array.is(LAM_ARRAY_RECTANGULAR); }
bool is_field(const lam_key& key) { return key.kind == LAM_KEY_NAME || key.kind == LAM_KEY_FIELD; }

/// How many dimensions an array in a key stands for.
int32_t reach_of(const Array& array) {
  return is_mask(array) || is_ragged(array) ? array.ndim() : 1;
}

/// A key in two steps: a view, with whole dimensions in the place of the arrays, and the arrays.
class ArrayKey {
 public:
  ArrayKey(const Array& array, Selectors key) {
    std::vector<std::pair<int32_t, int64_t>> integers;  // after the first array, with their axes
    int32_t groups = 0;                                 // of neighbouring arrays and integers
    bool in_group = false;
    for (size_t i = 0; i < key.size(); ++i) {
      const lam_selector& item = key[i];
      if (item.array != nullptr) {
        // Indices may lie on the host, but not on a GPU other than the array's.
        if (const Device own = Device(lam_array_device(item.array)).processor()) {
          require_one_processor(processor_of(array).get(), own.get());
        }
        add_array(plain(Array::borrow(item.array)));
      } else if (item.key.kind == LAM_KEY_INDEX && !parts_.empty()) {
        integers.emplace_back(kept_, item.key.start);
        add_whole(1);
      } else {
        if (item.key.kind == LAM_KEY_ELLIPSIS) kept_ += spare_dims(array, key.subspan(i + 1));
        if (item.key.kind == LAM_KEY_SLICE || item.key.kind == LAM_KEY_NEW_AXIS) ++kept_;
        basic_.emplace_back(item.key);
      }
      if (item.array == nullptr && is_field(item.key)) continue;
      const bool picks = item.array != nullptr || item.key.kind == LAM_KEY_INDEX;
      if (!std::exchange(in_group, picks) && picks) ++groups;
    }
    adjacent_ = groups == 1;
    const bool is_whole =
        key.size() == 1 && basic_[0].kind == LAM_KEY_SLICE && kept_ <= array.ndim() && !is_cut_;
    view_ = is_whole ? array : array.index(basic_);
    for (auto integer = integers.rbegin(); integer != integers.rend(); ++integer) {
      add_integer(integer->first, integer->second);
    }
  }

  const Array& view() const { return view_; }

  /// Gives the key its own copy of any array that writing to the view could change.
  void detach() {
    for (AxisIndex& part : parts_) {
      if (lam_array_may_overlap(part.indices.get(), view_.get()) != 0)
        part.indices = part.indices.copy();
    }
  }

  /// `from` is the view or a copy of it. A selection that is to be written to avoids copies even
  /// where that is slower.
  Selection select(const Array& from, bool to_write) const {
    const AxisIndex& first = parts_.front();
    if (has_ragged_) {
      Ints shape(from.shape().first(first.axis));
      shape.append(first.indices.shape());
      const Array all = first.indices.broadcast(std::span<const int64_t>(shape));
      return is_mask(all) ? select_by_mask(from, all, true)
                          : select_in_lists(from, all, all.ndim() - 1, false);
    }
    if (parts_.size() == 1 && first.axis == 0 && is_mask(first.indices)) {
      const bool may_copy =
          first.indices.ndim() > 1 && is_raw(from) && !from.is(LAM_ARRAY_C_CONTIGUOUS);
      if (!to_write || !may_copy) return select_by_mask(from, first.indices, false);
    }
    std::vector<AxisIndex> indices;
    for (const AxisIndex& part : parts_) {
      if (!is_mask(part.indices)) {
        indices.push_back(part);
        continue;
      }
      int32_t dim = 0;
      for (Array& found : find_nonzero(part.indices)) {
        indices.push_back({part.axis + dim, std::move(found), part.indices.shape()[dim]});
        ++dim;
      }
    }
    return select_by_indices(from, indices, adjacent_);
  }

 private:
  void add_whole(int32_t count) {
    basic_.insert(basic_.end(), count, Key(Slice{}));
    kept_ += count;
  }

  void add_array(const Array& array) {
    if (!is_number(tag_of(array))) {
      fail(LAM_ERROR_TYPE, "an array in a key must hold bools or integers, not {}",
           array.dtype().str());
    }
    has_ragged_ = has_ragged_ || is_ragged(array);
    if (has_ragged_ && !parts_.empty()) {
      fail(LAM_ERROR_INDEX, "a ragged mask or index must be the only array in its key");
    }
    if (reach_of(array) == 0) {  // one bool keeps or drops the item of a new dimension
      parts_.push_back({kept_++, array[new_axis]});
      basic_.push_back(new_axis);
    } else {
      parts_.push_back({kept_, array});
      add_whole(reach_of(array));
      if (is_mask(array) && !has_ragged_) fit_empty_extents(array.shape());
    }
  }

  /// A mask's extent of 0 fits any other, so the view is cut to match.
  void fit_empty_extents(std::span<const int64_t> shape) {
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      if (shape[dim] != 0) continue;
      basic_[basic_.size() - shape.size() + dim] = Key(Slice{0, 0});
      is_cut_ = true;
    }
  }

  /// How many dimensions an ellipsis before the `rest` of the key stands for.
  int32_t spare_dims(const Array& array, Selectors rest) const {
    int32_t spare = array.index(basic_).ndim() - kept_;
    for (const lam_selector& item : rest) {
      if (item.array != nullptr) {
        spare -= reach_of(Array::borrow(item.array));
      } else if (is_field(item.key)) {
        break;
      } else if (item.key.kind != LAM_KEY_NEW_AXIS) {
        --spare;
      }
    }
    return std::max(spare, 0);
  }

  /// An integer on a ragged dimension joins the arrays, since only the lists that they select need
  /// to be that long. Any other is part of the view.
  void add_integer(int32_t axis, int64_t index) {
    auto after = std::find_if(parts_.begin(), parts_.end(),
                              [&](const AxisIndex& part) { return part.axis > axis; });
    if (view_.shape()[axis] == LAM_RAGGED && !has_ragged_) {
      const Array scalar = new_array(number_type(LAM_TAG_INT64), {});
      *data_of<int64_t>(scalar) = index;
      parts_.insert(after, {axis, scalar});
      return;
    }
    std::vector<Key> key(axis, Key(Slice{}));
    key.emplace_back(index);
    view_ = view_.index(key);
    for (; after != parts_.end(); ++after) --after->axis;
  }

  std::vector<Key> basic_;
  int32_t kept_ = 0;  // the dimensions of the view that the key has passed
  std::vector<AxisIndex> parts_;
  bool has_ragged_ = false;
  bool is_cut_ = false;
  bool adjacent_ = true;
  Array view_;
};

/// Whether the items of a selection are the view's own, rather than a copy.
bool writes_through(const Array& items, const Array& view) {
  if (items.get() == view.get()) return true;
  // Overlap proves nothing with an `array` dimension, which counts as overlapping everything.
  return !items.is(LAM_ARRAY_READONLY) && lam_array_may_overlap(items.get(), view.get()) != 0 &&
         !has_array_dim(view.pattern());
}

void assign(const lam_array* target, Selectors selectors, const Assigned& value) {
  const Array array = Array::borrow(required_handle(target, "target"));
  if (!has_arrays(selectors)) return value.store(view_of(array, selectors));
  ArrayKey key(array, selectors);
  const Array& view = key.view();
  if (view.is(LAM_ARRAY_READONLY)) fail(LAM_ERROR_VALUE, "cannot assign to a read-only array");
  key.detach();
  const Selection selection = key.select(view, true);
  if (writes_through(selection.items, view)) return scatter(selection, value);
  // The view is too irregular for its items to be written in place.
  const Array work = plain(view).copy();
  scatter(key.select(work, true), value);
  view.assign(work);
}

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_select(const lam_array* array, const lam_selector* key, int64_t count,
                      lam_array** out) {
  return produce(out, [&] {
    required_handle(array, "array");
    const Selectors selectors = required_list(key, count, "key");
    if (Array result = count == 1 ? select_directly(array, key[0].array) : Array()) return result;
    const Array source = Array::borrow(array);
    if (!has_arrays(selectors)) return view_of(source, selectors);
    const ArrayKey parsed(source, selectors);
    return parsed.select(parsed.view(), false).read();
  });
}

lam_error* lam_select_assign(const lam_array* target, const lam_selector* key, int64_t count,
                             const lam_array* source) {
  return guard([&] {
    const Selectors selectors = required_list(key, count, "key");
    required_handle(source, "source");
    if (count == 1 && put_directly(target, key[0].array, source)) return;
    assign(target, selectors, {Array::borrow(source)});
  });
}

lam_error* lam_select_assign_recorded(const lam_array* target, const lam_selector* key,
                                      int64_t count, const lam_builder* source) {
  return guard([&] {
    assign(target, required_list(key, count, "key"), {{}, required_handle(source, "source")});
  });
}
