// Loops whose results are bools, of numbers that are several times as wide.
#if defined(LAMINA_SUPPORT_TRUTHS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_SUPPORT_TRUTHS_INL_HPP
#undef LAMINA_SUPPORT_TRUTHS_INL_HPP
#else
#define LAMINA_SUPPORT_TRUTHS_INL_HPP
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
/// Writes 32 bools from as many words that are all ones or all zeros. Compilers would clear the
/// upper bits and put the lanes in order after each of the steps.
template <class Word>
HWY_INLINE void store_truths(uint8_t* to, const Word* words) {
  const auto* const from = reinterpret_cast<const __m256i*>(words);
  const auto pair = [from](int i) HWY_ATTR {
    return _mm256_packs_epi32(_mm256_load_si256(from + i), _mm256_load_si256(from + i + 1));
  };
  __m256i bytes;
  if constexpr (sizeof(Word) == 4) {
    bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(pair(0), pair(2)),
                                        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  } else {
    const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    bytes = _mm256_packs_epi16(_mm256_packs_epi32(pair(0), pair(2)),
                               _mm256_packs_epi32(pair(4), pair(6)));
    bytes = _mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xD8),
                                _mm256_broadcastsi128_si256(order));
  }
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_abs_epi8(bytes));
}
#endif

/// Writes `truth(i)` as 0 or 1 for each i below `count`. It tests numbers of the type T.
template <class T>
HWY_INLINE void write_truths(uint8_t* HWY_RESTRICT to, int64_t count, const auto& truth) {
  static_assert(sizeof(T) >= 4, "so that the results overlap no input");
  int64_t done = 0;
#if HWY_TARGET == HWY_AVX2
  for (; done + 32 <= count; done += 32) {
    alignas(32) hwy::MakeSigned<T> words[32];
    for (int64_t i = 0; i < 32; ++i) words[i] = truth(done + i) ? -1 : 0;
    store_truths(to + done, words);
  }
  if (count - done >= 32) __builtin_unreachable();
#endif
  for (; done < count; ++done) to[done] = truth(done) ? 1 : 0;
}

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
