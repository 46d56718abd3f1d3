// The four element types of BLAS and LAPACK.
#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

namespace lamina::blas {

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
inline constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;

/// The routine for T, of those for single and double precision, and then for their complex types
/// unless the caller has told those apart.
template <class T, class... Routine>
constexpr auto pick(Routine*... routines) {
  constexpr size_t kPosition = 2 * kIsComplex<T> + std::is_same_v<Real<T>, double>;
  return std::get<kPosition % sizeof...(Routine)>(std::tuple(routines...));
}

}  // namespace lamina::blas
