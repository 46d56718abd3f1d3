// Lamina's thread pool in C++. lamina/runtime.h documents it.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>

#include "lamina/error.hpp"
#include "lamina/runtime.h"

namespace lamina {

/// Calls `body(i)` for each i below `count`, on several threads if `nanoseconds` of work make that
/// worth it. Rethrows the exception of the lowest index that threw.
template <class Body>
void parallel_for(int64_t count, int64_t nanoseconds, const Body& body) {
  if (count == 1) {
    body(int64_t{0});
    return;
  }
  struct Job {
    const Body* body;
    int64_t failed;
    std::exception_ptr exception;
    std::mutex mutex;
  } job{&body, count, {}, {}};
  const lam_task task = [](void* context, int64_t index) -> lam_error* {
    Job& shared = *static_cast<Job*>(context);
    try {
      (*shared.body)(index);
      return nullptr;
    } catch (...) {
      const std::lock_guard lock(shared.mutex);
      if (index < shared.failed) {
        shared.failed = index;
        shared.exception = std::current_exception();
      }
      return lam_error_out_of_memory();  // stops the pool, and needs no release
    }
  };
  lam_error* error = lam_parallel_for(count, nanoseconds, task, &job);
  if (job.exception) {
    lam_error_release(error);
    std::rethrow_exception(job.exception);
  }
  check(error);
}

}  // namespace lamina
