// lam_convert and lam_find_unfit against a model that holds every value as a long double.
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "lamina/strided.h"
#include "lamina/type.hpp"
#include "runtime/settings.hpp"

namespace lamina::test {
namespace {

using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

struct Value {
  Real real = 0;
  Real imaginary = 0;
  bool integer = false;
};

struct Model {
  const char* name;
  char kind;     // b, i, u, f or c
  int size;      // of a part
  int fraction;  // bits

  int parts() const { return kind == 'c' ? 2 : 1; }
  int item() const { return size * parts(); }
  bool is_float() const { return kind == 'f' || kind == 'c'; }
  int bias() const { return (1 << (size * 8 - 2 - fraction)) - 1; }
  Real least() const { return kind == 'i' ? -std::ldexp(1.0L, size * 8 - 1) : 0; }
  Real most() const { return kind == 'b' ? 1 : least() + (std::ldexp(1.0L, size * 8) - 1); }

  Real decode(uint64_t bits) const {
    const bool top = (bits >> (size * 8 - 1)) != 0;
    if (kind == 'b') return bits != 0 ? 1 : 0;
    if (!is_float()) return static_cast<Real>(bits) + (top ? 2 * least() : 0);
    const int exponent = static_cast<int>(bits >> fraction) & (2 * bias() + 1);
    const Real mantissa = std::ldexp(Real(bits & ((uint64_t{1} << fraction) - 1)), -fraction);
    Real value = std::ldexp(mantissa + (exponent != 0 ? 1 : 0), std::max(exponent, 1) - bias());
    if (exponent == 2 * bias() + 1) value = mantissa == 0 ? kInfinity : NAN;
    return top ? -value : value;
  }

  Value read(const uint8_t* data, bool big_endian) const {
    uint64_t bits[2] = {};
    for (int part = 0; part < parts(); ++part) {
      for (int i = 0; i < size; ++i) {
        bits[part] = bits[part] << 8 | data[part * size + (big_endian ? i : size - 1 - i)];
      }
    }
    return {decode(bits[0]), decode(bits[1]), !is_float()};
  }

  Real round(Real value) const {
    if (!std::isfinite(value) || value == 0) return value;
    if (fraction == 7) value = Model{"float32", 'f', 4, 23}.round(value);
    if (!std::isfinite(value) || value == 0) return value;
    const int unit = std::max(std::ilogb(value), 1 - bias()) - fraction;
    value = std::ldexp(std::rint(std::ldexp(value, -unit)), unit);
    return std::abs(value) >= std::ldexp(1.0L, bias() + 1) ? value * kInfinity : value;
  }

  Value convert(Value value) const {
    if (kind == 'b') return {value.real != 0 || value.imaginary != 0 ? 1.0L : 0.0L};
    if (is_float()) return {round(value.real), kind == 'c' ? round(value.imaginary) : 0};
    if (std::isnan(value.real)) return {};
    if (!value.integer) return {std::clamp(std::trunc(value.real), least(), most()) + 0.0L};
    const Real modulus = std::ldexp(1.0L, size * 8);
    const Real wrapped = std::fmod(value.real, modulus);
    return {wrapped + (wrapped < least() ? modulus : wrapped > most() ? -modulus : 0)};
  }

  bool holds(Value value) const {
    if (kind != 'c' && value.imaginary != 0) return false;
    if (!is_float()) return convert(value).real == value.real;
    const auto overflows = [&](Real part) { return !std::isinf(part) && std::isinf(round(part)); };
    return fraction == 7 || !(overflows(value.real) || overflows(value.imaginary));
  }

