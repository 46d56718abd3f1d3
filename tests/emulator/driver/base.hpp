// What every part of the emulator uses: failures, settings and counters.
#pragma once

#include <cuda.h>
#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <utility>

namespace emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

// Ends a call or a piece of queued work. With a message it is a violation, which is printed and
// counted. Without one it is an answer that a correct program may get, such as "not ready".
struct Fault {
  int code;
  std::string message;
};

[[noreturn]] void throw_fault(int code, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(int code, fmt::string_view format, const Arguments&... arguments) {
  throw_fault(code, format, fmt::make_format_args(arguments...));
}

[[noreturn]] inline void answer(int code) { throw Fault{code, {}}; }

void report_violation(const std::string& message);

// The EMULATOR_* variables, read once.
struct Settings {
  int devices;
  u64 memory;
  u64 seed;
  int capability;
  int multiprocessors;
  u32 max_grid[3];
  bool pools;
  u64 max_branches;
};
const Settings& settings();

struct Counters {
  i64 launches, bytes_to_device, bytes_to_host, bytes_on_device, unwritten_bytes_to_host;
  i64 synchronizations, live_allocations, live_bytes, live_pinned_allocations, modules_loaded;
  i64 wide_accesses, narrow_accesses, violations;
};
inline Counters counters;

// State that outlives every destructor, since programs free device memory while they exit.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace emulator
