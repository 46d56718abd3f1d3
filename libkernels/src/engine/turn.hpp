// Running users' code, which may not be thread-safe, may call back, and may be interrupted.
#pragma once

#include <optional>

#include "engine/kernel.hpp"
#include "lamina/interrupt.hpp"

namespace lamina {

/// While it lives, and if it is `active`, no other thread has one. There is one for all kernels
/// that are not thread-safe and for plug-ins that are starting, since they may share the state of
/// some library, and call each other. Turns nest.
class Turn {
 public:
  explicit Turn(bool active = true) {
    if (active) take();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (unchecked_) give_up();
  }

  /// Whether this thread has one. Any user's kernel must then stay on this thread: on another it
  /// might wait for the turn, while this one waits for it.
  static bool is_held() noexcept;

 private:
  void take();
  static void give_up() noexcept;

  /// A check may wait for a lock of the host's, whose holder may be waiting for the turn.
  std::optional<InterruptScope> unchecked_;
};

/// Releases a kernel's error, before its loop runs again on less to find the place. Throws it
/// instead if the kernel was interrupted.
inline void drop_refusal(lam_error* error) {
  if (lam_error_kind(error) == LAM_ERROR_CANCELLED) check(error);
  lam_error_release(error);
}

inline bool stays_on_caller(const Kernel& kernel) {
  return kernel.serial || (kernel.is_users && Turn::is_held());
}

}  // namespace lamina
