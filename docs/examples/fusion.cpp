// Array code that runs in one pass: an estimate of pi, and the distances between two sets of
// points.
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <lamina/lamina.hpp>

using lamina::Array;
using lamina::Expr;

/// The random numbers are made as they are used, and never stored.
static double estimate_pi(int64_t samples) {
  const Expr x = lamina::random_uniform<float>({samples}, {{"seed", 1}});
  const Expr y = lamina::random_uniform<float>({samples}, {{"seed", 2}});
  return (4.0 * sum(sqrt(x * x + y * y) < 1) / samples).as<double>();
}

/// Each row is a point. Neither tiled array nor their difference ever exists.
static Expr l1_distances(const Array& a, const Array& b) {
  const int64_t a_count = a.shape()[0];
  const int64_t b_count = b.shape()[0];
  const Expr a_tiled = tile(reshape(a, {a_count, 1, -1}), {1, b_count, 1});
  const Expr b_tiled = tile(b, {a_count, 1, 1});
  return sum(abs(a_tiled - b_tiled), 2);
}

int main() try {
  std::cout << std::setprecision(2) << estimate_pi(100'000) << '\n';

  const Array a = lamina::array_of<float>({{0, 0}, {1, 2}});
  const Array b = lamina::array_of<float>({{1, 1}, {3, 0}, {0, 0}});
  const Array distances = l1_distances(a, b);
  std::cout << distances << '\n' << explain(l1_distances(a, b)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Output:
// 3.1
// [[2.0, 3.0, 0.0], [1.0, 4.0, 3.0]]
// pass 1, over (2, 3, 2): subtract, abs, sum
//   result 2 * 3 * float32, 24 B
// 1 pass, no temporaries
