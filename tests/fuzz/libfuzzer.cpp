// Gives libFuzzer the target that FUZZ_TARGET names.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "fuzz/target.hpp"

namespace {

using namespace lamina::fuzz;

void write_seeds(const std::string& folder) {
  int number = 0;
  for (const std::string& seed : FUZZ_TARGET.seeds()) {
    std::ofstream(folder + "/seed-" + std::to_string(++number), std::ios::binary) << seed;
  }
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  set_up();
  if (const char* folder = std::getenv("LAMINA_FUZZ_SEEDS")) write_seeds(folder);
  // tools/fuzz limits the CPU time. An interrupted libFuzzer still gives its figures.
  std::signal(SIGXCPU, [](int) { std::raise(SIGINT); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (const auto fault = find_fault(FUZZ_TARGET, {data, size})) {
    std::fprintf(stderr, "FINDING: %s\n", fault->c_str());
    std::abort();
  }
  return 0;
}

#pragma GCC visibility pop
