#include "engine/direct.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/line.hpp"
#include "engine/mixed.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"
#include "lamina/support/cast_loop.hpp"

namespace lamina {
namespace {

using Operands = std::span<const lam_value* const>;

constexpr size_t kMaxInputs = 3;
/// The room for copies of a host number, or for a piece of an operand that is not dense.
constexpr int64_t kBufferBytes = 4096;
/// Past so many bytes, the operands do not lie in a core's own caches. Short pieces then keep the
/// lines of all of them on their way.
constexpr int64_t kNearBytes = 1 << 20;
constexpr int64_t kGatheredBytes = 512;
constexpr int64_t kConvertedBytes = 1024;
/// The most bytes of an operand that is laid out as a line first.
constexpr int64_t kSmallBytes = 8192;

/// One number for all the elements has the stride 0. A host number has no data at first.
struct Operand : Line {
  const lam_type* wanted = nullptr;  // the kernel's type, if it cannot read the numbers in place
  int64_t size = 0;                  // in the kernel's type
  Gather gather = nullptr;           // if they need no conversion
  Cast cast = nullptr;               // if they need nothing else
};

/// Validity bits that are evenly spaced.
struct Bits {
  void* bitmap;
  int64_t offset;
  int64_t stride;
};

class DirectCall {
 public:
  DirectCall(size_t inputs, int32_t order) : inputs_(inputs), order_(order) {}

  /// Takes operand i if it is a line shaped like the others, or an input without dimensions.
  bool add_array(size_t i, const lam_array* array) {
    Line& line = lines_[i];
    if (!line.take(array, order_)) return false;
    if (line.shape.empty() && !line.is_optional && i < inputs_) {
      line.stride = 0;
      return true;
    }
    return admit(line) && (!line.is_optional || add_bits(array));
  }

  bool add_line(size_t i, const Line& line) { return admit(lines_[i] = {line}); }

  Array run(const Operation& operation, Operands operands, const lam_array* out) {
    Tag tags[kMaxInputs];
    bool has_host = false;
    for (size_t i = 0; i < inputs_; ++i) {
      tags[i] = lines_[i].tag;
      has_host = has_host || lines_[i].data == nullptr;
    }
    const Kernel* kernel = has_host ? operation.resolve(operands)
                                    : operation.resolve(std::span<const Tag>(tags, inputs_));
    return kernel != nullptr ? run(*kernel, operands, out) : Array();
  }

 private:
  bool admit(const Line& line) {
    if (first_ == nullptr) first_ = &line;
    if (first_ != &line && !is_same_shape(shape(), line.shape)) return false;
    count_ = line.count;
    bytes_each_ += moved_bytes(size_of(line.tag), line.stride);
    return true;
  }

  Array run(const Kernel& kernel, Operands operands, const lam_array* out) {
    const lam_type* const dtype = kernel.types[inputs_];
    const Tag tag = lam_type_tag(dtype);
    const bool is_optional = bits_count_ > 0;
    if (!kernel.plain || kernel.fallible || kernel.serial || !is_number(tag)) return {};
    if (is_optional && (kernel.aware || out != nullptr)) return {};
    if (out != nullptr && !add_out(out, dtype)) return {};
    if (out == nullptr) bytes_each_ += size_of(tag);
    if (count_ > kTile && !in_place_ && exceeds_caches(count_ * bytes_each_)) return {};
    if (kernel.ignores_inputs) bytes_each_ = size_of(tag);
    float nanoseconds = kernel.nanoseconds;
    size_t dense = 0;
    while (dense < inputs_ && lines_[dense].is_dense(kernel.types[dense])) ++dense;
    if (dense < inputs_ && !choose_reading(kernel, operands, nanoseconds)) return {};
    Array result = out != nullptr ? Array::borrow(out)
                                  : new_result(is_optional ? number_type(tag, true) : dtype);
    lines_[inputs_].data = data_of<std::byte>(result);
    lines_[inputs_].stride = size_of(tag);
    if (is_optional) add_bits(result.get());

    share_range(count_, 64, estimate_nanoseconds(count_, bytes_each_, nanoseconds),
                [&](int64_t start, int64_t end) {
                  run_range(kernel.plain, start, end);
                  if (is_optional) combine_bits(start, end);
                });
    return result;
  }

