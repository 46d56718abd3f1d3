// Devices, as the other parts of the extension need them. Whatever may wait releases the GIL.
#pragma once

#include "binding.hpp"

namespace lamina::python {

/// The name, as a str, of a Device or a name that is to receive data.
nb::object destination_name(nb::handle device);
/// The same as a device. None is the CPU.
Device destination(nb::handle device);

/// The GPU of the first of these that is an array on one.
Device gpu_among(std::span<PyObject* const> objects);
/// The array itself if it is there, and otherwise a copy.
Array moved(const Array& array, Device device);
/// Returns once no queued work uses the array's memory.
void wait_for(const Array& array);

}  // namespace lamina::python
