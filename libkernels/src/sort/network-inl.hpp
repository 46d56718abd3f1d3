// A bitonic network for the keys of one short row.
//
// They lie in blocks of eight vectors. Key i of a block is in lane i / 8 of vector i % 8, so that
// the commonest steps compare whole vectors. Every step leaves the lesser key first, so blocks past
// the end, which would hold only the greatest key, need not exist.
#if defined(LAMINA_SORT_NETWORK_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_SORT_NETWORK_INL_HPP
#undef LAMINA_SORT_NETWORK_INL_HPP
#else
#define LAMINA_SORT_NETWORK_INL_HPP
#endif

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/vectors-inl.hpp"
#include "sort/key_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

/// Exchanges the odd groups of `Size` lanes of x with the even ones of y.
template <size_t Size, class V, size_t... Lane>
HWY_INLINE void exchange_lanes(V& x, V& y, std::index_sequence<Lane...> /*lanes*/) {
  constexpr size_t kLanes = sizeof...(Lane);
  const V low =
      __builtin_shufflevector(x, y, ((Lane & Size) != 0 ? kLanes + Lane - Size : Lane)...);
  y = __builtin_shufflevector(x, y, ((Lane & Size) != 0 ? kLanes + Lane : Lane + Size)...);
  x = low;
}

template <class K, class Lanes = std::make_index_sequence<kVectorBytes / sizeof(K)>>
class Bitonic;

template <class K, size_t... Lane>
class Bitonic<K, std::index_sequence<Lane...>> {
 public:
  /// Past this length, bins are quicker.
  static constexpr int64_t kLongest =
      std::min<int64_t>(64 * sizeof...(Lane) * sizeof...(Lane), 4096);

  /// The two places may be one.
  static void sort(const K* from, K* to, int64_t length) {
    Block blocks[kLongest / kKeys];
    const int64_t count = (length + kKeys - 1) / kKeys;
    for (V& vector : blocks[count - 1]) vector = V{} + kGreatestKey<K>;
    std::memcpy(blocks, from, length * sizeof(K));
    for (int64_t i = 0; i < count; ++i) in_registers<sort_block>(blocks[i]);
    for (int64_t half = 1; half < count; half *= 2) {
      for (int64_t first = 0; first + half < count; first += 2 * half) {
        merge(blocks + first, half, std::min(2 * half, count - first));
      }
    }
    for (int64_t i = 0; i < count; ++i) in_registers<line_up>(blocks[i]);
    std::memcpy(to, blocks, length * sizeof(K));
  }

 private:
  static constexpr size_t kLanes = sizeof...(Lane);
  static constexpr int64_t kKeys = 8 * kLanes;
  using V = Vector<K, kLanes * sizeof(K)>;
  using Block = V[8];

  template <void (*Work)(Block&)>
  static HWY_INLINE void in_registers(Block& block) {
    Block v;
    LAMINA_UNROLLED
    for (int i = 0; i < 8; ++i) v[i] = block[i];
    Work(v);
    LAMINA_UNROLLED
    for (int i = 0; i < 8; ++i) block[i] = v[i];
  }

  static HWY_INLINE void order(V& x, V& y) {
    const V first = x;
    const V second = y;
    x = first < second ? first : second;
    y = first < second ? second : first;
  }

  /// Each group of `Size` lanes in reverse.
  template <size_t Size>
  static HWY_INLINE V mirrored(V x) {
    return __builtin_shufflevector(x, x, (Lane ^ (Size - 1))...);
  }

  /// The last steps of a merge: from keys that are so many lanes apart, down to neighbours.
  template <size_t Distance>
  static HWY_INLINE void finish(Block& v) {
    if constexpr (Distance > 0) {
      LAMINA_UNROLLED
      for (int i = 0; i < 8; i += 2) {
        exchange_lanes<Distance>(v[i], v[i + 1], std::index_sequence<Lane...>());
        order(v[i], v[i + 1]);
        exchange_lanes<Distance>(v[i], v[i + 1], std::index_sequence<Lane...>());
      }
      finish<Distance / 2>(v);
    } else {
      order_pairs<4, 0, 1, 2, 3>(v);
      order_pairs<2, 0, 1, 4, 5>(v);
      order_pairs<1, 0, 2, 4, 6>(v);
    }
  }

  template <int Distance, int... First>
  static HWY_INLINE void order_pairs(Block& v) {
    (order(v[First], v[First + Distance]), ...);
  }

  /// Merges the runs of `Width` lanes in pairs, and so on until the block is one.
  template <size_t Width>
  static HWY_INLINE void merge_lanes(Block& v) {
    if constexpr (Width < kLanes) {
      LAMINA_UNROLLED
      for (int i = 0; i < 4; ++i) {
        V x = v[i];
        V y = mirrored<2 * Width>(v[7 - i]);
        order(x, y);
        v[i] = __builtin_shufflevector(x, y, ((Lane & Width) != 0 ? kLanes + Lane : Lane)...);
        v[7 - i] = mirrored<2 * Width>(
            __builtin_shufflevector(y, x, ((Lane & Width) != 0 ? kLanes + Lane : Lane)...));
      }
      finish<Width / 2>(v);
      merge_lanes<2 * Width>(v);
    }
  }

  /// Each lane by Batcher's odd-even merges, and then the lanes together.
  static HWY_INLINE void sort_block(Block& v) {
    order_pairs<1, 0, 2, 4, 6>(v);
    order_pairs<2, 0, 1, 4, 5>(v);
    order_pairs<1, 1, 5>(v);
    order_pairs<4, 0, 1, 2, 3>(v);
    order_pairs<2, 2, 3>(v);
    order_pairs<1, 1, 3, 5>(v);
    merge_lanes<1>(v);
  }

  /// Of `count` blocks, the first `half` are in order, and so are the rest.
  static HWY_INLINE void merge(Block* blocks, int64_t half, int64_t count) {
    for (int64_t high = half; high < count; ++high) {
      Block& low = blocks[2 * half - 1 - high];
      LAMINA_UNROLLED
      for (int i = 0; i < 8; ++i) {
        V y = mirrored<kLanes>(blocks[high][7 - i]);
        order(low[i], y);
        blocks[high][7 - i] = mirrored<kLanes>(y);
      }
    }
    for (int64_t distance = half / 2; distance > 0; distance /= 2) {
      for (int64_t low = 0; low + distance < count; ++low, low += low & distance) {
        LAMINA_UNROLLED
        for (int i = 0; i < 8; ++i) order(blocks[low][i], blocks[low + distance][i]);
      }
    }
    for (int64_t i = 0; i < count; ++i) in_registers<finish<kLanes / 2>>(blocks[i]);
  }

  /// Puts the keys of a block where memory has them.
  static HWY_INLINE void line_up(Block& v) {
    LAMINA_UNROLLED
    for (int round = 0; round < 3; ++round) {
      Block zipped;
      LAMINA_UNROLLED
      for (int64_t i = 0; i < 4; ++i) {
        zipped[2 * i] = __builtin_shufflevector(v[i], v[i + 4], (Lane / 2 + Lane % 2 * kLanes)...);
        zipped[2 * i + 1] =
            __builtin_shufflevector(v[i], v[i + 4], ((kLanes + Lane) / 2 + Lane % 2 * kLanes)...);
      }
      LAMINA_UNROLLED
      for (int i = 0; i < 8; ++i) v[i] = zipped[i];
    }
  }
};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
