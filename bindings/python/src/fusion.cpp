#include "fusion.hpp"

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "convert.hpp"
#include "lamina/support/small_vector.hpp"

namespace lamina::python {

int fusing_threads = 0;

namespace {

struct Exposure {
  Array array;
  const void* key;
};

/// One thread's fused function, with those that it calls.
struct Scope {
  int depth = 0;
  int long_reductions = 0;
  bool has_long_work = false;
  std::vector<Expr>* history = nullptr;      // what has been evaluated, if it is to be explained
  std::vector<Exposure>* trusted = nullptr;  // takes the exposures while an argument is converted
};
constinit thread_local Scope scope;

struct Pending {
  ArrayObject* object;
  const Scope* maker;
};

/// The GIL guards both. They are never destroyed, since arrays may outlive the interpreter.
std::vector<Pending>& pending = *new std::vector<Pending>;
std::vector<Exposure>& exposures = *new std::vector<Exposure>;

ArrayObject& fields_of(nb::handle object) { return *reinterpret_cast<ArrayObject*>(object.ptr()); }

void unlist(ArrayObject& object) noexcept {
  if (object.position < 0) return;
  pending[object.position] = pending.back();
  pending.back().object->position = object.position;
  pending.pop_back();
  object.position = -1;
}

/// After an interrupt, this thread's long work is not taken up again. Nor can it be left for later,
/// when its operands may have changed.
void abandon_long_work() noexcept {
  for (size_t i = pending.size(); i-- > 0;) {
    ArrayObject& object = *pending[i].object;
    if (pending[i].maker != &scope || !object.is_long || lam_expr_array(object.expr) != nullptr)
      continue;
    object.is_abandoned = true;
    unlist(object);
  }
}

/// The listed arrays of one thread or of all, kept alive while the GIL is released.
class Batch {
 public:
  explicit Batch(const Scope* maker) : Batch() {
    for (const Pending& entry : pending) {
      if (maker != nullptr && entry.maker != maker) continue;
      if (Py_REFCNT(&entry.object->head) == 0) continue;  // a subclass is freeing its own members
      objects_.reserve(objects_.size() + 1);
      exprs_.push_back(entry.object->expr);
      objects_.push_back(Py_NewRef(&entry.object->head));
      lam_expr_retain(entry.object->expr);
      is_long_ = is_long_ || entry.object->is_long;
    }
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    for (const lam_expr* expr : exprs_) lam_expr_release(expr);
    for (PyObject* object : objects_) Py_DECREF(object);
  }

  /// Calls a C function with the expressions and then these arguments.
  template <class Function, class... Arguments>
  void run(Function function, Arguments... arguments) const {
    if (exprs_.empty()) return;
    const int64_t interruptions = interruption_count();
    lam_error* const error =
        call_released(is_long_, function, exprs_.data(), std::ssize(exprs_), arguments...);
    if (error != nullptr && lam_error_kind(error) == LAM_ERROR_CANCELLED) check(error);
    for (PyObject* object : objects_) {
      // An error is raised once. After that, only an array that has it raises it again.
      try {
        if (error != nullptr || pending_in(object) == nullptr) array_in(object);
      } catch (const std::exception&) {
        if (interruption_count() != interruptions) {
          lam_error_release(error);
          throw;
        }
        unlist(fields_of(object));
      }
    }
    check(error);
  }

 private:
  Batch() = default;  // so that the destructor runs if the other constructor throws

  SmallVector<PyObject*, 4> objects_;
  SmallVector<const lam_expr*, 4> exprs_;
  bool is_long_ = false;
};

/// One call of a fused function.
class FusedCall {
 public:
  explicit FusedCall(std::vector<Expr>* history) : outer_history_(own_.history) {
    if (own_.depth++ == 0) ++fusing_threads;
    if (history != nullptr) own_.history = history;
  }
  FusedCall(const FusedCall&) = delete;
  FusedCall& operator=(const FusedCall&) = delete;
  ~FusedCall() {
    own_.history = outer_history_;
    if (--own_.depth > 0) return;
    own_.has_long_work = false;
    own_.long_reductions = 0;
    if (--fusing_threads == 0) std::vector<Exposure>().swap(exposures);
  }

  nb::object run(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
    nb::object result;
    try {
      result = call(function, arguments, keywords);
    } catch (const nb::python_error& error) {
      if (interruption_count() != interruptions_ || !error.matches(PyExc_Exception)) {
        abandon_long_work();
      }
      // The arrays that the function leaves behind must not change later either.
      const int64_t interruptions = interruption_count();
      try {
        finish();
      } catch (const std::exception&) {
        // Otherwise the function's own error is the one to report.
        if (interruption_count() != interruptions) throw;
      }
      throw;
    }
    finish();
    return result;
  }

