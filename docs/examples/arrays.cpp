// Makes arrays from shapes and from values, writes through views and reads values back.
#include <iostream>
#include <lamina/lamina.hpp>
#include <optional>
#include <vector>

int main() {
  const lamina::Array x = lamina::make_array<float>({2, 3});
  x[0] = {1, 2, 3};
  x(1, 2) = 4.5;
  std::cout << x.transpose() << '\n';  // [[1.0, 0.0], [2.0, 0.0], [3.0, 4.5]]

  const lamina::View<float, lamina::dynamic, 3> rows(x);
  for (int64_t i = 0; i < rows.extent(0); ++i) rows(i, 0) = rows(i, 1) + rows(i, 2);
  std::cout << x(1, 0).as<double>() << '\n';

  const lamina::Array y = lamina::array_of({7, 8, 9});
  x[0] = y;  // stores the values of y in x
  lamina::Array row = x[1];
  std::cout << row << '\n';
  row = y;  // leaves x as it was
  std::cout << x << ' ' << row << '\n';

  const lamina::Array ragged = lamina::array_of({{1.5, std::nullopt}, {}, {3, 4}});
  std::cout << ragged.pattern() << '\n';
  for (const auto value : ragged[0].as<std::vector<std::optional<double>>>()) {
    std::cout << value.value_or(-1) << '\n';
  }

  try {
    ragged.as<std::vector<std::vector<double>>>();
  } catch (const lamina::Error& error) {
    std::cout << error.what() << '\n';
  }
}

// Output:
// [[1.0, 0.0], [2.0, 0.0], [3.0, 4.5]]
// 4.5
// [4.5, 0.0, 4.5]
// [[7.0, 8.0, 9.0], [4.5, 0.0, 4.5]] [7, 8, 9]
// var * var * ?float64
// 1.5
// -1
// the value at [0][1] of 'var * var * ?float64' is missing; read it as a std::optional
