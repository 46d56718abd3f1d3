// Who is inside OpenBLAS. Its thread count belongs to the whole process, it has buffers for only so
// many callers, and it cannot survive a fork or an exit in the middle of a call.
#pragma once

#include <cstdint>

namespace lamina::blas {

void enter(int32_t threads) noexcept;
void leave(int32_t threads) noexcept;

/// Waits for those inside, and ends OpenBLAS's threads. Pairs of these two nest.
void before_fork() noexcept;
void after_fork(bool in_child) noexcept;

}  // namespace lamina::blas