 private:
  nb::object call(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
    if (keywords.size() == 0 && std::all_of(arguments.begin(), arguments.end(), is_array)) {
      return own(PyObject_Call(function.ptr(), arguments.ptr(), nullptr));
    }
    const nb::object positional = own(PyTuple_New(static_cast<Py_ssize_t>(arguments.size())));
    Py_ssize_t position = 0;
    for (const nb::handle value : arguments) {
      PyTuple_SET_ITEM(positional.ptr(), position++, convert(value).release().ptr());
    }
    if (keywords.size() == 0) return own(PyObject_Call(function.ptr(), positional.ptr(), nullptr));
    const nb::dict named;
    for (const auto [name, value] : keywords) named[name] = convert(value);
    return own(PyObject_Call(function.ptr(), positional.ptr(), named.ptr()));
  }

  /// A NumPy array becomes a view of its memory, if Lamina can have one.
  nb::object convert(nb::handle value) {
    if (is_array(value) || !is_plain_ndarray(value)) return nb::borrow(value);
    struct Trust {
      std::vector<Exposure>* outer;
      ~Trust() { scope.trusted = outer; }
    } const trust{std::exchange(scope.trusted, &trusted_)};
    try {
      return own(wrap(views_.emplace_back(adopt(value, true))));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
      return nb::borrow(value);
    }
  }

  void finish() const {
    try {
      evaluate_leftovers();
    } catch (const Error& error) {
      if (error.kind() != LAM_ERROR_CANCELLED) throw;
      abandon_long_work();
      evaluate_leftovers();
      throw;
    }
  }

  void evaluate_leftovers() const {
    if (own_.depth == 1 || own_.history != outer_history_) {
      return Batch(&own_).run(lam_expr_evaluate);
    }
    // The caller goes on fusing, but may write to its NumPy arrays.
    for (const Array& view : views_) evaluate_readers(view.get());
    exposures.insert(exposures.end(), trusted_.begin(), trusted_.end());
  }

