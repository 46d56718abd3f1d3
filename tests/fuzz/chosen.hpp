// Arrays, keys and views that an input chooses.
#pragma once

#include <functional>
#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/values.hpp"

namespace lamina::fuzz {

/// Mostly numbers: dense, optional or ragged, and some of them extreme.
Array choose_array(Choices& choices);
const char* choose_dtype(Choices& choices);
std::vector<int64_t> choose_integers(Choices& choices);
Key choose_key_item(Choices& choices);
std::vector<Key> choose_key(Choices& choices);

/// A call of lamina/view.h or lamina/parts.h whose result does not depend on the layout.
using View = std::function<Array(const Array&)>;
View choose_view(Choices& choices);

/// If the key has only integers, slices and new axes, it gave `result` as it would on plain lists.
void check_indexing(const Array& array, const std::vector<Key>& key, const Array& result);

}  // namespace lamina::fuzz
