// The interpreter against the host: each expression is compiled for both.
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "device.hpp"

using namespace device;

namespace {

using u64 = unsigned long long;
using i64 = long long;

template <class T, class Result>
struct Case {
  const char* text;
  Result (*on_host)(T, T);
  double ulps = 0;
};

// Both sides have the text.
#define SAME(...) \
  {#__VA_ARGS__, []([[maybe_unused]] T a, [[maybe_unused]] T b) -> Result { return __VA_ARGS__; }}
// The host needs other words.
#define LIKE(text, ...) \
  {text, []([[maybe_unused]] T a, [[maybe_unused]] T b) -> Result { return __VA_ARGS__; }}

constexpr char prelude[] = R"(
using u64 = unsigned long long;
using i64 = long long;
#define ASM(name, R, r, text, A, a) \
  __device__ R name(A x) { R y; asm(text " %0, %1;" : "=" r(y) : a(x)); return y; }
ASM(to_f16, unsigned short, "h", "cvt.rn.f16.f32", float, "f")
ASM(to_bf16, unsigned short, "h", "cvt.rn.bf16.f32", float, "f")
ASM(from_f16, float, "f", "cvt.f32.f16", unsigned short, "h")
ASM(from_bf16, float, "f", "cvt.f32.bf16", unsigned short, "h")
#define ASM3(name, text) __device__ unsigned name(unsigned x, unsigned y, unsigned z) { \
  unsigned r; asm(text : "=r"(r) : "r"(x), "r"(y), "r"(z)); return r; }
ASM3(bfe_signed, "bfe.s32 %0, %1, %2, %3;")
ASM3(bfe_unsigned, "bfe.u32 %0, %1, %2, %3;")
ASM3(bfi, "bfi.b32 %0, %1, %2, %3, 5;")
ASM3(majority, "lop3.b32 %0, %1, %2, %3, 0xE8;")
)";

template <class T>
constexpr const char* name_of() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  constexpr const char* names[][2] = {{"unsigned char", "signed char"},
                                      {"unsigned short", "short"},
                                      {"unsigned", "int"},
                                      {"u64", "i64"}};
  return names[std::countr_zero(sizeof(T))][std::is_signed_v<T>];
}

// All pairs of edge values, then random ones of every magnitude.
template <class T>
std::pair<std::vector<T>, std::vector<T>> operands() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges = {0, 1, T(-1), 2, 7, 100, Limits::min(), Limits::max()}, a, b;
  if constexpr (std::is_floating_point_v<T>) {
    edges.insert(edges.end(), {-0.0, 0.5, -2.5, 3.5, 1e10, -1e22, 65519, 65520, Limits::infinity(),
                               -Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()});
  }
  for (const T x : edges) {
    a.insert(a.end(), edges.size(), x);
    b.insert(b.end(), edges.begin(), edges.end());
  }
  std::mt19937_64 random(5);
  for (std::vector<T>* values : {&a, &b}) {
    while (values->size() < 1024) {
      if constexpr (std::is_floating_point_v<T>) {
        const int exponent = int(random() % 4 == 0 ? random() % 60 : 27 + random() % 7) - 30;
        values->push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random), exponent));
      } else {
        const u64 bits = random();
        values->push_back(T(i64(bits) >> random() % 64));
      }
    }
  }
  return {a, b};
}

template <class T>
bool close(T got, T wanted, double ulps) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(wanted) || std::isinf(wanted))
      return std::isnan(wanted) ? std::isnan(got) : got == wanted;
    if (ulps == 0) return got == wanted && std::signbit(got) == std::signbit(wanted);
    // Infinity is the step after the greatest number.
    if (std::isinf(got)) got = std::nextafter(got, T(0)), --ulps;
    const T size = std::abs(wanted);
    return std::abs(got - wanted) <=
           ulps * std::max(size - std::nextafter(size, T(0)), std::numeric_limits<T>::denorm_min());
  }
  return got == wanted;
}

template <class T, class Result>
void compare(const std::vector<Case<T, Result>>& cases) {
  std::string code = prelude + std::string("using T = ") + name_of<T>() +
                     ";\nextern \"C\" __global__ void all(T* as, T* bs, " + name_of<Result>() +
                     "* out) {\nconst int i = blockIdx.x * 128 + threadIdx.x;\n"
                     "const T a = as[i], b = bs[i];\n";
  for (std::size_t k = 0; k < cases.size(); ++k) {
    code += "out[i + " + std::to_string(k * 1024) + "] = " + cases[k].text + ";\n";
  }
  const Context context;
  const auto [a, b] = operands<T>();
  const Buffer<T> as(a), bs(b);
  const Buffer<Result> out(cases.size() * 1024);
  const CUfunction kernel = function(load(compile(code + "}", true)), "all");
  ok(launch(kernel, 8, 128, nullptr, as.get(), bs.get(), out.get()));
  const std::vector<Result> results = out.read();
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const Result* got = &results[k * 1024];
    int i = 0;
    while (i < 1023 && close(got[i], cases[k].on_host(a[i], b[i]), cases[k].ulps)) ++i;
    const Result wanted = cases[k].on_host(a[i], b[i]);
    INFO(name_of<T>() << ": " << cases[k].text << " of " << +a[i] << " and " << +b[i] << " is "
                      << +got[i] << ", not " << +wanted);
    CHECK(close(got[i], wanted, cases[k].ulps));
  }
}

