// What a device back end implements: memory, order, and four kinds of work on a program of
// elements. It names nothing of CUDA. A back end is a module that links no Lamina library, and
// that serves only the release it was built with.
//
// Every call may come from any thread. Work is queued in the order of the calls, and has not ended
// on return unless that is said.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lamina/device.h"
#include "lamina/error.h"

/// A GPU's backend::Gpu. Like all that is named lam_private_*, it is exported only for Lamina's own
/// libraries of the same version.
LAM_API void* lam_private_device_backend(const lam_device* device);

namespace lamina::backend {

// ---- Programs ----

/// Names one value of an element. Each is written by one step.
using Register = int32_t;
inline constexpr Register kNone = -1;
inline constexpr size_t kMaxRegisters = 16;  // of one step

/// Replaces the first coordinate i, which is item j of list r, by `starts[r] + j * step`.
struct Spread {
  const int64_t* offsets = nullptr;  // of the lists, on the device; null if there is no spread
  int64_t lists = 0;
  const int64_t* starts = nullptr;  // on the device; null stands for r itself
  int64_t step = 0;
};

/// What an element reads or writes, at `offset` plus its coordinates times `strides`.
struct Operand {
  enum Sort : uint8_t {
    kNumbers,    // so many bytes from `base`, with any alignment
    kBits,       // so many bits from `base`, as bools
    kPositions,  // that sum itself, as int64
    kConstant    // `value`
  };

  Sort sort = kNumbers;
  bool swapped = false;  // the numbers are big-endian
  int32_t tag = 0;
  void* base = nullptr;
  int64_t offset = 0;
  const int64_t* strides = nullptr;
  int64_t jump = 0;  // one more stride, for a step's `index`
  Spread spread{};
  std::array<int64_t, 2> value{};
};

struct Step {
  enum Kind : uint8_t {
    kLoad,     // `operand` into the output; zero where `when` is false
    kStore,    // the input into `operand`, which has its type, where `when` is true
    kConvert,  // as lam_convert does
    /// The code in `formula` defines a function of that name in the words of ops/formulas.hpp. It
    /// may also use `T`, the type `tag`; `First`, that of the first input; and `converted<T>(x)`
    /// and `fits<T>(x)`, which follow lam_convert and lam_find_unfit. A register and a parameter
    /// or result of the same size exchange bits, and others convert.
    kCall,
    /// `formula` is a user's code in the back end's own language, which defines `element`.
    kCallForeign,
    kRefuse  // the work ends in a Refusal if `when` is true
  };

  Kind kind = kLoad;
  int32_t operand = 0;
  Register index = kNone;  // an int64
  Register when = kNone;   // a bool
  const char* formula = nullptr;
  int32_t tag = 0;
  uint32_t input_count = 0;
  uint32_t output_count = 0;
  std::array<Register, kMaxRegisters> registers{};  // the inputs and then the outputs
};

/// The first element, in C order, for which a step refused.
struct Refusal {
  int64_t position = -1;  // stays so if none did
  int64_t step = -1;
  alignas(16) std::array<std::array<int64_t, 2>, kMaxRegisters> inputs{};
};

/// Steps for every element of a shape that has some. What they store, no other element reads.
struct Program {
  const int64_t* shape;
  size_t ndim;
  const Operand* operands;
  size_t operand_count;
  const int32_t* tags;  // of each register
  const Step* steps;
  size_t step_count;
  /// Work on a program that can refuse waits for its end, and reports here.
  Refusal* refusal;
};

// ---- Groups of elements ----

/// Range i is from `at(i)` up to `at(i + 1)`: `(offsets[i] - offsets[0]) * scale`, or `i * scale`.
struct Ranges {
  int64_t count;
  int64_t scale;
  const int64_t* offsets;  // on the device, or null
  int64_t total;           // at(count)
};

/// Groups of lists. The lists of a group are laid over each other from their first elements on.
struct Stacks {
  Ranges lists;   // of the elements
  Ranges groups;  // of members
  /// On the device: each member's list, and the position that it stands for. Without them, member i
  /// is list i, at its place in the group. Lists that differ in length come longest first.
  const int64_t* members;
  const int64_t* labels;
  Ranges results;  // for each group, as long as its longest list or longer
};

/// It may be applied in any grouping, but always in the same one to the same shape.
struct Fold {
  enum Operation : uint8_t { kSum, kProduct, kMin, kMax, kAnd, kOr, kXor, kArgMin, kArgMax };

