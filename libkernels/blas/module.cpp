// liblamina-blas: all that Lamina takes from OpenBLAS. It is a module of its own because OpenBLAS
// starts threads, and takes milliseconds, when it loads.
#include "linalg/module.hpp"

#include <new>

#include "factorisations.hpp"
#include "products.hpp"
#include "seats.hpp"

namespace lamina::blas {
namespace {

template <auto kRoutine, class... Arguments>
Status guarded(Arguments... arguments) {
  try {
    return kRoutine(arguments...);
  } catch (const TooLarge&) {
    return Status::kTooLarge;
  } catch (const std::bad_alloc&) {
    return Status::kNoMemory;
  }
}

template <class T>
constexpr Routines kRoutines{.multiply = multiply<T>,
                             .square = square<T>,
                             .pivots = guarded<Lapack<T>::pivots>,
                             .solve = guarded<Lapack<T>::solve>,
                             .invert = guarded<Lapack<T>::invert>,
                             .cholesky = guarded<Lapack<T>::cholesky>,
                             .reflect = guarded<Lapack<T>::reflect>,
                             .expand = guarded<Lapack<T>::expand>,
                             .svd = guarded<Lapack<T>::svd>,
                             .eigh = guarded<Lapack<T>::eigh>,
                             .eig = guarded<Lapack<T>::eig>,
                             .least_squares = guarded<Lapack<T>::least_squares>};

}  // namespace

extern "C" {

[[gnu::visibility("default")]] extern constexpr Module lam_blas_module{
    LAMINA_VERSION,
    enter,
    leave,
    before_fork,
    after_fork,
    {kRoutines<float>, kRoutines<double>, kRoutines<std::complex<float>>,
     kRoutines<std::complex<double>>}};

/// Takes the place of LAPACK's handler, which prints. The routine that called it still fails.
[[gnu::visibility("default")]] void xerbla_(const char* /*routine*/, const Int* /*argument*/,
                                            size_t /*length*/) {}
}

}  // namespace lamina::blas
