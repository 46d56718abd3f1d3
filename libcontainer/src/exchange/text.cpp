#include "exchange/text.hpp"

#include <atomic>
#include <cstddef>
#include <cstring>
#include <vector>

#include "exchange/column.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::exchange {
namespace {

// A slot's offset has 31 bits, so longer text is seen through blocks that begin this far apart.
constexpr int kWindowBits = 30;
constexpr int64_t kWindow = int64_t{1} << kWindowBits;

constexpr int64_t kTaskRows = 8192;
constexpr int64_t kRowNanoseconds = 8;

bool needs_alignment(const Type& dtype) { return lam_type_target_align(dtype.get()) > 1; }

/// The first `count` bytes of a word, none if that is negative.
uint64_t low_bytes(uint64_t word, int64_t count) {
  return count >= 8 ? word : word & ((uint64_t{1} << 8 * std::max<int64_t>(count, 0)) - 1);
}

template <class Offset>
void fill_slots(lam_slot* slots, const void* offsets, const Block& text, const Mask& live,
                int64_t first, int64_t last) {
  const char* characters = text.data<char>();
  const int64_t text_size = text.size();
  for (int64_t row = first; row < last; ++row) {
    const int64_t start = load<Offset>(offsets, row);
    const int64_t size = live[row] ? load<Offset>(offsets, row + 1) - start : 0;
    if (size > INT32_MAX) {
      fail(LAM_ERROR_VALUE, "value {} has {} bytes, past the limit of 2^31 - 1", row, size);
    }
    // Whole words are read and then trimmed, as a copy of a varying size costs far more.
    const char* value = characters + start;
    char tail[kInlineText];
    if (text_size - start < kInlineText) {
      std::fill(std::copy_n(value, size, tail), std::end(tail), '\0');
      value = tail;
    }
    const auto place = static_cast<uint64_t>(start >> kWindowBits | (start & (kWindow - 1)) << 32);
    const uint64_t words[] = {
        static_cast<uint64_t>(size) | low_bytes(load<uint32_t>(value), size) << 32,
        size > kInlineText ? place : low_bytes(load<uint64_t>(value + 4), size - 4)};
    std::memcpy(slots + row, words, sizeof words);
  }
}

/// Whether the text of these rows is UTF-8 as a whole, and none of them begins inside a character.
template <class Offset>
bool all_utf8(const void* offsets, const char* characters, int64_t first, int64_t last) {
  const int64_t end = load<Offset>(offsets, last);
  for (int64_t row = first; row < last; ++row) {
    const int64_t start = load<Offset>(offsets, row);
    if (start < end && (characters[start] & 0xC0) == 0x80) return false;
  }
  return find_invalid_utf8({characters + load<Offset>(offsets, first), characters + end}) ==
         std::string_view::npos;
}

}  // namespace

PackedText pack_text(const Array& column, const Mask& live) {
  const auto* first = static_cast<const char*>(column.data());
  const int64_t stride = column.strides()[0];
  const int32_t longest_inline = needs_alignment(column.dtype()) ? 0 : kInlineText;
  return pack_values(live.size(), [&](const auto& visit) {
    for (int64_t row = 0; row < live.size(); ++row) {
      const char* place = first + row * stride;
      const lam_slot slot = live[row] ? load<lam_slot>(place) : lam_slot{};
      const char* value = place + offsetof(lam_slot, prefix);
      if (slot.size > longest_inline) {
        const lam_block* block = lam_array_text_block(column.get(), slot.block);
        value = static_cast<const char*>(lam_block_data(block)) + slot.offset;
      }
      visit(std::string_view(value, static_cast<size_t>(slot.size)));
    }
  });
}

template <class Offset>
Array unpack_text(const Type& dtype, const void* offsets, const Block& text, const Mask& live) {
  const int64_t count = live.size();
  if (needs_alignment(dtype)) {
    return unpack_text<Offset>(Type::primitive(LAM_TAG_BYTES), offsets, text, live).copy(dtype);
  }
  const char* characters = text.data<char>();
  const Block slots = Block::allocate(checked_mul(count, sizeof(lam_slot)));
  std::atomic<bool> sound = true;
  const bool is_string = dtype.tag() == LAM_TAG_STRING;
  parallel_for(ceil_div(count, kTaskRows), count * kRowNanoseconds, [&](int64_t task) {
    const int64_t first = task * kTaskRows;
    const int64_t last = std::min(first + kTaskRows, count);
    fill_slots<Offset>(slots.data<lam_slot>(), offsets, text, live, first, last);
    if (is_string && !all_utf8<Offset>(offsets, characters, first, last)) sound = false;
  });
  std::vector<Block> windows;
  std::vector<const lam_block*> handles{text.get()};
  for (int64_t start = kWindow; start < text.size(); start += kWindow) {
    windows.push_back(
        Block::wrap(characters + start, text.size() - start, LAM_BLOCK_READONLY, text));
    handles.push_back(windows.back().get());
  }
  // Otherwise each value is checked by itself: the fault may lie in one that is not live.
  const uint32_t flags = sound ? LAM_SLOTS_TRUSTED : 0;
  const lam_place place{slots.get(), 0, nullptr};
  return Array::from(lam_array_from_slots, dtype.get(), count, &place, nullptr, handles.data(),
                     std::ssize(handles), flags);
}

template Array unpack_text<int32_t>(const Type&, const void*, const Block&, const Mask&);
template Array unpack_text<int64_t>(const Type&, const void*, const Block&, const Mask&);

}  // namespace lamina::exchange
