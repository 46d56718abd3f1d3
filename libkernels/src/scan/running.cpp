#include "scan/running.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "engine/host.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "ops/native.hpp"
#include "reduce/partials.hpp"
#include "reduce/sequences.hpp"
#include "scan/differences.hpp"
#include "scan/on_device.hpp"
#include "select/concat.hpp"
#include "select/gather.hpp"

namespace lamina {
namespace {

/// What is written for a sequence.
enum class Output : uint8_t { kLast, kEach, kInitialAndEach };

/// One thread's way into a dense result, through a buffer if that has another type.
class Writer {
 public:
  Writer(const Array& result, Tag wide)
      : data_(data_of<std::byte>(result)), tag_(tag_of(result)), wide_(wide) {
    if (tag_ != wide_) buffer_.reset(new std::byte[2 * kTile * size_of(wide)]);
  }

  /// `fill` writes `count` values of the wide type, at most two tiles.
  template <class T>
  void write(int64_t start, int64_t count, const auto& fill) {
    std::byte* const to = data_ + start * size_of(tag_);
    fill(reinterpret_cast<T*>(buffer_ ? buffer_.get() : to));
    if (!buffer_) return;
    lam_convert(number_type(tag_), to, size_of(tag_), number_type(wide_), buffer_.get(),
                size_of(wide_), count);
  }

 private:
  std::byte* data_;
  Tag tag_;
  Tag wide_;
  std::unique_ptr<std::byte[]> buffer_;
};

template <class T, Accumulation Which>
class Runner {
 public:
  Runner(const Sequences& sequences, Tag wide, Output output, const Array& result)
      : sequences_(sequences),
        source_(sequences.source(number_type(wide), &kNeutral)),
        wide_(wide),
        output_(output),
        result_(result) {}

  void run() const {
    constexpr float kNanoseconds = sizeof(T) / 8.0F;
    if (sequences_.are_rows()) {
      for_batches(sequences_.rows(), kNanoseconds, [&](RowBatch& batch) { run_rows(batch); });
    } else {
      for_strips(sequences_.stacks(), kNanoseconds, [&](Strip& strip) { run_columns(strip); });
    }
  }

 private:
  static constexpr T number(double re, double im) {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(re);
    } else {
      return {re, im};
    }
  }
  static constexpr bool kAdds = Which == Accumulation::kSum;
  static constexpr T kInitial = number(kAdds ? 0 : 1, 0);
  /// Adding +0.0 would change a -0.0.
  static constexpr T kNeutral = kAdds ? number(-0.0, -0.0) : kInitial;

  static T combine(T x, T y) {
    if constexpr (kAdds) {
      return x + y;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return x * y;
    } else {  // the complex product of 1 and an infinity has a NaN
      return x == kNeutral ? y : y == kNeutral ? x : x * y;
    }
  }

  [[gnu::noinline]] static T along(T state, const T* from, int64_t count, T* to) {
    if (to == nullptr) {
      for (int64_t i = 0; i < count; ++i) state = combine(state, from[i]);
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) to[i] = state = combine(state, from[i]);
    }
    return state;
  }

  static void across(T* __restrict states, const T* __restrict from, int64_t width, int64_t count,
                     T* __restrict to) {
    for (int64_t row = 0; row < count; ++row, from += width) {
      if (to == nullptr) {
        for (int64_t i = 0; i < width; ++i) states[i] = combine(states[i], from[i]);
      } else {
        for (int64_t i = 0; i < width; ++i) to[i] = states[i] = combine(states[i], from[i]);
        to += width;
      }
    }
  }

  static const T* read(Window& window, int64_t start, int64_t count) {
    return reinterpret_cast<const T*>(window.read(start, count).values);
  }

  void run_long(Window& window, Writer& writer, const RowBatch& batch) const {
    const int64_t shift = output_ == Output::kInitialAndEach ? batch.row() + 1 : 0;
    if (shift != 0) writer.write<T>(batch.start() + shift - 1, 1, [](T* to) { *to = kInitial; });
    T state = kNeutral;
    const int64_t end = batch.start() + batch.size();
    for (int64_t start = batch.start(); start < end; start += kTile) {
      const int64_t count = std::min(kTile, end - start);
      const auto advance = [&](T* to) {
        state = along(state, read(window, start, count), count, to);
      };
      output_ == Output::kLast ? advance(nullptr) : writer.write<T>(start + shift, count, advance);
    }
    if (output_ == Output::kLast) data_of<T>(result_)[batch.row()] = state;
  }

