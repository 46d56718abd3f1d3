// What lamina-bench times.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lamina/array.hpp"

namespace lamina::bench {

struct Trial {
  /// What must be read and written, at the least.
  int64_t bytes;
  /// Calls through the C ABI, and allocates its result.
  std::function<Array()> lamina;
  /// The same values from a plain loop on one thread, into memory that it reuses.
  std::function<void()> loop;
  /// That memory. Where Lamina's result is missing, it has 0.
  Array expected;
};

struct Workload {
  std::string name;
  std::function<Trial()> prepare;
};

std::vector<Workload> workloads();

}  // namespace lamina::bench
