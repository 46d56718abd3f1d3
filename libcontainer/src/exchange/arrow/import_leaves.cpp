#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <string>
#include <unordered_map>

#include "exchange/arrow/importer.hpp"
#include "exchange/column.hpp"
#include "exchange/text.hpp"
#include "lamina/reader.hpp"

namespace lamina::exchange {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101U;

/// Packs `value(piece, i, row)` for the live rows.
Array copy_text(const Rows& rows, const Mask& live, const auto& value) {
  const PackedText packed = pack_values(rows.size(), [&](const auto& visit) {
    rows.each([&](const Piece& piece, int64_t first) {
      for (int64_t i = 0; i < piece.length; ++i) {
        visit(live[first + i] ? value(piece, i, first + i) : std::string_view());
      }
    });
  });
  return located(rows.field(), [&] {
    return unpack_text<int64_t>(Type::primitive(rows.field().tag), packed.offsets.data(),
                                packed.text, live);
  });
}

/// The buffers of a view array are its bitmap, its slots, its texts, and the sizes of those.
int64_t text_count(const Piece& piece) { return piece.array->n_buffers - 3; }

int64_t text_size(const Piece& piece, int64_t position) {
  const std::byte* sizes = piece.buffer(piece.array->n_buffers - 1);
  if (sizes == nullptr || piece.buffer(2 + position) == nullptr) return 0;
  return std::max<int64_t>(load<int64_t>(sizes, position), 0);
}

/// The distinct values of the dictionaries of all chunks, in the order of their first appearance.
class Levels {
 public:
  static constexpr int64_t kNull = -1;

  /// Appends each value's code to `codes`. False if one of them can be no level.
  bool add(const Array& values, std::vector<int64_t>& codes) {
    Reader reader(values);
    reader.next();
    for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
         event = &reader.next()) {
      if (event->kind == LAM_EVENT_MISSING) {
        codes.push_back(kNull);
      } else if (event->kind == LAM_EVENT_STRING) {
        codes.push_back(code(LAM_LEVEL_TEXT, event->data, event->size));
      } else if (!add_numbers(*event, codes)) {
        return false;
      }
    }
    return true;
  }
  std::span<const lam_level> all() const noexcept { return levels_; }

  /// Puts them in ascending order, and returns the new code for each old one.
  std::vector<int64_t> sort() {
    std::vector<int64_t> order(levels_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, level_precedes, [&](int64_t code) { return levels_[code]; });
    const std::vector<lam_level> old = levels_;
    std::vector<int64_t> recode(order.size());
    for (int64_t code = 0; code < std::ssize(order); ++code) {
      levels_[code] = old[order[code]];
      recode[order[code]] = code;
    }
    return recode;
  }

 private:
  bool add_numbers(const lam_event& event, std::vector<int64_t>& codes) {
    const bool real = event.kind == LAM_EVENT_FLOATS;
    for (int64_t i = 0; i < event.count; ++i) {
      if (event.present != nullptr && event.present[i] == 0) {
        codes.push_back(kNull);
        continue;
      }
      const auto bits = load<int64_t>(event.data, i);
      // A negative zero would be the same level as zero.
      if (real && (!std::isfinite(std::bit_cast<double>(bits)) || bits == INT64_MIN)) return false;
      if (event.kind == LAM_EVENT_UINTS && bits < 0) return false;
      codes.push_back(code(real ? LAM_LEVEL_FLOAT : LAM_LEVEL_INTEGER, &bits, sizeof bits));
    }
    return true;
  }

  int64_t code(int64_t kind, const void* data, size_t size) {
    const auto [entry, added] = codes_.try_emplace(
        std::string(std::string_view(static_cast<const char*>(data), size)), std::ssize(levels_));
    if (added) {
      lam_level level{kind, 0, 0, nullptr, 0};
      if (kind == LAM_LEVEL_INTEGER) level.integer = load<int64_t>(data);
      if (kind == LAM_LEVEL_FLOAT) level.real = load<double>(data);
      if (kind == LAM_LEVEL_TEXT) level = {kind, 0, 0, entry->first.data(), size};
      levels_.push_back(level);
    }
    return entry->second;
  }

  std::unordered_map<std::string, int64_t> codes_;  // by the value's bytes, which levels point to
  std::vector<lam_level> levels_;
};

