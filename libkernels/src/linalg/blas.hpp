// The way into BLAS and LAPACK, and the choice between their threads and Lamina's.
#pragma once

#include <cstdint>
#include <functional>

#include "linalg/batch.hpp"
#include "linalg/module.hpp"

namespace lamina::linalg {

/// Calls `body(routines, first, count)` for runs that cover a batch of one of the four types that
/// BLAS has. Many items are shared among Lamina's threads; a few large ones each get OpenBLAS's.
/// The body must not wait for other threads. The first call loads the module.
void for_each_blas_run(const MatrixBatch& batch, double flops_each,
                       const std::function<void(const blas::Routines&, int64_t, int64_t)>& body);

/// For such a body, between two routines: polls for an interrupt, having left OpenBLAS meanwhile.
void poll_between_routines();

/// Covers results of `rows` rows with strips, which are shared among Lamina's threads.
void for_each_blas_strip(const MatrixBatch& batch, int64_t rows, double flops_a_row,
                         const std::function<void(const blas::Routines&, const MatrixTile&)>& body);

/// One item of a batch on its way through LAPACK.
struct LapackItem {
  const blas::Routines& lapack;
  const MatrixBatch& batch;
  int64_t position;
  Scratch& scratch;

  Matrix operand(size_t number) const { return batch.at(number, position); }
  /// A dense matrix of the batch's type in Fortran order, and a copy of an input in one.
  Matrix room(int64_t rows, int64_t columns) const;
  Matrix copy_of(size_t input) const;
  /// Copies a matrix of the batch's type to an output.
  void store(size_t output, const Matrix& from) const;
  /// Throws unless the routine succeeded. `fault` is what a failure says of the matrix.
  void check(blas::Status status, const char* fault) const;
};

void for_each_lapack_item(const MatrixBatch& batch, double flops_each,
                          const std::function<void(const LapackItem&)>& body);

/// Throws if the extent is past LAPACK's integers.
blas::Int lapack_extent(int64_t extent);

/// The order of magnitude of the work of factorising a matrix.
inline double factorisation_flops(int64_t rows, int64_t columns) {
  return static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(std::min(rows, columns) + 100);
}

}  // namespace lamina::linalg
