// Taking items along the first dimension, for every element type and storage.
#pragma once

#include "select/picks.hpp"

namespace lamina {

/// A new, compact array whose item i is the item of `source` that pick i names:
/// `gather(x, Picks::listed(order))`, `gather(x, Picks::masked(Mask(keep)))`.
///
/// A gap gives a missing item or, since a fixed dimension cannot be missing, missing elements.
/// Strings share their text blocks with the source. Structs that hold pointers or validity bits
/// come back as columns, and `array` dimensions above the element as `var`.
Array gather(const Array& source, const Picks& picks);

/// The same by a user's integers in one dimension, which are checked, may count from the end and
/// may be missing.
Array gather(const Array& source, const Array& indices);

/// The same as the first, but a gap gives a zero, an empty string or an empty list, and the type
/// gains no `?`.
Array gather_or_blank(const Array& source, const Picks& picks);

}  // namespace lamina
