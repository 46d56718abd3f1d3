#include "engine/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <numeric>
#include <optional>
#include <vector>

#include "engine/arrays.hpp"
#include "engine/device_job.hpp"
#include "engine/one_loop.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// Rows this long are worth a tile of their own, which needs no gathering.
constexpr int64_t kLongRow = 96;
/// The bytes of an operand in a tile. From memory, short tiles keep all the operands' streams busy.
constexpr int64_t kCachedTileBytes = 4096;
constexpr int64_t kStreamedTileBytes = 2048;
constexpr size_t kFewSteps = 16;
/// The size of a panel: what a transposed operand has of a block.
constexpr int64_t kPanelBytes = 512 * 1024;
constexpr int64_t kPanelRowBytes = 8192;
/// A smaller operand is gathered in less time than blocks take to set up.
constexpr int64_t kLeastBlockedBytes = 64 * 1024;
/// Work is interrupted between tasks, so even one thread has none of many more nanoseconds.
constexpr int64_t kLongestTask = 20'000'000;
constexpr int64_t kMostTasks = 1 << 28;
constexpr int64_t kWorthPolling = 200'000;

thread_local bool is_unshared = false;

struct Plan {
  const Program& program;
  Ints shape;
  std::span<View> views;
  size_t input_count;
  int64_t count;
  int64_t item_size = 1;  // the largest
  int64_t nanoseconds = 0;
  bool streaming = false;
};

