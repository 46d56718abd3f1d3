#include <cstdlib>
#include <cstring>

#include "exchange/column.hpp"
#include "files/lam/lam.hpp"

namespace lamina::files::lam {
namespace {

template <size_t Size>
void copy_each(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
               int64_t count, size_t size = Size) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Size != 0 ? Size : size);
  }
}

}  // namespace

Anatomy::Anatomy(const Type& type)
    : size_(type.datasize()),
      is_union_(type.tag() == LAM_TAG_UNION),
      levels_(lam_type_level_count(type.get())) {
  if (size_ == 0) return;
  if (type.ndim() > 0) {
    Type inner = type;  // what lies under the innermost var dimension, whose items lie in a row
    for (Type dim = type; dim.ndim() > 0; dim = dim.child()) {
      if (dim.tag() == LAM_TAG_VAR_DIM) inner = dim.child();
    }
    const bool ragged = inner.get() != type.get();
    parts_.emplace_back(ragged ? inner : type.child());
    // The sign of a step decides the order of the items, but not which bytes they cover.
    spacing_ = ragged ? parts_[0].size_ : std::abs(type.step()) * type.itemsize();
    repeats_ = ragged ? size_ / spacing_ : spacing_ == 0 ? 1 : type.extent();
  } else {
    for (int64_t i = 0; i < type.child_count(); ++i) {
      parts_.emplace_back(type.child(i)).offset_ = type.child_offset(i);
    }
  }
  int64_t covered = 0;
  checked_ = is_union_ || levels_ > 0;
  for (const Anatomy& part : parts_) {
    if (!is_union_) covered += part.size_;
    solid_ = solid_ && part.solid_;
    checked_ = checked_ || part.checked_;
  }
  if (repeats_ > 1) covered = spacing_ == covered ? size_ : 0;
  solid_ = solid_ && (parts_.empty() || covered == size_);
}

void Anatomy::copy(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                   int64_t count) const {
  if (size_ == 0) return;
  if (solid_) {
    const auto size = static_cast<size_t>(size_);
    if (to_stride == size_ && from_stride == size_) {
      std::memcpy(to, from, static_cast<size_t>(count) * size);
    } else {
      const auto each = size == 8 ? copy_each<8> : size == 4 ? copy_each<4> : copy_each<0>;
      each(to, to_stride, from, from_stride, count, size);
    }
  } else if (is_union_) {
    for (int64_t i = 0; i < count; ++i) {
      const auto tag = static_cast<size_t>(to[i * to_stride] = from[i * from_stride]);
      if (tag >= parts_.size()) continue;  // `valid` will say so
      parts_[tag].copy(to + i * to_stride + 1, 0, from + i * from_stride + 1, 0, 1);
    }
  } else if (repeats_ > 1) {
    for (int64_t i = 0; i < count; ++i) {
      parts_[0].copy(to + i * to_stride, spacing_, from + i * from_stride, spacing_, repeats_);
    }
  } else {
    for (const Anatomy& part : parts_) {
      part.copy(to + part.offset_, to_stride, from + part.offset_, from_stride, count);
    }
  }
}

bool Anatomy::valid(const std::byte* data, int64_t stride, int64_t count) const {
  for (int64_t i = 0; checked_ && i < count; ++i) {
    const std::byte* value = data + i * stride;
    if (levels_ > 0) {
      if (exchange::load<uint64_t>(value) >= static_cast<uint64_t>(levels_)) return false;
    } else if (is_union_) {
      const auto tag = static_cast<size_t>(*value);
      if (tag >= parts_.size() || !parts_[tag].valid(value + 1, 0, 1)) return false;
    } else {
      for (const Anatomy& part : parts_) {
        if (!part.valid(value + part.offset_, spacing_, repeats_)) return false;
      }
    }
  }
  return true;
}

}  // namespace lamina::files::lam
