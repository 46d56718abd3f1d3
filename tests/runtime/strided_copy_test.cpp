#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "lamina/strided.h"
#include "lamina/type.hpp"
#include "runtime/settings.hpp"

namespace lamina::test {
namespace {

using Numbers = std::vector<int64_t>;

/// Items in a buffer that ends with them. `order` lists the dimensions, densest first.
struct Layout {
  Layout(const char* text, const Numbers& shape, const Numbers& order, const Numbers& steps = {},
         int64_t padding = 0)
      : type(text), strides(shape.size()), size(type.datasize()) {
    int64_t stride = size;
    for (const int64_t axis : order) {
      const auto i = size_t(axis);
      strides[i] = stride * (steps.empty() ? 1 : steps[i]);
      const int64_t reach = (shape[i] - 1) * std::abs(strides[i]);
      if (strides[i] < 0) offset += reach;
      size += reach;
      stride = std::max(stride, shape[i] * std::abs(strides[i]) + padding);
    }
  }

  Type type;
  Numbers strides;
  int64_t offset = 0;
  int64_t size;
};

std::vector<uint8_t> noise(int64_t size) {
  std::vector<uint8_t> bytes(static_cast<size_t>(size));
  uint8_t* data = bytes.data();
  for (int64_t i = 0; i < size; ++i) data[i] = uint8_t(uint64_t(i * i) * 0x9E3779B97F4A7C15 >> 56);
  return bytes;
}

/// Compares with copying one item at a time, bytes between the items included.
void check_copy(const Numbers& shape, const Layout& to, const Layout& from, size_t shift = 0) {
  CAPTURE(shape, to.type.str(), to.strides, from.type.str(), from.strides);
  const std::vector<uint8_t> source = noise(from.size);
  std::vector<uint8_t> expected(size_t(to.size) + shift, 0xA5);
  const bool numbers = to.type.tag() <= LAM_TAG_COMPLEX128;
  const auto size = size_t(to.type.datasize());
  const auto walk = [&](auto& self, size_t axis, uint8_t* target, const uint8_t* item) -> void {
    if (axis < shape.size()) {
      for (int64_t i = 0; i < shape[axis]; ++i) {
        self(self, axis + 1, target + i * to.strides[axis], item + i * from.strides[axis]);
      }
    } else if (numbers) {
      lam_convert(to.type.get(), target, 0, from.type.get(), item, 0, 1);
    } else {
      std::memcpy(target, item, size);
    }
  };
  walk(walk, 0, &expected[shift] + to.offset, source.data() + from.offset);

  on_each_target([&] {
    std::vector<uint8_t> actual(expected.size(), 0xA5);
    check(lam_strided_copy(int32_t(shape.size()), shape.data(), to.type.get(),
                           &actual[shift] + to.offset, to.strides.data(), from.type.get(),
                           source.data() + from.offset, from.strides.data()));
    REQUIRE(std::memcmp(actual.data(), expected.data(), actual.size()) == 0);
  });
}

struct Pair {
  const char* to;
  const char* from;
};
constexpr Pair kPairs[] = {
    {"int8", "uint8"},
    {"bool", "bool"},
    {"float16", "float16"},
    {"float32", "float32"},
    {"float64", "float64"},
    {"complex128", "complex128"},
    {"float64", "int16"},
    {"uint8", "float64"},
    {">int32", "int32"},
    {"complex128", "int8"},
    {"3 * uint8", "fixed_bytes(size=3)"},
    {"(int64, int64, int8)", "(int64, int64, int8)"},
    {"300 * int8", "300 * int8"},
};

TEST_CASE("copies between random layouts equal a plain loop") {
  const ThreadLimit limit(3);
  std::mt19937_64 random(3);
  const auto pick = [&](const Numbers& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 1300; ++round) {
    Numbers shape(random() % 6);
    int64_t room = round % 13 == 12 ? 300 : 6000;
    for (int64_t& extent : shape) {
      extent = std::min(room, pick({1, 2, 2, 3, 4, 7, 16, 33, 70, 150, 2100}));
      room /= extent;
    }
    std::shuffle(shape.begin(), shape.end(), random);
    Numbers order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    const auto layout = [&](const char* type, const Numbers& choices) {
      if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
      Numbers steps(shape.size());
      for (int64_t& step : steps) step = random() % 4 == 0 ? pick(choices) : 1;
      return Layout(type, shape, order, steps, pick({0, 0, 0, 5}));
    };
    const Pair& pair = kPairs[round % 13];
    const Layout to = layout(pair.to, {-1, 2});
    check_copy(shape, to, layout(pair.from, {-1, 0, 2, -3}), random() % 2);
  }
}

TEST_CASE("transposes of several tiles equal a plain loop") {
  for (const Pair& pair : kPairs) {
    const Numbers shape = Type(pair.to).datasize() == 1 ? Numbers{301, 555} : Numbers{141, 175};
    check_copy(shape, Layout(pair.to, shape, {1, 0}), Layout(pair.from, shape, {0, 1}), 1);
  }
}

TEST_CASE("copies large enough to stream equal a plain loop") {
  const ThreadLimit limit(3);
  const Numbers shape = {731, 727};
  const Layout rows("complex128", shape, {1, 0});
  check_copy(shape, rows, rows, 3);
  check_copy(shape, rows, Layout("complex128", shape, {0, 1}));
  check_copy(shape, rows, Layout("int16", shape, {0, 1}), 5);
  check_copy(shape, rows, Layout("int16", shape, {1, 0}, {0, -1}));

  const Numbers doubles = {1031, 1024};
  check_copy(doubles, Layout("float64", doubles, {1, 0}), Layout("float64", doubles, {0, 1}));
  const Numbers bytes = {2900, 2901};
  check_copy(bytes, Layout("1 * int8", bytes, {1, 0}), Layout("1 * int8", bytes, {0, 1}));
  const Numbers records = {350'000};
  check_copy(records, Layout("3 * int64", records, {0}), Layout("3 * int64", records, {0}, {-1}));
}

TEST_CASE("a strided copy refuses bad arguments and ignores empty ones") {
  const Type int8("int8");
  int8_t to = 0;
  const int8_t from = 1;
  const auto copy = [&](const Numbers& shape, const Type& type) {
    const Numbers strides(shape.size());
    check(lam_strided_copy(int32_t(shape.size()), shape.data(), type.get(), &to, strides.data(),
                           int8.get(), &from, strides.data()));
  };
  CHECK_FAILS(copy({2, -1}, int8), VALUE, "negative");
  CHECK_FAILS(copy(Numbers(129, 1), int8), VALUE, "128");
  CHECK_FAILS(copy({int64_t{1} << 32, int64_t{1} << 32}, int8), VALUE, "limit");
  CHECK_FAILS(copy({1}, Type("(int32)")), TYPE, "cannot copy 'int8' to '(int32)'");
  CHECK_FAILS(copy({1}, Type()), VALUE, "to_type");
  copy({int64_t{1} << 62, 4, 0}, int8);
  CHECK(to == 0);
  copy(Numbers(128, 1), int8);
  CHECK(to == 1);
}

}  // namespace
}  // namespace lamina::test
