#include "select/indices.hpp"

#include <atomic>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "lamina/strided.h"
#include "lamina/support/guard.hpp"
#include "select/on_device.hpp"

namespace lamina {

Integers::Integers(const Array& array, std::string_view role, Placement placement) : role_(role) {
  Nested nested = items_of(array, array.ndim());
  levels_ = std::move(nested.levels);
  count_ = nested.values.shape()[0];
  optional_ = has_optional_dtype(nested.values);
  if (placement == kWhereTheyAre && processor_of(array) && is_integer(tag_of(array))) {
    on_device_ = std::move(nested.values);
    return;
  }
  values_ = within_reach(nested.values, {});
  validity_ = lamina::validity(values_);
  bits_ = validity_.bitmap.data<const uint8_t>();
  const Tag tag = tag_of(values_);
  const bool has_values =
      count() != 0 && (!optional() || lam_bits_count(bits_, validity_.offset, 1, count()) != 0);
  if (!is_integer(tag) && (has_values || !is_number(tag))) {
    fail(LAM_ERROR_TYPE, "the {} must be integers, not {}", role, array.dtype().str());
  }
  if (optional()) values_ = without_validity(values_);
  if (!is_integer(tag) || values_.dtype().get() != number_type(tag) || !is_strided(values_)) {
    values_ = run_kernel(conversion_kernel(tag, LAM_TAG_INT64), {values_});
  }
  tag_ = tag_of(values_);
  data_ = data_of<const std::byte>(values_);
  stride_ = values_.strides()[0];
  for (int64_t i = 0; tag == LAM_TAG_UINT64 && i < count(); ++i) {
    if (const int64_t bits = (*this)[i]; bits < 0 && present(i)) {
      fail(LAM_ERROR_INDEX, "{} is out of range{}", static_cast<uint64_t>(bits), place(i));
    }
  }
}

int64_t Integers::narrow_at(const std::byte* at) const {
  switch (tag_) {
    case LAM_TAG_INT8: return load<int8_t>(at);
    case LAM_TAG_UINT8: return load<uint8_t>(at);
    case LAM_TAG_INT16: return load<int16_t>(at);
    case LAM_TAG_UINT16: return load<uint16_t>(at);
    default: return load<uint32_t>(at);
  }
}

Integers Integers::fetched() const {
  return on_device_ ? Integers(with_levels(levels_, on_device_), role_) : *this;
}

std::string Integers::place(int64_t i) const {
  return levels_.empty() ? "" : fmt::format(", at {} of the {}", describe_item(levels_, i), role_);
}

void Integers::fail_range(int64_t i, int64_t length) const {
  fail(LAM_ERROR_INDEX, "index {} is out of range for a length of {}{}", (*this)[i], length,
       place(i));
}

Level Integers::as_lengths() const {
  return make_level(count(), optional(), [&](int64_t i) {
    if (!present(i)) return kMissingList;
    const int64_t length = (*this)[i];
    if (length < 0) fail(LAM_ERROR_VALUE, "a count cannot be {}{}", length, place(i));
    return length;
  });
}

/// Whether they can be used as they lie.
bool Integers::are_positions(int64_t extent) const {
  if (optional() || tag_ != LAM_TAG_INT64 || stride_ != sizeof(int64_t) ||
      reinterpret_cast<uintptr_t>(data_) % alignof(int64_t) != 0) {
    return false;
  }
  std::atomic<bool> ready = true;
  for_ranges(count(), 0.4F, [&](int64_t first, int64_t end) {
    // The sign bit is set by an index below 0 or past the last, with no branch in the way.
    uint64_t signs = 0;
    const auto last = static_cast<uint64_t>(extent - 1);
    const auto* indices = reinterpret_cast<const uint64_t*>(data_);
#pragma GCC unroll 4
    for (int64_t i = first; i < end; ++i) signs |= indices[i] | (last - indices[i]);
    if (signs >> 63 != 0) ready = false;
  });
  return ready;
}

Picks Integers::picks(int64_t extent) const {
  if (on_device_) {
    const Array checked = positions_on_device(on_device_, extent);
    return checked ? Picks::listed(checked, optional())
                   : fetched().picks(extent);  // which names the fault
  }
  if (are_positions(extent)) return Picks::listed(values_);
  const auto formula = [own = *this, extent](int64_t first, std::span<int64_t> positions) {
    lam_convert(number_type(LAM_TAG_INT64), positions.data(), sizeof(int64_t),
                number_type(own.tag_), own.data_ + first * own.stride_, own.stride_,
                std::ssize(positions));
    const bool may_miss = own.optional();
    for (int64_t i = first; int64_t& position : positions) {
      position += position < 0 ? extent : 0;
      if (may_miss && !own.present(i)) {
        position = kGap;
      } else if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(extent)) {
        own.fail_range(i, extent);
      }
      ++i;
    }
  };
  return Picks::checked(count(), formula, optional());
}

}  // namespace lamina
