#include "select/moves.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "engine/arrays.hpp"
#include "engine/tiles.hpp"
#include "lamina/support/checked.hpp"
#include "select/compress.hpp"

namespace lamina {
namespace {

/// How many picks ahead memory is asked for: about as many misses as a core keeps in flight.
constexpr size_t kAhead = 24;
/// So many bytes stay in a core's own caches, where asking ahead only costs time.
constexpr int64_t kNearBytes = 512 * int64_t{1024};

/// The bytes of the items of a strided array: lines of equally spaced, contiguous chunks.
struct Items {
  explicit Items(const Array& array)
      : data(data_of<std::byte>(array)),
        stride(array.strides()[0]),
        chunk(array.dtype().datasize()),
        size(checked_mul(element_count(array.shape().subspan(1)), chunk)) {
    if (size == 0) return;
    const auto shape = array.shape();
    const auto strides = array.strides();
    size_t dim = shape.size() - 1;
    for (; dim > 0 && (strides[dim] == chunk || shape[dim] == 1); --dim) chunk *= shape[dim];
    if (dim == 0) return;
    chunks = shape[dim];
    step = strides[dim];
    lines = {0};
    while (--dim > 0) {
      const size_t inner = lines.size();
      lines.resize(inner * shape[dim]);
      for (size_t i = inner; i < lines.size(); ++i) lines[i] = lines[i - inner] + strides[dim];
    }
  }

  bool whole() const { return lines.empty(); }
  bool packed() const { return whole() && stride == size; }
  float nanoseconds() const { return 2 + 0.1F * static_cast<float>(size); }
  /// Large items go in small tiles, so that a few of them still keep all threads busy.
  int64_t tile() const { return std::clamp<int64_t>(kTile * 64 / size, 1, kTile); }

  std::byte* data;
  int64_t stride;
  int64_t chunk;
  int64_t size;
  int64_t chunks = 1;
  int64_t step = 0;
  std::vector<int64_t> lines;  // their offsets in an item; none if that is one chunk
};

/// Calls `body` with the size, as a constant where that makes copying a move or two.
void with_size(int64_t size, const auto& body) {
  switch (size) {
    case 1: return body(std::integral_constant<int64_t, 1>());
    case 2: return body(std::integral_constant<int64_t, 2>());
    case 4: return body(std::integral_constant<int64_t, 4>());
    case 8: return body(std::integral_constant<int64_t, 8>());
    case 16: return body(std::integral_constant<int64_t, 16>());
    case 24: return body(std::integral_constant<int64_t, 24>());
    case 32: return body(std::integral_constant<int64_t, 32>());
    default: return body(size);
  }
}

/// Calls `move(offset, done)` for each chunk of an item, `done` bytes into its packed form.
void for_chunks(const Items& items, const auto& move) {
  int64_t done = 0;
  for (const int64_t line : items.lines) {
    for (int64_t i = 0; i < items.chunks; ++i, done += items.chunk)
      move(line + i * items.step, done);
  }
}

void gather_tile(std::byte* first, const Items& items, std::span<const int64_t> positions) {
  with_size(items.chunk, [&](auto chunk) {
    const std::byte* const data = items.data;
    const int64_t stride = items.stride;
    std::byte* to = first;
    if (!items.whole()) {
      for (const int64_t position : positions) {
        if (position == kGap) {
          std::memset(to, 0, items.size);
        } else {
          for_chunks(items, [&](int64_t offset, int64_t done) {
            std::memcpy(to + done, data + position * stride + offset, chunk);
          });
        }
        to += items.size;
      }
      return;
    }
    const int64_t* const at = positions.data();
    const size_t count = positions.size();
    const auto move = [&](size_t i) {
      if (at[i] == kGap) [[unlikely]] {
        std::memset(to, 0, chunk);
      } else {
        std::memcpy(to, data + at[i] * stride, chunk);
      }
      to += chunk;
    };
    size_t i = 0;
    for (; i + kAhead < count; ++i) {
      // As an integer, since a gap lies outside the array.
      const uintptr_t ahead = reinterpret_cast<uintptr_t>(data) + at[i + kAhead] * stride;
      __builtin_prefetch(reinterpret_cast<const void*>(ahead));
      if (chunk > 16) __builtin_prefetch(reinterpret_cast<const void*>(ahead + chunk - 1));
      move(i);
    }
    for (; i < count; ++i) move(i);
  });
}

void scatter_tile(const Items& items, std::span<const int64_t> positions, const std::byte* first,
                  int64_t from_stride) {
  with_size(items.chunk, [&](auto chunk) {
    std::byte* const data = items.data;
    const int64_t stride = items.stride;
    const bool whole = items.whole();
    for (size_t i = 0; i < positions.size(); ++i) {
      if (positions[i] == kGap) continue;
      std::byte* to = data + positions[i] * stride;
      const std::byte* from = first + static_cast<int64_t>(i) * from_stride;
      if (whole) [[likely]] {
        const int64_t ahead = positions[std::min(i + kAhead, positions.size() - 1)];
        __builtin_prefetch(data + std::max<int64_t>(ahead, 0) * stride, 1);
        std::memcpy(to, from, chunk);
      } else {
        for_chunks(items, [&](int64_t offset, int64_t done) {
          std::memcpy(to + offset, from + done, chunk);
        });
      }
    }
  });
}

void gather_masked(std::byte* to, const Items& items, const Mask& mask) {
  for_ranges(ceil_div(mask.size(), 64), 40, [&](int64_t first, int64_t end) {
    const int64_t done = mask.before(first * 64);
    compress(items.size, to + done * items.size, items.data + first * 64 * items.size,
             mask.words() + first, end - first,
             mask.before(std::min(end * 64, mask.size())) - done);
  });
}

void gather_runs(std::byte* to, const Items& items, const Picks::Runs& runs) {
  const auto* starts = data_of<const int64_t>(runs.starts);
  const int64_t size = items.size;
  const int64_t last = runs.lists.rows() - 1;
  for_ranges(runs.lists.items(), 0.15F * static_cast<float>(size), [&](int64_t first, int64_t end) {
    const auto copy = [&](int64_t row, int64_t done, int64_t skip, int64_t count) {
      const int64_t ahead = starts[std::min<int64_t>(row + kAhead / 2, last)];
      __builtin_prefetch(items.data + std::max<int64_t>(ahead, 0) * size);
      if (starts[row] == kGap) {
        std::memset(to + (first + done) * size, 0, count * size);
      } else {
        std::memcpy(to + (first + done) * size, items.data + (starts[row] + skip) * size,
                    count * size);
      }
    };
    for_list_parts(runs.lists, first, end - first, copy);
  });
}

}  // namespace

bool gather_near(std::byte* to, const std::byte* from, int64_t stride, int64_t size, int64_t count,
                 std::span<const int64_t> positions) {
  bool is_done = false;
  with_size(size, [=, &is_done](auto chunk) {
    std::byte* next = to;
#pragma GCC unroll 4
    for (const int64_t position : positions) {
      if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(count)) return;
      std::memcpy(next, from + position * stride, chunk);
      next += chunk;
    }
    is_done = true;
  });
  return is_done;
}

