// lamina-gpu-bench: Lamina's time on cuda:0, beside the device's copy, cuBLAS and other libraries.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>

#include "baselines.hpp"
#include "lamina/eval.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::bench {
namespace {

constexpr const char* kUsage = R"(usage: lamina-gpu-bench [--side | PEER-TIMES]

Times expressions on cuda:0 by events: the best of 5 rounds of 10 calls, each of which allocates
its result. That result is first compared with the CPU's, or for matmul with cuBLAS's. GB/s counts
the bytes that must be read and written, and "of copy" divides it by the same figure for the
driver's copy on the device. It fails on an error or a wrong result, but not on a missed target.

--side prints the extent of the square matrices, which peers.py needs to write PEER-TIMES.
)";

constexpr const char* kEmulated =
    "*** EMULATED GPU: THE SIZES ARE TINY, AND THESE TIMES MEAN NOTHING. DO NOT QUOTE THEM. ***\n";

enum class Target : uint8_t { kNone, kBandwidth, kFusion, kOnePass };

struct Workload {
  const char* name;  // as in peers.py
  const char* text;
  double bytes;  // for each element of x
  Target target;
};

/// x, y and z are n numbers of float32, a is x as a square, and d is n / 2 of float64.
constexpr Workload kWorkloads[] = {
    {"scale", "x * 2", 8, Target::kBandwidth},
    {"add", "x + y", 12, Target::kBandwidth},
    {"add_float64", "d + 1", 8, Target::kBandwidth},
    {"exp", "exp(x)", 8, Target::kBandwidth},
    {"to_float16", "astype(x, float16)", 6, Target::kBandwidth},
    {"add_row", "a + a[0]", 8, Target::kBandwidth},
    {"sum", "sum(x)", 4, Target::kBandwidth},
    {"max", "max(x)", 4, Target::kBandwidth},
    {"sum_rows", "sum(a, axis=1)", 4, Target::kBandwidth},
    {"sum_columns", "sum(a, axis=0)", 4, Target::kBandwidth},
    {"chain_polynomial", "x * y + z * x - 2 * y", 16, Target::kFusion},
    {"chain_gaussian", "exp(-(x - y) ** 2 / 2) * z + sqrt(x)", 16, Target::kFusion},
    {"chain_distance", "sum((x - y) ** 2)", 8, Target::kFusion},
    {"monte_carlo_pi",
     "mean(4 * (random_uniform(n, seed=1, dtype=float32) ** 2 +"
     " random_uniform(n, seed=2, dtype=float32) ** 2 < 1))",
     0, Target::kOnePass},
    {"transpose", "copy(a.T, order='C')", 8, Target::kNone},
    {"cumsum_float64", "cumsum(d)", 8, Target::kNone},
    {"cumsum_rows", "cumsum(a, axis=1)", 8, Target::kNone},
    {"sort", "sort(x[:n // 16])", 0, Target::kNone},
    {"argsort", "argsort(x[:n // 16], stable=True)", 0, Target::kNone}};

int64_t choose_side(Device gpu) {
  if (Baselines::is_emulated()) return 64;
  // The eager chains of other libraries need room for their temporaries.
  int64_t side = 16384;
  while (64 * side * side > gpu.usage().total) side /= 2;
  return side;
}

double best_time(Device gpu, const std::function<void()>& body) {
  const int rounds = Baselines::is_emulated() ? 1 : 5;
  const int calls = Baselines::is_emulated() ? 1 : 10;
  double best = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    body();  // keeps the device busy while the first timed call is prepared
    const Timestamp start(gpu);
    for (int i = 0; i < calls; ++i) body();
    best = std::min(best, Timestamp(gpu).seconds_since(start) / calls);
  }
  return best;
}

