// What other functions take from the factorisations.
#pragma once

#include "lamina/array.hpp"

namespace lamina::linalg {

/// In descending order, for a strided array of matrices. Throws MatrixError.
Array singular_values(const Array& x);

/// Refuses a tolerance that is complex or negative. A null one stands for the default.
void check_rtol(const Array& rtol);

/// Which singular values of `x` are above `rtol` times the greatest.
Array above_cutoff(const Array& x, const Array& values, const Array& rtol);

}  // namespace lamina::linalg
