// Views by key: indices, slices and fields.
#include <optional>

#include "lamina/view.h"
#include "tree/array.hpp"
#include "tree/misfit.hpp"
#include "tree/plan.hpp"
#include "tree/simple_lists.hpp"
#include "view/edit.hpp"

namespace lamina::core {
namespace {

std::string_view name_of(const lam_key& key) {
  return required_text(key.name, key.name_size, "name");
}

Cut cut_of(const lam_key& slice) {
  if (slice.step == 0) fail(LAM_ERROR_VALUE, "the step of a slice cannot be 0");
  return {slice.start, slice.stop, slice.step == LAM_OMITTED ? 1 : slice.step};
}

/// The position of the member that a NAME, FIELD or INDEX asks for.
size_t find_member(const Node& node, const lam_key& key) {
  const int64_t count = std::ssize(node.children);
  if (key.kind != LAM_KEY_NAME) {
    const int64_t position = resolve_index(key.start, count);
    if (position < 0) {
      fail(LAM_ERROR_INDEX, "position {} is out of range for the {} members of {}", key.start,
           count, brief(node.dtype));
    }
    return position;
  }
  const int64_t position = node.dtype.find_child(name_of(key));
  if (position < 0) {
    fail(LAM_ERROR_VALUE, "there is no {} {} in {}", node.kind == Kind::kUnion ? "tag" : "field",
         brief(name_of(key)), brief(node.dtype));
  }
  return position;
}

/// Throws unless every list that the view selects at `axis` has an item `index`.
void check_lengths(Cursor& cursor, Spot spot, size_t axis, int64_t index) {
  while (spot.dim < axis && spot.is_picked()) spot = cursor.settle(spot);
  if (!cursor.present(spot)) return;
  const Range range = cursor.enter(spot);
  if (spot.dim == axis) {
    if (resolve_index(index, range.length) < 0) {
      fail(LAM_ERROR_INDEX, "index {} is out of range for a list of length {}", index,
           range.length);
    }
    return;
  }
  int64_t i = 0;
  under_index([&] { return i; },
              [&] {
                for (; i < range.length; ++i) {
                  cursor.set(spot.axis, range[i]);
                  check_lengths(cursor, spot.item(), axis, index);
                }
              });
}

class Indexer {
 public:
  /// The view is what the items before `next` have given.
  Indexer(Node& view, std::span<const lam_key> key, size_t next)
      : key_(key), next_(next), view_(view) {}

  void apply() {
    for (; next_ < key_.size(); ++next_) {
      const lam_key& item = key_[next_];
      switch (item.kind) {
        case LAM_KEY_INDEX: index(item); break;
        case LAM_KEY_SLICE: slice(item); break;
        case LAM_KEY_ELLIPSIS: ellipsis(); break;
        case LAM_KEY_NEW_AXIS: new_axis(); break;
        case LAM_KEY_NAME:
        case LAM_KEY_FIELD: field(item); break;
        default: fail(LAM_ERROR_VALUE, "{} is not a LAM_KEY constant", item.kind);
      }
    }
  }

 private:
  /// The axis that the next item applies to, looking into typedefs, constructors and refs.
  std::optional<size_t> next_axis() {
    while (true) {
      const size_t axis = axis_of(view_, kept_);
      if (axis < view_.rank()) return axis;
      if (view_.kind != Kind::kWrapper) return std::nullopt;
      view_ = member_of(view_, 0);
    }
  }

  bool has_slice() const {
    return std::any_of(key_.begin(), key_.end(),
                       [](const lam_key& item) { return item.kind == LAM_KEY_SLICE; });
  }

  [[noreturn]] void fail_too_many() const {
    fail(LAM_ERROR_INDEX, "too many items in the key: item {} meets {}, which has no dimensions",
         next_, brief(view_.dtype));
  }

  void index(const lam_key& item) {
    const auto axis = next_axis();
    if (!axis) {
      if (kept_ != 0 || has_slice()) fail_too_many();
      member(item);
      return;
    }
    if (*axis == 0) open_outer(view_);
    if (view_.is_fixed(*axis)) {
      const int64_t extent = view_.extents[*axis];
      const int64_t position = resolve_index(item.start, extent);
      if (position < 0) {
        fail(LAM_ERROR_INDEX, "index {} is out of range for a dimension of extent {}{}", item.start,
             extent, key_.size() > 1 ? fmt::format(", at item {} of the key", next_) : "");
      }
      take_item(view_, *axis, position);
      settle_outer(view_);
    } else {
      if (*axis != 1 || !SimpleLists::serves(view_) ||
          !SimpleLists(view_).all_have_item(item.start)) {
        Cursor cursor(view_);
        check_lengths(cursor, {&view_}, *axis, item.start);
      }
      pick_item(view_, *axis, item.start);
    }
  }

  void slice(const lam_key& item) {
    const Cut cut = cut_of(item);
    const auto axis = next_axis();
    if (!axis) fail_too_many();
    cut_axis(view_, *axis, cut);
    ++kept_;
  }

  void ellipsis() {
    int64_t spare = -static_cast<int64_t>(kept_);
    for (size_t axis = 0; axis < view_.rank(); ++axis) spare += view_.is_picked(axis) ? 0 : 1;
    bool after_field = false;  // the items after a field apply to the field's dimensions
    for (const lam_key& item : key_.subspan(next_ + 1)) {
      if (item.kind == LAM_KEY_ELLIPSIS) fail(LAM_ERROR_INDEX, "a key can have only one ellipsis");
      after_field = after_field || item.kind == LAM_KEY_NAME || item.kind == LAM_KEY_FIELD;
      if (!after_field && item.kind != LAM_KEY_NEW_AXIS) --spare;
    }
    kept_ += std::max<int64_t>(spare, 0);
  }

