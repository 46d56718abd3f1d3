// What the pool needs of the calling thread's interrupt check.
#pragma once

#include "lamina/interrupt.h"

namespace lamina {

bool has_interrupt_check() noexcept;
/// Never null.
lam_error* interrupted_error() noexcept;

}  // namespace lamina
