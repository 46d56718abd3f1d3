// The middle step of a call: choosing the loop order, the tiles and the threads' shares.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "engine/program.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"

namespace lamina {

/// Runs a program on every element of a shape. The views from `input_count` on are written; each is
/// the very same as an input or shares no memory with it, and it runs where they lie. It reorders
/// the views' dimensions.
/// Throws ElementError with a position in C order.
void run_everywhere(const Program& program, std::span<const int64_t> shape, std::span<View> views,
                    size_t input_count);

/// Whether writing an element through `output` changes that element of `input` and no other.
bool coincide(const View& input, const View& output, std::span<const int64_t> shape);

/// Drops dimensions of extent 1, and merges neighbours that every view lets it.
void merge_dimensions(Ints& shape, std::span<View> views);

/// The rough time to move this many bytes through one core and to compute on that many elements.
inline int64_t estimate_nanoseconds(int64_t count, int64_t bytes_each, float nanoseconds_each) {
  const float each = nanoseconds_each + 0.02F * static_cast<float>(bytes_each);
  return static_cast<int64_t>(std::min(each * static_cast<float>(count), 1e18F));
}

/// The same for a program. It is 0, which is never shared, if the program must not be.
inline int64_t estimate_nanoseconds(int64_t count, int64_t bytes_each, const Program& program) {
  return program.serial() ? 0
                          : estimate_nanoseconds(count, bytes_each, program.nanoseconds() + 0.1F);
}

/// What an element costs of the caches: whatever lies before the next one comes with it.
inline int64_t moved_bytes(int64_t size, int64_t stride) {
  return std::max(size, std::min(std::abs(stride), kCacheLine));
}

/// Less work than this is never shared between threads.
inline constexpr int64_t kLeastShared = 7'500;

/// Into how many tasks to cut so much work.
int64_t task_count(int64_t nanoseconds);

/// How elements are cut into tasks. The first is the caller's, which is at work before any other
/// thread, and so has a few more.
class Shares {
 public:
  Shares() = default;
  Shares(int64_t count, int64_t unit, int64_t nanoseconds);

  int64_t tasks() const { return ceil_div(count_ - lead_, each_); }
  /// `task` may be `tasks()`.
  int64_t start(int64_t task) const {
    return task > 0 ? std::min(count_, lead_ + task * each_) : 0;
  }

 private:
  int64_t count_ = 0;
  int64_t lead_ = 0;
  int64_t each_ = 1;
};

/// Covers `count` elements with calls of `body(start, end)`, on as many threads as so much work is
/// worth. Each start is a multiple of `unit`.
void share_range(int64_t count, int64_t unit, int64_t nanoseconds, const auto& body) {
  if (nanoseconds < kLeastShared) return body(0, count);
  const Shares shares(count, unit, nanoseconds);
  parallel_for(shares.tasks(), nanoseconds,
               [&body, shares](int64_t task) { body(shares.start(task), shares.start(task + 1)); });
}

/// While it lives, and if it is `active`, this thread cuts no work into tasks.
class Unshared {
 public:
  explicit Unshared(bool active);
  Unshared(const Unshared&) = delete;
  Unshared& operator=(const Unshared&) = delete;
  ~Unshared();

 private:
  bool was_active_;
};

/// Whether work that moves so many bytes would push its own results out of the caches.
bool exceeds_caches(int64_t bytes);

}  // namespace lamina
