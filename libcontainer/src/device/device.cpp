// What a device says of itself, the order of its work, and timing.
#include "device/device.hpp"

#include <chrono>

#include "lamina/support/guard.hpp"

using namespace lamina;

struct lam_timestamp {
  explicit lam_timestamp(const lam_device* where) : device(lam_device_processor(where)) {
    if (device != nullptr) check(device->gpu->record(event));
  }
  lam_timestamp(const lam_timestamp&) = delete;
  lam_timestamp& operator=(const lam_timestamp&) = delete;
  ~lam_timestamp() {
    if (event != nullptr) event->release();
  }

  const lam_device* device;
  backend::Event* event = nullptr;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();  // for the CPU
};

const char* lam_device_name(const lam_device* device) {
  return device != nullptr ? device->name.c_str() : "cpu";
}

const char* lam_device_description(const lam_device* device) {
  if (device == nullptr) return "the host";
  return device->processor != nullptr ? device->gpu->description() : "pinned memory of the host";
}

int32_t lam_device_index(const lam_device* device) { return device != nullptr ? device->index : 0; }

int32_t lam_device_memory(const lam_device* device) {
  return device != nullptr ? device->memory : LAM_MEMORY_HOST;
}

const lam_device* lam_device_processor(const lam_device* device) {
  return device != nullptr ? device->processor : nullptr;
}

void* lam_private_device_backend(const lam_device* device) {
  return device != nullptr ? device->gpu : nullptr;
}

lam_error* lam_device_synchronize(const lam_device* device) {
  return device != nullptr ? device->gpu->synchronize() : nullptr;
}

void* lam_device_stream(const lam_device* device) {
  void* stream = nullptr;
  if (device != nullptr) lam_error_release(device->gpu->stream(stream));
  return stream;
}

lam_error* lam_device_run_after(const lam_device* device, void* stream) {
  return device != nullptr ? device->gpu->run_after(stream) : nullptr;
}

lam_error* lam_device_run_before(const lam_device* device, void* stream) {
  return device != nullptr ? device->gpu->run_before(stream) : nullptr;
}

lam_error* lam_timestamp_new(const lam_device* device, lam_timestamp** out) {
  return produce(out, [&] { return std::make_unique<lam_timestamp>(device); });
}

void lam_timestamp_release(lam_timestamp* timestamp) { delete timestamp; }

lam_error* lam_timestamp_seconds(const lam_timestamp* start, const lam_timestamp* end,
                                 double* out) {
  return guard([&] {
    double& seconds = required(out, "out");
    if (required(start, "start").device != required(end, "end").device) {
      fail(LAM_ERROR_VALUE, "the timestamps are of {} and of {}", lam_device_name(start->device),
           lam_device_name(end->device));
    }
    if (end->event != nullptr) return check(end->event->seconds_since(*start->event, seconds));
    seconds = std::chrono::duration<double>(end->time - start->time).count();
  });
}

lam_error* lam_device_read_usage(const lam_device* device, lam_device_usage* usage) {
  return guard([&] {
    const size_t size = required(usage, "usage").struct_size;
    if (size < sizeof(size_t)) fail(LAM_ERROR_VALUE, "the usage's struct_size is not set");
    if (lam_device_processor(device) == nullptr) {
      fail(LAM_ERROR_VALUE, "{} is not a GPU", lam_device_name(device));
    }
    lam_device_usage known{size, 0, 0, 0, 0};
    check(device->gpu->read_usage(known));
    std::memcpy(usage, &known, std::min(size, sizeof known));
  });
}

lam_error* lam_device_trim(const lam_device* device) {
  return device != nullptr ? device->gpu->trim() : nullptr;
}