  Array new_result(const lam_type* dtype) const {
    const lam_array_options options{sizeof(lam_array_options), order_, 0, nullptr, 1, nullptr};
    return Array::from(lam_array_new, dtype, std::ssize(shape()), shape().data(), &options);
  }

  /// Makes one number for all the elements a copy in the kernel's type.
  void take_single(size_t i, const lam_value& operand, const lam_type* type) {
    Line& line = lines_[i];
    const Tag tag = lam_type_tag(type);
    if (line.data == nullptr) {
      scalars_[i] = host_scalar(operand, tag);
    } else if (line.type == type) {
      std::memcpy(scalars_[i].bytes, line.data, size_of(tag));
    } else {
      lam_convert(type, scalars_[i].bytes, size_of(tag), line.type, line.data, size_of(line.tag),
                  1);
    }
    line.data = scalars_[i].bytes;
    line.type = type;
    line.tag = tag;
  }

  std::span<const int64_t> shape() const {
    return first_ != nullptr ? first_->shape : std::span<const int64_t>();
  }

  bool add_bits(const lam_array* array) {
    lam_place place{};
    lam_array_places(array, nullptr, &place);
    int64_t count = 0;
    const int64_t stride = even_stride(shape(), place.strides, 1, order_, count);
    bits_[bits_count_++] = {lam_block_data(place.block), place.offset, stride};
    return stride != 0;
  }

  bool add_out(const lam_array* out, const lam_type* dtype) {
    const Line& target = lines_[inputs_];
    if ((lam_array_flags(out) & LAM_ARRAY_READONLY) != 0 || !add_array(inputs_, out) ||
        target.is_optional || !target.is_dense(dtype)) {
      return false;
    }
    const auto at = [&](const Line& line, bool last) {
      const int64_t distance = (line.stride > 0) == last ? (count_ - 1) * line.stride : 0;
      return reinterpret_cast<uintptr_t>(line.data + distance) + (last ? size_of(line.tag) : 0);
    };
    for (const Operand& input : std::span(lines_, inputs_)) {
      if (input.stride == 0) continue;
      if (input.data == target.data && input.stride == target.stride &&
          size_of(input.tag) == target.stride) {
        in_place_ = true;
      } else if (at(input, false) < at(target, true) && at(target, false) < at(input, true)) {
        return false;
      }
    }
    return true;
  }

  /// Decides how inputs that are not dense tiles of its types come to the kernel, and adds what
  /// that costs.
  [[gnu::noinline]] bool choose_reading(const Kernel& kernel, Operands operands,
                                        float& nanoseconds) {
    for (size_t i = 0; i < inputs_; ++i) {
      Operand& line = lines_[i];
      if (line.is_dense(kernel.types[i])) continue;
      const Tag tag = lam_type_tag(kernel.types[i]);
      if (!is_number(tag)) return false;
      // Any byte but 0 is true.
      if (tag == LAM_TAG_BOOL && line.stride == 1 && size_of(line.tag) == 1) continue;
      line.wanted = kernel.types[i];
      line.size = size_of(tag);
      if (line.stride == 0) {
        take_single(i, *operands[i], kernel.types[i]);
      } else {
        nanoseconds += std::abs(line.stride) > size_of(line.tag) ? 0.2F : 0.03F;
      }
    }
    if (mixed_.take(kernel, lines_[0], lines_[1])) return true;
    for (Operand& line : std::span(lines_, inputs_)) {
      if (line.wanted != nullptr) choose_buffering(line);
    }
    return true;
  }

  void choose_buffering(Operand& line) {
    int64_t bytes = kBufferBytes;
    if (line.stride != 0) {
      if (line.type == line.wanted) line.gather = tile_loops().gather_for(line.size, line.stride);
      if (line.stride == size_of(line.tag))
        line.cast = lam_private_cast_loop(line.wanted, line.type);
      if (count_ * bytes_each_ > kNearBytes) {
        bytes = line.gather != nullptr ? kGatheredBytes : kConvertedBytes;
      }
    }
    piece_ = std::min(piece_, bytes / line.size);
  }

