// Letting Python's signal handlers run during a long call, and stop it by raising.
#include <unistd.h>

#include "binding.hpp"

namespace lamina::python {
namespace {

/// Each look may have to wait some milliseconds for a busy thread to give up the GIL.
constexpr int64_t kBetweenLooks = 100'000'000;

/// What a handler raised, on its way from the call that it stopped to that call's error.
constinit thread_local PyObject* interruption = nullptr;
constinit thread_local int64_t interruptions = 0;

/// Raises an exception that came too late to stop its call.
int raise_later(void* exception) noexcept {
  const nb::object owner = nb::steal(static_cast<PyObject*>(exception));
  PyErr_SetObject(owner.type().ptr(), owner.ptr());
  return -1;
}

}  // namespace

LongCall::LongCall() noexcept : outer_{goes_on, this, kBetweenLooks}, state_(PyEval_SaveThread()) {
  lam_interrupt_swap(&outer_);
}

lam_bool LongCall::goes_on(void* context) noexcept {
  LongCall& call = *static_cast<LongCall*>(context);
  // Handlers run only on the main thread. A kernel that calls back may have the GIL already.
  if (call.raised_ == nullptr && gettid() == getpid()) {
    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() != 0) call.raised_ = nb::python_error().value().inc_ref().ptr();
    PyGILState_Release(state);
  }
  return call.raised_ == nullptr ? 1 : 0;
}

lam_error* LongCall::end(lam_error* error) noexcept {
  lam_interrupt_swap(&outer_);
  restore_gil(state_);
  if (raised_ == nullptr) return error;
  ++interruptions;
  if (lam_error_kind(error) == LAM_ERROR_CANCELLED) {
    Py_XDECREF(std::exchange(interruption, raised_));
  } else if (Py_AddPendingCall(raise_later, raised_) != 0) {
    Py_DECREF(raised_);
  }
  return error;
}

nb::object take_interruption() noexcept { return nb::steal(std::exchange(interruption, nullptr)); }

int64_t interruption_count() noexcept { return interruptions; }

}  // namespace lamina::python
