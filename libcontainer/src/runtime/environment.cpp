// The LAMINA_* variables, and the processors and memory that there are.
#include "runtime/environment.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "lamina/runtime.h"
#include "lamina/support/guard.hpp"
#include "runtime/cgroup.hpp"

namespace lamina {
namespace {

struct NumberVariable {
  const char* name;
  int64_t least;
  int64_t most;
};

constexpr NumberVariable kThreads = {"LAMINA_NUM_THREADS", 1, LAM_MAX_THREADS};
constexpr NumberVariable kCacheBytes = {"LAMINA_CACHE_BYTES", 0,
                                        std::numeric_limits<int64_t>::max()};
constexpr const char* kSimd = "LAMINA_SIMD";

std::string_view text_of(const char* variable) noexcept {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

std::optional<int64_t> number_in(const NumberVariable& variable) noexcept {
  const std::string_view text = text_of(variable.name);
  const char* end = text.data() + text.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (value < variable.least || value > variable.most) return std::nullopt;
  return value;
}

struct Target {
  int32_t id;
  const char* name;
};

/// The targets that this processor runs, best first.
std::span<const Target> available_targets() noexcept {
#if defined(__x86_64__)
  static constexpr Target kTargets[] = {
      {LAM_SIMD_AVX512, "avx512"}, {LAM_SIMD_AVX2, "avx2"}, {LAM_SIMD_BASELINE, "baseline"}};
  // Highway's targets assume all of these, and F16C, which no processor with the others lacks.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd");
  return std::span(kTargets).subspan(!avx2 ? 2 : !avx512 ? 1 : 0);
#elif defined(__aarch64__)
  // Every such processor has NEON, so the two names run the same code.
  static constexpr Target kTargets[] = {{LAM_SIMD_NEON, "neon"}, {LAM_SIMD_BASELINE, "baseline"}};
  return kTargets;
#else
  static constexpr Target kTargets[] = {{LAM_SIMD_BASELINE, "baseline"}};
  return kTargets;
#endif
}

std::optional<int32_t> find_target(std::string_view name) noexcept {
  for (const Target& target : available_targets()) {
    if (name == target.name) return target.id;
  }
  return std::nullopt;
}

std::string available_names() {
  std::string names;
  for (const Target& target : available_targets()) {
    if (!names.empty()) names += ", ";
    names += target.name;
  }
  return names;
}

int64_t first_target() noexcept {
  return find_target(text_of(kSimd)).value_or(available_targets().front().id);
}

constinit Setting<first_target> simd_target;

}  // namespace

int64_t usable_processors() noexcept {
  cpu_set_t mask[8];  // enough for the largest kernel configuration
  const int64_t count = sched_getaffinity(0, sizeof mask, mask) == 0
                            ? CPU_COUNT_S(sizeof mask, mask)
                            : sysconf(_SC_NPROCESSORS_ONLN);
  return std::clamp<int64_t>(count, 1, ControlGroups().processors());
}

int64_t usable_memory() noexcept {
  const int64_t installed = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::clamp<int64_t>(installed, 0, ControlGroups().memory());
}

std::optional<int64_t> threads_from_environment() noexcept { return number_in(kThreads); }
std::optional<int64_t> cache_bytes_from_environment() noexcept { return number_in(kCacheBytes); }

}  // namespace lamina

using namespace lamina;

lam_error* lam_check_environment() {
  return guard([] {
    for (const NumberVariable& variable : {kThreads, kCacheBytes}) {
      const std::string_view text = text_of(variable.name);
      if (!text.empty() && !number_in(variable)) {
        fail(LAM_ERROR_VALUE, "{} is '{}', but must be a whole number from {} to {}", variable.name,
             text, variable.least, variable.most);
      }
    }
    const std::string_view name = text_of(kSimd);
    if (!name.empty() && !find_target(name)) {
      fail(LAM_ERROR_VALUE, "{} is '{}', but the targets on this machine are {}", kSimd, name,
           available_names());
    }
  });
}

const char* lam_simd_available(int64_t position) {
  const std::span<const Target> targets = available_targets();
  if (position < 0 || position >= std::ssize(targets)) return nullptr;
  return targets[static_cast<size_t>(position)].name;
}

int32_t lam_simd_target_id() { return static_cast<int32_t>(simd_target.get()); }

const char* lam_simd_target() {
  const int32_t id = lam_simd_target_id();
  for (const Target& target : available_targets()) {
    if (target.id == id) return target.name;
  }
  return nullptr;
}

lam_error* lam_set_simd_target(const char* name, size_t size) {
  return guard([&] {
    const std::string_view text = required_text(name, size, "name");
    const std::optional<int32_t> id = find_target(text);
    if (!id) {
      fail(LAM_ERROR_VALUE, "no SIMD target '{}' on this machine; there are {}", text,
           available_names());
    }
    simd_target.set(*id);
  });
}