bool scatter_near(std::byte* to, int64_t stride, int64_t size, int64_t count,
                  std::span<const int64_t> positions, const std::byte* from, int64_t from_stride) {
  int64_t signs = 0;
  for (const int64_t position : positions) {
    signs |= position | static_cast<int64_t>(count - 1 - static_cast<uint64_t>(position));
  }
  if (signs < 0) return false;
  with_size(size, [=](auto chunk) {
    const std::byte* next = from;
#pragma GCC unroll 4
    for (const int64_t position : positions) {
      // Another thread may have changed it since.
      if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(count)) return;
      std::memcpy(to + position * stride, next, chunk);
      next += from_stride;
    }
  });
  return true;
}

bool is_raw(const Array& array) {
  if (!is_strided(array)) return false;
  if (is_number(tag_of(array))) return true;
  Type dtype = array.dtype();
  if (dtype.optional()) dtype = dtype.with_optional(false);
  return !dtype.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR);
}

Block gather_bytes(const Array& source, const Picks& picks) {
  if (picks.on_device()) return gather_bytes(source, picks.within_reach({}));
  const Items items(source);
  Block block = Block::allocate(checked_mul(picks.count(), items.size));
  std::byte* to = block.data();
  if (block.size() == 0) return block;
  if (picks.mask() && items.packed() && 8 % items.size == 0) {
    gather_masked(to, items, *picks.mask());
  } else if (picks.runs() && items.packed()) {
    gather_runs(to, items, *picks.runs());
  } else {
    const int64_t count = source.shape()[0];
    const bool is_near = items.whole() && count * std::abs(items.stride) <= kNearBytes;
    picks.for_tiles(
        items.tile(), items.nanoseconds(), [&](int64_t first, std::span<const int64_t> positions) {
          std::byte* const own = to + first * items.size;
          if (!is_near ||
              !gather_near(own, items.data, items.stride, items.size, count, positions)) {
            gather_tile(own, items, positions);
          }
        });
  }
  return block;
}

Validity gather_bits(const Validity& source, int64_t width, const Picks& picks) {
  if (picks.on_device()) return gather_bits(source, width, picks.within_reach({}));
  Block block = Block::allocate(ceil_div(checked_mul(picks.count(), width), 64) * 8);
  const auto* bits = source.bitmap.data<const uint8_t>();
  const int64_t offset = source.offset;
  const auto visit = [&](int64_t first, std::span<const int64_t> positions) {
    uint64_t* to = block.data<uint64_t>() + first / 64 * width;  // tiles are of whole words
    uint64_t word = 0;
    int filled = 0;
    const auto add = [&](int64_t position, int64_t bit) {
      const bool present = position != kGap && (bits == nullptr || is_set(bits, offset + bit));
      word |= uint64_t{present} << filled;
      if (++filled < 64) return;
      *to++ = std::exchange(word, 0);
      filled = 0;
    };
    if (width == 1) {
      for (const int64_t position : positions) add(position, position);
    } else {
      for (const int64_t position : positions) {
        for (int64_t i = 0; i < width; ++i) add(position, position * width + i);
      }
    }
    if (filled != 0) *to = word;
  };
  picks.for_tiles(kTile, 2 * static_cast<float>(width), visit);
  return {std::move(block), 0};
}

void scatter_bytes(const Array& target, const Picks& picks, const std::byte* from, int64_t stride) {
  const Items items(target);
  if (items.size == 0) return;
  const Picks::Visitor visit = [&](int64_t first, std::span<const int64_t> positions) {
    scatter_tile(items, positions, from + first * stride, stride);
  };
  if (picks.mask()) {  // no two are the same, so the order does not matter
    picks.for_tiles(items.tile(), items.nanoseconds(), visit);
  } else {
    picks.for_tiles_in_order(visit);
  }
}

}  // namespace lamina
