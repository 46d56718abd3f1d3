#include "scan/left_fold.hpp"

#include <algorithm>
#include <cstring>

#include "lamina/support/guard.hpp"
#include "reduce/sequences.hpp"

namespace lamina {
namespace {

/// One thread's partial results in the making, side by side.
class Accumulators {
 public:
  Accumulators(const Kernel& kernel, const Sequences& sequences)
      : kernel_(kernel),
        sequences_(sequences),
        routine_(kernel.plain ? kernel.plain : kernel.aware),
        loop_(routine_.current()),
        size_(lam_type_itemsize(kernel.types[0])),
        element_size_(lam_type_itemsize(kernel.types[1])),
        spare_(kernel.fallible ? new_array(kernel.types[0], {kTile}) : Array()) {
    std::memset(present_, 1, sizeof present_);
  }

  void begin(std::byte* values, int64_t width, bool started) {
    values_ = values;
    std::memset(started_, started ? 1 : 0, width);
    waiting_ = started ? 0 : width;
  }

  /// Takes in `count` rows of `width` elements from the piece's element `first` on. The piece lies
  /// at `start` in the source.
  void take(const Piece& piece, int64_t start, int64_t first, int64_t width, int64_t count) {
    pacer_.advance(count * width);
    for (const int64_t end = first + count * width; first < end; first += width) {
      const std::byte* const row = piece.values + first * element_size_;
      if (waiting_ == 0 && piece.mask == nullptr) {
        combine(0, width, row, start + first);
        continue;
      }
      for (int64_t from = 0, to = 0; from < width; from = ++to) {
        while (to < width && started_[to] != 0 && piece.is_present(first + to)) ++to;
        if (to > from) combine(from, to - from, row, start + first);
        if (to == width || !piece.is_present(first + to)) continue;
        std::memcpy(values_ + to * size_, row + to * size_, size_);
        started_[to] = 1;
        --waiting_;
      }
    }
  }

 private:
  lam_error* attempt(int64_t column, int64_t count, const std::byte* row) {
    void* const values = values_ + column * size_;
    void* const elements = const_cast<std::byte*>(row) + column * element_size_;
    if (!kernel_.plain) {
      void* const tiles[] = {values, elements, present_, present_, values, ignored_};
      return loop_(routine_.context.get(), tiles, count);
    }
    void* const tiles[] = {values, elements, spare_ ? spare_.data() : values};
    lam_error* const error = loop_(routine_.context.get(), tiles, count);
    if (spare_ && error == nullptr) std::memcpy(values, tiles[2], count * size_);
    return error;
  }

  void combine(int64_t column, int64_t count, const std::byte* row, int64_t position) {
    if (lam_error* error = attempt(column, count, row)) retry(error, column, count, row, position);
  }

  /// Finds the element that the kernel refuses.
  [[gnu::cold]] void retry(lam_error* error, int64_t column, int64_t count, const std::byte* row,
                           int64_t position) {
    if (count > 1) {
      drop_refusal(error);
      for (int64_t i = column; i < column + count; ++i) combine(i, 1, row, position);
      return;
    }
    try {
      check(error);
    } catch (const Error& refusal) {
      throw Error(refusal.kind(),
                  fmt::format("{} at {}", refusal.what(), sequences_.describe(position + column)),
                  refusal.code());
    }
  }

