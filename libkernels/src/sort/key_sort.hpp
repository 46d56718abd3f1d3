// Sorting and selecting keys, which are int32_t or int64_t. Every order comes down to these.
//
// Long rows are distributed into bins by their leading bits, which takes linear time on any input.
// That needs a second buffer, so the longest rows are first parted in place.
// Bins and short rows go through a sorting network: alone, or if there are many very short ones,
// several at once, one in each SIMD lane.
#pragma once

#include <cstdint>
#include <span>

#include "reduce/passes.hpp"
#include "sort/keys.hpp"

namespace lamina {

/// On several threads.
template <class K>
KeyBounds<K> bounds_of(const K* keys, int64_t count);

/// Sorts each row in place.
template <class K>
void sort_rows(K* keys, const Ranges& rows);

/// Writes for each row the positions within it that would sort it, equal keys in their order.
/// Unless it is null, `is_first` learns for each whether its key differs from the one before.
void argsort_rows(const int64_t* keys, const Ranges& rows, int64_t* order,
                  uint8_t* is_first = nullptr);

/// The same, which writes the positions in the place of the keys.
void argsort_in_place(const NumberKeys<int64_t>& keys, const Ranges& rows);

/// From this length on, selecting is quicker than sorting.
inline constexpr int64_t kLeastSelected = 1024;

/// The keys that would be at `rank` and the next few places if the `count` from `start` on were
/// sorted. Returns the kSaw bits of those.
template <class K>
uint32_t select_keys(const KeyMaker<K>& maker, int64_t start, int64_t count, int64_t rank,
                     std::span<K> selected);

}  // namespace lamina
