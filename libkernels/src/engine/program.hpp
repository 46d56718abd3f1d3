// The last step of a call: a program of steps over tiles, and the machine that runs it. An eager
// call has one kernel in its program, and a fused pass many. A reduction takes the tiles it leaves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/kernel.hpp"
#include "engine/stream.hpp"
#include "engine/turn.hpp"
#include "lamina/support/pacer.hpp"

namespace lamina {

/// Names a tile of values or a mask. Each is written by one step.
using Register = int32_t;
/// In the place of a mask: every element is present.
inline constexpr Register kAllPresent = -1;

/// The most tiles that one step hands to a loop.
inline constexpr size_t kMaxTiles = 2 * kMaxOperands;

/// Elements in flight: a tile, and the mask of those that are present.
struct Lane {
  Register values = 0;
  Register mask = kAllPresent;
};

/// It knows its operands by position and type, and nothing of their extents or strides.
class Program {
 public:
  struct Step {
    enum Kind : uint8_t {
      kLoad,      // operand -> target
      kLoadMask,  // operand -> target
      kBoth,      // masks source and other -> target
      kExpand,    // mask source -> bools target
      kPack,      // bools source -> mask target
      kConvert,   // source -> target
      kApply,     // arguments(), whose outputs begin at target; other masks the inputs
      kStore,     // source -> operand
      kStoreMask  // source -> operand
    };
    Kind kind;
    int32_t operand;
    Register target;
    Register source;
    Register other;
    const Kernel* kernel;
    const Routine* routine;
  };

  /// Reads an operand as this type.
  Lane load(int32_t operand, const lam_type* type, bool optional);
  /// The same for an operand whose elements are all one, which a machine then reads only once.
  /// These loads come before all other steps.
  Lane load_constant(int32_t operand, const lam_type* type);
  /// Converts numbers as lam_convert does, unless they have this type.
  Lane convert(Lane lane, const lam_type* type);
  /// Runs a kernel, which must outlive the program, on lanes of its input types.
  void apply(const Kernel& kernel, std::span<const Lane> inputs, std::span<Lane> outputs);
  /// Converts to an operand's type and writes it. All loads come before any kernel whose result is
  /// stored, since that kernel may write straight into the operand.
  void store(int32_t operand, Lane lane, bool optional);
  /// Lets the results of the steps so far take over the buffers of those that are no longer needed,
  /// so that a long program stays in the cache. Later steps and callers may read only `kept`.
  void share_buffers(std::span<const Lane> kept);

  std::span<const Step> steps() const { return steps_; }
  size_t constant_count() const { return constant_count_; }
  /// The type of each register; null for a mask.
  std::span<const lam_type* const> registers() const { return registers_; }
  /// The register, no later than this one, whose buffer it uses.
  Register home(Register which) const {
    return homes_.size() > size_t(which) ? homes_[which] : which;
  }
  std::span<const Register> arguments(const Step& step) const {
    return std::span(arguments_).subspan(step.source, step.operand);
  }
  bool fallible() const { return fallible_; }
  /// Whether it must run on the calling thread alone.
  bool serial() const { return serial_ || (calls_users_ && Turn::is_held()); }
  bool calls_users() const { return calls_users_; }
  /// For each element, beyond the time to move it.
  float nanoseconds() const { return nanoseconds_; }

 private:
  Register add_register(const lam_type* type);
  Register add_step(Step::Kind kind, const lam_type* type, Register source, Register other = 0);

  SmallVector<Step, 8> steps_;
  SmallVector<const lam_type*, 8> registers_;
  SmallVector<Register, 8> arguments_;
  SmallVector<Register, 1> homes_;
  size_t constant_count_ = 0;
  bool fallible_ = false;
  bool serial_ = false;
  bool calls_users_ = false;
  float nanoseconds_ = 0;
};

/// What a fallible kernel said of the element at this position of the iteration space.
struct ElementError : Error {
  ElementError(const Error& error, int64_t at, Register result = 0)
      : Error(error), position(at), target(result) {}
  int64_t position;
  Register target;  // the kernel's first output
};

/// The buffers and cursors with which one thread runs a program over a shape that is not empty.
class Machine {
 public:
  /// `tile` is the most elements that a run will have, at most kTile. With `streaming`, dense
  /// stores bypass the caches. The program and the views must outlive the machine.
  Machine(const Program& program, std::span<const int64_t> shape, std::span<const View> views,
          int64_t tile, bool streaming = false);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Runs the steps on these elements, all but the last `left_out`. Throws ElementError, and
  /// polls for an interrupt.
  void run(int64_t start, int64_t count, size_t left_out = 0);

  /// What the last run left. Values may be the operand's own memory.
  const std::byte* values(Lane lane) const { return slots_[lane.values].data; }
  /// Null if all are present.
  const uint64_t* mask(Lane lane) const { return mask_of(lane.mask); }

 private:
  struct Slot {
    std::byte* data;
    std::byte* buffer;
    int64_t size;
    const lam_type* load_cast;  // what a load converts to, if it does
    Stream* sink;               // where a kernel may write directly
    int64_t phase;              // the buffer holds `held` elements of a repeating operand from here
    int64_t held;
  };

  uint64_t* mask_of(Register mask) const {
    return mask == kAllPresent ? nullptr : reinterpret_cast<uint64_t*>(slots_[mask].buffer);
  }
  void load(const Program::Step& step, int64_t start, int64_t count);
  void apply(const Program::Step& step, int64_t start, int64_t count);
  void convert(const Program::Step& step, int64_t count);
  void store(const Program::Step& step, int64_t start, int64_t count);
  void retry(const Program::Step& step, int64_t start, int64_t count);

  const Program& program_;
  const TileLoops& loops_;
  int32_t target_;
  bool streaming_;
  bool prefetches_;  // since memory would be idle while a value is spread over its list
  Pacer pacer_;
  std::vector<Stream> streams_;
  SmallVector<Slot, 6> slots_;
  SmallVector<const lam_type*, 4> store_casts_;  // for each operand
  std::unique_ptr<std::byte[]> memory_;
  std::byte* spare_ = nullptr;
};

}  // namespace lamina
