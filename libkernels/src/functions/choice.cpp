#include "functions/choice.hpp"

#include <cstring>
#include <numeric>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/operation.hpp"
#include "engine/output.hpp"
#include "functions/missing.hpp"
#include "lamina/builder.hpp"
#include "lamina/support/guard.hpp"
#include "select/gather.hpp"
#include "select/indices.hpp"

namespace lamina {
namespace {

Value value_or_none(const Array& array) { return array ? Value(array) : Value(); }

bool has_only_elements(const Items& items) { return items.depth == items.array.ndim(); }

void check_condition(const Array& condition) {
  if (condition && !is_number(tag_of(condition))) {
    fail(LAM_ERROR_TYPE, "the condition must be bools or numbers, not {}", condition.dtype().str());
  }
}

/// Chooses between elements of `*context` bytes. The tiles are those of the row of `where`.
template <bool Aware>
lam_error* choose_bytes(void* context, void* const* tiles, int64_t count) {
  const int64_t size = *static_cast<const int64_t*>(context);
  const auto tile = [&](size_t i) { return static_cast<uint8_t*>(tiles[i]); };
  for (int64_t i = 0; i < count; ++i) {
    const size_t chosen = tile(0)[i] != 0 ? 1 : 2;
    std::memmove(tile(Aware ? 6 : 3) + i * size, tile(chosen) + i * size, size);
    if (Aware) tile(7)[i] = tile(3)[i] & tile(3 + chosen)[i];
  }
  return nullptr;
}

/// The kernel of `where` for elements that are only their bytes.
Kernel bytes_kernel(const Type& element) {
  const Operation& where = *default_table().find("where").operation;
  const Tag tags[] = {LAM_TAG_BOOL, LAM_TAG_UINT64, LAM_TAG_UINT64};
  Kernel kernel = *where.resolve(tags);
  kernel.types = {kernel.types[0], element.get(), element.get(), element.get()};
  if (element.itemsize() != sizeof(uint64_t) || element.align() != alignof(uint64_t)) {
    const auto size = std::make_shared<int64_t>(element.itemsize());
    kernel.plain = Routine(choose_bytes<false>, size);
    kernel.aware = Routine(choose_bytes<true>, size);
  }
  return kernel;
}

/// Null unless both have elements of one type that the engine can move.
Array choose_in_tiles(const Value& condition, const Items& first, const Items& second) {
  Type element;
  bool numbers = true;
  for (const Items* items : {&first, &second}) {
    if (!items->array) continue;
    if (!has_only_elements(*items)) return {};
    numbers = numbers && is_number(tag_of(items->array));
  }
  if (numbers) {
    return apply("where", {condition, value_or_none(first.array), value_or_none(second.array)});
  }
  for (const Items* items : {&first, &second}) {
    if (!items->array) continue;
    const Type own = items->array.dtype().with_optional(false);
    if (!own.concrete() || own.itemsize() == 0 || items->array.is(LAM_ARRAY_COLUMNS) ||
        own.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR) ||
        (element && own != element)) {
      return {};
    }
    element = own;
  }
  const Array missing =
      first.array && second.array ? Array() : Array::empty(element.with_optional());
  return run_kernel(bytes_kernel(element), {condition, first.array ? first.array : missing,
                                            second.array ? second.array : missing});
}

/// Puts the items after those in `pool`, and returns their positions there, in their own shape.
Array add_to_pool(std::vector<Array>& pool, const Items& items) {
  if (!items.array) return {};
  const Nested nested = items_of(items.array, items.depth);
  const int64_t start = pool.empty() ? 0 : pool[0].shape()[0];
  const int64_t count = nested.values.shape()[0];
  const Array positions = new_positions(count);
  for_ranges(count, 0.5F, [&](int64_t first, int64_t end) {
    std::iota(data_of<int64_t>(positions) + first, data_of<int64_t>(positions) + end,
              start + first);
  });
  pool.push_back(nested.values);
  return with_levels(nested.levels, positions);
}

/// The engine broadcasts and chooses among the items' positions, and one gather follows.
Array choose_by_position(const Value& condition, const Items& first, const Items& second) {
  std::vector<Array> pool;
  const Array in_first = add_to_pool(pool, first);
  const Array in_second = add_to_pool(pool, second);
  const Array chosen =
      apply("where", {condition, value_or_none(in_first), value_or_none(in_second)});
  const Nested picks = items_of(chosen, chosen.ndim());
  return with_levels(
      picks.levels,
      gather(pool.size() == 1 ? pool[0] : call("concat", {Value::arrays(pool)}), picks.values));
}

/// The type of an item, with `var` for its ragged dimensions, and no `?` of its own.
Type item_pattern(const Items& items) {
  Type type = items.array.dtype();
  for (int32_t dim = items.array.ndim(); dim-- > items.depth;) {
    const int64_t extent = items.array.shape()[dim];
    lam_bool optional = 0;
    lam_array_dim_tag(items.array.get(), dim, &optional);
    type = extent != LAM_RAGGED ? Type::fixed(extent, type)
                                : Type::var(type).with_optional(optional != 0);
  }
  return type.with_optional(false);
}

}  // namespace

Array choose(const Value& condition, const Items& first, const Items& second) {
  if (Array result = choose_in_tiles(condition, first, second)) return result;
  return choose_by_position(condition, first, second);
}

Array keep_items(Items items, Array keep) {
  check_condition(keep);
  for (; !has_only_elements(items) && items.array.shape()[items.depth] != LAM_RAGGED;
       ++items.depth) {
    keep = keep(ellipsis, new_axis);
  }
  return choose(keep, items, {});
}

Items as_item_of(const Items& model, const Array& item) {
  if (*data_of<uint8_t>(missing_items({item, 0})) != 0) return {};
  // In a list of one, which broadcasts, an item keeps the `var` that it would lose if outermost.
  Builder builder;
  builder.begin_list().add(item).end();
  const Array list = builder.finish(Type::fixed(1, item_pattern(model)));
  return model.depth == 0 ? Items{list[0], 0} : Items{list, 1};
}

Array single_out(const Call& call) {
  const lam_value& out = call.value("out");
  if (out.kind == LAM_VALUE_NONE) return {};
  const std::span<const lam_array* const> arrays = arrays_of(out);
  if (arrays.size() != 1) fail(LAM_ERROR_TYPE, "out has {} arrays for 1 result", arrays.size());
  return Array::borrow(arrays[0]);
}

bool where_on_any_type(Call& call) {
  if (!call.is_none("dtype")) return false;
  check_condition(call.array("condition"));
  Items first = Items::elements(call.array("x1"));
  Items second = Items::elements(call.array("x2"));
  // A single value takes the other's type, as a host number does.
  if (first.array && second.array && (first.depth == 0) != (second.depth == 0)) {
    Items& single = first.depth == 0 ? first : second;
    const Items& other = first.depth == 0 ? second : first;
    // A text may be too long for fixed strings, so those become strings instead.
    if (tag_of(other.array) != LAM_TAG_FIXED_STRING) single = as_item_of(other, single.array);
  }
  call.give(deliver(choose(call.value("condition"), first, second), single_out(call), true));
  return true;
}

}  // namespace lamina
