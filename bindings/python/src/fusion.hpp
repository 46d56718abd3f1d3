// Fused functions. While one runs, its thread's calls give arrays that are *pending*: objects of
// the usual class that hold an expression, and evaluate it when anything asks for their values. The
// function itself is never traced or cached, so nothing about it can go stale.
#pragma once

#include "binding.hpp"
#include "lamina/expr.hpp"

namespace lamina::python {

/// How many threads are in a fused function. While there are none, nothing here has work to do.
extern int fusing_threads;

bool this_thread_fuses() noexcept;
inline bool is_fusing() noexcept { return fusing_threads > 0 && this_thread_fuses(); }

/// The expression of an Array if that is pending and may still be used, and otherwise null.
inline lam_expr* pending_in(nb::handle object) noexcept {
  const auto& fields = *reinterpret_cast<ArrayObject*>(object.ptr());
  lam_expr* const expr = fields.expr;
  return expr != nullptr && !fields.is_abandoned && lam_expr_array(expr) == nullptr ? expr
                                                                                    : nullptr;
}

/// Tells this thread's fused function of work that is worth releasing the GIL for.
void note_long_work() noexcept;
bool has_long_work() noexcept;
/// Whether a new reduction may wait. Each holds operands far larger than itself, so only a few do.
bool admit_reduction() noexcept;

/// A new reference to an Array of a pending expression, or NULL with an exception set.
PyObject* wrap_pending(Expr expr, PyTypeObject* cls) noexcept;
/// Takes note, for `explain`, of an expression that has been evaluated, and gives its array.
Array evaluated(Expr expr);
/// For the end of an Array that has an expression.
void drop_expression(ArrayObject& object) noexcept;

/// Says that a pending Array is a view, or has one, so that a write to it must reach memory.
inline void mark_shared(nb::handle object) noexcept {
  reinterpret_cast<ArrayObject*>(object.ptr())->is_shared = true;
}
/// Whether an update in place of this Array can be put off too, by `replace_expression`.
bool is_replaceable(nb::handle object) noexcept;
/// Gives it the pending Array's expression, if that has the same dtype and fixed shape.
bool replace_expression(nb::handle object, nb::handle pending) noexcept;

/// Whether an expression has exactly the array's dtype and fixed shape.
bool has_form(const lam_expr* expr, const lam_type* dtype, std::span<const int64_t> shape) noexcept;

void evaluate_readers(const lam_array* target);
/// Evaluates the pending arrays that a write to `target` would change.
inline void before_write(const lam_array* target) {
  if (fusing_threads > 0) evaluate_readers(target);
}

/// Another library is about to see this memory, and may write to it unseen until `end_exposure`
/// with the same key, or until no function is being fused.
void expose(const Array& array, const void* key);
/// The same for another library's memory, of which Lamina is about to make a view. Only that of a
/// fused function's arguments is trusted, while that function runs.
void expose_borrowed(const void* data, int64_t size, const void* key);
void expose_borrowed(const Array& array);
void end_exposure(const void* key) noexcept;
bool has_exposures() noexcept;
bool is_exposed(const lam_array* array) noexcept;

}  // namespace lamina::python
