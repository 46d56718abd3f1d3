// What the environment and the operating system allow this process.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace lamina {

/// The processors in the affinity mask, or fewer if a cgroup's quota is less.
int64_t usable_processors() noexcept;
/// The machine's memory in bytes, or a cgroup's limit if that is less.
int64_t usable_memory() noexcept;

// Each is nothing if its variable is unset, empty or unusable.
std::optional<int64_t> threads_from_environment() noexcept;
std::optional<int64_t> cache_bytes_from_environment() noexcept;

/// A number, never negative, that is `First()` until it is set. Threads that race for the first
/// value may each compute it: unlike a static local it takes no lock, so a fork cannot strand it.
template <int64_t (*First)() noexcept>
class Setting {
 public:
  int64_t get() noexcept {
    const int64_t value = value_.load(std::memory_order_relaxed);
    return value != kUnset ? value : initialise();
  }
  void set(int64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }

 private:
  static constexpr int64_t kUnset = -1;

  [[gnu::cold, gnu::noinline]] int64_t initialise() noexcept {
    int64_t current = kUnset;
    const int64_t first = First();
    return value_.compare_exchange_strong(current, first) ? first : current;
  }

  std::atomic<int64_t> value_ = kUnset;
};

}  // namespace lamina
