// Loading and saving.
#include <chrono>
#include <vector>

#include "convert.hpp"
#include "lamina/file.h"
#include "lamina/kernel.h"

namespace lamina::python {
namespace {

const char* c_string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) raise(PyExc_ValueError, "embedded null byte");
  return text.data();
}

const char* optional_text(nb::handle text) {
  return text.is_none() ? nullptr : c_string(text_of(text));
}

const char* path_of(const nb::bytes& path) { return c_string({path.c_str(), path.size()}); }

/// One load or save, which runs without the GIL and which Ctrl-C stops.
class FileCall {
 public:
  /// `request` is a lamina._files.Request, whose members the options borrow.
  explicit FileCall(nb::handle request)
      : type_(to_optional_type(request.attr("type"))),
        dtype_(to_optional_type(request.attr("dtype"))) {
    for (const nb::handle pair : request.attr("settings")) {
      settings_.push_back({optional_text(pair[0]), optional_text(pair[1])});
    }
    options_.format = optional_text(request.attr("format"));
    options_.name = optional_text(request.attr("name"));
    options_.settings = settings_.data();
    options_.setting_count = std::ssize(settings_);
    options_.type = type_.get();
    options_.dtype = dtype_.get();
    options_.progress = keep_going;
    options_.progress_context = this;
  }
  FileCall(const FileCall&) = delete;
  FileCall& operator=(const FileCall&) = delete;

  const lam_file_options* options() const { return &options_; }

  void run(auto function, auto... arguments) {
    state_ = PyEval_SaveThread();
    lam_error* error = function(arguments...);
    restore_gil(state_);
    if (interrupted_) {
      lam_error_release(error);
      throw nb::python_error();
    }
    check(error);
  }

  Array load(auto function, auto source) {
    lam_array* made = nullptr;
    try {
      run(function, source, options(), &made);
    } catch (...) {
      lam_array_release(made);
      throw;
    }
    return Array::adopt(made);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static lam_bool keep_going(void* context, int64_t, int64_t) noexcept {
    FileCall& call = *static_cast<FileCall*>(context);
    // Each look may have to wait for a busy thread to give up the GIL.
    if (!call.interrupted_ && Clock::now() - call.last_look_ > std::chrono::milliseconds(100)) {
      restore_gil(call.state_);
      call.interrupted_ = PyErr_CheckSignals() != 0;
      call.state_ = PyEval_SaveThread();
      call.last_look_ = Clock::now();
    }
    return call.interrupted_ ? 0 : 1;
  }

  Type type_;
  Type dtype_;
  std::vector<lam_setting> settings_;
  lam_file_options options_ = default_options<lam_file_options>();
  PyThreadState* state_ = nullptr;
  Clock::time_point last_look_ = Clock::now();
  bool interrupted_ = false;
};

}  // namespace

void bind_files(nb::module_& module) {
  module.def("load_plugin", [](const nb::bytes& path) {
    check(call_released(true, lam_table_load_plugin, nullptr, path_of(path)));
  });
  module.def("load_path", [](const nb::bytes& path, nb::handle request) {
    return FileCall(request).load(lam_load, path_of(path));
  });
  module.def("load_bytes", [](nb::handle data, nb::handle request) {
    return FileCall(request).load(lam_load_block, block_of(data).get());
  });
  module.def("save_path", [](const Array& array, const nb::bytes& path, nb::handle request) {
    FileCall call(request);
    call.run(lam_save, path_of(path), array.get(), call.options());
  });
  module.def("save_bytes", [](const Array& array, nb::handle request) {
    FileCall call(request);
    lam_block* made = nullptr;
    try {
      call.run(lam_save_block, array.get(), call.options(), &made);
    } catch (...) {
      lam_block_release(made);
      throw;
    }
    const Block block = Block::adopt(made);
    return bytes_of(block.get(), 0, block.size());
  });
}

}  // namespace lamina::python
