// Products through CBLAS, as Routines describes them.
#pragma once

#include <cblas.h>

#include "linalg/module.hpp"
#include "types.hpp"

namespace lamina::blas {

static_assert(sizeof(blasint) == sizeof(Int), "Lamina needs the OpenBLAS with 32-bit integers");

/// CBLAS takes a real scalar by value, and a complex one by address.
template <class T>
auto zero_or_one(bool is_one) {
  static constexpr T kValues[] = {0, 1};
  if constexpr (kIsComplex<T>) {
    return &kValues[is_one];
  } else {
    return kValues[is_one];
  }
}

inline CBLAS_TRANSPOSE transposing(bool transposed) {
  return transposed ? CblasTrans : CblasNoTrans;
}

template <class T>
void multiply(Int m, Int n, Int k, Factor a, Factor b, void* c, Int stride, bool adds) {
  const auto one = zero_or_one<T>(true);
  const auto kept = zero_or_one<T>(adds);
  const auto data = [](const Factor& factor) { return static_cast<const T*>(factor.data); };
  auto* const result = static_cast<T*>(c);
  // gemm would copy the whole matrix in order to use each of its elements once.
  const auto times_vector = [&](Factor matrix, Int rows, const T* vector, Int step, Int out_step) {
    // Some releases scale the old result by zero, which keeps any NaN in it.
    for (int64_t i = 0; !adds && i < rows; ++i) result[i * out_step] = 0;
    pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
        CblasRowMajor, transposing(matrix.transposed), matrix.transposed ? k : rows,
        matrix.transposed ? rows : k, one, data(matrix), matrix.stride, vector, step, one, result,
        out_step);
  };
  if (n == 1) return times_vector(a, m, data(b), b.transposed ? 1 : b.stride, stride);
  if (m == 1) {
    return times_vector({b.data, b.stride, !b.transposed}, n, data(a), a.transposed ? a.stride : 1,
                        1);
  }
  pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasRowMajor, transposing(a.transposed), transposing(b.transposed), m, n, k, one, data(a),
      a.stride, data(b), b.stride, kept, result, stride);
}

template <class T>
void square(Int n, Int k, Factor a, void* c, Int stride, bool adds) {
  pick<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk)(
      CblasRowMajor, CblasLower, transposing(a.transposed), n, k, zero_or_one<T>(true),
      static_cast<const T*>(a.data), a.stride, zero_or_one<T>(adds), static_cast<T*>(c), stride);
}

}  // namespace lamina::blas
