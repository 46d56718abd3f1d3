#include "text/access.hpp"

#include <algorithm>

#include "fuse/build.hpp"
#include "lamina/select.hpp"
#include "lamina/support/guard.hpp"
#include "text/calls.hpp"

namespace lamina::text {
namespace {

std::optional<int64_t> slice_part(const Object& part) {
  if (part.as<None>() != nullptr) return std::nullopt;
  // A slice is cut down to its dimension anyway, so no bound is too large.
  if (const auto value = as_integer(part))
    return std::clamp<Integer>(*value, -INT64_MAX, INT64_MAX);
  return to_int64(part, "a slice");
}

bool is_field_list(const Object& key) {
  const auto* list = key.as<Group>();
  return list != nullptr && list->kind == Group::Kind::kList && !list->items.empty() &&
         std::all_of(list->items.begin(), list->items.end(),
                     [](const Object& item) { return item.as<std::string>() != nullptr; });
}

Key to_key(const Object& item) {
  if (item.as<None>() != nullptr) return new_axis;
  if (item.as<Ellipsis>() != nullptr) return ellipsis;
  if (const auto* slice = item.as<Slice>()) return *slice;
  if (const auto* name = item.as<std::string>()) return *name;
  return to_int64(item, "an index");
}

Array fields_of(const Array& array, std::span<const Object> names) {
  std::vector<Key> key;
  key.reserve(names.size());
  for (const Object& name : names) key.push_back(to_key(name));
  return array.fields(key);
}

bool selects_by_array(const Object& item) {
  return item.sequence() != nullptr || (item.as<Array>() != nullptr && !as_integer(item));
}

std::span<const Object> items_of(const Object& key) {
  const auto* tuple = key.as<Group>();
  if (tuple != nullptr && tuple->kind == Group::Kind::kTuple) return tuple->items;
  return {&key, 1};
}

Array select_by(const Array& array, std::span<const Object> items) {
  std::vector<Array> arrays;
  std::vector<Selector> key;
  key.reserve(items.size());
  for (const Object& item : items) {
    if (selects_by_array(item)) {
      key.emplace_back(arrays.emplace_back(to_array(item)));
    } else {
      key.emplace_back(to_key(item));
    }
  }
  return select(array, key);
}

Object shape_of(std::span<const int64_t> extents) {
  Group shape{Group::Kind::kTuple, {}};
  for (const int64_t extent : extents) {
    shape.items.push_back(extent == LAM_RAGGED ? Object{} : Object{Number::of_int(extent)});
  }
  return {std::move(shape)};
}

std::optional<Object> property(const Array& array, std::string_view name) {
  if (name == "T") return Object{array.transpose()};
  if (name == "shape") return shape_of(array.shape());
  if (name == "ndim") return Object{Number::of_int(array.ndim())};
  if (name == "dtype") return Object{array.dtype()};
  if (name == "type") return Object{array.pattern()};
  return std::nullopt;
}

}  // namespace

Slice make_slice(const Object& start, const Object& stop, const Object& step) {
  return {slice_part(start), slice_part(stop), slice_part(step)};
}

Object index(const Object& subject, const Object& key) {
  // An item of a tuple is what was put there, so that `x.shape[0]` stays a weak number.
  const auto* group = subject.as<Group>();
  if (group != nullptr && group->kind == Group::Kind::kTuple && as_integer(key)) {
    const int64_t position = to_int64(key, "an index");
    const int64_t count = std::ssize(group->items);
    if (position < -count || position >= count) {
      fail(LAM_ERROR_INDEX, "index {} is out of range for a tuple of {} items", position, count);
    }
    return group->items[static_cast<size_t>(position < 0 ? position + count : position)];
  }

  const Array array = to_array(subject);
  if (is_field_list(key)) return {fields_of(array, *key.sequence())};
  return {select_by(array, items_of(key))};
}

Object attribute(const Object& subject, std::string_view name) {
  const Array array = to_array(subject);
  // Only libcontainer knows all that a name passes through, so ask it rather than the dtype.
  try {
    return {array[name]};
  } catch (const Error&) {
    if (std::optional<Object> found = property(array, name)) return std::move(*found);
    throw;
  }
}

std::optional<Object> index_later(const fuse::NodeRef& subject, const Object& key) {
  std::vector<lam_key> items;
  for (const Object& item : items_of(key)) {
    if (selects_by_array(item)) return std::nullopt;
    items.push_back(to_key(item));
  }
  return Object{fuse::build_index(subject, items)};
}

std::optional<Object> attribute_later(const fuse::NodeRef& subject, std::string_view name) {
  if (!is_number(subject->dtype.tag())) return std::nullopt;
  if (name == "shape") return shape_of(subject->shape);
  if (name == "ndim") return Object{Number::of_int(std::ssize(subject->shape))};
  if (name == "dtype") return Object{subject->dtype};
  if (name != "T") return std::nullopt;
  const Object operand = subject;
  return call_function(Function("permute_dims"), {{&operand, 1}});
}

}  // namespace lamina::text
