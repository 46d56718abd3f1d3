// Element-wise operations, and the first step of a call: resolving its types to a kernel.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/kernel.hpp"
#include "engine/numbers.hpp"
#include "registry/table.hpp"

namespace lamina {

/// How an operation departs from plain promotion.
struct Rules {
  /// This many leading operands count by their truth, and take no part in promotion.
  uint8_t conditions = 0;
  /// Operands that are all integers or bools become float64, and not the least float.
  bool integers_as_float64 = false;
  /// Operands that are all bools are refused, and not taken as int8.
  bool refuses_bools = false;
  /// A host number that does not fit the other operand's type is not an error.
  bool compares = false;
};

class Operation {
 public:
  /// The first kernel to which all operands cast safely is the one that runs.
  Operation(std::vector<Kernel> kernels, Rules rules)
      : kernels_(std::move(kernels)), rules_(rules) {}

  const std::vector<Kernel>& kernels() const noexcept { return kernels_; }
  const Rules& rules() const noexcept { return rules_; }
  size_t input_count() const noexcept { return kernels_.front().input_count; }
  size_t output_count() const noexcept { return kernels_.front().output_count(); }

  /// The kernel for these arrays and host numbers, or null. `dtype`, unless 0, is the type that its
  /// first output must have; operands may then narrow within their kind.
  const Kernel* resolve(std::span<const lam_value* const> operands, Tag dtype = 0) const;
  /// The same for arrays of these number types. Where a tag is 0, the operand is a host number.
  const Kernel* resolve(std::span<const Tag> tags, std::span<const lam_value> operands) const;
  /// The same for operands of these number types, where a host number has been given one. Cached.
  const Kernel* resolve(std::span<const Tag> tags) const noexcept;

  /// Throws the error for operands that resolve to nothing, which lists the signatures.
  [[noreturn]] void fail_to_resolve(std::span<const lam_value* const> operands, Tag dtype) const;

  /// Serves calls that resolve to nothing, such as comparisons of strings, and says whether it did.
  /// A family that is registered later may set it.
  std::function<bool(Call&)> fallback;

 private:
  const Kernel* search(std::span<const Tag> tags) const noexcept;
  /// The type that a host number takes beside operands whose common type is given, or is 0.
  Tag host_tag(size_t position, const lam_value& number, Tag common) const;

  std::vector<Kernel> kernels_;
  Rules rules_;
  /// Direct-mapped. An entry has the packed tags above the kernel's position, so it needs no lock.
  mutable std::array<std::atomic<uint64_t>, 64> cache_{};
};

/// "... * int8, ... * int8 -> ... * bool".
std::string signature_of(const Kernel& kernel);

/// Completes a definition that has only its name, family and description, and adds it. The operands
/// are called x, or x1, x2 and so on, unless `operands` names them.
void add_operation(Table& table, Definition definition, std::vector<Kernel> kernels, Rules rules,
                   std::span<const char* const> operands = {});

}  // namespace lamina
