#include "engine/direct.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/line.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"

namespace lamina {
namespace {

constexpr size_t kMaxInputs = 3;
/// The room for copies of a host number, or for a piece of an operand that is not dense.
constexpr int64_t kBufferBytes = 4096;
/// Up to so many bytes, the operands are likely to lie in the last cache.
constexpr int64_t kNearBytes = 1 << 24;

struct Operand : Line {              // without data for a host number
  const lam_type* wanted = nullptr;  // the kernel's type, if it cannot read the numbers in place
  int64_t size = 0;                  // in the kernel's type
};

class DirectCall {
 public:
  DirectCall(size_t inputs, int32_t order) : inputs_(inputs), order_(order) {}

  /// Takes operand i if it is a line, shaped like the others.
  bool add_array(size_t i, const lam_array* array) {
    const Line line = Line::of(array, order_);
    if (!line) return false;
    if (!std::exchange(has_shape_, true)) shape_ = line.shape;
    if (shape_.size() != line.shape.size()) return false;
    for (size_t dim = 0; dim < shape_.size(); ++dim) {
      if (shape_[dim] != line.shape[dim]) return false;
    }
    count_ = line.count;
    lines_[i] = {line};
    bytes_each_ += moved_bytes(size_of(line.tag), line.stride);
    return true;
  }

  Tag tag(size_t i) const { return lines_[i].tag; }

  Array run(const Kernel& kernel, std::span<const lam_value* const> operands,
            const lam_array* out) {
    const lam_type* const dtype = kernel.types[inputs_];
    const Tag tag = lam_type_tag(dtype);
    if (!kernel.plain || kernel.fallible || kernel.serial || !is_number(tag)) return {};
    float nanoseconds = kernel.nanoseconds;
    for (size_t i = 0; i < inputs_; ++i) {
      Operand& line = lines_[i];
      if (line.data != nullptr && line.is_dense(kernel.types[i])) {
        line.size = line.stride;
        continue;
      }
      const Tag own = lam_type_tag(kernel.types[i]);
      const bool is_host = line.data == nullptr;
      if (!is_number(own)) return {};
      line.wanted = kernel.types[i];
      line.size = size_of(own);
      const bool has_gaps = !is_host && std::abs(line.stride) > size_of(line.tag);
      // Short turns keep the lines of all operands on their way from memory.
      const bool is_far = has_gaps && count_ * bytes_each_ > kNearBytes;
      piece_ = std::min(piece_, kBufferBytes / (is_far ? 4 : 1) / line.size);
      if (!is_host) nanoseconds += has_gaps ? 0.2F : 0.03F;
    }
    if (out != nullptr && !add_out(out, dtype)) return {};
    if (out == nullptr) bytes_each_ += size_of(tag);
    if (count_ > kTile && !in_place_ && exceeds_caches(count_ * bytes_each_)) return {};
    for (size_t i = 0; i < inputs_; ++i) {
      if (lines_[i].data != nullptr) continue;
      scalars_[i] = host_scalar(*operands[i], lam_type_tag(kernel.types[i]));
    }
    Array result = out != nullptr ? Array::borrow(out) : new_array(dtype, shape_);
    lines_[inputs_] = {{data_of<std::byte>(result), size_of(tag), count_, dtype, tag}};

    share_range(count_, 64, estimate_nanoseconds(count_, bytes_each_, nanoseconds),
                [&](int64_t start, int64_t end) { run_range(kernel.plain, start, end); });
    return result;
  }

 private:
  bool add_out(const lam_array* out, const lam_type* dtype) {
    const Line& target = lines_[inputs_];
    if ((lam_array_flags(out) & LAM_ARRAY_READONLY) != 0 || !add_array(inputs_, out) ||
        !target.is_dense(dtype)) {
      return false;
    }
    const auto at = [&](const Line& line, bool last) {
      const int64_t distance = (line.stride > 0) == last ? (count_ - 1) * line.stride : 0;
      return reinterpret_cast<uintptr_t>(line.data + distance) + (last ? size_of(line.tag) : 0);
    };
    for (const Operand& input : std::span(lines_, inputs_)) {
      if (input.data == nullptr) continue;
      if (input.data == target.data && input.wanted == nullptr && input.size == target.stride) {
        in_place_ = true;
      } else if (at(input, false) < at(target, true) && at(target, false) < at(input, true)) {
        return false;
      }
    }
    return true;
  }

  void run_range(const Routine& routine, int64_t start, int64_t end) const {
    alignas(64) std::byte buffers[kMaxInputs][kBufferBytes];
    const int64_t step = std::min(piece_, end - start);
    void* tiles[kMaxInputs + 1];
    for (size_t i = 0; i < inputs_; ++i) {
      tiles[i] = buffers[i];
      if (lines_[i].data != nullptr) continue;
      tile_loops().copy(lines_[i].size, {buffers[i], 0, lines_[i].size},
                        {const_cast<std::byte*>(scalars_[i].bytes), 0, 0}, 1, step);
    }
    const Loop loop = routine.current();
    for (; start < end; start += step) {
      const int64_t count = std::min(step, end - start);
      for (size_t i = 0; i <= inputs_; ++i) {
        const Operand& line = lines_[i];
        if (line.data == nullptr) continue;
        std::byte* const first = line.data + start * line.stride;
        if (line.wanted == nullptr) {
          tiles[i] = first;
        } else {
          lam_convert(line.wanted, tiles[i], line.size, line.type, first, line.stride, count);
        }
      }
      check(loop(routine.context.get(), tiles, count));
    }
  }

  size_t inputs_;
  int32_t order_;
  Operand lines_[kMaxInputs + 1];
  Scalar scalars_[kMaxInputs];
  std::span<const int64_t> shape_;
  int64_t count_ = 1;
  int64_t bytes_each_ = 0;
  int64_t piece_ = INT64_MAX;  // the most elements that the buffers hold
  bool has_shape_ = false;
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
