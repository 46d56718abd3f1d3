// Factorisations through LAPACK, as Routines describes them.
//
// The declarations are LAPACKE's, but the calls go straight to OpenBLAS. LAPACKE's own library
// prints its errors, and links whichever LAPACK the system prefers. A `_base` routine ends with the
// length of each character argument.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <memory>
#include <utility>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

#include "linalg/module.hpp"
#include "types.hpp"

namespace lamina::blas {

static_assert(std::is_same_v<lapack_int, Int>);

struct TooLarge {};

inline Int counted(double count) {
  if (count > std::numeric_limits<Int>::max()) throw TooLarge();
  return static_cast<Int>(count);
}

template <class T>
std::unique_ptr<T[]> allocate(int64_t count) {
  return std::make_unique_for_overwrite<T[]>(std::max<int64_t>(count, 1));
}

inline Status status_of(Int info) {
  return info == 0 ? Status::kDone : info > 0 ? Status::kFailed : Status::kRefused;
}

/// The size that a query left in a workspace. Single precision may have rounded it down.
template <class T>
Int size_in(T answer) {
  return counted(std::real(answer) * (1.0 + std::numeric_limits<Real<T>>::epsilon()) + 1);
}

/// Calls `routine(work, size, info)` to ask for the best size, and then with so much workspace.
template <class T>
Status with_workspace(const auto& routine) {
  T answer{};
  Int size = -1;
  Int info = 0;
  routine(&answer, &size, &info);
  if (info != 0) return Status::kRefused;
  size = size_in(answer);
  routine(allocate<T>(size).get(), &size, &info);
  return status_of(info);
}

template <class T>
struct Lapack {
  using R = Real<T>;
  using Complex = std::complex<R>;

  static T* typed(void* data) { return static_cast<T*>(data); }

  /// OpenBLAS's own getrf multiplies by each pivot's reciprocal, which overflows if the pivot is
  /// subnormal. LAPACK's getrf2 divides by such a one.
  static Status factor(Int n, void* a, Int* swaps, bool is_careful) {
    const auto routine =
        is_careful ? pick<T>(LAPACK_sgetrf2, LAPACK_dgetrf2, LAPACK_cgetrf2, LAPACK_zgetrf2)
                   : pick<T>(LAPACK_sgetrf, LAPACK_dgetrf, LAPACK_cgetrf, LAPACK_zgetrf);
    Int info = 0;
    routine(&n, &n, typed(a), &n, swaps, &info);
    for (int64_t i = 0; !is_careful && i < n; ++i) {
      const T pivot = typed(a)[i * n + i];
      const R size = std::max(std::abs(std::real(pivot)), std::abs(std::imag(pivot)));
      if (std::fpclassify(size) == FP_SUBNORMAL) return Status::kNeedsCare;
    }
    return status_of(info);
  }

  static Status pivots(Int n, void* a, void* pivots, bool is_careful) {
    const auto swaps = allocate<Int>(n);
    const Status status = factor(n, a, swaps.get(), is_careful);
    if (status != Status::kDone && status != Status::kFailed) return status;
    for (int64_t i = 0; i < n; ++i) {
      const T pivot = typed(a)[i * n + i];
      typed(pivots)[i] = swaps[i] == i + 1 ? pivot : -pivot;
    }
    return Status::kDone;
  }

  static Status solve(Int n, Int count, void* a, void* b, bool is_careful) {
    const auto swaps = allocate<Int>(n);
    const Status status = factor(n, a, swaps.get(), is_careful);
    if (status != Status::kDone) return status;
    if (is_careful) {
      for (int64_t j = 0; j < count; ++j) substitute(n, typed(a), swaps.get(), typed(b) + j * n);
      return status;
    }
    Int info = 0;
    pick<T>(LAPACK_sgetrs_base, LAPACK_dgetrs_base, LAPACK_cgetrs_base, LAPACK_zgetrs_base)(
        "N", &n, &count, typed(a), &n, swaps.get(), typed(b), &n, &info, 1);
    return status_of(info);
  }

