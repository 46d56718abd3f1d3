#include "select/compress.hpp"

#include <bit>
#include <cstring>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "select/compress.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void pack_truth(uint64_t* words, const uint8_t* bytes, int64_t count) {
  auto* bits = reinterpret_cast<uint8_t*>(words);
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  constexpr uint64_t kLow = 0x7F7F7F7F7F7F7F7F;
  for (int64_t i = 0; i < count * 8; ++i) {
    uint64_t eight = 0;
    std::memcpy(&eight, bytes + i * 8, 8);
    const uint64_t tops = (((eight & kLow) + kLow) | eight) & ~kLow;
    bits[i] = ((tops >> 7) * 0x0102040810204080) >> 56;
  }
#else
  const hn::ScalableTag<uint8_t> d;
  for (size_t i = 0; i < static_cast<size_t>(count) * 64; i += hn::Lanes(d)) {
    hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, bytes + i), hn::Zero(d)), bits + i / 8);
  }
#endif
}

#if HWY_TARGET == HWY_AVX2
/// For each set of items in a vector, the order of 32-bit lanes that brings it to the front.
/// Highway has such tables too, but under GCC its older releases copy them to the stack on each
/// use.
template <class Word>
struct Orders {
  static constexpr size_t kLanes = 32 / sizeof(Word);

  constexpr Orders() {
    for (size_t bits = 0; bits < size_t{1} << kLanes; ++bits) {
      for (size_t lane = 0, used = 0; lane < 8; ++lane) {
        if ((bits >> (lane * kLanes / 8) & 1) != 0) lanes[bits][used++] = static_cast<int>(lane);
      }
    }
  }

  alignas(32) int32_t lanes[size_t{1} << kLanes][8] = {};
};
#endif

/// Filters 64 items, and may write that many.
template <class Word>
HWY_INLINE void compress_all(std::byte* to, const std::byte* from, uint64_t word) {
  const hn::ScalableTag<uint8_t> bytes;
  constexpr size_t kLanes = hn::MaxLanes(hn::ScalableTag<Word>());
  for (size_t i = 0; i < 64; i += kLanes, word >>= kLanes) {
    const uint64_t bits = word & ((uint64_t{1} << kLanes) - 1);
    const auto items = hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from + i * sizeof(Word)));
#if HWY_TARGET == HWY_AVX2
    static constexpr Orders<Word> kOrders;
    const hn::ScalableTag<uint32_t> d;
    const auto kept =
        hn::TableLookupLanes(hn::BitCast(d, items), hn::SetTableIndices(d, kOrders.lanes[bits]));
#elif HWY_TARGET == HWY_AVX3
    // For 64-bit items Highway would use such a table here too.
    const decltype(items) kept{
        sizeof(Word) == 8
            ? _mm512_mask_compress_epi64(items.raw, static_cast<__mmask8>(bits), items.raw)
            : _mm512_mask_compress_epi32(items.raw, static_cast<__mmask16>(bits), items.raw)};
#else
    const hn::ScalableTag<Word> d;
    const auto kept =
        hn::CompressBits(hn::BitCast(d, items), reinterpret_cast<const uint8_t*>(&bits));
#endif
    hn::StoreU(hn::BitCast(bytes, kept), bytes, reinterpret_cast<uint8_t*>(to));
    to += std::popcount(bits) * sizeof(Word);
  }
}

template <class Word>
void compress_words(std::byte* to, const std::byte* from, const uint64_t* words, int64_t count,
                    int64_t total) {
  constexpr int64_t kSize = sizeof(Word);
  constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<Word>());
  for (int64_t at = 0; at < count; ++at, from += 64 * kSize) {
    uint64_t word = words[at];
    const int64_t kept = std::popcount(word);
    total -= kept;
    if (kept == 64) {
      std::memcpy(to, from, 64 * kSize);
      to += 64 * kSize;
      continue;
    }
    // Vectors pay if there is more than an item for each. They read all 64 items and write past the
    // kept ones, so there must be more to come.
    if constexpr (kLanes >= 4 && kSize >= 4) {
      if (kept * kLanes > 64 && total >= kLanes) {
        compress_all<Word>(to, from, word);
        to += kept * kSize;
        continue;
      }
    }
    for (; word != 0; word &= word - 1, to += kSize) {
      std::memcpy(to, from + std::countr_zero(word) * kSize, kSize);
    }
  }
}

void compress(int64_t size, std::byte* to, const std::byte* from, const uint64_t* words,
              int64_t count, int64_t total) {
  switch (size) {
    case 1: return compress_words<uint8_t>(to, from, words, count, total);
    case 2: return compress_words<uint16_t>(to, from, words, count, total);
    case 4: return compress_words<uint32_t>(to, from, words, count, total);
    default: return compress_words<uint64_t>(to, from, words, count, total);
  }
}

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {

void pack_truth(uint64_t* words, const uint8_t* bytes, int64_t count) {
  static constexpr auto kTargets = LAMINA_PER_TARGET(pack_truth);
  kTargets.current()(words, bytes, count);
}

void compress(int64_t size, std::byte* to, const std::byte* from, const uint64_t* words,
              int64_t count, int64_t total) {
  static constexpr auto kTargets = LAMINA_PER_TARGET(compress);
  kTargets.current()(size, to, from, words, count, total);
}

}  // namespace lamina
#endif
