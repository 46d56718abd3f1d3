// File descriptors and the system's errors.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "files/progress.hpp"
#include "lamina/interrupt.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::files {

/// Throws "cannot `action`: reason", or std::bad_alloc.
[[noreturn]] inline void fail_io(std::string_view action, int code = errno) {
  if (code == ENOMEM) throw std::bad_alloc();
  throw Error(LAM_ERROR_IO,
              fmt::format("cannot {}: {}", action, std::generic_category().message(code)), code);
}

/// Owns a descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) noexcept : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const noexcept { return fd_; }
  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int release() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

/// After a failed read or write: returns when it is worth another try, and throws if it is not.
/// A signal gives the progress callback and the interrupt check their chance to cancel.
inline void await_retry(int fd, short events, std::string_view action, Progress& progress) {
  if (errno == EAGAIN) {
    pollfd wanted{fd, events, 0};
    ::poll(&wanted, 1, -1);
  } else if (errno != EINTR) {
    fail_io(action);
  }
  // A signal may be the cause, and the next attempt may wait for ever. So the check is due now.
  lam_interrupt own{};
  lam_interrupt_swap(&own);
  const lam_interrupt at_once{own.check, own.context, 0};
  lam_interrupt_swap(&own);
  const InterruptScope scope(at_once);
  progress.advance(0);
}

}  // namespace lamina::files
