// Kernels that users register: what they are, how a call finds one, and how each form runs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/kernel.hpp"
#include "engine/turn.hpp"
#include "extend/signature.hpp"
#include "lamina/kernel.h"
#include "registry/call.hpp"

namespace lamina {

/// The one sort of GPU that there is a back end for.
inline constexpr const char* kBackend = "cuda";

/// One run of a plug-in's `lam_plugin_init`.
struct Load {
  const void* library = nullptr;
  int64_t number = 0;
};

/// The one that this thread is in. Its library is null if there is none.
Load current_load() noexcept;

/// It never moves.
struct UserKernel {
  /// Throws unless the signature suits the form. The context stays the caller's.
  explicit UserKernel(const lam_kernel& given);
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;
  ~UserKernel();

  /// Held around every callback. It locks nothing if the kernel is thread-safe.
  Turn turn() const { return Turn(!thread_safe); }
  /// What to tell the thread pool about work on so many elements.
  int64_t nanoseconds(double elements) const;

  bool has_device_form() const { return launcher != nullptr || !formula.empty(); }
  bool runs_on(Device processor) const { return processor ? has_device_form() : is_for_cpu; }

  Signature signature;
  lam_element_loop element;
  lam_core_loop core;
  lam_general_kernel general;
  lam_core_extent find_extent;
  lam_launcher launcher;
  std::string formula;  // made of its source
  /// Otherwise `element` or `core` only shows the form, and refuses.
  bool is_for_cpu;
  void* context;
  void (*release)(void*) = nullptr;  // set once a table has the kernel
  bool thread_safe;
  double cost;
  /// An element loop as the engine runs it.
  Kernel tiles;

  // Only registration uses these, under its lock.
  mutable Load load;
  /// What later loads gave for this kernel. It never runs, and is released with this one.
  mutable std::shared_ptr<const UserKernel> repeat;
};

/// A kernel with its operands, as plain arrays that have its element types but for casts that an
/// element kernel gets from the engine.
struct Resolution {
  const UserKernel* kernel = nullptr;
  std::vector<Array> inputs;
  Extents extents;

  /// The GPU of the inputs, if they have one.
  Device processor() const;
};

/// The most specific of a function's user kernels, or none. Throws if that is ambiguous.
Resolution resolve_user_kernel(const lam_function& function,
                               std::span<const lam_value* const> operands);

/// Serves a call of a function that has user kernels, unless it is one for the function's own body.
bool call_user_kernel(Call& call);

/// These give a new array for each output.
std::vector<Array> run_core_kernel(const Resolution& resolution);
std::vector<Array> run_general_kernel(const Resolution& resolution);

/// Whether each type matches its pattern, with one set of variables.
bool match_together(std::span<const Pattern> patterns, std::span<const Type> types);

/// What an array of a call has under this pattern's core dimensions: its dtype or, if the signature
/// has no ellipsis to take them, any further dimensions as well.
Type element_of(const Array& array, const Pattern& pattern, bool broadcasts);

}  // namespace lamina
