// The capsules of Arrow and DLPack.
#include <memory>

#include "convert.hpp"
#include "fusion.hpp"
#include "lamina/arrow.h"
#include "lamina/dlpack.h"
#include "lamina/dlpack_structs.h"

namespace lamina::python {
namespace {

template <class T>
constexpr const char* kCapsuleName = nullptr;
template <>
constexpr const char* kCapsuleName<ArrowSchema> = "arrow_schema";
template <>
constexpr const char* kCapsuleName<ArrowArray> = "arrow_array";
template <>
constexpr const char* kCapsuleName<ArrowArrayStream> = "arrow_array_stream";
template <>
constexpr const char* kCapsuleName<DLManagedTensor> = "dltensor";
template <>
constexpr const char* kCapsuleName<DLManagedTensorVersioned> = "dltensor_versioned";

template <class T>
T* content(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<T>) == 0) {
    raise(PyExc_TypeError, "expected a capsule named '%s', not %R", kCapsuleName<T>, capsule.ptr());
  }
  return static_cast<T*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<T>));
}

// ---- Arrow ----

/// A capsule that owns a struct, which starts as released.
template <class T>
nb::object arrow_capsule() {
  auto empty = std::make_unique<T>();
  nb::object capsule = own(PyCapsule_New(empty.get(), kCapsuleName<T>, [](PyObject* self) {
    const nb::error_scope pending;  // releasing may run Python code
    const std::unique_ptr<T> held(static_cast<T*>(PyCapsule_GetPointer(self, kCapsuleName<T>)));
    if (held && held->release != nullptr) held->release(held.get());
  }));
  static_cast<void>(empty.release());
  return capsule;
}

lam_arrow_export_options export_options(nb::handle requested) {
  auto options = default_options<lam_arrow_export_options>();
  if (!requested.is_none()) options.requested = content<ArrowSchema>(requested);
  return options;
}

lam_arrow_import_options import_options(bool nullable) {
  auto options = default_options<lam_arrow_import_options>();
  options.optional = nullable ? LAM_ARROW_OPTIONAL_IF_NULLABLE : LAM_ARROW_OPTIONAL_IF_NULLS;
  return options;
}

/// Moves the struct out while the GIL is held, so that only one thread can get it.
template <class T>
T take_arrow(nb::handle capsule) {
  T& held = *content<T>(capsule);
  const T taken = held;
  held.release = nullptr;
  return taken;
}

void bind_arrow(nb::module_& module) {
  module.def("to_arrow_schema", [](const Array& array) {
    nb::object schema = arrow_capsule<ArrowSchema>();
    check(lam_array_to_arrow(array.get(), nullptr, content<ArrowSchema>(schema), nullptr));
    return schema;
  });
  add_nullable(module, "to_arrow", [](const Array& array, nb::handle requested) {
    const auto options = export_options(requested);
    const nb::object schema = arrow_capsule<ArrowSchema>();
    const nb::object data = arrow_capsule<ArrowArray>();
    check(call_released(Work{array.get()}.is_long(), lam_array_to_arrow, array.get(), &options,
                        content<ArrowSchema>(schema), content<ArrowArray>(data)));
    return nb::make_tuple(schema, data);
  });
  add_nullable(module, "to_arrow_stream", [](const Array& array, nb::handle requested) {
    const auto options = export_options(requested);
    nb::object stream = arrow_capsule<ArrowArrayStream>();
    check(call_released(Work{array.get()}.is_long(), lam_array_to_arrow_stream, array.get(),
                        &options, content<ArrowArrayStream>(stream)));
    return stream;
  });
  // A producer may need the GIL on a thread of its own, so importing always releases it.
  add_nullable(module, "from_arrow", [](nb::handle schema, nb::handle capsule, bool nullable) {
    const auto options = import_options(nullable);
    const ArrowSchema* type = content<ArrowSchema>(schema);
    auto data = take_arrow<ArrowArray>(capsule);
    return array_released(true, lam_array_from_arrow, type, &data, &options);
  });
  add_nullable(module, "from_arrow_stream", [](nb::handle capsule, bool nullable) {
    const auto options = import_options(nullable);
    auto stream = take_arrow<ArrowArrayStream>(capsule);
    return array_released(true, lam_array_from_arrow_stream, &stream, &options);
  });
}

// ---- DLPack ----

template <class Tensor>
void delete_tensor(Tensor* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

template <class Tensor>
nb::object to_tensor(auto make, const Array& array, const lam_dlpack_export_options& options) {
  Tensor* tensor = nullptr;
  check(call_released(Work{array.get()}.is_long(), make, array.get(), &options, &tensor));
  // A consumer that takes the tensor renames the capsule.
  PyObject* capsule = PyCapsule_New(tensor, kCapsuleName<Tensor>, [](PyObject* self) {
    if (PyCapsule_IsValid(self, kCapsuleName<Tensor>) == 0) return;
    const nb::error_scope pending;
    delete_tensor(static_cast<Tensor*>(PyCapsule_GetPointer(self, kCapsuleName<Tensor>)));
  });
  if (capsule == nullptr) delete_tensor(tensor);
  return own(capsule);
}

template <class Tensor>
Tensor* take_tensor(nb::handle capsule, const char* used_name) {
  Tensor* tensor = content<Tensor>(capsule);
  if (PyCapsule_SetName(capsule.ptr(), used_name) != 0) throw nb::python_error();
  return tensor;
}

Array from_tensor(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<DLManagedTensor>) != 0) {
    return Array::from(lam_array_from_dlpack_legacy,
                       take_tensor<DLManagedTensor>(capsule, "used_dltensor"));
  }
  return Array::from(lam_array_from_dlpack,
                     take_tensor<DLManagedTensorVersioned>(capsule, "used_dltensor_versioned"));
}

void bind_dlpack(nb::module_& module) {
  module.attr("DLPACK_VERSION") = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
  add_nullable(
      module, "to_dlpack", [](const Array& array, bool versioned, nb::handle copy, int64_t stream) {
        auto options = default_options<lam_dlpack_export_options>();
        options.stream = stream;
        if (!copy.is_none()) {
          options.copy = nb::bool_(copy) ? LAM_DLPACK_COPY_ALWAYS : LAM_DLPACK_COPY_NEVER;
        }
        if (options.copy != LAM_DLPACK_COPY_ALWAYS) expose(array, nullptr);
        return versioned ? to_tensor<DLManagedTensorVersioned>(lam_array_to_dlpack, array, options)
                         : to_tensor<DLManagedTensor>(lam_array_to_dlpack_legacy, array, options);
      });
  add_nullable(module, "from_dlpack", [](nb::handle capsule) {
    Array array = from_tensor(capsule);
    expose_borrowed(array);
    return array;
  });
}

}  // namespace

void bind_exchange(nb::module_& module) {
  bind_arrow(module);
  bind_dlpack(module);
}

}  // namespace lamina::python
