// Doubles ragged rows with a missing value, and sums each.
//
//   c++ -std=c++20 hello.cpp $(pkg-config --cflags --libs lamina)
#include <iostream>
#include <lamina/lamina.hpp>
#include <optional>

int main() try {
  const lamina::Array x = lamina::array_of({{1.5, std::nullopt}, {}, {3, 4, 5}});
  std::cout << sum(x * 2, 1) << '\n';  // [3.0, 0.0, 24.0]
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Output:
// [3.0, 0.0, 24.0]