/// Whether two arrays without children are the same memory, as a stream's dictionaries often are.
bool same_values(const ArrowArray& left, const ArrowArray& right) {
  return left.length == right.length && left.offset == right.offset &&
         left.null_count == right.null_count && left.n_buffers == right.n_buffers &&
         std::equal(left.buffers, left.buffers + left.n_buffers, right.buffers);
}

}  // namespace

Array Importer::booleans(const Rows& rows) const {
  const Block block = Block::allocate(rows.size(), LAM_BLOCK_ZEROED);
  auto* values = block.data<uint8_t>();
  rows.each([&](const Piece& piece, int64_t first) {
    if (piece.array == nullptr) return;
    const auto* bits = reinterpret_cast<const uint8_t*>(piece.buffer(1));
    uint8_t* target = values + first;
    for (int64_t bit = piece.start, end = bit + piece.length; bit < end;) {
      if (bit % 8 != 0 || end - bit < 8) {
        *target++ = bits[bit >> 3] >> (bit & 7) & 1;
        ++bit;
        continue;
      }
      // Byte i keeps bit i of its copy, and the sum carries that to the byte's top.
      const uint64_t kept = (bits[bit >> 3] * kEachByte) & 0x8040201008040201U;
      const uint64_t eight = ((kept + 0x7F * kEachByte) >> 7) & kEachByte;
      std::memcpy(target, &eight, sizeof eight);
      target += 8;
      bit += 8;
    }
  });
  return column_in(block, Type::primitive(LAM_TAG_BOOL), rows.size());
}

Array Importer::fixed_width(const Rows& rows, const Type& dtype) const {
  const int64_t width = rows.field().width;
  const int64_t size = checked_mul(rows.size(), width);
  if (size == 0) return Array::empty(dtype, {rows.size()});
  if (const Piece* piece = shareable(rows)) {
    return column_in(share(piece->buffer(1) + piece->start * width, size), dtype, rows.size());
  }
  const Block block = Block::allocate(size);
  rows.each([&](const Piece& piece, int64_t first) {
    std::byte* target = block.data() + first * width;
    if (piece.array == nullptr) {
      std::fill_n(target, piece.length * width, std::byte{0});
    } else if (piece.length > 0) {
      std::copy_n(piece.buffer(1) + piece.start * width, piece.length * width, target);
    }
  });
  return column_in(block, dtype, rows.size());
}

template <class Offset>
Array Importer::text(const Rows& rows, const Mask& live) const {
  const auto offset = [](const Piece& piece, int64_t i) -> int64_t {
    return load<Offset>(piece.buffer(1), piece.start + i);
  };
  rows.each([&](const Piece& piece, int64_t first) {
    if (piece.array == nullptr || piece.length == 0) return;
    rows.check_offsets<Offset>(piece, first);
    if (piece.buffer(2) == nullptr && offset(piece, piece.length) != 0) {
      rows.field().malformed("its buffer 2 is NULL");
    }
  });
  if (const Piece* piece = shareable(rows); piece != nullptr && piece->buffer(2) != nullptr) {
    return located(rows.field(), [&] {
      return unpack_text<Offset>(Type::primitive(rows.field().tag),
                                 piece->buffer(1) + piece->start * int64_t{sizeof(Offset)},
                                 share(piece->buffer(2), offset(*piece, piece->length)), live);
    });
  }
  return copy_text(rows, live, [&](const Piece& piece, int64_t i, int64_t /*row*/) {
    const auto* characters = reinterpret_cast<const char*>(piece.buffer(2));
    return std::string_view(characters + offset(piece, i), characters + offset(piece, i + 1));
  });
}

template Array Importer::text<int32_t>(const Rows&, const Mask&) const;
template Array Importer::text<int64_t>(const Rows&, const Mask&) const;

