#include "engine/host.hpp"

#include <cmath>
#include <cstring>

#include "engine/arrays.hpp"
#include "lamina/reader.hpp"
#include "lamina/strided.h"
#include "lamina/support/guard.hpp"
#include "registry/call.hpp"

namespace lamina {
namespace {

/// A host number as it lies in its lam_value.
struct Stored {
  Tag tag;
  const void* data;
};

Stored stored(const lam_value& value) {
  switch (value.kind) {
    case LAM_VALUE_INT: return {LAM_TAG_INT64, &value.integer};
    case LAM_VALUE_UINT: return {LAM_TAG_UINT64, &value.integer};
    case LAM_VALUE_COMPLEX: return {LAM_TAG_COMPLEX128, &value.real};
    default: return {LAM_TAG_FLOAT64, &value.real};
  }
}

}  // namespace

bool host_fits(const lam_value& value, Tag tag) {
  if (value.kind == LAM_VALUE_NONE || value.kind == LAM_VALUE_BOOL) return true;
  if (value.kind == LAM_VALUE_BIG_INT && (is_integer(tag) || std::isinf(value.real))) return false;
  const Stored from = stored(value);
  return lam_find_unfit(number_type(tag), number_type(from.tag), from.data, 0, 1) < 0;
}

Scalar host_scalar(const lam_value& value, Tag tag) {
  Scalar result{};
  if (value.kind == LAM_VALUE_FLOAT && tag == LAM_TAG_FLOAT64) {
    std::memcpy(&result, &value.real, sizeof value.real);
  } else if (value.kind == LAM_VALUE_INT && tag == LAM_TAG_INT64) {
    std::memcpy(&result, &value.integer, sizeof value.integer);
  } else if (value.kind == LAM_VALUE_INT && tag == LAM_TAG_FLOAT64) {
    const auto real = static_cast<double>(value.integer);
    std::memcpy(&result, &real, sizeof real);
  } else if (value.kind == LAM_VALUE_BOOL) {
    const bool truth = value.integer != 0;
    lam_convert(number_type(tag), &result, 0, number_type(LAM_TAG_BOOL), &truth, 0, 1);
  } else if (value.kind != LAM_VALUE_NONE) {
    if (tag != LAM_TAG_BOOL && !host_fits(value, tag)) {
      fail_with_code(LAM_CODE_OVERFLOW, "the number {} does not fit in {}", describe(value),
                     name_of(tag));
    }
    const Stored from = stored(value);
    lam_convert(number_type(tag), &result, 0, number_type(from.tag), from.data, 0, 1);
  }
  return result;
}

Array host_array(const lam_value& value, Tag tag) {
  if (value.kind == LAM_VALUE_NONE) return Array::empty(Type::primitive(tag, LAM_TYPE_OPTIONAL));
  const Scalar scalar = host_scalar(value, tag);
  Array array = new_array(number_type(tag), {});
  std::memcpy(array.data(), &scalar, size_of(tag));
  return array;
}

lam_value host_value(const Array& scalar) {
  if (scalar.ndim() != 0 || !is_number(tag_of(scalar))) {
    fail(LAM_ERROR_TYPE, "expected one number, not {}", scalar.pattern().str());
  }
  Reader reader(scalar);
  const lam_event& event = reader.next();
  if (event.kind == LAM_EVENT_MISSING || (event.present != nullptr && event.present[0] == 0)) {
    return Value();
  }
  const auto* reals = static_cast<const double*>(event.data);
  switch (event.kind) {
    case LAM_EVENT_BOOLS: return Value(*static_cast<const uint8_t*>(event.data) != 0);
    case LAM_EVENT_INTS: return Value(*static_cast<const int64_t*>(event.data));
    case LAM_EVENT_UINTS: return Value(*static_cast<const uint64_t*>(event.data));
    case LAM_EVENT_FLOATS: return Value(reals[0]);
    default: return {LAM_VALUE_COMPLEX, nullptr, 0, 0, reals[0], reals[1]};
  }
}

Tag common_tag(std::span<const lam_value* const> operands) {
  CommonTag common;
  for (const lam_value* operand : operands) {
    if (operand->kind == LAM_VALUE_ARRAY) {
      const Tag tag = lam_type_tag(lam_array_dtype(array_of(*operand)));
      if (!is_number(tag)) return 0;
      common.add_array(tag);
    } else {
      common.add_host(*operand);
    }
  }
  return common.get();
}

}  // namespace lamina