/// Integers must be equal.
void require_close(const Array& actual, const Array& expected, double tolerance) {
  const Array got = actual.to_device(Device());
  const Array wanted = expected.to_device(Device());
  const double allowed = wanted.dtype().is(LAM_TYPE_FLOAT) ? tolerance : 0;
  const Array verdict = eval("all(abs(got - wanted) <= allowed * (abs(wanted) + 1))",
                             {{"got", got}, {"wanted", wanted}, {"allowed", allowed}});
  if (!(got.pattern() == wanted.pattern()) || verdict.str() != "true") {
    fail(LAM_ERROR_VALUE, "the result is wrong");
  }
}

/// Seconds by workload and library, from lines of those three.
using PeerTimes = std::map<std::pair<std::string, std::string>, double>;

PeerTimes read_peer_times(const char* path) {
  std::ifstream file(path);
  if (!file) fail(LAM_ERROR_VALUE, "cannot read {}", path);
  PeerTimes times;
  PeerTimes::key_type key;
  for (double seconds = 0; file >> key.first >> key.second >> seconds;) times[key] = seconds;
  return times;
}

class Benchmark {
 public:
  Benchmark(Device gpu, PeerTimes peers)
      : gpu_(gpu), side_(choose_side(gpu)), peers_(std::move(peers)), baselines_(gpu) {
    options_.device = gpu.get();
    let("x", "random_uniform(n, seed=1, dtype=float32)");
    let("y", "random_uniform(n, seed=2, dtype=float32)");
    let("z", "random_uniform(n, seed=3, dtype=float32)");
    let("d", "random_uniform(n // 2, seed=4)");
    let("a", fmt::format("reshape(x, ({}, -1))", side_));
  }

  /// Returns whether all gave right results.
  bool run() {
    const Array x = on_gpu("x");
    const Array scratch = x.copy();
    const double seconds = best_time(gpu_, [&] { baselines_.copy(scratch, x); });
    bandwidth_ = 8 * static_cast<double>(count()) / seconds;
    fmt::print("Lamina {} on {}\n{} elements of float32; the driver copies at {:.0f} GB/s\n\n",
               lam_version(), gpu_.description(), count(), bandwidth_ / 1e9);
    fmt::print(kRow, "workload", "Lamina ms", "GB/s", "of copy", "CuPy ms", "PyTorch ms", "target");
    for (const Workload& workload : kWorkloads) attempt(workload.name, [&] { measure(workload); });
    for (const char* dtype : {"float16", "float32", "float64"}) {
      const std::string name = fmt::format("matmul_{}", dtype);
      attempt(name, [&] { measure_product(name, dtype); });
    }
    return failures_ == 0;
  }

 private:
  static constexpr const char* kRow = "{:<17}{:>10}{:>7}{:>9}{:>10}{:>12}  {}\n";

  int64_t count() const { return side_ * side_; }

  std::vector<Named> names_of(const std::map<std::string, Array>& arrays) const {
    std::vector<Named> names{{"n", count()}};
    for (const auto& [name, array] : arrays) names.emplace_back(name, array);
    return names;
  }
  Array on_host(std::string_view text) const { return eval(text, names_of(host_)); }
  Array on_gpu(std::string_view text) const { return eval(text, names_of(device_), &options_); }
  void let(const std::string& name, std::string_view text) {
    Array value = on_host(text);
    device_[name] = value.to_device(gpu_);
    host_[name] = std::move(value);
  }

  void attempt(std::string_view name, const std::function<void()>& body) {
    try {
      body();
    } catch (const std::exception& error) {
      fmt::print("{:<17} FAILED: {}\n", name, error.what());
      ++failures_;
    }
    std::fflush(stdout);
  }

  /// 0 if it is not known.
  double peer_time(const std::string& name, const char* library) const {
    const auto found = peers_.find({name, library});
    return found != peers_.end() ? found->second : 0;
  }

  static std::string judged(bool is_met, const std::string& target) {
    if (Baselines::is_emulated()) return "not judged";
    return (is_met ? "met: " : "MISSED: ") + target;
  }

