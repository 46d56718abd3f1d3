// The loops that move picked items of the host as bytes and as bits.
#pragma once

#include "select/picks.hpp"

namespace lamina {

/// Whether an array is strided and its elements, apart from their own `?`, are only their bytes.
bool is_raw(const Array& array);

/// The picked items of a strided array, packed. A gap is all zero.
Block gather_bytes(const Array& source, const Picks& picks);

/// The picked runs of `width` bits. A gap is unset, and without a bitmap the rest is set.
Validity gather_bits(const Validity& source, int64_t width, const Picks& picks);

/// The reverse of gather_bytes. Item i comes from `from + i * stride`; of repeated picks the last
/// wins, and gaps are skipped. All that can fail comes before the first write.
void scatter_bytes(const Array& target, const Picks& picks, const std::byte* from, int64_t stride);

/// Packs some of `count` items of `size` bytes without prefetching, as suits those in the caches.
/// It stops with false at a position that is negative or past the last.
bool gather_near(std::byte* to, const std::byte* from, int64_t stride, int64_t size, int64_t count,
                 std::span<const int64_t> positions);
/// The reverse. If it gives false, it has written nothing.
bool scatter_near(std::byte* to, int64_t stride, int64_t size, int64_t count,
                  std::span<const int64_t> positions, const std::byte* from, int64_t from_stride);

}  // namespace lamina
