// The calls for devices, from which lamina/_device.py makes its classes. A device is its name.
#include "device.hpp"

#include <memory>
#include <vector>

#include "convert.hpp"
#include "fusion.hpp"
#include "lamina/kernel.h"

namespace lamina::python {
namespace {

/// The first search for a GPU starts the driver, which can take seconds.
const lam_device* find_device(nb::handle name) {
  const std::string_view text = text_of(name);
  const lam_device* device = nullptr;
  check(call_released(text != "cpu", lam_device_find, text.data(), text.size(), &device));
  return device;
}

template <class... Parameters>
void call_on(const lam_device* device, lam_error* (*function)(const lam_device*, Parameters...),
             std::type_identity_t<Parameters>... arguments) {
  check(call_released(device != nullptr, function, device, arguments...));
}

void* as_pointer(uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// It does not evaluate a pending array.
const lam_device* device_in(nb::handle array) {
  if (!is_array(array)) raise(PyExc_TypeError, "expected an Array, not %s", class_name(array));
  const lam_expr* const expr = pending_in(array);
  return expr != nullptr ? lam_expr_device(expr) : lam_array_device(array_in(array));
}

void add_finding(nb::module_& module) {
  module.def("describe_device", [](nb::handle name) {
    const Device device(find_device(name));
    return nb::make_tuple(device.name(), device.description(), device.index(), device.memory());
  });
  module.def("gpu_names", [] {
    call_released(true, []() -> lam_error* {
      lam_device_at(0);
      return nullptr;
    });
    nb::list names;
    for (const Device device : Device::gpus()) names.append(device.name());
    return names;
  });
  module.def("device_of", [](nb::handle array) { return lam_device_name(device_in(array)); });
  module.def("locate", [](uintptr_t address) {
    constexpr std::string_view kBackend = "cuda";
    const lam_device* device = nullptr;
    check(call_released(true, lam_device_locate, kBackend.data(), kBackend.size(),
                        as_pointer(address), &device));
    return lam_device_name(device);
  });
}

void add_order(nb::module_& module) {
  module.def("synchronize",
             [](nb::handle name) { call_on(find_device(name), lam_device_synchronize); });
  module.def("stream", [](nb::handle name) {
    const lam_device* const device = find_device(name);
    void* stream = nullptr;
    check(call_released(true, [&] {
      stream = lam_device_stream(device);
      // If there is none, this says why.
      return stream == nullptr ? lam_device_synchronize(device) : nullptr;
    }));
    return reinterpret_cast<uintptr_t>(stream);
  });
  module.def("run_after", [](nb::handle name, uintptr_t stream) {
    call_on(find_device(name), lam_device_run_after, as_pointer(stream));
  });
  module.def("run_before", [](nb::handle name, uintptr_t stream) {
    call_on(find_device(name), lam_device_run_before, as_pointer(stream));
  });
  module.def("timestamp", [](nb::handle name) {
    lam_timestamp* made = nullptr;
    call_on(find_device(name), lam_timestamp_new, &made);
    return nb::capsule(made, [](void* timestamp) noexcept {
      lam_timestamp_release(static_cast<lam_timestamp*>(timestamp));
    });
  });
  module.def("seconds_between", [](const nb::capsule& start, const nb::capsule& end) {
    double seconds = 0;
    check(call_released(true, lam_timestamp_seconds, static_cast<lam_timestamp*>(start.data()),
                        static_cast<lam_timestamp*>(end.data()), &seconds));
    return seconds;
  });
}

/// Keeps an object until a device has finished with its memory, which may be on any thread.
struct OwnerReleaser {
  void operator()(PyObject* owner) const noexcept {
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(owner);
    PyGILState_Release(state);
  }
};

Block wrap_memory(Device device, uintptr_t start, int64_t size, bool readonly, nb::handle owner) {
  return Block::wrap(device, as_pointer(start), size, readonly ? LAM_BLOCK_READONLY : 0,
                     std::unique_ptr<PyObject, OwnerReleaser>(Py_NewRef(owner.ptr())));
}

void add_memory(nb::module_& module) {
  module.def("memory_usage", [](nb::handle name) {
    auto usage = default_options<lam_device_usage>();
    call_on(find_device(name), lam_device_read_usage, &usage);
    return nb::make_tuple(usage.total, usage.available, usage.in_use, usage.reserved);
  });
  module.def("trim", [](nb::handle name) { call_on(find_device(name), lam_device_trim); });
  module.def("to_device", [](const Array& array, nb::handle name) {
    return moved(array, Device(find_device(name)));
  });
  module.def("lend", [](const Array& array) {
    expose(array, nullptr);
    lam_array_lend(array.get());
    return reinterpret_cast<uintptr_t>(array.data());
  });
  add_nullable(module, "borrow",
               [](nb::handle name, uintptr_t start, int64_t size, int64_t offset, const Type& dtype,
                  nb::handle extents, nb::handle steps, bool readonly, nb::handle owner) {
                 const std::vector<int64_t> shape = integers_of(extents);
                 std::vector<int64_t> strides = integers_of(steps);
                 strides.resize(shape.size());
                 const Block block =
                     wrap_memory(Device(find_device(name)), start, size, readonly, owner);
                 Array array = Array::wrap(dtype, shape, {block.get(), offset, strides.data()});
                 expose_borrowed(array);
                 return array;
               });
}

const char* terminated(nb::handle text, const char* what) {
  const std::string_view view = text_of(text);
  if (view.find('\0') != view.npos) raise(PyExc_ValueError, "the %s has a NUL character", what);
  return view.data();
}

void add_source_kernel(nb::handle name, nb::handle signature, nb::handle backend, nb::handle source,
                       nb::handle description) {
  auto kernel = default_options<lam_kernel>();
  kernel.name = terminated(name, "name");
  kernel.signature = terminated(signature, "signature");
  kernel.backend = terminated(backend, "back end");
  kernel.source = terminated(source, "source");
  kernel.description = terminated(description, "description");
  check(lam_table_add_kernel(nullptr, &kernel));
}

}  // namespace

nb::object destination_name(nb::handle device) {
  return helper("lamina._device", "destination")(device).attr("name");
}

Device destination(nb::handle device) {
  return device.is_none() ? Device() : Device(find_device(destination_name(device)));
}

Device gpu_among(std::span<PyObject* const> objects) {
  for (PyObject* object : objects) {
    if (!is_array(object)) continue;
    if (const Device gpu = Device(device_in(object)).processor()) return gpu;
  }
  return {};
}

Array moved(const Array& array, Device device) {
  if (array.device() == device) return array;
  return array_released(true, lam_array_to_device, array.get(), device.get());
}

void wait_for(const Array& array) { call_on(array.device().get(), lam_device_synchronize); }

void bind_devices(nb::module_& module) {
  add_finding(module);
  add_order(module);
  add_memory(module);
  module.def("add_source_kernel", add_source_kernel);
}

}  // namespace lamina::python
