// Loading the back end, and finding its devices by name.
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <deque>
#include <optional>

#include "device/device.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/module.hpp"

namespace lamina::core {
namespace {

constexpr std::string_view kBackend = "cuda";

const backend::Module& load_module() {
  const std::string path = module_path(fmt::format("liblamina-{}.so", kBackend));
  if (access(path.c_str(), F_OK) != 0) {
    fail(LAM_ERROR_DEVICE,
         "there is no {}, since this Lamina was built without the CUDA toolkit; install that and "
         "build again",
         path);
  }
  void* const library = open_module(path);
  const void* const symbol = library != nullptr ? dlsym(library, backend::kModuleSymbol) : nullptr;
  if (symbol == nullptr) {
    fail(LAM_ERROR_DEVICE, "the back end cannot be loaded: {}",
         static_cast<const char*>(dlerror()));  // NOLINT(*-mt-unsafe)
  }
  const auto& module = *static_cast<const backend::Module*>(symbol);
  if (std::string_view(module.version) != lam_version()) {
    fail(LAM_ERROR_DEVICE, "{} belongs to Lamina {}, not to {}", path, module.version,
         lam_version());
  }
  return module;
}

class Devices {
 public:
  /// Never destroyed, since threads and finalizers may outlive main.
  static const Devices& get() {
    static constinit std::atomic<const Devices*> started = nullptr;
    static constinit std::atomic<pid_t> starter = 0;
    if (const Devices* devices = started.load(std::memory_order_acquire)) return *devices;
    // The child of a fork would wait for ever for its parent's thread.
    if (pid_t first = 0; !starter.compare_exchange_strong(first, getpid()) && first != getpid()) {
      fail(LAM_ERROR_DEVICE,
           "this process was forked while the back end was starting; spawn the process instead");
    }
    static const Devices* const devices = new Devices;
    started = devices;
    return *devices;
  }

  int32_t count() const { return count_; }

  const backend::Module& module() const {
    if (count_ == 0) fail(LAM_ERROR_DEVICE, "{}", obstacle_);
    return *module_;
  }

  const lam_device& at(int32_t index, int32_t memory) const {
    module();
    if (index >= count_) {
      fail(LAM_ERROR_DEVICE, "the last GPU is {}", at(count_ - 1, LAM_MEMORY_DEVICE).name);
    }
    if (memory == LAM_MEMORY_PINNED) return devices_.back();
    return devices_[2 * index + (memory == LAM_MEMORY_MANAGED ? 1 : 0)];
  }

 private:
  Devices() {
    try {
      module_ = &load_module();
      check(module_->open(lam_error_new, count_));
    } catch (const Error& error) {
      obstacle_ = error.what();
      return;
    }
    for (int32_t i = 0; i < count_; ++i) {
      const std::string name = fmt::format("{}:{}", kBackend, i);
      backend::Gpu* const gpu = &module_->gpu(i);
      devices_.push_back({name, i, LAM_MEMORY_DEVICE, nullptr, gpu});
      devices_.back().processor = &devices_.back();
      devices_.push_back({name + ":managed", i, LAM_MEMORY_MANAGED, &devices_.back(), gpu});
    }
    devices_.push_back(
        {fmt::format("{}:pinned", kBackend), 0, LAM_MEMORY_PINNED, nullptr, &module_->gpu(0)});
  }

  const backend::Module* module_ = nullptr;
  int32_t count_ = 0;
  std::string obstacle_;  // why there are none
  std::deque<lam_device> devices_;
};

struct Name {
  int32_t index = 0;
  int32_t memory = LAM_MEMORY_DEVICE;
};

std::optional<Name> parse(std::string_view text) {
  if (!text.starts_with(kBackend)) return {};
  text.remove_prefix(kBackend.size());
  if (text == ":pinned") return Name{0, LAM_MEMORY_PINNED};
  Name name;
  if (constexpr std::string_view kManaged = ":managed"; text.ends_with(kManaged)) {
    name.memory = LAM_MEMORY_MANAGED;
    text.remove_suffix(kManaged.size());
  }
  if (text.empty()) return name;
  const char* const end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data() + 1, end, name.index);
  if (text[0] != ':' || status != std::errc() || stop != end || name.index < 0) return {};
  return name;
}

[[noreturn]] void fail_unknown(std::string_view name) {
  constexpr size_t kLongest = 40;
  const bool is_showable =
      name.size() <= kLongest &&
      std::all_of(name.begin(), name.end(), [](char c) { return c >= ' ' && c <= '~'; });
  fail(LAM_ERROR_VALUE,
       "{} is not the name of a device; there are cpu, cuda:0 and so on, cuda:managed and "
       "cuda:pinned",
       is_showable ? fmt::format("'{}'", name) : "that");
}

const lam_device* find(std::string_view text) {
  if (text == "cpu") return nullptr;
  const std::optional<Name> name = parse(text);
  if (!name) fail_unknown(text);
  try {
    return &Devices::get().at(name->index, name->memory);
  } catch (const Error& error) {
    fail(error.kind(), "cannot use {}: {}", text, error.what());
  }
}

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_device_find(const char* name, size_t size, const lam_device** out) {
  return guard([&] {
    const lam_device*& result = required(out, "out");
    result = find(required_text(name, size, "name"));
  });
}

const lam_device* lam_device_at(int64_t position) {
  const lam_device* device = nullptr;
  lam_error_release(guard([&] {
    const Devices& devices = Devices::get();
    if (position >= 0 && position < devices.count()) {
      device = &devices.at(static_cast<int32_t>(position), LAM_MEMORY_DEVICE);
    }
  }));
  return device;
}

lam_error* lam_device_locate(const char* backend, size_t size, const void* address,
                             const lam_device** out) {
  return guard([&] {
    const lam_device*& result = required(out, "out");
    const std::string_view name = required_text(backend, size, "backend");
    if (name != kBackend) fail_unknown(name);
    find(name);
    Name found;
    check(Devices::get().module().locate(address, found.index, found.memory));
    result = &Devices::get().at(found.index, found.memory);
  });
}