Array Importer::text_views(const Rows& rows, const Mask& live) const {
  const Piece* whole = shareable(rows);
  // Arrow allows anything in a null's slot, but Lamina can uncover it, so it must be empty.
  for (int64_t row = 0; whole != nullptr && !live.full() && row < rows.size(); ++row) {
    if (live[row]) continue;
    const auto* words = whole->buffer(1) + (whole->start + row) * int64_t{sizeof(lam_slot)};
    if ((load<uint64_t>(words, 0) | load<uint64_t>(words, 1)) != 0) whole = nullptr;
  }
  if (whole != nullptr && is_aligned(whole->buffer(1), 8)) {
    std::vector<Block> blocks;
    std::vector<const lam_block*> handles;
    for (int64_t i = 0; i < text_count(*whole); ++i) {
      const int64_t size = text_size(*whole, i);
      blocks.push_back(size > 0 ? share(whole->buffer(2 + i), size) : Block::allocate(0));
      handles.push_back(blocks.back().get());
    }
    constexpr int64_t kSlot = sizeof(lam_slot);
    const Block slots = share(whole->buffer(1) + whole->start * kSlot, rows.size() * kSlot);
    const lam_place place{slots.get(), 0, nullptr};
    return located(rows.field(), [&] {
      return Array::from(lam_array_from_slots, lam_type_primitive(rows.field().tag, 0), rows.size(),
                         &place, nullptr, handles.data(), std::ssize(handles), 0U);
    });
  }
  return copy_text(rows, live, [&](const Piece& piece, int64_t i, int64_t row) {
    const auto slot = load<lam_slot>(piece.buffer(1), piece.start + i);
    const std::byte* value = piece.buffer(1) + (piece.start + i) * int64_t{sizeof slot} + 4;
    if (slot.size < 0 || slot.size > kInlineText) {
      if (slot.size < 0 || slot.block < 0 || slot.block >= text_count(piece) || slot.offset < 0 ||
          int64_t{slot.offset} + slot.size > text_size(piece, slot.block)) {
        rows.field().malformed("value {} lies outside its buffer", row);
      }
      value = piece.buffer(2 + slot.block) + slot.offset;
    }
    return std::string_view(reinterpret_cast<const char*>(value), static_cast<size_t>(slot.size));
  });
}

int64_t dictionary_index(const Field& field, const Piece& piece, int64_t i, int64_t first) {
  const int64_t index = load_integer(field.tag, piece.buffer(1), piece.start + i);
  const int64_t size = piece.array->dictionary->length;
  if (index < 0 || index >= size) {
    field.malformed("row {} has index {}, but its dictionary has {} values", first + i, index,
                    size);
  }
  return index;
}

Array Importer::categorical(const Rows& rows, const Mask& visible, bool optional) const {
  const Field& field = rows.field();
  const Field& entry = field.children[0];
  if (entry.layout != Layout::kNumber && entry.tag != LAM_TAG_STRING) return {};

  const Mask live = visible & valid_rows(rows);
  const Block block = Block::allocate(checked_mul(rows.size(), 8), LAM_BLOCK_ZEROED);
  auto* codes = block.data<int64_t>();
  Levels levels;
  std::vector<int64_t> recode;
  const ArrowArray* current = nullptr;
  bool usable = true;
  rows.each([&](const Piece& piece, int64_t first) {
    if (piece.array == nullptr || !usable) return;
    const ArrowArray* dictionary = piece.array->dictionary;
    Rows entries(entry);
    entries.add(dictionary, 0, dictionary->length);
    if (current == nullptr || !same_values(*current, *dictionary)) {
      current = dictionary;
      recode.clear();
      usable = levels.add(column(entries, Mask(entries.size())), recode);
    }
    for (int64_t i = 0; usable && i < piece.length; ++i) {
      if (live[first + i]) codes[first + i] = recode[dictionary_index(field, piece, i, first)];
    }
  });
  if (!usable || levels.all().empty()) return {};

  // A categorical compares by the order of its levels, and such a dictionary by its values.
  if (!field.ordered) recode = levels.sort();
  const Mask present = Mask::where(rows.size(), [&](int64_t row) {
    const bool null = !live[row] || codes[row] == Levels::kNull;
    codes[row] = null ? 0 : field.ordered ? codes[row] : recode[codes[row]];
    return !null;
  });
  const Type dtype =
      Type::from(lam_type_new_categorical, levels.all().data(), std::ssize(levels.all()));
  const Array values = column_in(block, dtype, rows.size());
  optional = optional || present.absent() > visible.absent();
  return optional ? with_validity(values, present.bits()) : values;
}

}  // namespace lamina::exchange
