// Choosing between elements of any type, or between lists.
#pragma once

#include "registry/call.hpp"

namespace lamina {

/// The items of an array at a depth: what lies under that many leading dimensions. A null array
/// stands for a missing item.
struct Items {
  Array array;
  int32_t depth = 0;

  static Items elements(const Array& array) { return {array, array ? array.ndim() : 0}; }
};

/// A new array with the item of `first` where `condition` is true, of `second` where it is false,
/// and a missing one where it is missing. The dimensions above the items broadcast.
Array choose(const Value& condition, const Items& first, const Items& second);

/// A new array in which the items are missing unless `keep` is true. If they have fixed dimensions,
/// which cannot be missing, what lies under those is.
Array keep_items(Items items, Array keep);

/// One item, converted as assignment does to the type that the model's have.
Items as_item_of(const Items& model, const Array& item);

/// The `out` of an operation with one result, which may be given as a list; null if there is none.
Array single_out(const Call& call);

/// The fallback of `where`.
bool where_on_any_type(Call& call);

}  // namespace lamina
