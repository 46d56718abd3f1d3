#include "exchange/text.hpp"

#include <cstddef>
#include <cstring>
#include <vector>

#include "exchange/column.hpp"

namespace lamina::exchange {
namespace {

// A slot's offset has 31 bits, so longer text is seen through blocks that begin this far apart.
constexpr int kWindowBits = 30;
constexpr int64_t kWindow = int64_t{1} << kWindowBits;

bool needs_alignment(const Type& dtype) { return lam_type_target_align(dtype.get()) > 1; }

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
  auto* slot = slots.data<lam_slot>();
  for (int64_t row = 0; row < count; ++row, ++slot) {
    *slot = {};
    const int64_t start = load<Offset>(offsets, row);
    const int64_t size = load<Offset>(offsets, row + 1) - start;
    if (size == 0 || !live[row]) continue;
    if (size > INT32_MAX) {
      fail(LAM_ERROR_VALUE, "value {} has {} bytes, past the limit of 2^31 - 1", row, size);
    }
    slot->size = static_cast<int32_t>(size);
    if (size <= kInlineText) {
      std::memcpy(reinterpret_cast<char*>(slot) + offsetof(lam_slot, prefix), characters + start,
                  static_cast<size_t>(size));
    } else {
      std::memcpy(slot->prefix, characters + start, sizeof slot->prefix);
      slot->block = static_cast<int32_t>(start >> kWindowBits);
      slot->offset = static_cast<int32_t>(start & (kWindow - 1));
    }
  }
  std::vector<Block> windows;
  std::vector<const lam_block*> handles{text.get()};
  for (int64_t start = kWindow; start < text.size(); start += kWindow) {
    windows.push_back(
        Block::wrap(characters + start, text.size() - start, LAM_BLOCK_READONLY, text));
    handles.push_back(windows.back().get());
  }
  const lam_place place{slots.get(), 0, nullptr};
  return Array::from(lam_array_from_slots, dtype.get(), count, &place, nullptr, handles.data(),
                     std::ssize(handles), 0U);
}

template Array unpack_text<int32_t>(const Type&, const void*, const Block&, const Mask&);
template Array unpack_text<int64_t>(const Type&, const void*, const Block&, const Mask&);

}  // namespace lamina::exchange
