// Typed views as arguments of CUDA kernels. This file is compiled, never run.
#include "lamina/lamina.hpp"

using lamina::dynamic;

__global__ void row_sums(lamina::OptionalView<float, dynamic> sums,
                         lamina::View<const float, dynamic, 3> rows,
                         lamina::OptionalView<const float, dynamic> weights,
                         lamina::StridedView<const float> scale) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= rows.extent(0) || i >= sums.size()) return;
  float sum = 0;
  for (int j = 0; j < rows.extent(1); ++j) sum += rows(i, j);
  if (weights(i)) {
    sums(i) = sum * *weights(i) * scale();
  } else {
    sums(i).reset();
  }
}

void launch(float* device_rows, const lamina::Array& sums, const lamina::Array& weights) {
  const lamina::Array rows = lamina::make_array(device_rows, {256, 3});
  row_sums<<<1, 256>>>(lamina::OptionalView<float, dynamic>(sums),
                       lamina::View<const float, dynamic, 3>(rows),
                       lamina::OptionalView<const float, dynamic>(weights),
                       lamina::StridedView<const float>(rows(0, 0)));
}
