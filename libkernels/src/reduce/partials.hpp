// The partial results of reductions that are more than one fold, and the types that reductions use.
#pragma once

#include "reduce/reduction.hpp"

namespace lamina {

/// int64 or uint64 for bools and integers, and any other type itself.
constexpr Tag widest_integer(Tag tag) {
  if (sort_of(tag) > Sort::kIntegral) return tag;
  return is_unsigned(tag) ? LAM_TAG_UINT64 : LAM_TAG_INT64;
}

/// The widest type of a number's family.
constexpr Tag widest(Tag tag) {
  if (is_complex(tag)) return LAM_TAG_COMPLEX128;
  return is_float(tag) ? LAM_TAG_FLOAT64 : widest_integer(tag);
}

constexpr Tag summed_in(Tag tag) { return working_tag(widest_integer(tag)); }

/// The type in which numbers are compared, or 0 if they have no order.
constexpr Tag ordered_in(Tag tag) {
  if (is_complex(tag)) return 0;
  return tag == LAM_TAG_BOOL ? LAM_TAG_UINT8 : working_tag(tag);
}

/// The numbers as `dtype`, unless reading them as `accumulator` comes to the same.
Array narrowed(const Array& x, Tag dtype, Tag accumulator);

/// Throws unless every result has an element or can be missing.
void require_elements(const Reduction& reduction, const Array& x);

/// `tag` is that of a float or a complex number.
Array means(Reduction& reduction, Tag tag);
/// By the distances from the means. They are NaN unless the count is more than `correction`.
Array variances(Reduction& reduction, Tag tag, double correction);

/// As `widest(tag)`. Floats multiply from first to last: in any other grouping, one part could
/// overflow and meet another's zero.
Array products(const Reduction& reduction, Tag tag);

/// Where the first greatest or least element lies, or the first NaN, as int64. It is 0 if there
/// are no elements. `tag` is `ordered_in` of theirs.
Array extreme_positions(const Reduction& reduction, Tag tag, bool greatest);

/// As int64.
Array nonzero_counts(const Reduction& reduction);
/// `any` if `decisive` is true, and `all` if it is false.
Array truths(const Reduction& reduction, bool decisive);

}  // namespace lamina
