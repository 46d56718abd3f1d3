// Functions of complex numbers that keep the parts interleaved, where a compiler would part them.
#if defined(LAMINA_OPS_COMPLEX_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_OPS_COMPLEX_INL_HPP
#undef LAMINA_OPS_COMPLEX_INL_HPP
#else
#define LAMINA_OPS_COMPLEX_INL_HPP
#endif

#include <cstring>
#include <utility>

#include "engine/vectors-inl.hpp"
#include "lamina/error.h"
#include "ops/formulas.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

/// The real parts of `re` with the imaginary ones of `im`.
template <class V, size_t... Lane>
HWY_INLINE V with_parts(V re, V im, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(re, im, (Lane + Lane % 2 * sizeof...(Lane))...);
}

struct Conjugate {
  template <class V>
  static HWY_INLINE V of(auto lanes, V x) {
    return with_parts(x, -x, lanes);
  }
};

struct Square {
  template <class V, size_t... Lane>
  static HWY_INLINE V of(std::index_sequence<Lane...> lanes, V x) {
    const V swapped = __builtin_shufflevector(x, x, (Lane ^ 1)...);
    const V product = swapped * x;
    return with_parts(x * x - swapped * swapped, product + product, lanes);
  }
};

/// GCC 12 vectorises the plain formula with fused multiply-adds, even under -ffp-contract=off.
struct Product {
  template <class V, size_t... Lane>
  static HWY_INLINE V of(std::index_sequence<Lane...> lanes, V x, V y) {
    const V by_re = __builtin_shufflevector(x, x, (Lane & ~size_t{1})...) * y;
    const V by_im =
        __builtin_shufflevector(x, x, (Lane | 1)...) * __builtin_shufflevector(y, y, (Lane ^ 1)...);
    return with_parts(by_re - by_im, by_re + by_im, lanes);
  }
};

/// For `custom_loops`: applies one of those to each element, or to each pair.
template <class Function, size_t Inputs = 1>
struct OverComplex {
  template <class T>
  static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    using V = Vector<formula::Real<T>>;
    constexpr int64_t kEach = sizeof(V) / sizeof(T);
    const T* const x = static_cast<const T*>(tiles[0]);
    const T* const y = static_cast<const T*>(tiles[Inputs - 1]);
    T* const result = static_cast<T*>(tiles[Inputs]);
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + kEach <= count; i += kEach) store(result + i, of(load<V>(x + i), load<V>(y + i)));
    for (; i < count; ++i) {
      V ones[2] = {};
      std::memcpy(&ones[0], x + i, sizeof(T));
      std::memcpy(&ones[1], y + i, sizeof(T));
      const V one = of(ones[0], ones[1]);
      result[i] = load<T>(&one);
    }
    return nullptr;
  }

 private:
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    constexpr auto kLanes = std::make_index_sequence<sizeof(V) / sizeof(x[0])>();
    if constexpr (Inputs == 1) {
      return Function::of(kLanes, x);
    } else {
      return Function::of(kLanes, x, y);
    }
  }
};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
