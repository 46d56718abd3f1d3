#include "functions/missing.hpp"

#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/device_job.hpp"
#include "engine/host.hpp"
#include "engine/line.hpp"
#include "engine/nested.hpp"
#include "engine/output.hpp"
#include "engine/plan.hpp"
#include "engine/tiles.hpp"
#include "lamina/strided.h"
#include "lamina/support/placement.hpp"
#include "registry/builtins.hpp"
#include "select/elements.hpp"
#include "select/indices.hpp"

namespace lamina {
namespace {

/// Bools of this shape, true where the bit is not set.
Array unset_bits(const Validity& bits, std::span<const int64_t> shape, Device device) {
  const Type bools = Type::primitive(LAM_TAG_BOOL);
  if (!bits.bitmap) return blank_array(bools, shape, device);
  if (bits.bitmap.device().processor()) {
    DeviceJob job(device, shape);
    return job.collect(job.negation(job.read(bits)));
  }
  Array result = new_array(bools.get(), shape);
  const int64_t count = element_count(shape);
  for (int64_t done = 0; done < count; done += kTile) {
    const int64_t step = std::min(kTile, count - done);
    uint64_t mask[(kTile + kTileSlack) / 64] = {};
    uint8_t tile[kTile + kTileSlack];
    lam_bits_read(mask, bits.bitmap.data(), bits.offset + done, 1, step);
    for (uint64_t& word : mask) word = ~word;
    tile_loops().expand(tile, mask, step);
    std::copy_n(tile, step, data_of<uint8_t>(result) + done);
  }
  return result.to_device(device);
}

/// A view of the levels' positions in a strided array of categoricals.
Array codes_of(const Array& categoricals) {
  lam_place data{};
  lam_array_places(categoricals.get(), &data, nullptr);
  return Array::wrap(Type::primitive(LAM_TAG_INT64), categoricals.shape(), data);
}

/// The elements of an argument, or its items along the axis if there is one.
Items read_items(const Call& call) {
  Array x = call.array("x");
  if (!x) x = Array::empty(Type("?bool"));
  if (call.is_none("axis")) return Items::elements(x);
  return {x, normalize_axis(call.integer("axis"), x.ndim()) + 1};
}

// ---- Filling ----

bool is_struct(const Type& type) {
  return type.tag() == LAM_TAG_RECORD || type.tag() == LAM_TAG_TUPLE;
}

bool has_optional_lists(const Array& array, int32_t dim) {
  lam_bool optional = 0;
  lam_array_dim_tag(array.get(), dim, &optional);
  return optional != 0;
}

/// Whether the items' type has room for a missing value, at their own level.
bool can_miss(const Items& items) {
  if (items.depth < items.array.ndim()) return has_optional_lists(items.array, items.depth);
  return has_optional_dtype(items.array) || na_level(items.array.dtype()) >= 0;
}

bool may_hold_missing(const Type& type) {
  bool found = type.is(LAM_TYPE_HAS_OPTIONAL) || na_level(type) >= 0;
  for (int64_t i = 0; !found && i < type.child_count(); ++i)
    found = may_hold_missing(type.child(i));
  return found;
}

/// Replaces whole items. A value with no more dimensions than an item is one item.
Array fill_items(const Items& x, const Array& value) {
  const int32_t depth = value.ndim() - (x.array.ndim() - x.depth);
  const bool is_single = depth <= 0;
  Items filler = is_single ? as_item_of(x, value) : Items{value, depth};
  if (!filler.array || (is_single && !can_miss(x))) return x.array.copy();
  if (const Type dtype = x.array.dtype(); !is_single && dtype.concrete()) {
    const bool holds_lists = x.depth < x.array.ndim();
    filler.array = value.copy(holds_lists ? dtype : dtype.with_optional(false));
  }
  Array result = choose(missing_items(x), filler, x);
  const Items chosen{result, result.ndim() - (x.array.ndim() - x.depth)};
  // Items that are fixed dimensions have no validity but that of their elements, which must stay.
  if ((can_miss(filler) && can_miss(x)) || !can_miss(chosen)) return result;
  const Nested nested = items_of(result, chosen.depth);
  return with_levels(nested.levels, without_validity(nested.values));
}

Array fill_elements(const Array& x, const Array& value);

/// The field lies under `depth` dimensions and the value under `value_depth`. A value with lists of
/// its own is for missing lists, and any other for missing elements.
Array fill_field(const Array& field, int32_t depth, Array value, int32_t value_depth) {
  const int32_t value_dims = value.ndim() - value_depth;
  for (int32_t dim = depth; value_dims > 0 && dim < field.ndim(); ++dim) {
    if (has_optional_lists(field, dim)) return fill_items({field, dim}, value);
  }
  std::vector<Key> key(value_depth, Slice{});
  key.insert(key.end(), std::max(field.ndim() - depth - value_dims, 0), new_axis);
  if (value_depth > 0) value = value.index(key);
  return fill_elements(field, value);
}

/// Which field of the value is for each field of x, or -1.
std::vector<int64_t> match_fields(const Type& x, const Type& value) {
  if (x.tag() != value.tag() ||
      (x.tag() == LAM_TAG_TUPLE && x.child_count() != value.child_count())) {
    fail(LAM_ERROR_TYPE, "{} cannot fill {}", value.str(), x.str());
  }
  std::vector<int64_t> sources(x.child_count(), -1);
  for (int64_t i = 0; i < value.child_count(); ++i) {
    const int64_t target = x.tag() == LAM_TAG_TUPLE ? i : x.find_child(value.child_name(i));
    if (target < 0) fail(LAM_ERROR_VALUE, "{} has no field '{}'", x.str(), value.child_name(i));
    sources[target] = i;
  }
  return sources;
}

/// Fills each field from the value's field of that name, or from the value if it has none.
Array fill_fields(const Array& x, const Array& value) {
  const Type dtype = x.dtype();
  const bool by_name = is_struct(value.dtype());
  const auto sources = by_name ? match_fields(dtype, value.dtype()) : std::vector<int64_t>();
  // Its shape is the result's, to which a value with dimensions may stretch the fields.
  const Array both_missing = apply(
      "bitwise_and", {missing_items(Items::elements(x)), missing_items(Items::elements(value))});
  const Nested frame = items_of(both_missing, both_missing.ndim());
  const Array everywhere = apply("logical_or", {both_missing, true});

  const auto column = [&](int64_t i) {
    Array field = x[Key::field(i)];
    const int32_t own_dims = field.ndim() - x.ndim();
    if (by_name ? sources[i] >= 0 : may_hold_missing(field.dtype())) {
      try {
        field = fill_field(field, x.ndim(), by_name ? value[Key::field(sources[i])] : value,
                           value.ndim());
      } catch (const Error& error) {
        const std::string name =
            dtype.tag() == LAM_TAG_TUPLE ? std::to_string(i) : std::string(dtype.child_name(i));
        throw Error(error.kind(), fmt::format("field '{}': {}", name, error.what()), error.code());
      }
    } else if (value.ndim() == 0) {
      field = field.copy();
    }
    if (value.ndim() > 0) {
      const Items items{field, field.ndim() - own_dims};
      field = choose(everywhere, items, items);
    }
    return items_of(field, field.ndim() - own_dims).values;
  };
  Array result = with_levels(frame.levels, from_members(dtype, frame.values.shape(), {}, column));
  if (!dtype.optional() || !has_optional_dtype(value)) return result;
  return keep_items(Items::elements(result), apply("logical_not", {both_missing}));
}

/// The result has the element type of x, even for numbers.
Array fill_elements(const Array& x, const Array& value) {
  return is_struct(x.dtype()) ? fill_fields(x, value) : fill_items(Items::elements(x), value);
}

/// Whether it is a host number that leaves numbers of this type as they are, and fits in that.
bool is_weak_filler(const lam_value& value, Tag tag) {
  return value.kind >= LAM_VALUE_BOOL && value.kind <= LAM_VALUE_COMPLEX &&
         promote_weak(tag, default_tag(value)) == tag && host_fits(value, tag);
}

/// A view of the numbers without their `?`, if filling would give just those. Otherwise null.
Array view_if_complete(const Call& call) {
  const Array x = call.array("x");
  const Tag tag = tag_of(x);
  if (!x || processor_of(x) || !call.is_none("dtype") || !call.is_none("out") ||
      x.dtype().with_optional(false).get() != number_type(tag) ||
      !is_weak_filler(call.value("value"), tag)) {
    return {};
  }
  const Array regular = plain(x);
  const Nested nested = split(regular, ragged_depth(regular));
  const Validity bits = validity(nested.values);
  const int64_t count = element_count(nested.values.shape());
  if (bits.bitmap && lam_bits_count(bits.bitmap.data(), bits.offset, 1, count) < count) return {};
  return join(nested.levels, without_validity(nested.values));
}

// ---- The functions ----

void is_missing(Call& call) {
  call.give(deliver(missing_items(read_items(call)), call.array("out")));
}

void mask(Call& call) {
  const Array keep = call.array("keep");
  const Items x = read_items(call);
  if (x.depth < x.array.ndim() || !is_number(tag_of(x.array))) {
    for (const Array& array : {x.array, keep})
      require_host(array.get(), "masking anything but numbers");
  }
  const Array result = keep_items(x, keep ? keep : Array::empty(Type("?bool")));
  call.give(deliver(result, call.array("out"), true));
}

}  // namespace

int64_t na_level(const Type& type) {
  return type.tag() == LAM_TAG_CATEGORICAL ? type.find_level({LAM_LEVEL_NA, 0, 0, nullptr, 0}) : -1;
}

Array missing_items(const Items& items) {
  const Array x = plain(items.array);
  const int32_t depth = items.depth;
  // Under the lists above that depth lie fixed dimensions, and then what is asked about.
  const std::span<const int64_t> shape = x.shape().first(depth);
  const auto lists =
      static_cast<int32_t>(shape.rend() - std::find(shape.rbegin(), shape.rend(), LAM_RAGGED));
  Nested nested = split(x, lists);
  for (Level& level : nested.levels) level = level.detached();
  const bool has_bits = depth == x.ndim() || x.shape()[depth] == LAM_RAGGED;
  const Array result =
      unset_bits(has_bits ? validity(nested.values) : Validity(),
                 nested.values.shape().first(depth - std::max(lists - 1, 0)), processor_of(x));
  if (const int64_t na = depth == x.ndim() ? na_level(x.dtype()) : -1; na >= 0) {
    apply("bitwise_or", {result, apply("equal", {codes_of(nested.values), na})}, result);
  }
  return join(nested.levels, result);
}

void fill_missing(Call& call) {
  const lam_value& given = call.value("x");
  const bool has_numbers =
      given.kind != LAM_VALUE_ARRAY || is_number(lam_type_tag(lam_array_dtype(array_of(given))));
  if (has_numbers && call.is_none("axis")) {
    Array view = call.flag("copy") ? Array() : view_if_complete(call);
    return view ? call.give(std::move(view)) : call_operation(call);
  }
  const Items x = read_items(call);
  if (has_numbers && x.depth == x.array.ndim()) return call_operation(call);

  if (!call.is_none("dtype")) fail(LAM_ERROR_TYPE, "dtype applies only to filling numbers");
  const Array out = single_out(call);
  const Array value = call.array("value");
  for (const Array& array : {x.array, value})
    require_host(array.get(), "filling anything but numbers");
  const Array result = !value                 ? x.array.copy()
                       : call.is_none("axis") ? fill_elements(x.array, value)
                                              : fill_items(x, value);
  call.give(deliver(result, out, true));
}

Array fill_missing_directly(std::span<const lam_value> arguments) {
  const lam_array* const x = arguments.size() == 2 ? lone_array(arguments.first(1)) : nullptr;
  Line line;
  // Bools are left to the kernel, which writes 1 for any byte but 0.
  if (!line.take(x) || !line.is_optional || line.tag == LAM_TAG_BOOL ||
      !line.is_dense(number_type(line.tag)) || !is_weak_filler(arguments[1], line.tag) ||
      exceeds_caches(2 * line.count * line.stride)) {
    return {};
  }
  const Scalar filler = host_scalar(arguments[1], line.tag);
  const Validity bits = validity(Array::borrow(x));
  Array result = new_array(line.type, line.shape);
  auto* const to = data_of<std::byte>(result);
  const int64_t cost = estimate_nanoseconds(line.count, 2 * line.stride, 0.05F);
  share_range(line.count, kTile, cost, [&](int64_t start, int64_t end) {
    uint64_t mask[(kTile + kTileSlack) / 64] = {};
    for (; start < end; start += kTile) {
      const int64_t count = std::min(kTile, end - start);
      lam_bits_read(mask, bits.bitmap.data(), bits.offset + start, 1, count);
      tile_loops().fill_missing(line.stride, to + start * line.stride,
                                line.data + start * line.stride, mask, &filler, count);
    }
  });
  return result;
}

bool equaln_on_any_type(Call& call) {
  const Array x = call.array("x1");
  const Array y = call.array("x2");
  if (!call.is_none("dtype")) return false;
  if (!x || !y) {
    call.give(deliver(missing_items(Items::elements(x ? x : y)), single_out(call), true));
    return true;
  }
  const lam_function& equal = default_table().find("equal");
  const lam_value operands[] = {call.value("x1"), call.value("x2")};
  Call comparison(equal, operands, {}, 1);
  equal.body(comparison);
  lam_array* result = nullptr;
  comparison.move_results(&result);
  const Array same = apply("fill_missing", {Array::adopt(result), false});

  const Array lacks_x = missing_items(Items::elements(x));
  const Array lacks_y = missing_items(Items::elements(y));
  const Array with_x = apply("greater", {same, lacks_y});
  call.give(apply("where", {lacks_x, lacks_y, with_x}, single_out(call)));
  return true;
}

void add_missing(Table& table) {
  const Parameter axis = parameter("axis", kAcceptsInt) = Value();
  table.add({.name = "is_missing",
             .family = "missing values",
             .description = "Whether each element is missing, or each item along an axis.",
             .parameters = {positional("x", kAcceptsOperand), axis, out_parameter()},
             .body = is_missing,
             .kernels = {"... * ?T -> ... * bool"},
             .on_devices = true});
  table.add(
      {.name = "mask",
       .family = "missing values",
       .description = "Each element, or item along an axis, made missing unless keep is true.",
       .parameters = {positional("x", kAcceptsOperand), parameter("keep", kAcceptsOperand), axis,
                      out_parameter()},
       .body = mask,
       .kernels = {"... * T, ... * bool -> ... * ?T"},
       .on_devices = true});
}

}  // namespace lamina