template <class T>
void compare_integers() {
  using Result = u64;
  compare<T, Result>({
      SAME(T(u64(a) + b)),
      SAME(T(u64(a) - b)),
      SAME(T(u64(a) * b)),
      SAME(T(-u64(a))),
      SAME(b == 0 || b == T(-1) ? 0 : a / b),
      SAME(b == 0 || b == T(-1) ? 0 : a % b),
      SAME(a / 7),
      SAME(a % 10),
      SAME(a & b),
      SAME(a | b),
      SAME(a ^ b),
      SAME(T(~a)),
      SAME(T(u64(a) << (b & (8 * sizeof(T) - 1)))),
      SAME(a >> (b & (8 * sizeof(T) - 1))),
      SAME(a < b),
      SAME(a <= b),
      SAME(a == b),
      SAME(a > b ? a : b),
      SAME(a < b ? a : b),
      SAME(T(a > 0 ? u64(a) : -u64(a))),
      SAME((signed char)a),
      SAME((unsigned char)a),
      SAME(short(a)),
      SAME((unsigned short)a),
      SAME(int(a)),
      SAME(unsigned(a)),
      SAME(i64(int(a)) * int(b)),
      SAME(u64(unsigned(a)) * unsigned(b) + 3),
      LIKE("__float_as_uint(float(a))", std::bit_cast<unsigned>(float(a))),
      LIKE("__double_as_longlong(double(a))", std::bit_cast<u64>(double(a))),
  });
}

u64 reversed(u64 bits, int width) {
  u64 result = 0;
  for (int i = 0; i < width; ++i) result |= (bits >> i & 1) << (width - 1 - i);
  return result;
}

template <class To, class T>
To saturated(T value) {
  using Limits = std::numeric_limits<To>;
  const long double whole = std::trunc(value);
  return whole < Limits::min() ? Limits::min() : whole > Limits::max() ? Limits::max() : To(whole);
}

// The nearest number with so many significant bits, by way of the host's own rounding.
float rounded(float value, int bits, int least_exponent, double overflow) {
  if (!std::isfinite(value) || value == 0) return value;
  const double unit = std::ldexp(1.0, std::max(std::ilogb(value), least_exponent) - bits + 1);
  const double nearest = std::rint(value / unit) * unit;
  return std::abs(nearest) >= overflow ? std::copysign(INFINITY, value) : float(nearest);
}

// The host works in long double, so that the bound is CUDA's own.
#define NEAR(name, ulps) {#name "(a)", [](T a, T) -> Result { return name##l(a); }, ulps}
#define NEAR2(name, ulps) {#name "(a, b)", [](T a, T b) -> Result { return name##l(a, b); }, ulps}

template <class T>
void compare_floats() {
  using Result = T;
  using namespace std;
  compare<T, Result>({
      SAME(a + b),
      SAME(a - b),
      SAME(a * b),
      SAME(a / b),
      SAME(1 / a),
      SAME(-a),
      SAME(a * b + a),
      SAME(fma(a, b, a)),
      SAME(sqrt(a)),
      SAME(fabs(a)),
      SAME(copysign(a, b)),
      SAME(floor(a)),
      SAME(ceil(a)),
      SAME(trunc(a)),
      SAME(rint(a)),
      SAME(round(a)),
      SAME(fmod(a, b)),
      SAME(remainder(a, b)),
      SAME(nextafter(a, b)),
      SAME(fmin(a, b) + 1),
      SAME(fmax(a, b) + 1),
      SAME(a < b),
      SAME(!(a < b)),
      SAME(a >= b),
      SAME(a != b),
      SAME(isnan(a) + 2 * isinf(b) + 4 * isfinite(a)),
      SAME(float(a)),
      SAME(double(a) / 3),
      SAME(ldexp(a, fabs(b) < 99 ? int(b) : 3)),
      SAME([a] {
        int e = 0;
        const T m = frexp(a, &e);
        return isfinite(a) ? m + e : 0;
      }()),
      NEAR(exp, 2),
      NEAR(exp2, 2),
      NEAR(expm1, 2),
      NEAR(log, 2),
      NEAR(log2, 2),
      NEAR(log10, 2),
      NEAR(log1p, 2),
      NEAR(sin, 2),
      NEAR(cos, 2),
      NEAR(tan, 4),
      NEAR(asin, 2),
      NEAR(acos, 2),
      NEAR(atan, 2),
      NEAR(sinh, 3),
      NEAR(cosh, 2),
      NEAR(tanh, 2),
      NEAR(asinh, 3),
      NEAR(acosh, 4),
      NEAR(atanh, 3),
      NEAR(erf, 2),
      NEAR(erfc, 5),
      NEAR(cbrt, 2),
      NEAR(tgamma, 10),
      NEAR2(pow, 4),
      NEAR2(atan2, 3),
      NEAR2(hypot, 3),
      {"lgamma(fabs(a))", [](T a, T) -> T { return lgammal(fabs(a)); }, 6},
      {"[a] { T s, c; sincospi(fabs(a) < 0.25 ? a : 0, &s, &c); return s / c; }()",
       [](T a, T) -> T { return fabs(a) < 0.25 ? tanl(M_PIl * a) : 0; }, 4},
      LIKE("from_f16(to_f16(a))", rounded(float(a), 11, -14, 0x1p16)),
      LIKE("from_bf16(to_bf16(a))", rounded(float(a), 8, -126, 0x1p128)),
  });
}

