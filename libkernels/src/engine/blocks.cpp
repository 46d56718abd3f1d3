#include "engine/blocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <optional>
#include <vector>

#include "engine/arrays.hpp"
#include "lamina/parallel.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// The size of a panel: what a transposed operand has of a block. Long rows of the other operands
/// gain more than a panel that stays in a core's own cache would.
constexpr int64_t kPanelBytes = 2048 * int64_t{1024};
constexpr int64_t kPanelRowBytes = 32 * int64_t{1024};
/// A smaller operand is gathered in less time than blocks take to set up.
constexpr int64_t kLeastBlockedBytes = 64 * 1024;

/// Whether a view touches a new cache line with each element of a row, but not so along `dim`.
bool is_transposed(const View& view, size_t dim) {
  const int64_t across = std::abs(view.strides[dim]);
  return std::abs(view.strides.back()) >= kCacheLine && across != 0 && across < kCacheLine;
}

std::optional<size_t> find_transposed_dimension(const Traversal& plan) {
  if (plan.shape.back() < kLongRow || plan.count * plan.item_size < kLeastBlockedBytes) return {};
  for (const View& view : plan.views.first(plan.input_count)) {
    for (size_t dim = 0; dim + 1 < plan.shape.size(); ++dim) {
      if (is_number(lam_type_tag(view.type)) && is_transposed(view, dim)) return dim;
    }
  }
  return {};
}

/// Where strips are few, each thread should have as many.
int64_t strip_height(int64_t rows) {
  constexpr int64_t kMost = kPanelBytes / kPanelRowBytes;
  if (rows <= kMost) return rows;
  const int64_t strips = round_up(ceil_div(rows, kMost), lam_thread_limit());
  return std::max(round_up(ceil_div(rows, strips), 8), kMost / 2);
}

/// Goes in blocks of `dim` and the last dimension. The transposed inputs of each block are first
/// copied into panels in the output's order, which stay in the cache.
class Blocks {
 public:
  Blocks(const Traversal& plan, size_t dim)
      : plan_(plan),
        dim_(dim),
        last_(plan.shape.size() - 1),
        height_(strip_height(plan.shape[dim])),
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

  const Traversal& plan_;
  size_t dim_;
  size_t last_;
  int64_t height_;
  int64_t width_;
  Reserve reserve_;
};

}  // namespace

bool run_in_blocks(const Traversal& plan) {
  const std::optional<size_t> dim = find_transposed_dimension(plan);
  if (dim) Blocks(plan, *dim).run();
  return dim.has_value();
}

}  // namespace lamina
