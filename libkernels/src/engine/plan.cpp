#include "engine/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>
#include <numeric>
#include <optional>

#include "engine/arrays.hpp"
#include "engine/blocks.hpp"
#include "engine/device_job.hpp"
#include "engine/one_loop.hpp"
#include "engine/tiling.hpp"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// How long, as work is estimated, the caller of the pool has a task before another thread has.
constexpr int64_t kHeadStart = 700;
constexpr int64_t kUsualTask = 5'000;  // nanoseconds
/// Work is interrupted between tasks, so even one thread has none of many more nanoseconds.
constexpr int64_t kLongestTask = 20'000'000;
constexpr int64_t kMostTasks = 1 << 28;
constexpr int64_t kWorthPolling = 200'000;

thread_local bool is_unshared = false;

bool has_spread(std::span<const View> views) {
  return std::any_of(views.begin(), views.end(), [](const View& view) { return !!view.spread; });
}

void permute(Ints& shape, std::span<View> views, std::span<const int64_t> order) {
  Ints moved;
  for (const int64_t dim : order) moved.push_back(shape[dim]);
  shape = std::move(moved);
  for (View& view : views) view.permute(order);
}

/// Follows the first output's order in memory.
void order_dimensions(Traversal& plan) {
  const Ints& strides = plan.views[plan.input_count].strides;
  Ints order(plan.shape.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_outside = [&](int64_t left, int64_t right) {
    return std::pair(std::abs(strides[left]), right) > std::pair(std::abs(strides[right]), left);
  };
  if (std::is_sorted(order.begin(), order.end(), is_outside)) return;
  std::sort(order.begin(), order.end(), is_outside);
  permute(plan.shape, plan.views, order);
  merge_dimensions(plan.shape, plan.views);
}

void run_flat(const Traversal& plan) {
  if (OneLoop loop;
      plan.shape.size() == 1 && !plan.streaming && loop.take(plan.program, plan.views)) {
    return loop.run(plan.count, plan.nanoseconds);
  }
  Reserve reserve(plan);
  const Tiling& tiling = reserve.tiling();
  share_range(plan.count, tiling.tile, plan.nanoseconds, [&](int64_t start, int64_t end) {
    if (start == 0) return reserve.run(start, end);
    std::optional<Machine> machine;
    try {
      machine.emplace(plan.program, plan.shape, plan.views, tiling.tile, plan.streaming);
    } catch (const std::bad_alloc&) {
      return reserve.run(start, end);
    }
    run_range(*machine, tiling, start, end);
  });
}

}  // namespace

Unshared::Unshared(bool active) : was_active_(is_unshared) { is_unshared = was_active_ || active; }

Unshared::~Unshared() { is_unshared = was_active_; }

int64_t task_count(int64_t nanoseconds) {
  if (nanoseconds < kLeastShared || is_unshared) return 1;
  // A call may be a long series of steps, each of which is a single task.
  if (nanoseconds >= kWorthPolling) poll_interrupt();
  const int64_t threads = lam_thread_limit();
  const int64_t least = std::clamp<int64_t>(nanoseconds / kLongestTask, 1, kMostTasks);
  if (threads == 1 || least > 16 * threads) return least;
  // A few tasks must come out even, or one thread ends long after the others.
  const int64_t tasks = std::clamp<int64_t>(nanoseconds / kUsualTask, 2, 16 * threads);
  return tasks > threads ? tasks - tasks % threads : tasks;
}

Shares::Shares(int64_t count, int64_t unit, int64_t nanoseconds)
    : count_(count),
      lead_(count / (nanoseconds / kHeadStart) / unit * unit),
      each_(round_up(ceil_div(count - lead_, task_count(nanoseconds)), unit)) {}

bool exceeds_caches(int64_t bytes) {
  constexpr int64_t kMiB = 1 << 20;
  if (bytes < 4 * kMiB) return false;
  static constinit std::atomic<int64_t> limit = 0;
  if (limit.load(std::memory_order_relaxed) == 0) {
#ifdef _SC_LEVEL3_CACHE_SIZE
    const int64_t reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
#else
    const int64_t reported = 0;
#endif
    // Work that half fits still gains more from the cache than from passing it by. A server reports
    // the whole of a cache that other cores, and other guests, use too.
    limit = reported > 0 ? std::min(reported / 2 * 3, 48 * kMiB) : 8 * kMiB;
  }
  return bytes > limit.load(std::memory_order_relaxed);
}

bool coincide(const View& input, const View& output, std::span<const int64_t> shape) {
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] > 1 && output.strides[dim] == 0) return false;
  }
  const bool same_bits = input.bitmap == output.bitmap && input.bit_offset == output.bit_offset &&
                         input.bit_strides == output.bit_strides;
  return !input.spread && input.data == output.data && input.strides == output.strides &&
         lam_type_itemsize(input.type) == lam_type_itemsize(output.type) &&
         (same_bits || !input.optional || !output.optional);
}

void merge_dimensions(Ints& shape, std::span<View> views) {
  const size_t fixed = has_spread(views) ? 1 : 0;
  Ints kept;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] == 1 && dim >= fixed) continue;
    const auto continues = [&](const View& view) {
      return view.strides[kept.back()] == shape[dim] * view.strides[dim] &&
             view.bit_strides[kept.back()] == shape[dim] * view.bit_strides[dim];
    };
    if (kept.size() > fixed && std::all_of(views.begin(), views.end(), continues)) {
      shape[dim] *= shape[kept.back()];
      kept.pop_back();
    }
    kept.push_back(static_cast<int64_t>(dim));
  }
  if (kept.size() < shape.size()) permute(shape, views, kept);
}

void run_everywhere(const Program& program, std::span<const int64_t> shape, std::span<View> views,
                    size_t input_count) {
  Traversal plan{program, Ints(shape), views, input_count, element_count(shape)};
  if (plan.count == 0) return;
  if (const Device device = device_of(views)) {
    DeviceJob job(device, shape);
    job.add(program, views);
    return job.run();
  }
  merge_dimensions(plan.shape, views);
  const bool may_reorder = plan.shape.size() > 1 && !program.fallible() && !has_spread(views);
  // A maker is quick only in its own order.
  const auto is_made = [](const View& view) { return view.maker != nullptr; };
  if (may_reorder && std::none_of(views.begin(), views.end(), is_made)) order_dimensions(plan);

  int64_t bytes_each = 0;
  bool in_place = false;
  for (size_t i = 0; i < views.size(); ++i) {
    const Ints& strides = views[i].strides;
    const int64_t size = lam_type_itemsize(views[i].type);
    plan.item_size = std::max(plan.item_size, size);
    if (std::find(strides.begin(), strides.end(), 0) == strides.end()) {
      bytes_each += moved_bytes(size, strides.empty() ? 0 : strides.back());
    }
    in_place = in_place || (i < input_count && views[i].data == views[input_count].data);
  }
  plan.nanoseconds = estimate_nanoseconds(plan.count, bytes_each, program);
  // In place, each line is in the cache by the time it is written.
  plan.streaming = !in_place && exceeds_caches(checked_mul(plan.count, bytes_each));

  if (!may_reorder || !run_in_blocks(plan)) run_flat(plan);
}

}  // namespace lamina
