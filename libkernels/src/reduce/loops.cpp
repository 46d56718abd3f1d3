#include "reduce/loops.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "lamina/support/simd.hpp"
#include "ops/native.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// How many of a long row's first elements are surely not the one that is wanted.
template <class T>
HWY_INLINE int64_t skim(const T* from, int64_t length, T wanted) {
  const hn::ScalableTag<T> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  int64_t at = 0;
  for (; at + 8 * lanes < length && !std::isnan(wanted); at += 8 * lanes) {
    auto matches = hn::Eq(hn::LoadU(tag, from + at), hn::Set(tag, wanted));
    for (int64_t i = 1; i < 8; ++i) {
      matches =
          hn::Or(matches, hn::Eq(hn::LoadU(tag, from + at + i * lanes), hn::Set(tag, wanted)));
    }
    if (!hn::AllFalse(tag, matches)) break;
  }
  return at;
}

/// It looks at many elements at once, even past the row, so that short rows cost no branch.
template <class T>
HWY_INLINE int64_t find_first(const T* from, int64_t readable, T wanted) {
  constexpr int64_t kStep = std::min<int64_t>(64, 128 / sizeof(T));
  const hn::CappedTag<T, kStep> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  int64_t at = 0;
  for (; at + kStep <= readable; at += kStep) {
    uint64_t found = 0;
    for (int64_t i = 0; i < kStep; i += lanes) {
      const auto values = hn::LoadU(tag, from + at + i);
      auto matches = hn::Eq(values, hn::Set(tag, wanted));
      if constexpr (formula::Float<T>) matches = hn::Or(matches, hn::IsNaN(values));
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, matches, reinterpret_cast<uint8_t*>(&bits));
      found |= bits << i;
    }
    if (found != 0) return at + std::countr_zero(found);
  }
  while (at + 1 < readable && from[at] != wanted && !std::isnan(from[at])) ++at;
  return at;
}

template <class T>
void find(int64_t* positions, const std::byte* tile, const int64_t* offsets, int64_t count,
          const std::byte* wanted) {
  const auto* const values = reinterpret_cast<const T*>(tile);
  const int64_t size = offsets[count];
  for (int64_t row = 0; row < count; ++row) {
    const int64_t start = offsets[row];
    const T value = reinterpret_cast<const T*>(wanted)[row];
    const int64_t length = offsets[row + 1] - start;
    const int64_t first = start + skim(values + start, length, value);
    positions[row] =
        length == 0 ? 0 : first - start + find_first(values + first, size - first, value);
  }
}

template <class T>
lam_error* squared_distance(void* /*context*/, void* const* tiles, int64_t count) {
  const auto* HWY_RESTRICT x = static_cast<const T*>(tiles[0]);
  const auto* HWY_RESTRICT y = static_cast<const T*>(tiles[1]);
  auto* HWY_RESTRICT results = static_cast<formula::Real<T>*>(tiles[2]);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (formula::Float<T>) {
      results[i] = (x[i] - y[i]) * (x[i] - y[i]);
    } else {
      const auto re = x[i].re - y[i].re;
      const auto im = x[i].im - y[i].im;
      results[i] = re * re + im * im;
    }
  }
  return nullptr;
}

int64_t count_zeros(const uint8_t* bytes, int64_t count) {
  constexpr int64_t kLanes = kVectorBytes;
  constexpr int64_t kMostRounds = 255;  // a byte can count so many
  int64_t zeros = 0;
  int64_t done = 0;
  while (done + kLanes <= count) {
    Vector<uint8_t> counts{};
    for (const int64_t last = std::min(count, done + kMostRounds * kLanes) - kLanes; done <= last;
         done += kLanes) {
      counts -= __builtin_bit_cast(Vector<uint8_t>, load<Vector<uint8_t>>(bytes + done) == 0);
    }
    uint16_t sum = 0;
    for (const uint8_t lane : load<std::array<uint8_t, kLanes>>(&counts)) sum += lane;
    zeros += sum;
  }
  for (; done < count; ++done) zeros += bytes[done] == 0 ? 1 : 0;
  return zeros;
}

lam_error* widen_bools(void* /*context*/, void* const* tiles, int64_t count) {
  const auto* HWY_RESTRICT bools = static_cast<const uint8_t*>(tiles[0]);
  auto* HWY_RESTRICT results = static_cast<int64_t*>(tiles[1]);
  for (int64_t i = 0; i < count; ++i) results[i] = std::min<uint8_t>(bools[i], 1);
  return nullptr;
}

constexpr ReductionLoops kLoops = [] {
  ReductionLoops loops{.count_zeros = count_zeros, .widen_bools = widen_bools};
  for_each_tag<kReals>([&]<Tag Which> { loops.find[Which] = find<Native<unsigned_tag(Which)>>; });
  for_each_tag<kFloats | kComplex>(
      [&]<Tag Which> { loops.squared_distance[Which] = squared_distance<Native<Which>>; });
  return loops;
}();

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const lamina::ReductionLoops& lamina::reduction_loops() noexcept {
  return LAMINA_PER_TARGET(kLoops).current();
}

int64_t lamina::find_bool(const uint8_t* bools, int64_t count, bool wanted) noexcept {
  const auto count_zeros = reduction_loops().count_zeros;
  const auto is_wanted = [&](uint8_t byte) { return (byte != 0) == wanted; };
  // The steps grow while they find nothing, and shrink to close in.
  constexpr int64_t kFirst = 8;
  int64_t done = std::find_if(bools, bools + std::min(count, kFirst), is_wanted) - bools;
  if (done < kFirst) return done;
  for (int64_t step = 64; done < count && step >= 64;) {
    const int64_t size = std::min(step, count - done);
    const bool is_empty = count_zeros(bools + done, size) == (wanted ? size : 0);
    done += is_empty ? size : 0;
    step = is_empty ? std::min<int64_t>(2 * step, 4096) : step / 8;
  }
  return std::find_if(bools + done, bools + count, is_wanted) - bools;
}
#endif
