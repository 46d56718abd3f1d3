// What other functions take from the factorisations.
#pragma once

#include "lamina/array.hpp"

namespace lamina::linalg {

/// In descending order, for a strided array of matrices. Throws MatrixError.
Array singular_values(const Array& x);

}  // namespace lamina::linalg
