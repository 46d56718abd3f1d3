#include "scan/direct.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "engine/arrays.hpp"
#include "lamina/support/pacer.hpp"

namespace lamina {
namespace {

/// Calls `keep(i, state)` after each element from `i` up to `end`, and returns the last state. It
/// calls nothing else, so that the state stays in a register.
template <class T, class Wide>
[[gnu::noinline]] Wide run_stretch(const Line& line, int64_t i, int64_t end, Wide state,
                                   auto combine, auto keep) {
  constexpr int64_t kAhead = 64;  // elements
  const std::byte* const data = line.data;
  const int64_t stride = line.stride;
  const auto step = [&] {
    T value;
    std::memcpy(&value, data + i * stride, sizeof value);
    state = combine(state, static_cast<Wide>(value));
    keep(i, static_cast<T>(state));
  };
  if (2 * std::abs(stride) >= kCacheLine) {
    for (const int64_t last = std::min(end, line.count - kAhead); i < last; ++i) {
      __builtin_prefetch(data + (i + kAhead) * stride, 0, 2);
      step();
    }
  }
#pragma GCC unroll 4
  for (; i < end; ++i) step();
  return state;
}

template <class T, class Wide>
T run_along(const Line& line, Wide state, auto combine, auto keep) {
  constexpr int64_t kStretch = Pacer::kUsualPeriod;
  Pacer pacer;
  for (int64_t start = 0; start < line.count; start += kStretch) {
    const int64_t end = std::min(start + kStretch, line.count);
    state = run_stretch<T>(line, start, end, state, combine, keep);
    pacer.advance(end - start);
  }
  return static_cast<T>(state);
}

template <class T, class Wide>
Array running_values_as(Accumulation accumulation, const Line& line) {
  Array result = new_array(line.type, {line.count});
  const auto keep = [to = data_of<T>(result)](int64_t i, T value) { to[i] = value; };
  if (accumulation == Accumulation::kSum) {
    run_along<T>(line, -Wide{0}, std::plus<>(), keep);  // adding +0.0 would change a -0.0
  } else {
    run_along<T>(line, Wide{1}, std::multiplies<>(), keep);
  }
  return result;
}

template <class T>
Array product_as(const Line& line) {
  Array result = new_array(line.type, {});
  *data_of<T>(result) = run_along<T>(line, 1.0, std::multiplies<>(), [](int64_t, T) {});
  return result;
}

}  // namespace

Array running_values_directly(Accumulation accumulation, const Line& line) {
  switch (line.type == number_type(line.tag) ? line.tag : 0) {
    case LAM_TAG_FLOAT32: return running_values_as<float, double>(accumulation, line);
    case LAM_TAG_FLOAT64: return running_values_as<double, double>(accumulation, line);
    case LAM_TAG_INT64:
    case LAM_TAG_UINT64: return running_values_as<uint64_t, uint64_t>(accumulation, line);
    default: return {};
  }
}

Array product_directly(const Line& line) {
  if (line.type == number_type(LAM_TAG_FLOAT32)) return product_as<float>(line);
  return line.type == number_type(LAM_TAG_FLOAT64) ? product_as<double>(line) : Array();
}

}  // namespace lamina