  void run_rows(RowBatch& batch) const {
    Window window(source_, sizeof(T));
    Writer writer(result_, wide_);
    const int64_t extra = output_ == Output::kInitialAndEach ? 1 : 0;
    while (batch.next()) {
      if (batch.is_long()) {
        run_long(window, writer, batch);
        continue;
      }
      const T* const from = read(window, batch.start(), batch.size());
      const int64_t* const offsets = batch.offsets();
      const int64_t count = batch.count();
      if (output_ == Output::kLast) {
        T* const to = data_of<T>(result_) + batch.row();
        for (int64_t i = 0; i < count; ++i) {
          to[i] = along(kNeutral, from + offsets[i], offsets[i + 1] - offsets[i], nullptr);
        }
        continue;
      }
      const auto fill = [&](T* to) {
        for (int64_t i = 0; i < count; ++i) {
          if (extra != 0) *to++ = kInitial;
          T state = kNeutral;
          for (int64_t j = offsets[i], end = offsets[i + 1]; j < end; ++j) {
            *to++ = state = combine(state, from[j]);
          }
        }
      };
      writer.write<T>(batch.start() + extra * batch.row(), batch.size() + extra * count, fill);
    }
  }

  void run_columns(Strip& strip) const {
    Window window(source_, sizeof(T));
    Writer writer(result_, wide_);
    const Stacks& stacks = sequences_.stacks();
    T states[kTile];
    while (strip.next()) {
      std::fill_n(states, strip.width(), kNeutral);
      int64_t shift = 0;
      if (output_ == Output::kInitialAndEach) {
        const int64_t before = stacks.lists.at(stacks.groups.at(strip.group()));
        writer.write<T>(before + strip.result(), strip.width(),
                        [&](T* to) { std::fill_n(to, strip.width(), kInitial); });
        shift = stacks.results.at(strip.group() + 1);
      }
      for (Slab slab; strip.next_slab(slab);) {
        const int64_t count = slab.count * slab.width;
        const auto advance = [&](T* to) {
          across(states, read(window, slab.start, count), slab.width, slab.count, to);
        };
        output_ == Output::kLast ? advance(nullptr)
                                 : writer.write<T>(slab.start + shift, count, advance);
      }
      if (output_ == Output::kLast) {
        std::copy_n(states, strip.width(), data_of<T>(result_) + strip.result());
      }
    }
  }

  const Sequences& sequences_;
  Source source_;
  Tag wide_;
  Output output_;
  const Array& result_;
};

template <Accumulation Which>
void run(const Sequences& sequences, Output output, const Array& result) {
  switch (const Tag wide = widest(tag_of(result))) {
    case LAM_TAG_FLOAT64: return Runner<double, Which>(sequences, wide, output, result).run();
    case LAM_TAG_COMPLEX128:
      return Runner<formula::Complex<double>, Which>(sequences, wide, output, result).run();
    default: return Runner<uint64_t, Which>(sequences, wide, output, result).run();
  }
}

void run(Accumulation accumulation, const Sequences& sequences, Output output,
         const Array& result) {
  if (accumulation == Accumulation::kSum) return run<Accumulation::kSum>(sequences, output, result);
  run<Accumulation::kProduct>(sequences, output, result);
}

/// A copy of the elements' bits, with `extra` set ones before each range of them.
Validity running_validity(const Array& values, const Ranges& ranges, int64_t extra) {
  const Validity from = validity(values);
  Block bitmap =
      Block::allocate(ceil_div(ranges.total() + ranges.count * extra, 64) * 8, LAM_BLOCK_ZEROED);
  for (int64_t i = 0; i < ranges.count; ++i) {
    lam_bits_fill(bitmap.data(), ranges.at(i) + i * extra, 1, 1, extra);
    for (int64_t start = ranges.at(i); start < ranges.at(i + 1); start += 64 * kTile) {
      uint64_t words[kTile];
      const int64_t count = std::min(64 * kTile, ranges.at(i + 1) - start);
      lam_bits_read(words, from.bitmap.data(), from.offset + start, 1, count);
      lam_bits_write(bitmap.data(), start + (i + 1) * extra, 1, words, count);
    }
  }
  return {std::move(bitmap), 0};
}

/// Each list with room for one more item.
Level lengthened(const Level& level) {
  if (!level.ragged()) return {level.rows(), checked_add(level.extent(), 1)};
  const auto fill = [&](int64_t* offsets) {
    for (int64_t row = 0; row <= level.rows(); ++row) offsets[row] = level.start(row) + row;
  };
  return Level(make_offsets(level.rows(), fill), level.detached().validity());
}

/// Puts an item of empty lists first along an axis that has lists under it.
Array with_empty_lists_first(const Array& x, int32_t axis) {
  Nested nested = split(x, axis + 1);
  const Level level = std::exchange(nested.levels.back(), lengthened(nested.levels.back()));
  const Array picks = new_positions(nested.levels.back().items());
  int64_t* pick = data_of<int64_t>(picks);
  for (int64_t row = 0; row < level.rows(); ++row) {
    *pick++ = kGap;
    for (int64_t item = level.start(row); item < level.start(row + 1); ++item) *pick++ = item;
  }
  const Array items = gather_or_blank(nested.values, Picks::listed(picks, true));

  // A blank list that can be missing is so, but these are present.
  const auto lists = std::ranges::find(items.shape(), LAM_RAGGED) - items.shape().begin();
  Nested inner = split(items, static_cast<int32_t>(lists) + 1);
  if (Level& last = inner.levels.back(); last.optional()) {
    const int64_t each = element_count(items.shape().subspan(1, lists - 1));
    last = Level(last.offsets(), make_validity(last.rows(), [&](int64_t row) {
                   return last.present(row) || data_of<int64_t>(picks)[row / each] == kGap;
                 }));
  }
  return join(nested.levels, join(inner.levels, inner.values));
}

