#include <cstdio>
#include <lamina/eval.hpp>

int main() {
  const lamina::Array rows = lamina::eval("[[1.5, None], [], [3, 4, 5]]");
  const lamina::Array doubled = lamina::call("multiply", {rows, 2});
  std::puts(lamina::call("sum", {doubled}, {{"axis", 1}}).str().c_str());
}
