// Division of integers by one divisor for a whole tile, which a product and two shifts can do
// (Granlund and Montgomery, 1994).
#if defined(LAMINA_OPS_DIVISION_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_OPS_DIVISION_INL_HPP
#undef LAMINA_OPS_DIVISION_INL_HPP
#else
#define LAMINA_OPS_DIVISION_INL_HPP
#endif

#include <bit>
#include <type_traits>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

/// A divisor of 2 or more.
template <class T>
class Divisor {
  using U = std::make_unsigned_t<T>;
  using Wide = std::conditional_t<sizeof(T) == 8, __uint128_t,
                                  std::conditional_t<sizeof(T) == 4, uint64_t, uint32_t>>;
  static constexpr int kBits = 8 * sizeof(T);

 public:
  explicit Divisor(T divisor)
      : shift_(std::bit_width(static_cast<U>(divisor - 1)) - 1),
        factor_(static_cast<U>((((Wide{2} << shift_) - divisor) << kBits) / divisor + 1)) {}

  /// The quotient rounded down. That of a negative number is the complement of its complement's.
  HWY_INLINE U into(T x) const {
    const auto sign = static_cast<U>(std::is_signed_v<T> ? x >> (kBits - 1) : 0);
    const auto size = static_cast<U>(x ^ sign);
    const auto high = static_cast<U>(Wide{size} * factor_ >> kBits);
    const auto half = static_cast<U>(high + (static_cast<U>(size - high) >> 1));
    return static_cast<U>(static_cast<U>(half >> shift_) ^ sign);
  }

 private:
  int shift_;
  U factor_;
};

enum class Wanted : uint8_t { kQuotient, kRemainder, kBoth };

/// For `custom_loops`. Other tiles are left to the formula.
template <class Function, Wanted Which>
struct ByOneDivisor {
  template <class T>
  static lam_error* run(void* context, void* const* tiles, int64_t count) {
    using U = std::make_unsigned_t<T>;
    using Wrapping = std::common_type_t<U, unsigned>;
    const auto* const x = static_cast<const T*>(tiles[0]);
    const auto* const y = static_cast<const T*>(tiles[1]);
    constexpr int64_t kLeast = 16;  // for which the factor is worth finding
    if (count < kLeast || y[0] < 2 || !are_all_equal(y, count)) {
      return Instance<Function, T>::run(context, tiles, count);
    }
    const Divisor<T> divisor(y[0]);
    const Wrapping size = static_cast<U>(y[0]);
    auto* const quotients = static_cast<U*>(tiles[2]);
    auto* const rests = static_cast<U*>(tiles[Which == Wanted::kBoth ? 3 : 2]);
    LAMINA_INDEPENDENT
    for (int64_t i = 0; i < count; ++i) {
      const T number = x[i];
      const U quotient = divisor.into(number);
      if (Which != Wanted::kRemainder) quotients[i] = quotient;
      if (Which != Wanted::kQuotient) rests[i] = static_cast<U>(number - quotient * size);
    }
    return nullptr;
  }
};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
