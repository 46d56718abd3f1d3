// Runs of validity bits. A byte that lies wholly inside a dense run belongs to the caller; any
// other may be shared with another thread's run, and is accessed atomically.
#include <algorithm>
#include <bit>
#include <cstring>

#include "lamina/strided.h"
#include "runtime/loops.hpp"

namespace lamina {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t low_bits(int64_t count) noexcept { return (uint64_t{1} << count) - 1; }

uint64_t read_shared(const std::byte* byte) noexcept {
  return __atomic_load_n(reinterpret_cast<const uint8_t*>(byte), __ATOMIC_RELAXED);
}

/// Sets the bits of `mask` as in `value`. Locked instructions are slow, so only if they differ.
void write_shared(std::byte* byte, uint64_t mask, uint64_t value) noexcept {
  auto* bits = reinterpret_cast<uint8_t*>(byte);
  if (mask == 0xFF) {
    *bits = static_cast<uint8_t>(value);
    return;
  }
  auto old = static_cast<uint8_t>(read_shared(byte));
  while (((old ^ value) & mask) != 0) {
    const auto merged = static_cast<uint8_t>((old & ~mask) | (value & mask));
    if (__atomic_compare_exchange_n(bits, &old, merged, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return;
    }
  }
}

uint64_t read_bit(const std::byte* bitmap, int64_t bit) noexcept {
  return read_shared(bitmap + (bit >> 3)) >> (bit & 7) & 1;
}

/// A dense run: some bits of one byte, whole bytes, and some bits of the next.
template <class Byte>
struct DenseRun {
  DenseRun(Byte* bitmap, int64_t offset, int64_t count) noexcept
      : shift(offset & 7),
        head_bits(std::min(-offset & 7, count)),
        body_bytes((count - head_bits) >> 3),
        tail_bits((count - head_bits) & 7),
        head(bitmap + (offset >> 3)),
        body(head + (shift != 0 ? 1 : 0)) {}

  uint64_t read_head() const noexcept {
    return head_bits == 0 ? 0 : read_shared(head) >> shift & low_bits(head_bits);
  }
  uint64_t read_tail() const noexcept {
    return tail_bits == 0 ? 0 : read_shared(body + body_bytes) & low_bits(tail_bits);
  }
  void write_head(uint64_t bits) const noexcept {
    if (head_bits != 0) write_shared(head, low_bits(head_bits) << shift, bits << shift);
  }
  void write_tail(uint64_t bits) const noexcept {
    if (tail_bits != 0) write_shared(body + body_bytes, low_bits(tail_bits), bits);
  }

  int64_t shift;
  int64_t head_bits;
  int64_t body_bytes;
  int64_t tail_bits;
  Byte* head;
  Byte* body;
};

void read_dense(uint64_t* __restrict words, const std::byte* bitmap, int64_t offset,
                int64_t count) noexcept {
  const DenseRun run(bitmap, offset, count);
  const int64_t whole = run.body_bytes / 8;
  const int64_t shift = run.head_bits;
  uint64_t last = run.read_tail();
  for (int64_t i = run.body_bytes; i-- > whole * 8;) last = last << 8 | load<uint8_t>(run.body, i);

  uint64_t carry = run.read_head();
  if (shift == 0) {
    std::memcpy(words, run.body, static_cast<size_t>(whole) * 8);
  } else {
    for (int64_t i = 0; i < whole; ++i) {
      const auto word = load<uint64_t>(run.body, i);
      words[i] = carry | word << shift;
      carry = word >> (64 - shift);
    }
  }
  const int64_t left = count - whole * 64;
  if (left > 0) words[whole] = carry | last << shift;
  if (left > 64) words[whole + 1] = last >> (64 - shift);
}

void write_dense(std::byte* bitmap, int64_t offset, const uint64_t* __restrict words,
                 int64_t count) noexcept {
  const DenseRun run(bitmap, offset, count);
  const int64_t whole = run.body_bytes / 8;
  const int64_t shift = run.head_bits;
  run.write_head(words[0]);
  if (shift == 0) {
    std::memcpy(run.body, words, static_cast<size_t>(whole) * 8);
  } else {
    for (int64_t i = 0; i < whole; ++i) {
      store(run.body, i, words[i] >> shift | words[i + 1] << (64 - shift));
    }
  }
  const int64_t left = count - whole * 64;
  uint64_t last = left > 0 ? words[whole] >> shift : 0;
  if (left > 64) last |= words[whole + 1] << (64 - shift);
  for (int64_t i = whole * 8; i < run.body_bytes; ++i, last >>= 8) {
    store(run.body, i, static_cast<uint8_t>(last));
  }
  run.write_tail(last);
}

constexpr uint64_t reversed(uint64_t word) noexcept {
  word = (word >> 1 & 0x5555'5555'5555'5555) | (word & 0x5555'5555'5555'5555) << 1;
  word = (word >> 2 & 0x3333'3333'3333'3333) | (word & 0x3333'3333'3333'3333) << 2;
  word = (word >> 4 & 0x0F0F'0F0F'0F0F'0F0F) | (word & 0x0F0F'0F0F'0F0F'0F0F) << 4;
  return __builtin_bswap64(word);
}

/// From 1 to 64 bits of a run that is not dense.
uint64_t read_word(const std::byte* bitmap, int64_t offset, int64_t stride,
                   int64_t count) noexcept {
  if (stride == 0) return -read_bit(bitmap, offset) >> (64 - count);
  if (stride == -1) {
    uint64_t words[2] = {};
    read_dense(words, bitmap, offset - (count - 1), count);
    return reversed(words[0]) >> (64 - count);
  }
  uint64_t word = 0;
  for (int64_t i = count; i-- > 0;) word = word * 2 + read_bit(bitmap, offset + i * stride);
  return word;
}

/// Writes `bit_at(i)` for each i, gathering those that share a byte.
void write_strided(std::byte* bitmap, int64_t offset, int64_t stride, int64_t count,
                   const auto& bit_at) noexcept {
  for (int64_t i = stride == 0 ? count - 1 : 0; i < count;) {
    const int64_t byte = (offset + i * stride) >> 3;
    uint64_t mask = 0;
    uint64_t value = 0;
    for (; i < count && (offset + i * stride) >> 3 == byte; ++i) {
      const int64_t position = (offset + i * stride) & 7;
      mask |= uint64_t{1} << position;
      value |= bit_at(i) << position;
    }
    write_shared(bitmap + byte, mask, value);
  }
}

}  // namespace
}  // namespace lamina