  Type type(bool big_endian) const { return Type((big_endian ? ">" : "") + std::string(name)); }
};

constexpr Model kModels[] = {
    {"bool", 'b', 1, 0},       {"int8", 'i', 1, 0},        {"int16", 'i', 2, 0},
    {"int32", 'i', 4, 0},      {"int64", 'i', 8, 0},       {"uint8", 'u', 1, 0},
    {"uint16", 'u', 2, 0},     {"uint32", 'u', 4, 0},      {"uint64", 'u', 8, 0},
    {"bfloat16", 'f', 2, 7},   {"float16", 'f', 2, 10},    {"float32", 'f', 4, 23},
    {"float64", 'f', 8, 52},   {"bcomplex32", 'c', 2, 7},  {"complex32", 'c', 2, 10},
    {"complex64", 'c', 4, 23}, {"complex128", 'c', 8, 52},
};
constexpr const Model& kFloat16 = kModels[10];
constexpr const Model& kFloat32 = kModels[11];

bool same(Real left, Real right) {
  if (std::isnan(left)) return std::isnan(right);
  return left == right && std::signbit(left) == std::signbit(right);
}

/// Bits of one part: most lie beside a power of two or a tie, where conversions go wrong.
uint64_t awkward_bits(const Model& model, std::mt19937_64& random) {
  const auto pick = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const uint64_t nudge = random() % 3 - 1;
  if (random() % 8 == 0) return random();
  if (random() % 8 == 0) return 0;
  if (!model.is_float()) {
    if (random() % 8 == 0) return (random() % 2 == 0 ? 65520 : -uint64_t{65520}) + nudge;
    const int top = pick({0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 62, 63});
    const uint64_t tie = (uint64_t{1} << top) >> pick({8, 11, 24, 53, 63, 63});
    return ((uint64_t{1} << top) + tie + nudge) * (random() % 2 == 0 ? 1 : -uint64_t{1});
  }
  const int power = pick({-2000, -149, -127, -25, -24, -15, -14, -1, 0,   0,   1,
                          7,     8,    15,   16,  31,  32,  63,  64, 127, 128, 2000});
  const auto exponent = uint64_t(std::clamp(power + model.bias(), 0, 2 * model.bias() + 1));
  const uint64_t one = uint64_t{1} << model.fraction;
  const uint64_t tie = one >> pick({1, 8, 11, 24, 60, 60});
  const uint64_t bits = exponent * one + (random() % 2 == 0 ? tie : one - tie) + nudge;
  return bits ^ (random() % 2) << (model.size * 8 - 1);
}

/// Values at an odd address, in a buffer that ends with them.
struct Run {
  Run(const Model& of, bool big, int64_t step, int64_t length)
      : model(of),
        big_endian(big),
        type(of.type(big)),
        stride(step),
        count(length),
        bytes(size_t(1 + (count - 1) * std::abs(stride) + model.item()), 0xA5) {}

  uint8_t* at(int64_t i) { return &bytes[1] + (stride < 0 ? i - (count - 1) : i) * stride; }
  Value value(int64_t i) { return model.read(at(i), big_endian); }

  void fill(std::mt19937_64& random) {
    for (int64_t i = 0; i < count; ++i) {
      for (int part = 0; part < model.parts(); ++part) {
        const uint64_t bits = part == 1 && i % 2 == 0 ? 0 : awkward_bits(model, random);
        uint8_t* data = at(i) + ptrdiff_t{part} * model.size;
        std::memcpy(data, &bits, size_t(model.size));
        if (big_endian) std::reverse(data, data + model.size);
      }
    }
  }