template <class T>
void compare_casts() {
  using Result = u64;
  compare<T, Result>({
      LIKE("a == a ? int(a) : 0", !std::isnan(a) ? saturated<int>(a) : 0),
      LIKE("a == a ? unsigned(a) : 0", !std::isnan(a) ? saturated<unsigned>(a) : 0),
      LIKE("a == a ? i64(a) : 0", !std::isnan(a) ? saturated<i64>(a) : 0),
      LIKE("a == a ? u64(a) : 0", !std::isnan(a) ? saturated<u64>(a) : 0),
      LIKE("a == a ? llrint(a) : 0", !std::isnan(a) ? saturated<i64>(std::rint(a)) : 0),
  });
}

}  // namespace

TEST_CASE("integer operators and casts agree with the host") {
  compare_integers<signed char>();
  compare_integers<unsigned char>();
  compare_integers<short>();
  compare_integers<unsigned short>();
  compare_integers<int>();
  compare_integers<unsigned>();
  compare_integers<i64>();
  compare_integers<u64>();
}

TEST_CASE("intrinsics agree with their definitions") {
  using T = u64;
  using Result = u64;
  using u32 = unsigned;
  compare<T, Result>({
      LIKE("__umul64hi(a, b)", u64(__uint128_t(a) * b >> 64)),
      LIKE("__mul64hi(a, b)", u64(__int128_t(i64(a)) * i64(b) >> 64)),
      LIKE("__umulhi(a, b)", u64(u32(a)) * u32(b) >> 32),
      LIKE("__mulhi(a, b)", i64(int(a)) * int(b) >> 32),
      LIKE("__popc(a) + 100 * __popcll(b)", std::popcount(u32(a)) + 100 * std::popcount(b)),
      LIKE("__clz(a) + 100 * __clzll(b)", std::countl_zero(u32(a)) + 100 * std::countl_zero(b)),
      LIKE("__ffs(a)", __builtin_ffs(int(a))),
      LIKE("__ffsll(a)", __builtin_ffsll(i64(a))),
      LIKE("__brev(a)", reversed(a, 32)),
      LIKE("__brevll(a)", reversed(a, 64)),
      LIKE("__byte_perm(a, b, 0x0527)",
           (b >> 24 & 255) | (a >> 16 & 255) << 8 | (b >> 8 & 255) << 16 | (a & 255) << 24),
      LIKE("__funnelshift_l(a, a >> 32, b)", a << (b & 31) >> 32),
      LIKE("__funnelshift_rc(a, a >> 32, b & 63)", u32(a >> std::min(b & 63, 32ULL))),
      LIKE("bfe_unsigned(a, b & 15, 9)", a >> (b & 15) & 511),
      LIKE("bfe_signed(a, b & 15, 8)", u32((signed char)(a >> (b & 15)))),
      LIKE("bfi(a, ~a, b & 15)", u32((~a & ~(31 << (b & 15))) | (a & 31) << (b & 15))),
      LIKE("majority(a, b, a >> 32)", u32((a & b) | ((a | b) & a >> 32))),
      LIKE("u64(__ull2float_rd(a >> 1))",
           [a] {
             const int spare = std::max(0, int(std::bit_width(a >> 1)) - 24);
             return a >> 1 >> spare << spare;
           }()),
  });
}

TEST_CASE("floating-point operators and libdevice agree with the host") {
  compare_floats<float>();
  compare_floats<double>();
  compare_casts<float>();
  compare_casts<double>();
}
