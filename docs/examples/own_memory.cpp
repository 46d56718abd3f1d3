// Views a program's own structs as records, and frees them when the last view has gone.
#include <iostream>
#include <lamina/lamina.hpp>

struct Point {
  float x;
  float y;
};
template <>
inline constexpr std::string_view lamina::type_text<Point> = "{x: float32, y: float32}";

lamina::Array heights() {
  auto* points = new Point[3]{{0, 1}, {2, 3}, {4, 5}};
  const auto owner = lamina::on_release([points] {
    delete[] points;
    std::cout << "released\n";
  });
  return lamina::make_array(points, {3}, owner)["y"];
}

int main() {
  const lamina::Array y = heights();
  const lamina::StridedView<float, 3> view(y);
  view(1) *= 10;
  std::cout << y << '\n';
}

// Output:
// [1.0, 30.0, 5.0]
// released
