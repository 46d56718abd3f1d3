#include "registry/list_slabs.hpp"

#include <algorithm>
#include <vector>

#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "reduce/slabs.hpp"

namespace lamina {
namespace {

constexpr int64_t kLeastRows = 1 << 14;

/// `N * var * T`, with many lists of numbers, none of which can be missing.
bool has_many_lists(const lam_array* array) {
  if (lam_array_strides(array) != nullptr || lam_array_ndim(array) != 2) return false;
  const int64_t* const shape = lam_array_shape(array);
  lam_bool is_optional = 0;
  return shape[0] >= kLeastRows && lam_array_dim_tag(array, 1, &is_optional) == LAM_TAG_VAR_DIM &&
         is_optional == 0 && is_number(lam_type_tag(lam_array_dtype(array)));
}

/// Whether they must be packed, and lie in so much memory that the copy may be large.
bool needs_slabs(const Array& lists) {
  lam_place data{};
  const Array first = lists[0];
  if (lam_array_places(first.get(), &data, nullptr) == 0 ||
      lam_block_size(data.block) <= 2 * slab_size() * size_of(tag_of(lists))) {
    return false;
  }
  const Array some = lists[Slice{0, 2}];
  return plain(some).get() != some.get();
}

bool keeps_rows_apart(const Call& call) {
  const lam_function& function = call.function();
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    const lam_value& value = *call.values()[i];
    const std::string_view name = function.parameters[i].name;
    if (name == "out" && value.kind != LAM_VALUE_NONE) return false;
    if (name == "copy" && value.integer == 0) return false;
    if (name != "axis" || (value.kind == LAM_VALUE_NONE && function.operation)) continue;
    if (value.kind != LAM_VALUE_INT || (value.integer != 1 && value.integer != -1)) return false;
  }
  return true;
}

/// The first operand that is to be packed, if the others can be cut as that is. Otherwise null.
Array find_view(const Call& call) {
  Array view;
  const std::span values(call.values(), call.function().parameters.size());
  for (const lam_value* value : values) {
    if (view || value->kind != LAM_VALUE_ARRAY || !has_many_lists(array_of(*value))) continue;
    view = Array::borrow(array_of(*value));
    if (!needs_slabs(view)) view = {};
  }
  const auto can_be_cut = [&](const lam_value* value) {
    if (value->kind != LAM_VALUE_ARRAY) return true;
    const Array array = Array::borrow(array_of(*value));
    return is_strided(array)
               ? array.ndim() < 2 || (array.ndim() == 2 && array.shape()[0] == view.shape()[0])
               : has_many_lists(array.get()) && array.shape()[0] == view.shape()[0];
  };
  return view && std::ranges::all_of(values, can_be_cut) ? view : Array();
}

/// The function's result for some rows of the operands.
Array call_on_rows(const lam_function& function, std::span<const lam_value> given,
                   std::span<const lam_named> given_named, const Slice& rows) {
  std::vector<lam_value> arguments(given.begin(), given.end());
  std::vector<lam_named> named(given_named.begin(), given_named.end());
  std::vector<Array> slabs;
  const auto cut = [&](lam_value& value) {
    if (value.kind != LAM_VALUE_ARRAY || lam_array_ndim(array_of(value)) != 2) return;
    value.data = slabs.emplace_back(Array::borrow(array_of(value))[rows]).get();
  };
  for (lam_value& value : arguments) cut(value);
  for (lam_named& argument : named) cut(argument.value);
  Call call(function, arguments, named, 1);
  function.body(call);
  lam_array* result = nullptr;
  call.move_results(&result);
  return Array::adopt(result);
}

/// Null if a slab's result proves to have another form.
Array join_slabs(const Array& view, const auto& result_for) {
  const Array offsets = offsets_of_lists(view);
  const Ranges rows{view.shape()[0], 1, offsets_of(offsets).data()};
  if (rows.total() <= 2 * slab_size()) return {};
  Array values;
  bool has_lists = false;
  bool fits = true;
  for_row_slabs(rows, [&](int64_t first, const Ranges& some) {
    if (!fits) return;
    Array part = result_for(Slice{first, first + some.count});
    has_lists = ragged_depth(part) > 0;
    if (has_lists) part = unnest(part).values;
    const Slice place = has_lists ? Slice{rows.at(first), rows.at(first + some.count)}
                                  : Slice{first, first + some.count};
    Ints shape(part.shape());
    fits = shape[0] == (has_lists ? some.total() : some.count) && is_number(tag_of(part)) &&
           (!values || values.dtype() == part.dtype());
    if (!fits) return;
    shape[0] = has_lists ? rows.total() : rows.count;
    if (!values) values = new_array(part.dtype().get(), std::span<const int64_t>(shape));
    values[place].assign(part);
  });
  return !fits ? Array() : has_lists ? nest(offsets, values) : values;
}

}  // namespace

bool call_by_list_slabs(Call& call, std::span<const lam_value> arguments,
                        std::span<const lam_named> named) {
  const Array view = find_view(call);
  if (!view || !keeps_rows_apart(call)) return false;
  Array result;
  try {
    result = join_slabs(view, [&](const Slice& rows) {
      return call_on_rows(call.function(), arguments, named, rows);
    });
  } catch (const Error& error) {
    // The whole call finds the same fault, and names its place among all the rows.
    if (error.kind() == LAM_ERROR_CANCELLED || error.kind() == LAM_ERROR_MEMORY) throw;
  }
  if (!result) return false;
  call.give(std::move(result));
  return true;
}

}  // namespace lamina
