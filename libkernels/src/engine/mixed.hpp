// Float arithmetic whose operands are converted or gathered on their way into the vector registers.
// Unlike buffers, that keeps the loads of both and the stores in flight together, as one compiled
// loop does. A way to read is a case of one switch, so there is no loop for each pair of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/kernel.hpp"
#include "engine/line.hpp"

namespace lamina {

class MixedLoop {
 public:
  enum Reading : uint8_t {
    kDense,
    kConstant,
    kReversed,
    kEveryOther,
    kApart,
    kFromInt8,
    kFromUint8,
    kFromInt16,
    kFromUint16,
    kFromInt32,
    kFromInt64,
    kFromFloat32
  };
  struct Source {
    const std::byte* data;
    int64_t stride;
    Reading reading;
  };
  using Run = void (*)(Arithmetic arithmetic, Source left, Source right, std::byte* results,
                       int64_t count);

  /// Whether it can do the kernel's work on these, of which a constant has the stride 0.
  bool take(const Kernel& kernel, const Line& left, const Line& right);
  explicit operator bool() const noexcept { return run_ != nullptr; }

  /// Writes the dense results of `count` elements from `start` on.
  void run(int64_t start, int64_t count, std::byte* results) const {
    const auto from_start = [&](Source source) {
      source.data += start * source.stride;
      return source;
    };
    run_(arithmetic_, from_start(left_), from_start(right_), results, count);
  }

 private:
  Run run_ = nullptr;
  Arithmetic arithmetic_;
  Source left_;
  Source right_;
};

}  // namespace lamina