  std::string verdict_on(const Workload& workload, double seconds, double share) const {
    switch (workload.target) {
      case Target::kNone: break;
      case Target::kBandwidth: return judged(share >= 0.9, "90% of copy");
      case Target::kFusion: {
        const double ratio = peer_time(workload.name, "cupy") / seconds;
        if (ratio == 0) return "not judged without CuPy";
        return judged(ratio >= 3, fmt::format("3x CuPy, at {:.1f}x", ratio));
      }
      case Target::kOnePass: {
        const std::string plan = eval_explain(workload.text, names_of(device_), &options_);
        return plan.ends_with("\n1 pass, no temporaries") ? "met: one pass"
                                                          : "MISSED: one pass\n" + plan;
      }
    }
    return "";
  }

  void report(const std::string& name, double seconds, double speed,
              const std::string& verdict) const {
    const auto shown = [](double number, int digits, const char* unit = "") {
      return number > 0 ? fmt::format("{:.{}f}{}", number, digits, unit) : "-";
    };
    fmt::print(kRow, name, shown(1e3 * seconds, 3), shown(speed / 1e9, 0),
               shown(100 * speed / bandwidth_, 0, "%"), shown(1e3 * peer_time(name, "cupy"), 3),
               shown(1e3 * peer_time(name, "torch"), 3), verdict);
  }

  void measure(const Workload& workload) {
    require_close(on_gpu(workload.text), on_host(workload.text), 1e-4);
    const double seconds = best_time(gpu_, [&] { on_gpu(workload.text); });
    const double speed = workload.bytes * static_cast<double>(count()) / seconds;
    report(workload.name, seconds, speed, verdict_on(workload, seconds, speed / bandwidth_));
  }

  void measure_product(const std::string& name, const char* dtype) {
    const int64_t n = side_ / 4;
    const auto matrix = [&](const char* source) {
      return on_gpu(
          fmt::format("astype(reshape({0}[:{1} * {1}], ({1}, {1})), {2})", source, n, dtype));
    };
    const Array left = matrix("x");
    const Array right = matrix("y");
    const Array expected = left.copy();
    const auto multiply = [&] { return call("matmul", {left, right}); };
    baselines_.multiply(expected, left, right);
    require_close(multiply(), expected, left.dtype().tag() == LAM_TAG_FLOAT16 ? 1e-2 : 1e-4);
    const double raw = best_time(gpu_, [&] { baselines_.multiply(expected, left, right); });
    const double seconds = best_time(gpu_, multiply);
    report(name, seconds, 0,
           judged(raw >= 0.95 * seconds,
                  fmt::format("95% of cuBLAS, which takes {:.3f} ms at n = {}", 1e3 * raw, n)));
  }

  Device gpu_;
  int64_t side_;
  PeerTimes peers_;
  Baselines baselines_;
  lam_eval_options options_ = default_options<lam_eval_options>();
  std::map<std::string, Array> host_;
  std::map<std::string, Array> device_;
  double bandwidth_ = 0;  // bytes read and written a second
  int failures_ = 0;
};

int run(std::span<char* const> arguments) {
  const std::string_view first = arguments.empty() ? "" : arguments[0];
  if (arguments.size() > 1 || (first.starts_with('-') && first != "--side")) {
    const bool asked = first == "--help" || first == "-h";
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : 2;
  }
  const Device gpu("cuda:0");
  if (first == "--side") {
    fmt::print("{}\n", choose_side(gpu));
    return 0;
  }
  const char* const warning = Baselines::is_emulated() ? kEmulated : "";
  fmt::print("{}", warning);
  const bool is_right =
      Benchmark(gpu, first.empty() ? PeerTimes() : read_peer_times(arguments[0])).run();
  fmt::print("{}", warning);
  return is_right ? 0 : 1;
}

}  // namespace
}  // namespace lamina::bench

int main(int argc, char** argv) {
  try {
    return lamina::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lamina-gpu-bench: %s\n", error.what());
    return 1;
  }
}
