// Chooses a file's format and hands it an input or an output.
#include "lamina/file.h"

#include <array>
#include <string>

#include "files/ascii.hpp"
#include "files/format.hpp"
#include "files/text.hpp"
#include "lamina/builder.hpp"
#include "lamina/support/caret.hpp"
#include "lamina/support/placement.hpp"
#include "lamina/type_match.h"

namespace lamina::files {
namespace {

/// Content is recognised in this order: binary formats first, and CSV, which takes any text, last.
constexpr std::array kFormats{
    &kLam, &kNpy, &kJsonLines, &kJson, &kTsv, &kCsv,
};

std::string format_names() {
  std::string names;
  for (const Format* format : kFormats) {
    if (!names.empty()) names += ", ";
    names += format->info.name;
  }
  return names;
}

const Format* find_by_name(std::string_view name) noexcept {
  for (const Format* format : kFormats) {
    if (equals_any_case(name, format->info.name)) return format;
  }
  return nullptr;
}

const Format* find_by_extension(std::string_view file) {
  const size_t dot = file.rfind('.');
  if (dot == std::string_view::npos) return nullptr;
  for (const Format* format : kFormats) {
    for (std::string_view rest = format->info.extensions; !rest.empty();) {
      const std::string_view extension = rest.substr(0, rest.find(' '));
      if (equals_any_case(file.substr(dot), extension)) return format;
      rest = trimmed(rest.substr(extension.size()));
    }
  }
  return nullptr;
}

const Format& find_by_content(std::string_view bytes) {
  refuse_foreign_format(bytes);
  for (const Format* format : kFormats) {
    if (format->recognizes != nullptr && format->recognizes(bytes)) return *format;
  }
  fail(LAM_ERROR_VALUE, "its name and content show no format that Lamina reads; they are {}",
       format_names());
}

/// One load or save.
class Job {
 public:
  Job(const lam_file_options* given, const char* path)
      : options_(read_options(given)),
        settings_(options_),
        progress_(options_.progress, options_.progress_context) {
    if (options_.name == nullptr) options_.name = path;
  }

  /// `read(map, progress)` gives the Input.
  Array load(const auto& read) {
    return with_name([&] {
      if (options_.type != nullptr && options_.dtype != nullptr) {
        fail(LAM_ERROR_VALUE, "give a type or a dtype, not both");
      }
      const Format* format = chosen_format();
      if (format != nullptr) check_settings(*format, LAM_SETTING_LOAD);
      Input input = read(settings_.flag(kMmapSetting.name).value_or(false), progress_);
      if (format == nullptr) {
        format = &find_by_content(input.bytes());
        check_settings(*format, LAM_SETTING_LOAD);
      }
      const Request request{settings_, progress_, Type::borrow(options_.type),
                            Type::borrow(options_.dtype)};
      Array array = format->load(std::move(input), request);
      if (!format->applies_types) array = conform(array, request.type, request.dtype);
      progress_.finish();
      return array;
    });
  }

  /// `open(progress)` gives the Output.
  Block save(const lam_array* array, const auto& open) {
    const Array source = Array::borrow(required_handle(array, "array"));
    return with_name([&] {
      if (options_.type != nullptr || options_.dtype != nullptr) {
        fail(LAM_ERROR_VALUE, "a type or a dtype is for loading; convert the array to save it");
      }
      const Format* format = chosen_format();
      if (format == nullptr) {
        fail(LAM_ERROR_VALUE, "no format is given, and no extension shows one; the formats are {}",
             format_names());
      }
      check_settings(*format, LAM_SETTING_SAVE);
      require_host(source.get(), "saving");
      const std::unique_ptr<Output> output = open(progress_);
      format->save(source, *output, {settings_, progress_, {}, {}});
      return output->commit();
    });
  }

 private:
  const Format* chosen_format() const {
    if (options_.format == nullptr) {
      return options_.name != nullptr ? find_by_extension(options_.name) : nullptr;
    }
    const Format* format = find_by_name(options_.format);
    if (format == nullptr) {
      fail(LAM_ERROR_VALUE, "unknown format '{}'; the formats are {}", excerpt(options_.format),
           format_names());
    }
    return format;
  }

  void check_settings(const Format& format, uint32_t use) const {
    settings_.check_known(format.info.name, format.settings, use);
  }

  auto with_name(const auto& body) const {
    constexpr size_t kLongestName = 4096;
    try {
      return body();
    } catch (const Error& error) {
      if (options_.name == nullptr) throw;
      throw Error(error.kind(), excerpt(options_.name, kLongestName) + ": " + error.what(),
                  error.code(), error.offset());
    }
  }

  lam_file_options options_;
  Settings settings_;
  Progress progress_;
};

bool matches(const Type& pattern, const Type& candidate) {
  lam_bool result = 0;
  check(lam_type_match(pattern.get(), candidate.get(), &result));
  return result != 0;
}

}  // namespace

Array conform(const Array& array, const Type& type, const Type& dtype) {
  if (type ? matches(type, array.type()) : !dtype || matches(dtype, array.dtype())) return array;
  auto options = default_options<lam_build_options>();
  options.type = type.get();
  options.dtype = type ? nullptr : dtype.get();
  options.storage = array.is(LAM_ARRAY_COLUMNS) ? LAM_STORAGE_COLUMNS : LAM_STORAGE_DEFAULT;
  return Builder().add(array).finish(&options);
}

}  // namespace lamina::files

using namespace lamina;
using namespace lamina::files;

lam_error* lam_load(const char* path, const lam_file_options* options, lam_array** out) {
  return produce(out, [&] {
    return Job(options, &required(path, "path")).load([&](bool map, Progress& progress) {
      return read_input(path, map, progress);
    });
  });
}

lam_error* lam_load_fd(int32_t fd, const lam_file_options* options, lam_array** out) {
  return produce(out, [&] {
    return Job(options, nullptr).load([&](bool map, Progress& progress) {
      return read_input(fd, map, progress);
    });
  });
}

lam_error* lam_load_block(const lam_block* block, const lam_file_options* options,
                          lam_array** out) {
  return produce(out, [&] {
    const Block bytes = Block::borrow(required_handle(block, "block"));
    require_host(block, "loading");
    return Job(options, nullptr).load([&](bool /*map*/, Progress& progress) {
      progress.set_total(bytes.size());
      return Input{bytes, bytes.size(), Input::Origin::kGiven};
    });
  });
}

lam_error* lam_save(const char* path, const lam_array* array, const lam_file_options* options) {
  return guard([&] {
    Job(options, &required(path, "path")).save(array, [&](Progress& progress) {
      return output_to_path(path, progress);
    });
  });
}

lam_error* lam_save_fd(int32_t fd, const lam_array* array, const lam_file_options* options) {
  return guard([&] {
    Job(options, nullptr).save(array, [&](Progress& progress) {
      return output_to_fd(fd, progress);
    });
  });
}

lam_error* lam_save_block(const lam_array* array, const lam_file_options* options,
                          lam_block** out) {
  return produce(out, [&] { return Job(options, nullptr).save(array, output_to_memory); });
}

const lam_format_info* lam_format_at(int64_t position) {
  if (position < 0 || position >= std::ssize(kFormats)) return nullptr;
  return &kFormats[static_cast<size_t>(position)]->info;
}

const lam_setting_info* lam_format_setting_at(const char* format, int64_t position) {
  const Format* found = format != nullptr ? find_by_name(format) : nullptr;
  if (found == nullptr || position < 0 || position >= std::ssize(found->settings)) return nullptr;
  return &found->settings[static_cast<size_t>(position)];
}