  const Model& model;
  bool big_endian;
  Type type;
  int64_t stride;
  int64_t count;
  std::vector<uint8_t> bytes;
};

void check_conversion(Run to, Run& from) {
  INFO(from.type.str() << " by " << from.stride << " to " << to.type.str() << " by " << to.stride);
  std::vector<Value> expected;
  std::vector<int64_t> unfit;
  for (int64_t i = 0; i < from.count; ++i) {
    const Value value = from.value(i);
    expected.push_back(to.model.convert(value));
    if (!to.model.holds(value)) unfit.push_back(i);
  }
  on_each_target([&] {
    lam_convert(to.type.get(), to.at(0), to.stride, from.type.get(), from.at(0), from.stride,
                from.count);
    for (int64_t i = 0; i < from.count; ++i) {
      const Value actual = to.value(i);
      const Value& wanted = expected[size_t(i)];
      if (!same(actual.real, wanted.real) || !same(actual.imaginary, wanted.imaginary) ||
          (to.model.kind == 'b' && *to.at(i) > 1)) {
        FAIL("at " << i << ", " << from.value(i).real << " became " << actual.real << ", "
                   << actual.imaginary << " for " << wanted.real << ", " << wanted.imaginary);
      }
      std::memset(to.at(i), 0xA5, size_t(to.model.item()));
    }
    REQUIRE(to.bytes == std::vector<uint8_t>(to.bytes.size(), 0xA5));

    std::vector<int64_t> found;
    for (int64_t start = 0; start < from.count; start = found.back() + 1) {
      const int64_t position = lam_find_unfit(to.type.get(), from.type.get(), from.at(start),
                                              from.stride, from.count - start);
      if (position < 0) break;
      found.push_back(start + position);
    }
    REQUIRE(found == unfit);
  });
}

TEST_CASE("every pair of number types converts as the model does") {
  std::mt19937_64 random(1);
  for (const Model& source : kModels) {
    Run from(source, false, source.item(), 1500 + int64_t(random() % 64));
    from.fill(random);
    for (const Model& target : kModels) {
      check_conversion(Run(target, false, target.item(), from.count), from);
    }
  }
}

TEST_CASE("conversions take any byte order and any stride") {
  std::mt19937_64 random(2);
  for (const Model& source : kModels) {
    for (const Model& target : kModels) {
      const int rounds = &source == &target ? 64 : 8;
      for (int round = 0; round < rounds; ++round) {
        const int64_t size = source.item();
        const int64_t from_strides[] = {size, -size, 2 * size, 0, size + 1, -3 * size - 1};
        const int64_t to_strides[] = {target.item(), -target.item(), target.item() + 3};
        const int64_t count = round % 7 == 0 ? 300 : 1 + int64_t(random() % 70);
        Run from(source, round % 2 == 1, from_strides[random() % 6], count);
        from.fill(random);
        check_conversion(Run(target, round % 4 >= 2, to_strides[random() % 3], count), from);
      }
    }
  }
}

TEST_CASE("every float16 widens exactly, and every tie between two rounds to even") {
  Run halves(kFloat16, false, 2, 0x10000);
  Run ties(kFloat32, false, 4, int64_t{3} * 0x7C00);
  for (int64_t i = 0; i < halves.count; ++i) std::memcpy(halves.at(i), &i, 2);
  for (int64_t i = 0; i < ties.count; ++i) {
    const auto below = uint64_t(i / 3);
    const Real above = below == 0x7BFF ? 65536 : kFloat16.decode(below + 1);
    auto tie = float((kFloat16.decode(below) + above) / 2);
    if (i % 3 != 0) tie = std::nextafter(tie, i % 3 == 1 ? 0.0F : INFINITY);
    std::memcpy(ties.at(i), &tie, 4);
  }
  check_conversion(Run(kFloat32, false, 4, halves.count), halves);
  check_conversion(Run(kFloat16, false, 2, ties.count), ties);
}

TEST_CASE("float64 rounds to float16 once") {
  const double just_past_a_tie = 1 + 0x1p-11 + 0x1p-40;
  uint16_t half = 0;
  lam_convert(Type("float16").get(), &half, 2, Type("?float64").get(), &just_past_a_tie, 8, 1);
  CHECK(half == 0x3C01);
}

TEST_CASE("an unfit value is found far into a run") {
  std::vector<int32_t> values(5000, 127);
  const auto find = [&] {
    return lam_find_unfit(Type("int8").get(), Type("int32").get(), values.data(), 4, 5000);
  };
  on_each_target([&] { CHECK(find() == -1); });
  values[4321] = values[4999] = 128;
  on_each_target([&] { CHECK(find() == 4321); });
}

}  // namespace
}  // namespace lamina::test
