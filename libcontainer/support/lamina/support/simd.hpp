// How Lamina's libraries use Highway: which targets they compile, and how they choose one.
//
// A source with a loop for each target has this form:
//
//   #include "lamina/support/simd.hpp"  // before any Highway header
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "path/under/src.cpp"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   HWY_BEFORE_NAMESPACE();
//   namespace lamina::HWY_NAMESPACE {
//   constexpr Loops kLoops = ...;  // a table of functions, or one function
//   }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   namespace lamina {
//   constexpr auto kTargets = LAMINA_PER_TARGET(kLoops);
//   const Loops& loops() { return kTargets.current(); }
//   }
//   #endif
//
// The baseline is whatever Highway offers with no compiler flag. That is NEON on Arm, but on x86 it
// depends on the releases of Highway and the compiler, and may have vectors of a single lane.
#pragma once

#include <cstdint>

#include "lamina/runtime.h"

#ifdef HIGHWAY_HWY_DETECT_TARGETS_H_
#error "lamina/support/simd.hpp must come before Highway's headers"
#endif

#ifdef __x86_64__
#define LAMINA_HWY_SSE2 HWY_SSE2
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | LAMINA_HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

#include <hwy/detect_targets.h>

#ifndef HWY_SSE2  // older releases lack this target
#undef LAMINA_HWY_SSE2
#define LAMINA_HWY_SSE2 0
#endif

#if HWY_TARGETS & HWY_AVX2
#define LAMINA_IN_AVX2(name) N_AVX2::name
#else
#define LAMINA_IN_AVX2(name) HWY_STATIC_DISPATCH(name)
#endif
#if HWY_TARGETS & HWY_AVX3
#define LAMINA_IN_AVX512(name) N_AVX3::name
#else
#define LAMINA_IN_AVX512(name) LAMINA_IN_AVX2(name)
#endif

/// The PerTarget of an object or function that HWY_NAMESPACE, inside this namespace, defines.
#define LAMINA_PER_TARGET(name) \
  ::lamina::PerTarget(&HWY_STATIC_DISPATCH(name), &LAMINA_IN_AVX2(name), &LAMINA_IN_AVX512(name))

namespace lamina {

/// One T for each LAM_SIMD_* target.
template <class T>
class PerTarget {
 public:
  constexpr PerTarget(T* baseline, T* avx2, T* avx512) noexcept {
    versions_[LAM_SIMD_BASELINE] = versions_[LAM_SIMD_NEON] = baseline;
    versions_[LAM_SIMD_AVX2] = avx2;
    versions_[LAM_SIMD_AVX512] = avx512;
  }

  constexpr T& operator[](int32_t target) const noexcept { return *versions_[target]; }
  /// The version for the target in use. A user may change that at any time, so ask on each call.
  T& current() const noexcept { return *versions_[lam_simd_target_id()]; }

 private:
  T* versions_[LAM_SIMD_NEON + 1] = {};
};

}  // namespace lamina
