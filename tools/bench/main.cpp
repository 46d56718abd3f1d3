// lamina-bench: Lamina's time through its C ABI, beside a plain loop and the speed of copying.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string_view>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "lamina/function.hpp"
#include "lamina/parallel.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/format.hpp"
#include "workloads.hpp"

namespace lamina::bench {
namespace {

constexpr const char* kUsage = R"(usage: lamina-bench [TEXT...]

Times the workloads whose names hold one of the texts, or all of them. Elements are float64 unless
a name says otherwise. Lamina allocates each result; the plain loop runs on one thread, is compiled
with -O3 for any processor, and reuses its memory. Their results are compared first.

GB/s counts the bytes that must be read and written. "of copy" divides that by the same figure for
the fastest of several ways to copy 160 MB on as many threads; work that fits in the caches passes
100%. Each figure is the best of several rounds. LAMINA_NUM_THREADS and LAMINA_SIMD apply.
)";

/// The least seconds for a call, over batches that take a millisecond or more.
double best_time(const std::function<void()>& body, double budget) {
  using Clock = std::chrono::steady_clock;
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  const Clock::time_point begun = Clock::now();
  double best = INFINITY;
  for (int round = 0, calls = 1; round < 4 || since(begun) < budget; ++round) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < calls; ++i) body();
    const double seconds = since(start);
    best = std::min(best, seconds / calls);
    if (seconds < 1e-3) calls *= 2;
  }
  return best;
}

using Copier = void (*)(std::byte* to, const std::byte* from, int64_t bytes);

void copy_by_library(std::byte* to, const std::byte* from, int64_t bytes) {
  std::memcpy(to, from, bytes);
}

#ifdef __x86_64__
/// Streaming stores, on `Streams` parts in turn, which keeps more lines in flight.
template <int Streams>
[[gnu::target("avx")]] void copy_by_streaming(std::byte* to, const std::byte* from, int64_t bytes) {
  const int64_t part = bytes / Streams;
  for (int64_t line = 0; line < part; line += 64) {
    for (int64_t at = line; at < bytes; at += part) {
      for (const int64_t i : {at, at + 32}) {
        _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i),
                            _mm256_load_si256(reinterpret_cast<const __m256i*>(from + i)));
      }
    }
  }
  _mm_sfence();
}
#endif

/// In bytes read and written a second.
double copy_bandwidth() {
  constexpr int64_t kTasks = 64;
  constexpr int64_t kShare = 2500096;  // a multiple of 256
  const Block from = Block::allocate(kTasks * kShare);
  const Block to = Block::allocate(kTasks * kShare);
  std::memset(from.data(), 1, from.size());
  std::vector<Copier> copiers{copy_by_library};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) {
    copiers.insert(copiers.end(),
                   {copy_by_streaming<1>, copy_by_streaming<2>, copy_by_streaming<4>});
  }
#endif
  double best = INFINITY;
  for (const Copier copier : copiers) {
    const auto share = [&](int64_t i) {
      copier(to.data() + i * kShare, from.data() + i * kShare, kShare);
    };
    best = std::min(best, best_time([&] { parallel_for(kTasks, INT32_MAX, share); }, 0.15));
  }
  return 2 * static_cast<double>(from.size()) / best;
}

bool agrees(const Trial& trial) {
  trial.loop();
  Array result = call("fill_missing", {trial.lamina(), 0});
  if (!result.is(LAM_ARRAY_RECTANGULAR)) result = unnest(result).values;
  const Array excess =
      call("subtract", {call("abs", {call("subtract", {result.reshape({-1}), trial.expected})}),
                        call("multiply", {call("abs", {trial.expected}), 1e-6})});
  return call("less_equal", {call("max", {excess}), 0}).str() == "true";
}

std::string duration(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.2f} us", seconds * 1e6);
  return fmt::format("{:.2f} ms", seconds * 1e3);
}

int run(std::span<char* const> filters) {
  std::vector<Workload> chosen = workloads();
  std::erase_if(chosen, [&](const Workload& workload) {
    return !filters.empty() && std::none_of(filters.begin(), filters.end(), [&](const char* text) {
      return workload.name.find(text) != std::string::npos;
    });
  });
  if (chosen.empty()) {
    const bool asked =
        std::string_view(filters[0]) == "--help" || std::string_view(filters[0]) == "-h";
    fmt::print(asked ? stdout : stderr, "{}{}", asked ? "" : "no workload has such a name\n\n",
               kUsage);
    return asked ? 0 : 2;
  }

  const double bandwidth = copy_bandwidth();
  fmt::print("Lamina {}, {}, {} thread{}; copying runs at {:.1f} GB/s\n\n", lam_version(),
             lam_simd_target(), lam_thread_limit(), lam_thread_limit() == 1 ? "" : "s",
             bandwidth / 1e9);
  constexpr const char* kRow = "{:<27}{:>11}{:>8}{:>9}{:>12}{:>9}\n";
  fmt::print(kRow, "workload", "Lamina", "GB/s", "of copy", "plain loop", "speed-up");
  for (const Workload& workload : chosen) {
    const Trial trial = workload.prepare();
    if (!agrees(trial)) {
      fmt::print(stderr, "{}: the results differ\n", workload.name);
      return 1;
    }
    const double own = best_time([&] { trial.lamina(); }, 0.3);
    const double loop = best_time(trial.loop, 0.1);
    const double speed = static_cast<double>(trial.bytes) / own;
    fmt::print(kRow, workload.name, duration(own), fmt::format("{:.1f}", speed / 1e9),
               fmt::format("{:.0f}%", 100 * speed / bandwidth), duration(loop),
               fmt::format("{:.2f}", loop / own));
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace
}  // namespace lamina::bench

int main(int argc, char** argv) {
  try {
    return lamina::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lamina-bench: %s\n", error.what());
    return 1;
  }
}