  void run_range(const Routine& routine, int64_t start, int64_t end) const {
    const Line& result = lines_[inputs_];
    if (mixed_) return mixed_.run(start, end - start, result.data + start * result.stride);
    if (inputs_ == 1) return run_pieces<1>(routine, start, end);
    inputs_ == 2 ? run_pieces<2>(routine, start, end) : run_pieces<3>(routine, start, end);
  }

  template <size_t Inputs>
  void run_pieces(const Routine& routine, int64_t start, int64_t end) const {
    alignas(64) std::byte buffers[Inputs][kBufferBytes];
    const int64_t step = std::min(piece_, end - start);
    void* tiles[Inputs + 1];
    for (size_t i = 0; i < Inputs; ++i) {
      tiles[i] = buffers[i];
      if (lines_[i].stride != 0) continue;
      tile_loops().copy(lines_[i].size, {buffers[i], 0, lines_[i].size}, {lines_[i].data, 0, 0}, 1,
                        step);
    }
    const Loop loop = routine.current();
    void* const context = routine.context.get();
    for (; start < end; start += step) {
      const int64_t count = std::min(step, end - start);
#pragma GCC unroll 3
      for (size_t i = 0; i < Inputs; ++i) {
        const Operand& line = lines_[i];
        std::byte* const first = line.data + start * line.stride;
        if (line.wanted == nullptr) {
          tiles[i] = first;
        } else if (line.cast != nullptr) {
          line.cast(buffers[i], first, count);
        } else if (line.gather != nullptr) {
          line.gather(buffers[i], first, line.stride, count);
        } else if (line.stride != 0) {
          lam_convert(line.wanted, tiles[i], line.size, line.type, first, line.stride, count);
        }
      }
      tiles[Inputs] = lines_[Inputs].data + start * lines_[Inputs].stride;
      if (lam_error* const error = loop(context, tiles, count)) check(error);
    }
  }

  /// The result's bits come last. It is present where all the inputs are.
  void combine_bits(int64_t start, int64_t end) const {
    constexpr int64_t kWords = 256;
    uint64_t words[2][kWords];
    for (; start < end; start += 64 * kWords) {
      const int64_t count = std::min(64 * kWords, end - start);
      for (size_t i = 0; i + 1 < bits_count_; ++i) {
        const auto& [bitmap, offset, stride] = bits_[i];
        lam_bits_read(words[i > 0 ? 1 : 0], bitmap, offset + start * stride, stride, count);
        for (int64_t at = 0; i > 0 && at * 64 < count; ++at) words[0][at] &= words[1][at];
      }
      const Bits& result = bits_[bits_count_ - 1];
      lam_bits_write(result.bitmap, result.offset + start, 1, words[0], count);
    }
  }

