// The compiler's own vector types at the width of each target. They take C++'s operators for every
// element type, and have 16 bytes even where Highway's baseline has one lane.
#if defined(LAMINA_ENGINE_VECTORS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_ENGINE_VECTORS_INL_HPP
#undef LAMINA_ENGINE_VECTORS_INL_HPP
#else
#define LAMINA_ENGINE_VECTORS_INL_HPP
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstring>

// Only unrolled loops leave a block in the registers. A build with checks would take minutes.
#ifdef NDEBUG
#define LAMINA_UNROLLED _Pragma("GCC unroll 16")
#else
#define LAMINA_UNROLLED
#endif

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

inline constexpr size_t kVectorBytes = HWY_TARGET == HWY_AVX3   ? 64
                                       : HWY_TARGET == HWY_AVX2 ? 32
                                                                : 16;

template <class T, size_t Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));  // `using` would drop the attribute
};
template <class T, size_t Bytes = kVectorBytes>
using Vector = typename VectorOf<T, Bytes>::Type;

/// A value of any type from memory that needs no alignment, and the reverse.
template <class V>
HWY_INLINE V load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}
template <class V>
HWY_INLINE void store(void* to, const V& value) {
  std::memcpy(to, &value, sizeof value);
}

/// Every lane has this value, which is not -0.0.
template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return Vector<T>{} + value;
}

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
