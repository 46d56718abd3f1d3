// Who is inside OpenBLAS. Its thread count belongs to the whole process, it has buffers for only so
// many callers, and it cannot survive a fork or an exit in the middle of a call.
#pragma once

#include <cstdint>

namespace lamina::blas {

void enter(int32_t threads) noexcept;
void leave(int32_t threads) noexcept;

}  // namespace lamina::blas
