// Devices in C++.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "lamina/device.h"
#include "lamina/error.hpp"

namespace lamina {

/// A place for arrays. A default-constructed one is the CPU. lamina/device.h documents the calls.
class Device {
 public:
  Device() noexcept = default;
  explicit Device(const lam_device* device) noexcept : device_(device) {}
  /// "cpu", "cuda:0", "cuda:managed", "cuda:pinned".
  explicit Device(std::string_view text) {
    check(lam_device_find(text.data(), text.size(), &device_));
  }

  /// The GPUs that can be used.
  static std::vector<Device> gpus() {
    std::vector<Device> devices;
    while (const lam_device* next = lam_device_at(static_cast<int64_t>(devices.size()))) {
      devices.emplace_back(next);
    }
    return devices;
  }

  const lam_device* get() const noexcept { return device_; }
  /// False for the CPU.
  explicit operator bool() const noexcept { return device_ != nullptr; }
  bool operator==(const Device&) const noexcept = default;

  const char* name() const noexcept { return lam_device_name(device_); }
  const char* description() const noexcept { return lam_device_description(device_); }
  int32_t index() const noexcept { return lam_device_index(device_); }
  /// One of LAM_MEMORY_*.
  int32_t memory() const noexcept { return lam_device_memory(device_); }
  /// Where functions of arrays in this memory run.
  Device processor() const noexcept {
    return Device(device_ != nullptr ? lam_device_processor(device_) : nullptr);
  }

  void synchronize() const { check(lam_device_synchronize(device_)); }
  void* stream() const noexcept { return lam_device_stream(device_); }
  void run_after(void* other_stream) const { check(lam_device_run_after(device_, other_stream)); }
  void run_before(void* other_stream) const { check(lam_device_run_before(device_, other_stream)); }

  lam_device_usage usage() const {
    lam_device_usage result{sizeof(lam_device_usage), 0, 0, 0, 0};
    check(lam_device_read_usage(device_, &result));
    return result;
  }
  void trim() const { check(lam_device_trim(device_)); }

 private:
  const lam_device* device_ = nullptr;
};

/// The moment at which a device reaches this point of its work.
class Timestamp {
 public:
  explicit Timestamp(Device device) : timestamp_(nullptr, lam_timestamp_release) {
    lam_timestamp* made = nullptr;
    check(lam_timestamp_new(device.get(), &made));
    timestamp_.reset(made);
  }

  /// Waits for both.
  double seconds_since(const Timestamp& start) const {
    double seconds = 0;
    check(lam_timestamp_seconds(start.timestamp_.get(), timestamp_.get(), &seconds));
    return seconds;
  }

 private:
  std::unique_ptr<lam_timestamp, decltype(&lam_timestamp_release)> timestamp_;
};

}  // namespace lamina
