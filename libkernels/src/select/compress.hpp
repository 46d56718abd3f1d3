// The vector loops of filtering.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lamina {

/// Writes `count` words, with a bit for each byte that is not zero.
void pack_truth(uint64_t* words, const uint8_t* bytes, int64_t count);

/// Copies the items, of 1, 2, 4 or 8 bytes, whose bits are set in `count` words. `total` of them
/// are.
void compress(int64_t size, std::byte* to, const std::byte* from, const uint64_t* words,
              int64_t count, int64_t total);

}  // namespace lamina