  static Status invert(Int n, void* a, bool is_careful) {
    const auto swaps = allocate<Int>(n);
    const Status status = factor(n, a, swaps.get(), is_careful);
    if (status != Status::kDone) return status;
    return with_workspace<T>([&](T* work, Int* size, Int* info) {
      pick<T>(LAPACK_sgetri, LAPACK_dgetri, LAPACK_cgetri, LAPACK_zgetri)(
          &n, typed(a), &n, swaps.get(), work, size, info);
    });
  }

  static Status cholesky(Int n, void* a, bool upper) {
    Int info = 0;
    pick<T>(LAPACK_spotrf_base, LAPACK_dpotrf_base, LAPACK_cpotrf_base, LAPACK_zpotrf_base)(
        upper ? "U" : "L", &n, typed(a), &n, &info, 1);
    return status_of(info);
  }

  static Status reflect(Int m, Int n, void* a, void* scales) {
    counted(kBlock * n);
    return with_workspace<T>([&](T* work, Int* size, Int* info) {
      pick<T>(LAPACK_sgeqrf, LAPACK_dgeqrf, LAPACK_cgeqrf, LAPACK_zgeqrf)(
          &m, &n, typed(a), &m, typed(scales), work, size, info);
    });
  }

  static Status expand(Int m, Int n, Int count, void* a, void* scales) {
    return with_workspace<T>([&](T* work, Int* size, Int* info) {
      pick<T>(LAPACK_sorgqr, LAPACK_dorgqr, LAPACK_cungqr, LAPACK_zungqr)(
          &m, &n, &count, typed(a), &m, typed(scales), work, size, info);
    });
  }

