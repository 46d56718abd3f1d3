// Sums and products of floats whose operands stay in their order. Of two NaNs the processor keeps
// the first, so a compiler that swapped them would make the result's bits depend on the loop.
#if defined(LAMINA_OPS_ORDERED_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_OPS_ORDERED_INL_HPP
#undef LAMINA_OPS_ORDERED_INL_HPP
#else
#define LAMINA_OPS_ORDERED_INL_HPP
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "engine/vectors-inl.hpp"
#include "lamina/error.h"

// Given the choice, Clang would always take memory.
#ifdef __clang__
#define LAMINA_LAST_OPERAND "v"
#else
#define LAMINA_LAST_OPERAND "vm"
#endif

// `suffix` is x86's for the type, and `operands` are Arm's.
#undef LAMINA_IN_ORDER
#if defined(__aarch64__)
#define LAMINA_IN_ORDER(instruction, symbol, suffix, operands) \
  asm("f" instruction " " operands : "=w"(x) : "w"(x), "w"(y))
#elif !defined(__x86_64__)
#define LAMINA_IN_ORDER(instruction, symbol, suffix, operands) x = x symbol y
#elif HWY_TARGET == HWY_AVX2 && defined(__clang__)
// Unless told the encoding, Clang's assembler swaps the operands where that saves a byte.
#define LAMINA_IN_ORDER(instruction, symbol, suffix, operands) \
  asm("%{vex3%} v" instruction suffix " %2, %1, %0" : "=x"(x) : "x"(x), "x"(y))
#elif HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
#define LAMINA_IN_ORDER(instruction, symbol, suffix, operands) \
  asm("v" instruction suffix " %2, %1, %0" : "=v"(x) : "v"(x), LAMINA_LAST_OPERAND(y))
#else
#define LAMINA_IN_ORDER(instruction, symbol, suffix, operands) \
  asm(instruction suffix " %1, %0" : "+x"(x) : "x"(y))
#endif

/// Defines `Name::of(x, y)` for a float, a double, or a Vector of either.
#define LAMINA_ORDERED(Name, instruction, symbol)                          \
  struct Name {                                                            \
    template <class V>                                                     \
    static HWY_INLINE V of(V x, V y) {                                     \
      if constexpr (std::is_same_v<V, float>) {                            \
        LAMINA_IN_ORDER(instruction, symbol, "ss", "%s0, %s1, %s2");       \
      } else if constexpr (std::is_same_v<V, double>) {                    \
        LAMINA_IN_ORDER(instruction, symbol, "sd", "%d0, %d1, %d2");       \
      } else if constexpr (sizeof x[0] == sizeof(float)) {                 \
        LAMINA_IN_ORDER(instruction, symbol, "ps", "%0.4s, %1.4s, %2.4s"); \
      } else {                                                             \
        LAMINA_IN_ORDER(instruction, symbol, "pd", "%0.2d, %1.2d, %2.2d"); \
      }                                                                    \
      return x;                                                            \
    }                                                                      \
  }

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

LAMINA_ORDERED(OrderedSum, "add", +);
LAMINA_ORDERED(OrderedProduct, "mul", *);

/// For `custom_loops`: applies one of those to each pair of elements.
template <class Ordered>
struct OverPairs {
  template <class T>
  static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    constexpr int64_t kLanes = kVectorBytes / sizeof(T);
    const T* const x = static_cast<const T*>(tiles[0]);
    const T* const y = static_cast<const T*>(tiles[1]);
    T* const result = static_cast<T*>(tiles[2]);
    int64_t i = 0;
    const auto step = [&](int64_t at) HWY_ATTR {
      store(result + at, Ordered::of(load<Vector<T>>(x + at), load<Vector<T>>(y + at)));
    };
    for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
      for (int64_t vector = 0; vector < 4; ++vector) step(i + vector * kLanes);
    }
    for (; i + kLanes <= count; i += kLanes) step(i);
    for (; i < count; ++i) result[i] = Ordered::of(x[i], y[i]);
    return nullptr;
  }
};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