  const Kernel& kernel_;
  const Sequences& sequences_;
  const Routine& routine_;
  Loop loop_;
  int64_t size_;
  int64_t element_size_;
  Array spare_;  // a fallible kernel's output may not be its input
  std::byte* values_ = nullptr;
  int64_t waiting_ = 0;
  Pacer pacer_{kTile - 1};
  uint8_t started_[kTile];
  uint8_t present_[kTile];
  uint8_t ignored_[kTile];
};

/// The next index along the axes, in C order; false after the last.
bool advance(std::span<Key> key, std::span<const int64_t> shape, const AxisSet& axes, Ints& index) {
  for (size_t dim = key.size(); dim-- > 0;) {
    if (!axes[dim]) continue;
    index[dim] = (index[dim] + 1) % shape[dim];
    key[dim] = index[dim];
    if (index[dim] != 0) return true;
  }
  return false;
}

}  // namespace

void fold_left(const Kernel& kernel, const Reduction& reduction, const Array& partials,
               bool started) {
  const Sequences sequences(reduction, Sequences::kInOrder);
  const Source source = sequences.source(kernel.types[1]);
  const int64_t size = lam_type_itemsize(kernel.types[0]);
  const int64_t element_size = lam_type_itemsize(kernel.types[1]);
  auto* const results = data_of<std::byte>(partials);
  const auto cost = [&](float calling) {
    return stays_on_caller(kernel) ? 0 : kernel.nanoseconds + calling;
  };

  if (!sequences.are_rows()) {
    return for_strips(sequences.stacks(), cost(0.5F), [&](Strip& strip) {
      Window window(source, element_size);
      Accumulators accumulators(kernel, sequences);
      while (strip.next()) {
        accumulators.begin(results + strip.result() * size, strip.width(), started);
        for (Slab slab; strip.next_slab(slab);) {
          accumulators.take(window.read(slab.start, slab.count * slab.width), slab.start, 0,
                            slab.width, slab.count);
        }
      }
    });
  }
  for_batches(sequences.rows(), cost(4), [&](RowBatch& batch) {
    Window window(source, element_size);
    Accumulators accumulator(kernel, sequences);
    while (batch.next()) {
      for (int64_t i = 0; i < batch.count(); ++i) {
        accumulator.begin(results + (batch.row() + i) * size, 1, started);
        const int64_t end = batch.start() + batch.offsets()[i + 1];
        for (int64_t start = batch.start() + batch.offsets()[i]; start < end; start += kTile) {
          const int64_t count = std::min(kTile, end - start);
          accumulator.take(window.read(start, count), start, 0, 1, count);
        }
      }
    }
  });
}

Array fold_by_calls(const lam_function& function, Array initial, std::span<const Array> operands,
                    const AxisSet& axes, bool keepdims) {
  const std::span<const int64_t> shape = operands[0].shape();
  std::vector<Key> key;
  std::vector<Key> kept;
  bool has_items = true;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    key.push_back(axes[dim] ? Key(0) : Key(Slice{}));
    kept.push_back(axes[dim] ? new_axis : Key(Slice{}));
    if (!axes[dim]) continue;
    if (shape[dim] == LAM_RAGGED) {
      fail(LAM_ERROR_TYPE, "axis {} is ragged, which needs an element kernel with two inputs", dim);
    }
    has_items = has_items && shape[dim] > 0;
    for (const Array& other : operands) {
      if (dim < other.shape().size() && other.shape()[dim] == shape[dim]) continue;
      fail(LAM_ERROR_VALUE, "shapes {} and {} differ along axis {}", describe_shape(shape),
           describe_shape(other.shape()), dim);
    }
  }
  while (!key.empty() && !axes[key.size() - 1]) {
    key.pop_back();
    kept.pop_back();
  }
  if (!has_items && !initial) {
    fail(LAM_ERROR_VALUE, "an axis of shape {} that is reduced has no elements",
         describe_shape(shape));
  }

  Array value = std::move(initial);
  bool is_new = false;
  Ints index(key.size());
  for (; has_items; has_items = advance(key, shape, axes, index)) {
    poll_interrupt();
    std::vector<Array> items;
    if (value) items.push_back(value);
    for (const Array& operand : operands) items.push_back(operand.index(key));
    is_new = items.size() > 1;
    value = is_new ? Function(&function)(std::vector<Value>(items.begin(), items.end())) : items[0];
  }
  if (!is_new) value = value.copy();
  return keepdims ? value.index(kept) : value;
}

}  // namespace lamina