  Scope& own_ = scope;
  std::vector<Expr>* outer_history_;
  int64_t interruptions_ = interruption_count();
  std::vector<Array> views_;
  std::vector<Exposure> trusted_;  // of the memory of those views
};

PyObject* call_fused(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) noexcept {
  return guarded([&] {
    if (count != 3 || !PyTuple_Check(given[1]) || !PyDict_Check(given[2])) {
      raise(PyExc_TypeError, "call_fused takes %s", "a function, a tuple and a dict");
    }
    return FusedCall(nullptr)
        .run(given[0], nb::borrow<nb::tuple>(given[1]), nb::borrow<nb::dict>(given[2]))
        .release()
        .ptr();
  });
}

std::string explain(const std::vector<Expr>& history, nb::handle results) {
  std::vector<const lam_expr*> returned;
  std::vector<const lam_expr*> others;
  for (const Expr& expr : history) {
    const lam_array* const array = lam_expr_array(expr.get());
    bool is_returned = false;
    for (const nb::handle result : results) {
      const lam_array* const other = array_in(result);
      is_returned = is_returned || other == array || lam_array_may_overlap(other, array) != 0;
    }
    (is_returned ? returned : others).push_back(expr.get());
  }
  return string_from(lam_expr_explain, returned.data(), std::ssize(returned), others.data(),
                     std::ssize(others));
}

}  // namespace

bool this_thread_fuses() noexcept { return scope.depth > 0; }

void note_long_work() noexcept { scope.has_long_work = true; }

bool has_long_work() noexcept { return scope.has_long_work; }

bool admit_reduction() noexcept {
  constexpr int kMostWaiting = 8;
  if (!scope.has_long_work) return true;
  if (scope.long_reductions == kMostWaiting) return false;
  ++scope.long_reductions;
  return true;
}

PyObject* wrap_pending(Expr expr, PyTypeObject* cls) noexcept {
  return guarded([&] {
    Work work;
    work.add(lam_expr_device(expr.get()), lam_expr_ndim(expr.get()), lam_expr_shape(expr.get()));
    Scope& own_scope = scope;
    own_scope.has_long_work = own_scope.has_long_work || work.is_long();
    nb::object object = own(wrap(Array(), cls));
    ArrayObject& fields = fields_of(object);
    fields.expr = expr.release();
    fields.is_long = own_scope.has_long_work;
    pending.push_back({&fields, &own_scope});
    fields.position = std::ssize(pending) - 1;
    return object.release().ptr();
  });
}

Array evaluated(Expr expr) {
  Array array = Array::borrow(lam_expr_array(expr.get()));
  if (scope.history != nullptr) scope.history->push_back(std::move(expr));
  return array;
}

void drop_expression(ArrayObject& object) noexcept {
  unlist(object);
  lam_expr_release(std::exchange(object.expr, nullptr));
}

lam_array* evaluate_pending(ArrayObject& object) {
  if (object.is_abandoned) {
    raise(PyExc_RuntimeError, "this array has no values: its fused function was interrupted");
  }
  // While the GIL is released, another thread may evaluate it too, or give it another expression.
  while (object.expr != nullptr) {
    const Expr expr = Expr::borrow(object.expr);
    const lam_expr* const handle = expr.get();
    lam_error* const error =
        expr.pending() ? call_released(object.is_long, lam_expr_evaluate, &handle, 1) : nullptr;
    if (error != nullptr && lam_error_kind(error) != LAM_ERROR_CANCELLED) unlist(object);
    check(error);
    if (object.expr != handle) continue;
    object.array = evaluated(expr).release();
    drop_expression(object);
  }
  return object.array;
}

bool has_form(const lam_expr* expr, const lam_type* dtype,
              std::span<const int64_t> shape) noexcept {
  return lam_type_equal(lam_expr_dtype(expr), dtype) != 0 &&
         std::find(shape.begin(), shape.end(), LAM_RAGGED) == shape.end() &&
         std::equal(shape.begin(), shape.end(), lam_expr_shape(expr),
                    lam_expr_shape(expr) + lam_expr_ndim(expr));
}

bool is_replaceable(nb::handle object) noexcept {
  const ArrayObject& fields = fields_of(object);
  return pending_in(object) != nullptr && fields.position >= 0 && !fields.is_shared &&
         pending[fields.position].maker == &scope;
}

bool replace_expression(nb::handle object, nb::handle other) noexcept {
  ArrayObject& own = fields_of(object);
  ArrayObject& next = fields_of(other);
  if (!is_replaceable(object) || next.expr == nullptr ||
      !has_form(next.expr, lam_expr_dtype(own.expr), shape_in(object))) {
    return false;
  }
  std::swap(own.expr, next.expr);
  own.is_long = next.is_long;
  return true;
}

void evaluate_readers(const lam_array* target) {
  Batch(nullptr).run(lam_expr_evaluate_readers, target);
}

void expose(const Array& array, const void* key) {
  if (fusing_threads == 0 || array.is(LAM_ARRAY_READONLY)) return;
  evaluate_readers(array.get());
  if (fusing_threads > 0) exposures.push_back({array, key});
}

void expose_borrowed(const void* data, int64_t size, const void* key) {
  if (!is_fusing() || size == 0) return;
  // It must not own the memory, whose release is what ends the exposure.
  const Array bytes = bytes_of(Block::wrap(data, size).get(), 0, size);
  (scope.trusted != nullptr ? *scope.trusted : exposures).push_back({bytes, key});
}

void expose_borrowed(const Array& array) {
  if (is_fusing()) exposures.push_back({array, nullptr});
}

void end_exposure(const void* key) noexcept {
  const auto found = std::find_if(exposures.rbegin(), exposures.rend(),
                                  [&](const Exposure& exposure) { return exposure.key == key; });
  if (found == exposures.rend()) return;
  const Array last = std::move(found->array);  // freeing it may come back here
  exposures.erase(std::next(found).base());
}

bool has_exposures() noexcept { return !exposures.empty(); }

bool is_exposed(const lam_array* array) noexcept {
  return std::any_of(exposures.begin(), exposures.end(), [&](const Exposure& exposure) {
    return lam_array_may_overlap(exposure.array.get(), array) != 0;
  });
}

void bind_fusion(nb::module_& module) {
  static PyMethodDef functions[] = {
      {"call_fused", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call_fused)),
       METH_FASTCALL, nullptr},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) throw nb::python_error();
  module.def("explain", [](nb::handle function, const nb::tuple& arguments,
                           const nb::dict& keywords, nb::handle arrays_in) {
    std::vector<Expr> history;
    const nb::object result = FusedCall(&history).run(function, arguments, keywords);
    return make_text(explain(history, arrays_in(result)));
  });
}

}  // namespace lamina::python
