#include "engine/direct.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/line.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"
#include "lamina/support/cast_loop.hpp"

namespace lamina {
namespace {

constexpr size_t kMaxInputs = 3;
/// The room for copies of a host number, or for a piece of an operand that is not dense.
constexpr int64_t kBufferBytes = 4096;
/// Past so many bytes, the operands do not lie in a core's own caches. Short pieces then keep the
/// lines of all of them on their way.
constexpr int64_t kNearBytes = 1 << 20;
constexpr int64_t kGatheredBytes = 512;
constexpr int64_t kConvertedBytes = 1024;

/// A host number has no data.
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

  /// Takes operand i if it is a line, shaped like the others.
  bool add_array(size_t i, const lam_array* array) {
    Line& line = lines_[i];
    if (!line.take(array, order_)) return false;
    if (first_ == nullptr) first_ = &line;
    if (first_ != &line && !is_same_shape(shape(), line.shape)) return false;
    count_ = line.count;
    bytes_each_ += moved_bytes(size_of(line.tag), line.stride);
    return !line.is_optional || add_bits(array);
  }

  Tag tag(size_t i) const { return lines_[i].tag; }

  Array run(const Kernel& kernel, std::span<const lam_value* const> operands,
            const lam_array* out) {
    const lam_type* const dtype = kernel.types[inputs_];
    const Tag tag = lam_type_tag(dtype);
    const bool is_optional = bits_count_ > 0;
    if (!kernel.plain || kernel.fallible || kernel.serial || !is_number(tag)) return {};
    if (is_optional && (kernel.aware || out != nullptr)) return {};
    if (out != nullptr && !add_out(out, dtype)) return {};
    if (out == nullptr) bytes_each_ += size_of(tag);
    if (count_ > kTile && !in_place_ && exceeds_caches(count_ * bytes_each_)) return {};
    float nanoseconds = kernel.nanoseconds;
    for (size_t i = 0; i < inputs_; ++i) {
      if (!choose_reading(lines_[i], kernel.types[i], nanoseconds)) return {};
    }
    for (size_t i = 0; i < inputs_; ++i) {
      if (lines_[i].data != nullptr) continue;
      scalars_[i] = host_scalar(*operands[i], lam_type_tag(kernel.types[i]));
    }
    Array result = out != nullptr
                       ? Array::borrow(out)
                       : new_array(is_optional ? number_type(tag, true) : dtype, shape());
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

 private:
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
      if (input.data == nullptr) continue;
      if (input.data == target.data && input.stride == target.stride &&
          size_of(input.tag) == target.stride) {
        in_place_ = true;
      } else if (at(input, false) < at(target, true) && at(target, false) < at(input, true)) {
        return false;
      }
    }
    return true;
  }

  /// Decides how an input becomes tiles of the kernel's type, and adds what that costs.
  bool choose_reading(Operand& line, const lam_type* type, float& nanoseconds) {
    const bool is_host = line.data == nullptr;
    if (!is_host && line.is_dense(type)) return true;
    const Tag tag = lam_type_tag(type);
    if (!is_number(tag)) return false;
    if (!is_host && tag == LAM_TAG_BOOL && line.stride == 1 && size_of(line.tag) == 1) {
      return true;  // any byte but 0 is true
    }
    line.wanted = type;
    line.size = size_of(tag);
    int64_t bytes = kBufferBytes;
    if (!is_host) {
      if (line.type == type) line.gather = tile_loops().gather_for(line.size, line.stride);
      if (line.stride == size_of(line.tag)) line.cast = lam_private_cast_loop(type, line.type);
      if (count_ * bytes_each_ > kNearBytes) {
        bytes = line.gather != nullptr ? kGatheredBytes : kConvertedBytes;
      }
      nanoseconds += std::abs(line.stride) > size_of(line.tag) ? 0.2F : 0.03F;
    }
    piece_ = std::min(piece_, bytes / line.size);
    return true;
  }

  void run_range(const Routine& routine, int64_t start, int64_t end) const {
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
      if (lines_[i].data != nullptr) continue;
      tile_loops().copy(lines_[i].size, {buffers[i], 0, lines_[i].size},
                        {const_cast<std::byte*>(scalars_[i].bytes), 0, 0}, 1, step);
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
        } else if (line.data != nullptr) {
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
  bool in_place_ = false;
};

}  // namespace

Array run_directly(const Operation& operation, std::span<const lam_value* const> operands,
                   const lam_array* out, int32_t order) {
  if (operands.size() > kMaxInputs || operation.output_count() != 1) return {};
  DirectCall call(operands.size(), order);
  Tag tags[kMaxInputs];
  bool has_host = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    const lam_value& operand = *operands[i];
    if (operand.kind == LAM_VALUE_NONE || operand.kind == LAM_VALUE_BIG_INT) return {};
    if (operand.kind != LAM_VALUE_ARRAY) {
      has_host = true;
      continue;
    }
    if (!call.add_array(i, array_of(operand))) return {};
    tags[i] = call.tag(i);
  }
  const Kernel* kernel = has_host ? operation.resolve(operands)
                                  : operation.resolve(std::span<const Tag>(tags, operands.size()));
  return kernel != nullptr ? call.run(*kernel, operands, out) : Array();
}

}  // namespace lamina
