// Host numbers: the weak scalars among a call's arguments.
#pragma once

#include <algorithm>
#include <span>

#include "engine/numbers.hpp"
#include "lamina/function.hpp"

namespace lamina {

/// Room for a number of any type.
struct alignas(16) Scalar {
  std::byte bytes[16];
};

/// The type that a host number has on its own. None, which has no say in promotion, is a bool.
constexpr Tag default_tag(const lam_value& value) {
  switch (value.kind) {
    case LAM_VALUE_INT:
    case LAM_VALUE_BIG_INT: return LAM_TAG_INT64;
    case LAM_VALUE_UINT: return value.integer < 0 ? LAM_TAG_UINT64 : LAM_TAG_INT64;
    case LAM_VALUE_FLOAT: return LAM_TAG_FLOAT64;
    case LAM_VALUE_COMPLEX: return LAM_TAG_COMPLEX128;
    default: return LAM_TAG_BOOL;
  }
}

/// Whether the type holds the number, or a rounding of it that is finite if the number is.
bool host_fits(const lam_value& value, Tag tag);

/// The number in that type; a bool is its truth, and None is zero. Throws if it does not fit.
Scalar host_scalar(const lam_value& value, Tag tag);

/// The same as an array without dimensions, which for None is missing.
Array host_array(const lam_value& value, Tag tag);

/// The number that an array without dimensions holds, as a host number.
lam_value host_value(const Array& scalar);

/// Finds the type that numbers of arrays and of the host have together.
class CommonTag {
 public:
  void add_array(Tag tag) { strong_ = strong_ == 0 ? tag : promote(strong_, tag); }
  void add_host(const lam_value& number) { weak_ = std::max(weak_, default_tag(number)); }
  Tag get() const { return strong_ == 0 ? weak_ : promote_weak(strong_, weak_); }

 private:
  Tag strong_ = 0;
  Tag weak_ = LAM_TAG_BOOL;
};

/// That type for these operands, or 0 if one is not a number.
Tag common_tag(std::span<const lam_value* const> operands);

}  // namespace lamina
