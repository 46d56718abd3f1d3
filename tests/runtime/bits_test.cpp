#include <atomic>
#include <random>
#include <thread>
#include <vector>

#include "lamina/strided.h"
#include "runtime/settings.hpp"

namespace lamina::test {
namespace {

using Bytes = std::vector<uint8_t>;

void set_bit(Bytes& bitmap, int64_t bit, bool value) {
  uint8_t& byte = bitmap[size_t(bit / 8)];
  byte = uint8_t((byte & ~(1 << bit % 8)) | (value ? 1 << bit % 8 : 0));
}

TEST_CASE("runs of bits equal a plain loop") {
  std::mt19937_64 random(4);
  const int64_t stride = GENERATE(1, -1, 0, 2, -3, 8, 17);
  for (int64_t count = 1; count < 280; ++count) {
    for (int64_t lowest = 0; lowest < 9; lowest += stride == 1 ? 1 : 3) {
      CAPTURE(stride, count, lowest);
      // The buffers are no longer than they must be, so a sanitizer sees any stray access.
      const int64_t highest = lowest + (count - 1) * std::abs(stride);
      const int64_t offset = stride < 0 ? highest : lowest;
      Bytes bitmap(size_t(highest / 8 + 1));
      for (uint8_t& byte : bitmap) byte = uint8_t(random());

      std::vector<uint64_t> expected(size_t((count + 63) / 64));
      int64_t ones = 0;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t bit = offset + i * stride;
        const int value = bitmap[size_t(bit / 8)] >> bit % 8 & 1;
        expected[size_t(i / 64)] |= uint64_t(value) << i % 64;
        ones += value;
      }
      std::vector<uint64_t> words(expected.size(), ~uint64_t{0});
      lam_bits_read(words.data(), bitmap.data(), offset, stride, count);
      REQUIRE(words == expected);
      on_each_target(
          [&] { REQUIRE(lam_bits_count(bitmap.data(), offset, stride, count) == ones); });

      Bytes model = bitmap;
      for (uint64_t& word : words) word = random();
      for (int64_t i = 0; i < count; ++i) {
        set_bit(model, offset + i * stride, (words[size_t(i / 64)] >> i % 64 & 1) != 0);
      }
      lam_bits_write(bitmap.data(), offset, stride, words.data(), count);
      REQUIRE(bitmap == model);

      const bool value = random() % 2 == 0;
      for (int64_t i = 0; i < count; ++i) set_bit(model, offset + i * stride, value);
      lam_bits_fill(bitmap.data(), offset, stride, value ? 2 : 0, count);
      REQUIRE(bitmap == model);
    }
  }
}

TEST_CASE("an empty run of bits touches nothing") {
  lam_bits_read(nullptr, nullptr, 3, 1, 0);
  lam_bits_write(nullptr, 3, 1, nullptr, 0);
  lam_bits_fill(nullptr, 3, 1, 1, 0);
  CHECK(lam_bits_count(nullptr, 3, 1, 0) == 0);
}

TEST_CASE("threads may write runs that share a byte") {
  const int64_t stride = GENERATE(1, 2);
  constexpr int64_t kCount = 11;
  uint8_t bitmap[3] = {};
  std::atomic<int> lost = 0;
  const auto work = [&](int64_t offset) {
    for (uint64_t i = 0; i < 100'000; ++i) {
      const uint64_t written = i * 0x2F5 % (1 << kCount);
      uint64_t read = 0;
      lam_bits_write(bitmap, offset, stride, &written, kCount);
      lam_bits_read(&read, bitmap, offset, stride, kCount);
      if (read != written) ++lost;
    }
  };
  std::thread neighbour(work, stride == 1 ? kCount : 1);
  work(0);
  neighbour.join();
  CHECK(lost == 0);
}

}  // namespace
}  // namespace lamina::test