  size_t inputs_;
  int32_t order_;
  Operand lines_[kMaxInputs + 1];
  Scalar scalars_[kMaxInputs];
  Bits bits_[kMaxInputs + 1];
  size_t bits_count_ = 0;
  const Line* first_ = nullptr;  // of the arrays
  int64_t count_ = 1;
  int64_t bytes_each_ = 0;
  int64_t piece_ = INT64_MAX;  // the most elements that the buffers hold
  MixedLoop mixed_;
  bool in_place_ = false;
};

/// Calls `add(i, array)` for the arrays, and says whether it took them all and the other operands
/// are plain numbers.
bool add_arrays(Operands operands, const auto& add) {
  for (size_t i = 0; i < operands.size(); ++i) {
    const lam_value& operand = *operands[i];
    if (operand.kind == LAM_VALUE_NONE || operand.kind == LAM_VALUE_BIG_INT) return false;
    if (operand.kind == LAM_VALUE_ARRAY && !add(i, array_of(operand))) return false;
  }
  return true;
}

/// Whether the operands are lines in this order. If so, the result may still be null.
bool run_on_lines(const Operation& operation, Operands operands, const lam_array* out,
                  int32_t order, Array& result) {
  DirectCall call(operands.size(), order);
  if (!add_arrays(operands, [&](size_t i, auto array) { return call.add_array(i, array); })) {
    return false;
  }
  result = call.run(operation, operands, out);
  return true;
}

/// Lays small operands of any strides out as lines of the shape that they broadcast to.
[[gnu::noinline]] Array run_on_copies(const Operation& operation, Operands operands) {
  Ints shape;
  int64_t largest = 0;
  const auto stretch = [&](size_t /*i*/, const lam_array* array) {
    NumbersView view;
    if (lam_private_view_numbers(array, &view) == nullptr || view.is_optional) return false;
    largest = std::max(largest, size_of(view.tag));
    while (shape.size() < view.shape.size()) shape.insert_at(0, 1);
    int64_t* whole = shape.end() - view.shape.size();
    for (const int64_t extent : view.shape) {
      if (extent != 1 && *whole != 1 && *whole != extent) return false;
      if (extent != 1) *whole = extent;
      ++whole;
    }
    return true;
  };
  if (!add_arrays(operands, stretch)) return {};
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent == 0 || extent > kSmallBytes || (count *= extent) * largest > kSmallBytes) return {};
  }

  alignas(kCacheLine) std::byte copies[kMaxInputs][kSmallBytes];
  DirectCall call(operands.size(), LAM_ORDER_C);
  add_arrays(operands, [&](size_t i, const lam_array* array) {
    Line line;
    if (line.take(array) && line.shape.empty()) return call.add_array(i, array);
    if (line.stride == 0 || line.count != count) {
      const View from = View::of(array, shape.size());
      Ints to(shape.size());
      line.stride = size_of(line.tag);
      for (int64_t dim = std::ssize(shape), stride = line.stride; dim-- > 0; stride *= shape[dim]) {
        to[dim] = stride;
      }
      check(lam_strided_copy(static_cast<int32_t>(shape.size()), shape.data(), line.type, copies[i],
                             to.data(), line.type, from.data, from.strides.data()));
      line.data = copies[i];
    }
    line.count = count;
    line.shape = shape;
    return call.add_line(i, line);
  });
  return call.run(operation, operands, nullptr);
}

}  // namespace

std::span<const int64_t> shape_in_fortran_order(Operands operands) {
  std::span<const int64_t> shape;
  for (const lam_value* operand : operands) {
    if (operand->kind == LAM_VALUE_NONE) return {};
    if (operand->kind != LAM_VALUE_ARRAY) continue;
    const Line line = Line::of(array_of(*operand), LAM_ORDER_F);
    if (line && line.shape.empty()) continue;
    // With one extent above 1, it lies in C order too.
    if (!line || line.stride != size_of(line.tag) || std::ranges::max(line.shape) == line.count ||
        (!shape.empty() && !is_same_shape(shape, line.shape))) {
      return {};
    }
    shape = line.shape;
  }
  return shape;
}

Array run_directly(const Operation& operation, Operands operands, const lam_array* out,
                   bool keeps_order) {
  Array result;
  if (operands.size() > kMaxInputs || operation.output_count() != 1 ||
      run_on_lines(operation, operands, out, LAM_ORDER_C, result) || out != nullptr) {
    return result;
  }
  if (!keeps_order || shape_in_fortran_order(operands).empty()) {
    return run_on_copies(operation, operands);
  }
  run_on_lines(operation, operands, nullptr, LAM_ORDER_F, result);
  return result;
}

Array run_directly(const Operation& operation, std::span<const lam_value> arguments) {
  if (arguments.size() != operation.input_count()) return {};
  const lam_value* operands[kMaxOperands];
  for (size_t i = 0; i < arguments.size(); ++i) {
    const lam_value& value = arguments[i];
    if (value.kind != LAM_VALUE_ARRAY && value.kind != LAM_VALUE_INT &&
        value.kind != LAM_VALUE_FLOAT) {
      return {};
    }
    operands[i] = &value;
  }
  return run_directly(operation, {operands, arguments.size()}, nullptr, true);
}

}  // namespace lamina