using namespace lamina;

void lam_bits_read(uint64_t* words, const void* bitmap, int64_t offset, int64_t stride,
                   int64_t count) {
  const auto* bytes = static_cast<const std::byte*>(bitmap);
  if (count <= 0) return;
  if (stride == 1) {
    read_dense(words, bytes, offset, count);
    return;
  }
  for (int64_t i = 0; i < count; i += 64) {
    words[i / 64] = read_word(bytes, offset + i * stride, stride, std::min<int64_t>(64, count - i));
  }
}

void lam_bits_write(void* bitmap, int64_t offset, int64_t stride, const uint64_t* words,
                    int64_t count) {
  auto* bytes = static_cast<std::byte*>(bitmap);
  if (count <= 0) return;
  if (stride == 1) {
    write_dense(bytes, offset, words, count);
  } else {
    write_strided(bytes, offset, stride, count,
                  [&](int64_t i) { return words[i >> 6] >> (i & 63) & 1; });
  }
}

void lam_bits_fill(void* bitmap, int64_t offset, int64_t stride, lam_bool value, int64_t count) {
  auto* bytes = static_cast<std::byte*>(bitmap);
  if (count <= 0) return;
  const uint64_t bits = value != 0 ? 0xFF : 0;
  if (stride != 1 && stride != -1) {
    write_strided(bytes, offset, stride, count, [&](int64_t) { return bits & 1; });
    return;
  }
  const DenseRun run(bytes, stride == 1 ? offset : offset - (count - 1), count);
  run.write_head(bits);
  std::memset(run.body, static_cast<int>(bits), static_cast<size_t>(run.body_bytes));
  run.write_tail(bits);
}

int64_t lam_bits_count(const void* bitmap, int64_t offset, int64_t stride, int64_t count) {
  const auto* bytes = static_cast<const std::byte*>(bitmap);
  if (count <= 0) return 0;
  if (stride == 0) return read_bit(bytes, offset) != 0 ? count : 0;
  if (stride == 1 || stride == -1) {
    const DenseRun run(bytes, stride == 1 ? offset : offset - (count - 1), count);
    return std::popcount(run.read_head() << 8 | run.read_tail()) +
           kMoveTargets.current().count_ones(run.body, run.body_bytes);
  }
  uint64_t ones = 0;
  for (int64_t i = 0; i < count; ++i) ones += read_bit(bytes, offset + i * stride);
  return static_cast<int64_t>(ones);
}
