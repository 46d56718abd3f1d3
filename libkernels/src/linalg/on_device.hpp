// Linear algebra on a GPU. Each function fills the outputs of a batch there, whose extents have
// been checked, and throws MatrixError as the CPU's path does.
#pragma once

#include "engine/device_job.hpp"
#include "linalg/batch.hpp"
#include "linalg/loops.hpp"

namespace lamina::linalg {

// ---- Sums. No extent is 0. ----

/// Runs a job whose elements, in C order, are blocks of `depth` rows of `width` terms, and sums the
/// columns of each block into a contiguous array. Integers wrap.
void sum_terms(DeviceJob& job, backend::Register terms, backend::Register present, int64_t depth,
               int64_t width, const Array& sums);

/// Of matrices in the type of `product`, which is contiguous and may lack their extents of 1.
void multiply_on_device(const Array& left, const Array& right, const Array& product);

/// The operands are two vectors and their dot product.
void dots_on_device(const MatrixBatch& batch, bool conjugates_first);

/// The operands are two matrices, and the distances between their rows.
void distances_on_device(const MatrixBatch& batch, Pairing pairing);

// ---- Factorisations. The outputs follow the inputs in the order of the function's results. ----

/// The second input, if there is one, is vectors or matrices. Without it, the result is the
/// inverse.
void solve_on_device(const MatrixBatch& batch, bool has_sides);
/// The matrices may be empty.
void determinants_on_device(const MatrixBatch& batch, bool takes_logarithms);
void cholesky_on_device(const MatrixBatch& batch, bool upper);
void qr_on_device(const MatrixBatch& batch);
void svd_on_device(const MatrixBatch& batch, bool with_vectors);
void eigh_on_device(const MatrixBatch& batch, bool upper, bool with_vectors);

// ---- For jobs ----

/// Has the job write its values to a strided array of its shape and their type.
inline void store(DeviceJob& job, const Array& to, Register values) {
  job.store(number_type(tag_of(to)), {to.data(), 0, to.strides()}, values);
}

/// Runs the job, and gives the first position in C order at which `truth` holds, or -1.
inline int64_t run_and_find(DeviceJob& job, backend::Register truth) {
  job.refuse(truth);
  job.run();
  return job.refusal() != nullptr ? job.refusal()->position : -1;
}

/// `offset` plus the element's last coordinates, each times its factor.
inline backend::Register last_coordinates(DeviceJob& job, List<int64_t> factors,
                                          int64_t offset = 0) {
  Ints strides(job.shape().size() - factors.size(), 0);
  strides.append(factors);
  return job.position({nullptr, offset, strides});
}

}  // namespace lamina::linalg