struct Tiling {
  int64_t tile;
  int64_t row;  // tiles do not cross multiples of this
};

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
void order_dimensions(Plan& plan) {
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

Tiling choose_tiling(const Plan& plan, std::span<const int64_t> shape, int64_t count) {
  // A program of many steps keeps the memory waiting anyway, and each step costs time to start.
  const bool is_short = plan.program.steps().size() - plan.program.constant_count() <= kFewSteps;
  const int64_t bytes = plan.streaming && is_short ? kStreamedTileBytes : kCachedTileBytes;
  int64_t tile = std::clamp<int64_t>(bytes / plan.item_size, 64, kTile);
  if (count <= tile) return {count, count};
  if (shape.back() >= kLongRow) return {tile, shape.back()};
  // Whole short rows, so that an operand that repeats is gathered once; and if possible a multiple
  // of 8 elements, so that tiles share no byte of a bitmap.
  if (plan.streaming) tile = std::min(2 * tile, kTile);
  int64_t unit = 1;
  for (size_t dim = shape.size(); dim-- > 0 && shape[dim] <= tile / unit;) unit *= shape[dim];
  if (std::lcm(unit, 8) <= tile) unit = std::lcm(unit, 8);
  return {tile / unit * unit, count};
}

void run_range(Machine& machine, const Tiling& tiling, int64_t start, int64_t end) {
  int64_t row_end = start - start % tiling.row;
  while (start < end) {
    row_end = std::min(row_end + tiling.row, end);
    for (; start < row_end; start += tiling.tile) {
      machine.run(start, std::min(tiling.tile, row_end - start));
    }
    start = row_end;
  }
}

/// A machine for the whole plan, made before anything is written. A task that is refused memory
/// takes its turn on it, so that the call either changes nothing or is completed.
class Reserve {
 public:
  explicit Reserve(const Plan& plan)
      : tiling_(choose_tiling(plan, plan.shape, plan.count)),
        streaming_(plan.streaming),
        machine_(plan.program, plan.shape, plan.views, tiling_.tile, streaming_) {}

  const Tiling& tiling() const { return tiling_; }

  void run(int64_t start, int64_t end) {
    const std::lock_guard lock(mutex_);
    run_range(machine_, tiling_, start, end);
    if (streaming_) tile_loops().fence();
  }

 private:
  Tiling tiling_;
  bool streaming_;
  Machine machine_;
  std::mutex mutex_;
};

void run_flat(const Plan& plan) {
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

/// Whether a view touches a new cache line with each element of a row, but not so along `dim`.
bool is_transposed(const View& view, size_t dim) {
  const int64_t across = std::abs(view.strides[dim]);
  return std::abs(view.strides.back()) >= kCacheLine && across != 0 && across < kCacheLine;
}

std::optional<size_t> find_transposed_dimension(const Plan& plan) {
  if (plan.shape.back() < kLongRow || plan.count * plan.item_size < kLeastBlockedBytes) return {};
  for (const View& view : plan.views.first(plan.input_count)) {
    for (size_t dim = 0; dim + 1 < plan.shape.size(); ++dim) {
      if (is_number(lam_type_tag(view.type)) && is_transposed(view, dim)) return dim;
    }
  }
  return {};
}

/// Goes in blocks of `dim` and the last dimension. The transposed inputs of each block are first
/// copied into panels in the output's order, which stay in the cache.
class Blocks {
 public:
  Blocks(const Plan& plan, size_t dim)
      : plan_(plan),
        dim_(dim),
        last_(plan.shape.size() - 1),
        height_(std::min(plan.shape[dim], kPanelBytes / kPanelRowBytes)),
        width_(std::min(plan.shape[last_],
                        round_up(ceil_div(kPanelBytes / height_, plan.item_size), 64))),
        reserve_(plan) {}

  void run() {
    constexpr int64_t kBlocksInTask = 16;
    Ints tasks = plan_.shape;
    tasks[dim_] = ceil_div(plan_.shape[dim_], height_);
    tasks[last_] = ceil_div(plan_.shape[last_], width_ * kBlocksInTask);
    parallel_for(element_count(tasks), plan_.nanoseconds, [&](int64_t task) {
      int64_t origin[LAM_MAX_DIMS];
      for (size_t i = tasks.size(); i-- > 0; task /= tasks[i]) origin[i] = task % tasks[i];
      origin[dim_] *= height_;
      origin[last_] *= width_ * kBlocksInTask;
      const int64_t end = std::min(plan_.shape[last_], origin[last_] + width_ * kBlocksInTask);
      std::vector<Block> panels;
      for (; origin[last_] < end; origin[last_] += width_) run_block(origin, panels);
    });
  }

 private:
  void run_block(const int64_t* origin, std::vector<Block>& panels) {
    const int64_t shape[] = {std::min(height_, plan_.shape[dim_] - origin[dim_]),
                             std::min(width_, plan_.shape[last_] - origin[last_])};
    const Tiling tiling = choose_tiling(plan_, shape, shape[0] * shape[1]);
    std::vector<View> views;
    std::optional<Machine> machine;
    try {
      views = views_of(origin, shape, panels);
      machine.emplace(plan_.program, shape, views, tiling.tile, plan_.streaming);
    } catch (const std::bad_alloc&) {
      for (int64_t row = 0; row < shape[0]; ++row) {
        int64_t start = 0;
        for (size_t d = 0; d <= last_; ++d) {
          start = start * plan_.shape[d] + origin[d] + (d == dim_ ? row : 0);
        }
        reserve_.run(start, start + shape[1]);
      }
      return;
    }
    run_range(*machine, tiling, 0, shape[0] * shape[1]);
  }

  std::vector<View> views_of(const int64_t* origin, const int64_t* shape,
                             std::vector<Block>& panels) const {
    // The extra line keeps a panel's rows from falling into the same sets of the cache.
    const int64_t pitch = round_up(width_ * plan_.item_size, kCacheLine) + kCacheLine;
    panels.resize(plan_.input_count);
    std::vector<View> views(plan_.views.begin(), plan_.views.end());
    for (size_t i = 0; i < views.size(); ++i) {
      View& view = views[i];
      for (size_t d = 0; d <= last_; ++d) view.advance(d, origin[d]);
      view.permute(Ints{static_cast<int64_t>(dim_), static_cast<int64_t>(last_)});
      if (i >= plan_.input_count || !is_number(lam_type_tag(view.type))) continue;
      if (!is_transposed(view, 0)) continue;
      if (!panels[i]) panels[i] = Block::allocate(height_ * pitch);
      const Ints strides{pitch, lam_type_itemsize(view.type)};
      check(lam_strided_copy(2, shape, view.type, panels[i].data(), strides.data(), view.type,
                             view.data, view.strides.data()));
      view.data = panels[i].data();
      view.strides = strides;
    }
    return views;
  }

  const Plan& plan_;
  size_t dim_;
  size_t last_;
  int64_t height_;
  int64_t width_;
  Reserve reserve_;
};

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
  const int64_t tasks = std::min(2 * nanoseconds / kLeastShared, 16 * threads);
  return tasks > threads ? tasks - tasks % threads : tasks;
}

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
  Plan plan{program, Ints(shape), views, input_count, element_count(shape)};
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

  if (const auto dim = may_reorder ? find_transposed_dimension(plan) : std::nullopt) {
    Blocks(plan, *dim).run();
  } else {
    run_flat(plan);
  }
}

}  // namespace lamina
