// Types in C++.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "lamina/handle.hpp"
#include "lamina/type.h"
#include "lamina/type_build.h"

namespace lamina {

/// An immutable type, cheap to copy. lamina/type.h documents the accessors.
class Type : public Handle<Type, lam_type, lam_type_retain, lam_type_release> {
 public:
  Type() noexcept = default;
  explicit Type(std::string_view text) : Type(from(lam_type_parse, text.data(), text.size())) {}

  static Type primitive(int32_t tag, uint32_t flags = 0) noexcept {
    return adopt(const_cast<lam_type*>(lam_type_primitive(tag, flags)));
  }
  static Type fixed(int64_t extent, const Type& item) {
    return from(lam_type_new_fixed, extent, nullptr, item.get());
  }
  static Type fixed(int64_t extent, int64_t step, const Type& item) {
    return from(lam_type_new_fixed, extent, &step, item.get());
  }
  static Type var(const Type& item) { return from(lam_type_new_var, nullptr, 0, item.get()); }
  static Type var(std::span<const int64_t> offsets, const Type& item) {
    return from(lam_type_new_var, offsets.data(), std::ssize(offsets), item.get());
  }
  static Type array(const Type& item) { return from(lam_type_new_array, item.get()); }
  static Type tuple(std::span<const lam_member> members) {
    return from(lam_type_new_tuple, members.data(), std::ssize(members), nullptr);
  }
  static Type record(std::span<const lam_member> members) {
    return from(lam_type_new_record, members.data(), std::ssize(members), nullptr);
  }
  static Type union_of(std::span<const lam_member> members) {
    return from(lam_type_new_union, members.data(), std::ssize(members));
  }
  Type with_optional(bool optional = true) const {
    return from(lam_type_with_optional, get(), optional);
  }

  int32_t tag() const noexcept { return lam_type_tag(get()); }
  uint32_t flags() const noexcept { return lam_type_flags(get()); }
  /// Whether any of these LAM_TYPE_* bits is set.
  bool is(uint32_t bits) const noexcept { return (flags() & bits) != 0; }
  bool optional() const noexcept { return is(LAM_TYPE_OPTIONAL); }
  bool concrete() const noexcept { return is(LAM_TYPE_CONCRETE); }

  int64_t child_count() const noexcept { return lam_type_child_count(get()); }
  Type child(int64_t position = 0) const noexcept {
    return borrow(lam_type_child(get(), position));
  }
  std::string_view child_name(int64_t position) const noexcept {
    size_t size = 0;
    const char* data = lam_type_child_name(get(), position, &size);
    return {data, size};
  }
  int64_t find_child(std::string_view name) const noexcept {
    return lam_type_find_child(get(), name.data(), name.size());
  }
  int64_t child_offset(int64_t position) const noexcept {
    return lam_type_child_offset(get(), position);
  }

  std::string_view name() const noexcept {
    const char* text = lam_type_name(get());
    return text != nullptr ? text : "";
  }
  int64_t extent() const noexcept { return lam_type_extent(get()); }
  int64_t step() const noexcept { return lam_type_step(get()); }
  std::span<const int64_t> offsets() const noexcept {
    int64_t count = 0;
    const int64_t* data = lam_type_offsets(get(), &count);
    return {data, static_cast<size_t>(count)};
  }

  int32_t ndim() const noexcept { return lam_type_ndim(get()); }
  Type dtype() const noexcept { return borrow(lam_type_dtype(get())); }
  int64_t datasize() const noexcept { return lam_type_datasize(get()); }
  int64_t itemsize() const noexcept { return lam_type_itemsize(get()); }
  int64_t align() const noexcept { return lam_type_align(get()); }

  std::string str(int32_t style = LAM_STYLE_CANONICAL) const {
    return string_from(lam_type_print, get(), style);
  }
  uint64_t hash() const noexcept { return lam_type_hash(get()); }
  friend bool operator==(const Type& left, const Type& right) noexcept {
    return lam_type_equal(left.get(), right.get()) != 0;
  }
};

}  // namespace lamina
