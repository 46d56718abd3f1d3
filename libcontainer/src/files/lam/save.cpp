#include <algorithm>

#include "exchange/column.hpp"
#include "exchange/text.hpp"
#include "files/lam/lam.hpp"
#include "lamina/type_serial.h"

namespace lamina::files::lam {
namespace {

using exchange::Mask;

/// Writes columns in the order of their type's nodes. Whatever lies in a row that is not live,
/// because it or something around it is missing or inactive, is written as zeros.
class Saver {
 public:
  explicit Saver(SectionWriter& sections) : sections_(&sections) {}

  /// `source` is the view that the rows were made of. Only it knows how they are stored, since a
  /// copy on the way may have stored them otherwise.
  void column(Type type, Array rows, Mask live, const Array& source) {
    rows = plain(rows);
    const bool optional = type.optional();
    if (optional) {
      live = live & Mask::of(rows, live.size());
      write(Kind::kValidity, live.copy());
      rows = without_validity(rows);
      type = type.with_optional(false);
    }
    if (type.tag() == LAM_TAG_FIXED_DIM) {
      column(type.child(), exchange::merge_rows(rows), live.repeat(type.extent()), source);
    } else if (type.ndim() > 0) {
      // Lists that are not live are empty, unless their type sets their lengths.
      const bool set_lengths = !optional && !type.offsets().empty();
      const Unnested parts = unnest(set_lengths ? rows : live.hide_rest(rows));
      const Array offsets = exchange::from_zero(parts.offsets);
      const auto* bounds = static_cast<const int64_t*>(offsets.data());
      sections_->write(Kind::kOffsets, bounds, (live.size() + 1) * 8);
      column(type.child(), parts.values, live.spread(bounds), source);
    } else if (type.tag() == LAM_TAG_STRING || type.tag() == LAM_TAG_BYTES) {
      const exchange::PackedText packed = exchange::pack_text(rows, live);
      write(Kind::kOffsets, packed.offsets);
      write(Kind::kText, packed.text);
    } else if (is_plain(type) && !source.is(LAM_ARRAY_COLUMNS)) {
      values(type, rows, live);
    } else {
      sections_->write(source.is(LAM_ARRAY_COLUMNS) ? Kind::kColumns : Kind::kStructs);
      members(type, rows, live, source);
    }
  }

 private:
  void write(Kind kind, const Block& block) { sections_->write(kind, block.data(), block.size()); }

  void values(const Type& type, Array rows, const Mask& live) {
    if (rows.is(LAM_ARRAY_COLUMNS)) {
      auto options = default_options<lam_copy_options>();
      options.storage = LAM_STORAGE_STRUCTS;
      rows = live.hide_rest(rows).copy(&options);
    }
    const int64_t count = live.size();
    const int64_t size = type.datasize();
    const int64_t total = checked_mul(count, size);
    const Anatomy anatomy(type);
    const auto* data = static_cast<const std::byte*>(rows.data());
    Block clean;
    if (total > 0 && !(anatomy.solid() && live.full() && rows.is(LAM_ARRAY_C_CONTIGUOUS))) {
      clean = Block::allocate(total, LAM_BLOCK_ZEROED);
      const int64_t stride = rows.strides()[0];
      for (int64_t row = 0; row < count; ++row) {
        const int64_t first = row;
        while (row < count && live[row]) ++row;
        if (row == first) continue;
        anatomy.copy(clean.data() + first * size, size, data + first * stride, stride, row - first);
      }
      data = clean.data();
    }
    if (!anatomy.valid(data, size, count)) refuse(type);
    sections_->write(Kind::kValues, data, total);
  }

  void members(const Type& type, const Array& rows, const Mask& live, const Array& source) {
    if (exchange::is_wrapper(type)) {
      column(type.child(), content(rows), live, content(source));
      return;
    }
    if (type.tag() != LAM_TAG_UNION) {
      for (int64_t i = 0; i < type.child_count(); ++i) {
        column(type.child(i), rows[Key::field(i)], live, source[Key::field(i)]);
      }
      return;
    }
    const Array apart = exchange::members_apart(rows, live);
    const Array copied = tags(apart).copy();
    auto* active = static_cast<uint8_t*>(copied.data());
    for (int64_t row = 0; row < live.size(); ++row) {
      if (!live[row]) active[row] = 0;
      if (active[row] >= type.child_count()) refuse(type);
    }
    sections_->write(Kind::kTags, active, live.size());
    for (int64_t i = 0; i < type.child_count(); ++i) {
      column(type.child(i), member(apart, i),
             Mask::where(live.size(), [&](int64_t row) { return live[row] && active[row] == i; }),
             member(source, i));
    }
  }

  /// A file that could not be loaded is not written.
  [[noreturn]] static void refuse(const Type& type) {
    fail(LAM_ERROR_VALUE, "the array's memory holds a tag or a code that {} does not have",
         type.str());
  }

  SectionWriter* sections_;
};

/// The column whose one row is this array, which has no outermost fixed dimension.
Array one_row(const Array& array) {
  const Array whole = plain(array);
  if (whole.ndim() == 0 || whole.shape()[0] == LAM_RAGGED) return whole[new_axis];
  const Block bounds = Block::allocate(16, LAM_BLOCK_ZEROED);
  bounds.data<int64_t>()[1] = whole.length();
  return nest(exchange::frozen_offsets(bounds, 2), whole);
}

}  // namespace

void save(const Array& array, Output& output, const Request& /*request*/) {
  const bool fortran = array.is(LAM_ARRAY_F_CONTIGUOUS) && !array.is(LAM_ARRAY_C_CONTIGUOUS) &&
                       lam_array_dim_tag(array.get(), 0, nullptr) == LAM_TAG_FIXED_DIM;
  const Array stored = fortran ? array.transpose() : array;
  const Type type = stored.pattern();
  SectionWriter sections(output, fortran ? kFortranOrder : 0);
  const std::string serialized = string_from(lam_type_serialize, type.get());
  sections.write(Kind::kType, serialized.data(), std::ssize(serialized));
  // The whole array is the one row of a column. One more dimension could pass the limit, so a
  // fixed one that is there already serves instead.
  if (type.tag() == LAM_TAG_FIXED_DIM) {
    Saver(sections).column(type.child(), stored, Mask(type.extent()), stored);
  } else {
    Saver(sections).column(type, one_row(stored), Mask(1), stored);
  }
  sections.write(Kind::kEnd);
}

}  // namespace lamina::files::lam