  static Status svd(Int m, Int n, void* a, void* values, void* u, void* vh, bool full) {
    const Int k = std::min(m, n);
    const double least = k;
    const double most = std::max(m, n);
    const char* const job = u == nullptr ? "N" : full ? "A" : "S";
    const Int vh_rows = full ? n : k;
    counted(linear_work(m, n) +
            (u == nullptr ? 0 : 4 * least * least + (full ? kBlock * most : 0)));
    const auto integers = allocate<Int>(8 * int64_t{k});
    if constexpr (kIsComplex<T>) {
      const auto reals = allocate<R>(counted(
          u == nullptr ? 7 * least : least * std::max(5 * least + 7, 2 * most + 2 * least + 1)));
      return with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_cgesdd_base, LAPACK_zgesdd_base)(
            job, &m, &n, typed(a), &m, static_cast<R*>(values), typed(u), &m, typed(vh), &vh_rows,
            work, size, reals.get(), integers.get(), info, 1);
      });
    } else {
      return with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_sgesdd_base, LAPACK_dgesdd_base)(job, &m, &n, typed(a), &m, typed(values),
                                                        typed(u), &m, typed(vh), &vh_rows, work,
                                                        size, integers.get(), info, 1);
      });
    }
  }

  static Status eigh(Int n, void* a, void* values, bool upper, bool vectors) {
    const char* const job = vectors ? "V" : "N";
    const char* const triangle = upper ? "U" : "L";
    const double order = n;
    const Int real_size = counted(vectors ? 1 + 6 * order + 2 * order * order : order);
    const Int integer_size = vectors ? 3 + 5 * n : 1;
    const auto integers = allocate<Int>(integer_size);
    if constexpr (kIsComplex<T>) {
      const auto reals = allocate<R>(real_size);
      return with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_cheevd_base, LAPACK_zheevd_base)(
            job, triangle, &n, typed(a), &n, static_cast<R*>(values), work, size, reals.get(),
            &real_size, integers.get(), &integer_size, info, 1, 1);
      });
    } else {
      return with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_ssyevd_base, LAPACK_dsyevd_base)(job, triangle, &n, typed(a), &n,
                                                        typed(values), work, size, integers.get(),
                                                        &integer_size, info, 1, 1);
      });
    }
  }

  static Status eig(Int n, void* a, void* values, void* vectors) {
    const char* const job = vectors != nullptr ? "V" : "N";
    const auto reals = allocate<R>(2 * int64_t{n});
    if constexpr (kIsComplex<T>) {
      return with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_cgeev_base, LAPACK_zgeev_base)("N", job, &n, typed(a), &n, typed(values),
                                                      nullptr, &n, typed(vectors), &n, work, size,
                                                      reals.get(), info, 1, 1);
      });
    } else {
      R* const imaginary = reals.get() + n;
      const auto parts = allocate<R>(vectors != nullptr ? int64_t{n} * n : 0);
      const Status status = with_workspace<T>([&](T* work, Int* size, Int* info) {
        pick<T>(LAPACK_sgeev_base, LAPACK_dgeev_base)("N", job, &n, typed(a), &n, reals.get(),
                                                      imaginary, nullptr, &n, parts.get(), &n, work,
                                                      size, info, 1, 1);
      });
      if (status != Status::kDone) return status;
      for (Int i = 0; i < n; ++i) static_cast<Complex*>(values)[i] = {reals[i], imaginary[i]};
      if (vectors != nullptr) join_pairs(n, imaginary, parts.get(), static_cast<Complex*>(vectors));
      return status;
    }
  }

  static Status least_squares(Int m, Int n, Int count, void* a, void* b, double cutoff,
                              void* values, int64_t* rank) {
    const Int rows = std::max(m, n);
    const double least = std::min(m, n);
    counted(linear_work(m, n) + (m < n ? least * least : 0) + (3 * least + kBlock) * count);
    // LAPACK would take 0 or 1 to mean epsilon.
    const R bound = std::clamp(static_cast<R>(cutoff), std::numeric_limits<R>::min(),
                               std::nextafter(R{1}, R{0}));
    Int found = 0;
    Int info = 0;
    const auto run = [&](T* work, Int size, [[maybe_unused]] R* reals, Int* integers) {
      if constexpr (kIsComplex<T>) {
        pick<T>(LAPACK_cgelsd, LAPACK_zgelsd)(&m, &n, &count, typed(a), &m, typed(b), &rows,
                                              static_cast<R*>(values), &bound, &found, work, &size,
                                              reals, integers, &info);
      } else {
        pick<T>(LAPACK_sgelsd, LAPACK_dgelsd)(&m, &n, &count, typed(a), &m, typed(b), &rows,
                                              typed(values), &bound, &found, work, &size, integers,
                                              &info);
      }
    };
    T size{};
    R real_size = 0;
    Int integer_size = 0;
    run(&size, -1, &real_size, &integer_size);
    if (info != 0) return Status::kRefused;
    run(allocate<T>(size_in(size)).get(), size_in(size), allocate<R>(size_in(real_size)).get(),
        allocate<Int>(integer_size).get());
    *rank = found;
    return status_of(info);
  }

 private:
  /// No less than the width of LAPACK's panels. Its workspace queries overflow in silence, so each
  /// routine first counts a bound of its own.
  static constexpr double kBlock = 64;

  /// A bound on the terms of a bidiagonalisation's workspace that are not quadratic. A matrix that
  /// is far from square is first reduced to one that is.
  static double linear_work(Int m, Int n) { return 8 * kBlock * std::min(m, n) + std::max(m, n); }

  /// What getrs does for one column, but dividing by the pivots.
  static void substitute(int64_t n, const T* factors, const Int* swaps, T* x) {
    for (int64_t i = 0; i < n; ++i) std::swap(x[i], x[swaps[i] - 1]);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = j + 1; i < n; ++i) x[i] -= factors[j * n + i] * x[j];
    }
    for (int64_t j = n - 1; j >= 0; --j) {
      x[j] /= factors[j * n + j];
      for (int64_t i = 0; i < j; ++i) x[i] -= factors[j * n + i] * x[j];
    }
  }

  /// A real matrix's conjugate eigenvectors come as two columns: the real and imaginary parts.
  static void join_pairs(int64_t n, const R* imaginary, const R* parts, Complex* vectors) {
    for (int64_t j = 0; j < n; ++j) {
      const R* const column = parts + j * n;
      for (int64_t i = 0; i < n; ++i) {
        vectors[j * n + i] = imaginary[j] > 0   ? Complex(column[i], column[i + n])
                             : imaginary[j] < 0 ? Complex(column[i - n], -column[i])
                                                : Complex(column[i]);
      }
    }
  }
};

}  // namespace lamina::blas