/// Puts the identity before the running values of each list along an axis.
Array with_initial(Accumulation accumulation, const Array& running, int32_t axis) {
  if (axis + 1 < ragged_depth(running)) return with_empty_lists_first(running, axis);
  const Array identity =
      host_array(Value(accumulation == Accumulation::kSum ? 0 : 1), tag_of(running));
  const Array edge = as_edge(identity.to_device(processor_of(running)), running, axis, false);
  return concatenate(std::array{edge, running}, axis);
}

/// Whether a dense result of this type and shape can be computed in `out`'s own memory.
bool can_hold(const Array& out, const Array& x, Tag tag, std::span<const int64_t> shape) {
  return out && !processor_of(out) && lam_array_dtype(out.get()) == number_type(tag) &&
         !has_optional_dtype(x) &&
         std::equal(shape.begin(), shape.end(), out.shape().begin(), out.shape().end()) &&
         is_strided(out) && out.is(LAM_ARRAY_C_CONTIGUOUS) && !out.is(LAM_ARRAY_READONLY) &&
         reinterpret_cast<uintptr_t>(out.data()) % size_of(tag) == 0 &&
         lam_array_may_overlap(out.get(), x.get()) == 0;
}

/// Reading in C order would take a cache line for each element.
bool is_transposed(const Array& x) {
  if (!is_strided(x) || x.ndim() < 2 || x.shape().back() < 64) return false;
  const int64_t last = std::abs(x.strides().back());
  return last >= 64 && std::any_of(x.strides().begin(), x.strides().end(), [&](int64_t stride) {
           return stride != 0 && std::abs(stride) < last;
         });
}

}  // namespace

Array running_values(Accumulation accumulation, const Array& x, std::optional<int32_t> axis,
                     Tag result, bool initial, const Array& out) {
  AxisSet axes(x.ndim(), !axis);
  if (axis) axes[*axis] = true;
  if (processor_of(x)) {
    const Array running = running_on_device(accumulation, x, axes, result, axis.has_value());
    return initial ? with_initial(accumulation, running, axis.value_or(0)) : running;
  }
  if (axis && is_transposed(x)) {
    std::vector<int32_t> order(x.ndim());
    std::vector<int32_t> back(x.ndim());
    std::iota(order.begin(), order.end(), 0);
    const auto distance = [&](int32_t dim) {  // a stretched dimension goes outside
      return x.strides()[dim] == 0 ? INT64_MAX : std::abs(x.strides()[dim]);
    };
    std::ranges::stable_sort(order, std::greater<>(), distance);
    for (int32_t dim = 0; dim < x.ndim(); ++dim) back[order[dim]] = dim;
    return running_values(accumulation, x.transpose(order), back[*axis], result, initial, {})
        .transpose(back);
  }
  constexpr int64_t kMostCopied = 1 << 20;
  const bool copies = is_transposed(x) && element_count(x.shape()) <= kMostCopied;
  const Reduction reduction(copies ? x.contiguous() : x, axes, true);
  if (initial && reduction.has_stacks()) {
    return with_empty_lists_first(running_values(accumulation, x, axis, result, false, {}), *axis);
  }
  const Sequences sequences(reduction, Sequences::kAsGiven);
  const Array& values = reduction.nested().values;
  const int64_t count = element_count(values.shape());

  std::vector<Level> levels;
  Ints shape{count + (initial ? 1 : 0)};
  if (axis) {
    shape = Ints(values.shape());
    for (const Level& level : reduction.nested().levels) levels.push_back(level.detached());
    if (initial && reduction.has_ranges()) {
      levels.back() = lengthened(levels.back());
      shape[0] = levels.back().items();
    } else if (initial) {
      ++shape[*axis - (x.ndim() - values.ndim())];
    }
  }

  Array running = levels.empty() && can_hold(out, x, result, shape)
                      ? out
                      : new_array(number_type(result), std::span<const int64_t>(shape));
  run(accumulation, sequences, initial ? Output::kInitialAndEach : Output::kEach, running);
  if (has_optional_dtype(values)) {
    const int64_t width = sequences.stacks().lists.scale;
    Ranges ranges = initial ? sequences.stacks().groups : Ranges{1, count};
    if (initial) ranges.scale *= width;
    running = with_validity(running, running_validity(values, ranges, initial ? width : 0));
  }
  return join(levels, std::move(running));
}

Array running_totals(Accumulation accumulation, const Reduction& reduction, Tag wide) {
  Array totals = reduction.new_partials(number_type(wide));
  run(accumulation, Sequences(reduction, Sequences::kAnyOrder), Output::kLast, totals);
  return totals;
}

}  // namespace lamina
