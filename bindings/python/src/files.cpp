// Loading and saving.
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

/// The options of one load or save.
class Request {
 public:
  /// `request` is a lamina._files.Request, whose members the options borrow.
  explicit Request(nb::handle request)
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
  }
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  const lam_file_options* get() const { return &options_; }

 private:
  Type type_;
  Type dtype_;
  std::vector<lam_setting> settings_;
  lam_file_options options_ = default_options<lam_file_options>();
};

}  // namespace

void bind_files(nb::module_& module) {
  module.def("load_plugin", [](const nb::bytes& path) {
    check(call_released(true, lam_table_load_plugin, nullptr, path_of(path)));
  });
  module.def("load_path", [](const nb::bytes& path, nb::handle request) {
    return array_released(true, lam_load, path_of(path), Request(request).get());
  });
  module.def("load_bytes", [](nb::handle data, nb::handle request) {
    return array_released(true, lam_load_block, block_of(data).get(), Request(request).get());
  });
  module.def("save_path", [](const Array& array, const nb::bytes& path, nb::handle request) {
    check(call_released(true, lam_save, path_of(path), array.get(), Request(request).get()));
  });
  module.def("save_bytes", [](const Array& array, nb::handle request) {
    lam_block* made = nullptr;
    check(call_released(true, lam_save_block, array.get(), Request(request).get(), &made));
    const Block block = Block::adopt(made);
    return bytes_of(block.get(), 0, block.size());
  });
}

}  // namespace lamina::python
