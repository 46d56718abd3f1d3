// Functions of your own, which then run over missing and ragged data as Lamina's do.
#include <iostream>
#include <lamina/lamina.hpp>
#include <optional>
#include <vector>

int main() try {
  const lamina::FunctionTable table = lamina::FunctionTable::make();

  const lamina::Function cube =
      table.add_element("cube", [](double x) noexcept { return x * x * x; }, {.thread_safe = true});
  const std::vector<std::optional<int>> gaps{1, std::nullopt, 3};
  std::cout << cube({lamina::array_of(gaps)}) << '\n';

  const lamina::Function last = table.add_core(
      "last", "... * N * float64 -> ... * float64", [](std::span<const lamina::Core> x) {
        if (x[0].extent() == 0) throw lamina::Error(LAM_ERROR_VALUE, "the row is empty");
        x[1].at<double>() = x[0].at<double>(x[0].extent() - 1);
      });
  std::vector<std::vector<double>> rows{{1, 2}, {3}, {4, 5, 6}};
  std::cout << last({lamina::array_of(rows)}) << '\n';
  rows[1].clear();
  last({lamina::array_of(rows)});
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
}

// Output:
// [1.0, null, 27.0]
// [2.0, 3.0, 6.0]
// last: the row is empty at [1]