  void new_axis() {
    check_ndim(static_cast<int64_t>(kept_) + 1);
    insert_axis(view_, axis_of(view_, kept_), 1);
    ++kept_;
  }

  void field(const lam_key& item) {
    unwrap_element(view_);
    const bool has_dims = axis_of(view_, 0) < view_.rank();
    if (view_.kind == Kind::kStruct || !has_dims) {
      member(item);
    } else if (view_.kind == Kind::kUnion) {
      fail(LAM_ERROR_VALUE, "only one union at a time can be indexed, not all of {}", brief(view_));
    } else {
      fail(LAM_ERROR_VALUE, "{} has no fields{}", brief(view_),
           item.kind == LAM_KEY_NAME ? ", so none is named " + brief(name_of(item)) : "");
    }
  }

  void member(const lam_key& item) {
    if (view_.kind != Kind::kStruct && view_.kind != Kind::kUnion) {
      if (next_ != 0) fail_too_many();
      fail(LAM_ERROR_TYPE, "a scalar of type {} cannot be indexed", brief(view_.dtype));
    }
    const size_t position = find_member(view_, item);
    if (view_.kind == Kind::kUnion) check_active(position);
    view_ = member_of(view_, position);
  }

  void check_active(size_t position) const {
    Cursor cursor(view_);
    const Spot spot = cursor.settle({&view_});
    if (!cursor.present(spot)) return;
    const size_t active = cursor.active_member(spot);
    if (active == position) return;
    fail(LAM_ERROR_VALUE, "the active member of this union is {}, not {}",
         brief(view_.dtype.child_name(static_cast<int64_t>(active))),
         brief(view_.dtype.child_name(static_cast<int64_t>(position))));
  }

  std::span<const lam_key> key_;
  size_t next_;
  Node& view_;
  size_t kept_ = 0;  // the leading dimensions of the view that the key has passed
};

/// Whether a node is nothing but extents and one place.
bool is_dense(const Node& node) {
  return node.lists.empty() && node.masks.empty() && node.children.empty() && !node.columns;
}

/// `x[i]` or `x[a:b]` of a dense array, which programs do in loops. Null for any other key.
ArrayRef dense_view(const Node& root, const lam_key& item) {
  if (root.rank() == 0 || !is_dense(root)) return {};
  const bool slice = item.kind == LAM_KEY_SLICE;
  Range range{0, 1, root.extents[0]};
  if (slice) {
    range = cut_of(item)(range);
  } else {
    range.first = item.kind == LAM_KEY_INDEX ? resolve_index(item.start, range.length) : -1;
    if (range.first < 0) return {};
  }
  return edit_array([&](Node& view) {
    view.extents = root.extents;
    view.outer_var = root.outer_var && slice;
    view.dtype = root.dtype;
    view.tag = root.tag;
    view.kind = root.kind;
    view.readonly = root.readonly;
    view.data = root.data;
    view.data.offset += range.first * root.data.strides[0];
    if (slice) {
      view.extents[0] = range.length;
      view.data.strides[0] *= range.step;
    } else {
      view.extents.erase_at(0);
      view.data.strides.erase_at(0);
    }
  });
}

Node select_fields(Node view, std::span<const lam_key> fields) {
  unwrap_element(view);
  if (view.kind != Kind::kStruct) fail(LAM_ERROR_TYPE, "{} has no fields", brief(view));
  std::vector<Node> children;
  std::vector<Type> types;
  std::vector<lam_member> members;
  for (const lam_key& field : fields) {
    if (field.kind != LAM_KEY_NAME && field.kind != LAM_KEY_FIELD) {
      fail(LAM_ERROR_VALUE, "a field is selected by a LAM_KEY_NAME or a LAM_KEY_FIELD");
    }
    const size_t position = find_member(view, field);
    const std::string_view name = view.dtype.child_name(static_cast<int64_t>(position));
    children.push_back(view.children[position]);
    types.push_back(pattern_of(Plan::of(children.back())));
    members.push_back({types.back().get(), name.data(), name.size(), 0, 0});
  }
  view.set_dtype(view.tag == LAM_TAG_TUPLE ? Type::tuple(members) : Type::record(members));
  update_optional(view);
  view.children = std::move(children);
  view.columns = true;
  view.data = {};
  narrow_boxes(view, view.rank());
  return view;
}

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_index(const lam_array* array, const lam_key* key, int64_t count,
                           lam_array** out) {
  return produce(out, [&] {
    const Node& root = root_of(array);
    const auto items = required_list(key, count, "key");
    if (count == 1) {
      if (ArrayRef view = dense_view(root, *key)) return view;
    }
    // A column of a wide table is found without copying the other columns' nodes.
    if (root.kind == Kind::kStruct && count != 0 &&
        (key->kind == LAM_KEY_NAME || key->kind == LAM_KEY_FIELD)) {
      Node view = member_of(root, find_member(root, *key));
      Indexer(view, items, 1).apply();
      return make_array(std::move(view));
    }
    return edit_array([&](Node& view) { Indexer(view, items, 0).apply(); }, root);
  });
}

lam_error* lam_array_select_fields(const lam_array* array, const lam_key* fields, int64_t count,
                                   lam_array** out) {
  return produce(out, [&] {
    return make_array(select_fields(root_of(array), required_list(fields, count, "fields")));
  });
}
