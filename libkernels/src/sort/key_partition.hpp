// Parting keys in place, for rows too long to be given a second buffer.
#pragma once

#include <cstdint>

namespace lamina {

/// Moves the keys that are at most `pivot` to the front, on several threads, and counts them.
template <class K>
int64_t partition_keys(K* keys, int64_t count, K pivot);

/// The median of a few of the keys.
template <class K>
K sampled_median(const K* keys, int64_t count);

}  // namespace lamina