  Operation operation;
  Register values;
  Register present;  // elements are skipped where this is false
  /// Dense. A position, of the first extreme or NaN in its range, is 0 if there is none.
  void* results;
  int32_t result_tag;
};

/// Orders each row by its keys, and equal keys by their positions.
struct Sorting {
  Ranges rows;
  int64_t longest;
  uint64_t* keys;    // dense, and overwritten
  const bool* last;  // null, or whether each element goes after those that do not
  int64_t* order;    // the positions, counted from the start of the row or of them all
  bool within_rows;
};

// ---- Devices ----

/// Memory that a back end has made or been given.
class Allocation {
 public:
  /// Never blocks or fails. The memory goes once the work that was queued on it has ended.
  virtual void release() noexcept = 0;
  /// From now on that is the work of all streams.
  virtual void lend() noexcept = 0;

  void* data = nullptr;

 protected:
  ~Allocation() = default;
};

class Event {
 public:
  virtual void release() noexcept = 0;
  /// Waits for both.
  virtual lam_error* seconds_since(Event& start, double& seconds) noexcept = 0;

 protected:
  ~Event() = default;
};

class Algebra;  // in algebra.hpp
class Fourier;  // in fourier.hpp

/// It lives for ever, and takes up the device when it is first given work.
class Gpu {
 public:
  virtual const char* description() noexcept = 0;

  /// `memory` is a LAM_MEMORY_*. The data are aligned to 256 bytes or more.
  virtual lam_error* allocate(int32_t memory, int64_t size, Allocation*& out) noexcept = 0;
  /// `release` may be null. It is not called if this fails.
  virtual lam_error* adopt(void* data, void (*release)(void*), void* context,
                           Allocation*& out) noexcept = 0;
  virtual lam_error* read_usage(lam_device_usage& usage) noexcept = 0;
  virtual lam_error* trim() noexcept = 0;

  virtual lam_error* zero(void* to, int64_t size) noexcept = 0;
  /// These three are done with the other side's memory on return.
  virtual lam_error* upload(void* to, const void* from, int64_t size, bool pinned) noexcept = 0;
  virtual lam_error* download(void* to, const void* from, int64_t size) noexcept = 0;
  virtual lam_error* copy(void* to, Gpu& other, const void* from, int64_t size) noexcept = 0;

  virtual lam_error* synchronize() noexcept = 0;
  virtual lam_error* stream(void*& out) noexcept = 0;
  virtual lam_error* run_after(void* stream) noexcept = 0;
  virtual lam_error* run_before(void* stream) noexcept = 0;
  virtual lam_error* record(Event*& out) noexcept = 0;
  /// Calls code that queues work of its own.
  virtual lam_error* enter(lam_error* (*work)(void* context), void* context) noexcept = 0;

  virtual lam_error* map(const Program& program) noexcept = 0;
  /// One result for each row, or for each column of each stack. Here the shape may be empty.
  virtual lam_error* fold_rows(const Program& program, const Fold& fold,
                               const Ranges& rows) noexcept = 0;
  virtual lam_error* fold_columns(const Program& program, const Fold& fold,
                                  const Stacks& stacks) noexcept = 0;
  /// For each element, the fold of its row up to and including it.
  virtual lam_error* scan(const Program& program, const Fold& fold,
                          const Ranges& rows) noexcept = 0;
  virtual lam_error* sort(const Sorting& sorting) noexcept = 0;

  virtual Algebra& algebra() noexcept = 0;
  virtual Fourier& fourier() noexcept = 0;

 protected:
  ~Gpu() = default;
};

/// What a back end's module exports, as kModuleSymbol.
struct Module {
  const char* version;  // of Lamina
  /// Starts the driver. It is called once, and fails if there is no device.
  lam_error* (*open)(decltype(&lam_error_new) make_error, int32_t& device_count) noexcept;
  Gpu& (*gpu)(int32_t index) noexcept;
  /// Which device's memory this is, and its LAM_MEMORY_*.
  lam_error* (*locate)(const void* address, int32_t& index, int32_t& memory) noexcept;
};

inline constexpr const char* kModuleSymbol = "lam_backend_module";

}  // namespace lamina::backend
