// What liblamina-blas offers libkernels. The two are built together, so this is no public ABI. The
// module links no Lamina library, and nothing is thrown across it.
#pragma once

#include <cstdint>

namespace lamina::blas {

using Int = int32_t;

enum class Status : int32_t {
  kDone,
  kFailed,  // the matrix is singular or indefinite, or does not converge
  kNoMemory,
  kTooLarge,   // the workspace cannot be counted in an Int
  kRefused,    // LAPACK rejected an argument
  kNeedsCare,  // a pivot is subnormal; call again on the same matrix, with `is_careful`
};

/// A matrix in C order, or the transpose of one.
struct Factor {
  const void* data;
  Int stride;  // in elements, from one stored row to the next
  bool transposed;
};

/// The routines for one element type. Extents are positive, and results that are always real, such
/// as singular values, have the type's real counterpart.
struct Routines {
  /// c = a b, or c += a b. `a` is m by k, and `c` is m by n in C order.
  void (*multiply)(Int m, Int n, Int k, Factor a, Factor b, void* c, Int stride, bool adds);
  /// The same for the lower triangle of a times its own transpose.
  void (*square)(Int n, Int k, Factor a, void* c, Int stride, bool adds);

  // From here on, matrices are dense and in Fortran order, and `a` is overwritten.

  /// The diagonal of U in P a = L U, with signs such that its product is the determinant.
  Status (*pivots)(Int n, void* a, void* pivots, bool is_careful);
  /// The solutions replace the `count` columns of `b`.
  Status (*solve)(Int n, Int count, void* a, void* b, bool is_careful);
  Status (*invert)(Int n, void* a, bool is_careful);
  /// The factor replaces the triangle that is read.
  Status (*cholesky)(Int n, void* a, bool upper);
  /// Leaves R in the upper triangle, and reflectors below it and in the min(m, n) `scales`.
  Status (*reflect)(Int m, Int n, void* a, void* scales);
  /// Replaces `count` reflectors with the first n columns of their product.
  Status (*expand)(Int m, Int n, Int count, void* a, void* scales);
  /// `u` and `vh` are square if `full`. Both may be null.
  Status (*svd)(Int m, Int n, void* a, void* values, void* u, void* vh, bool full);
  /// The eigenvectors, if wanted, replace `a`.
  Status (*eigh)(Int n, void* a, void* values, bool upper, bool vectors);
  /// Both results are complex. `vectors` may be null.
  Status (*eig)(Int n, void* a, void* values, void* vectors);
  /// `b` has max(m, n) rows, of which the solutions take the first n.
  Status (*least_squares)(Int m, Int n, Int count, void* a, void* b, double cutoff, void* values,
                          int64_t* rank);
};

struct Module {
  const char* version;
  /// Routines may be called only between these two, which are given the same number: the most
  /// threads that OpenBLAS may use for the caller. They do not nest.
  void (*enter)(int32_t threads);
  void (*leave)(int32_t threads);
  /// The module has handlers of its own, but a fork that began while it loaded does not run them.
  void (*before_fork)();
  void (*after_fork)(bool in_child);
  /// For float32, float64, complex64 and complex128.
  Routines routines[4];
};

/// The name of the one Module that it exports.
inline constexpr char kModuleSymbol[] = "lam_blas_module";

}  // namespace lamina::blas
