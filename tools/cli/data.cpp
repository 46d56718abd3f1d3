// `lamina eval` and `lamina show`: the commands that read files.
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "commands.hpp"
#include "lamina/eval.hpp"
#include "lamina/file.hpp"
#include "lamina/preview.hpp"
#include "lamina/support/caret.hpp"
#include "terminal.hpp"

namespace lamina::cli {
namespace {

constexpr std::string_view kStandardStream = "-";

struct Assignment {
  std::string name;
  std::string value;
};

Assignment split(const std::string& text, std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    fail(LAM_ERROR_VALUE, "'{}' is not of the form {}", excerpt(text), form);
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void set_option(FileOptions& options, const Assignment& option) {
  if (option.name == "format") {
    options.format = option.value;
  } else if (option.name == "type") {
    options.type = Type(option.value);
  } else if (option.name == "dtype") {
    options.dtype = Type(option.value);
  } else {
    options.settings.emplace_back(option.name, option.value);
  }
}

FileOptions file_options(const std::vector<std::string>& given) {
  FileOptions options;
  for (const std::string& option : given) set_option(options, split(option, "OPTION=VALUE"));
  return options;
}

/// The libraries name the option that settles a matter, but not how a command line gives it.
auto with_option_hint(std::string_view flag, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != LAM_ERROR_VALUE || message.find("option") == std::string_view::npos) throw;
    fail(error.kind(), "{}\nGive an option as {} OPTION=VALUE; 'lamina formats' lists them.",
         message, flag);
  }
}

void watch(FileOptions& options, Progress& progress) {
  options.progress = [&progress](int64_t done, int64_t total) {
    return progress.report(done, total);
  };
}

Array read_file(const std::string& path, FileOptions options) {
  const bool piped = path == kStandardStream;
  if (piped) options.name = "standard input";
  Progress progress("reading " + (piped ? options.name : path), Progress::OnSignal::kExit);
  // Progress would overwrite what the user is typing.
  if (!piped || isatty(STDIN_FILENO) == 0) watch(options, progress);
  return with_option_hint(
      "--read", [&] { return piped ? load_fd(STDIN_FILENO, options) : load(path, options); });
}

void write_file(const Array& array, const std::string& path, FileOptions options) {
  with_option_hint("--write", [&] {
    if (path == kStandardStream) {
      options.name = "standard output";
      save_fd(STDOUT_FILENO, array, options);
    } else {
      Progress progress("writing " + path, Progress::OnSignal::kCancel);
      watch(options, progress);
      save(path, array, options);
    }
  });
}

struct Input {
  std::string name;
  std::string path;
  FileOptions options;
};

bool is_name(std::string_view text) {
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
  };
  return std::all_of(text.begin(), text.end(), in_name) && (text[0] < '0' || text[0] > '9');
}

std::vector<Input> plan_inputs(const EvalRequest& request) {
  std::vector<Input> inputs;
  for (const std::string& argument : request.inputs) {
    auto [name, path] = split(argument, "NAME=FILE; put the whole expression in quotes");
    if (!is_name(name)) {
      fail(LAM_ERROR_VALUE, "'{}' cannot be a name in an expression", excerpt(name));
    }
    if (path.empty()) fail(LAM_ERROR_VALUE, "no file is given for '{}'", name);
    for (const Input& other : inputs) {
      if (other.name == name) fail(LAM_ERROR_VALUE, "the name '{}' is given twice", name);
      if (other.path == kStandardStream && path == kStandardStream) {
        fail(LAM_ERROR_VALUE, "'{}' and '{}' cannot both read standard input", other.name, name);
      }
    }
    inputs.push_back({std::move(name), std::move(path), {}});
  }

  // An option that is aimed at one input comes last, so that it wins over one for all.
  std::vector<Assignment> aimed;
  for (const std::string& argument : request.read_options) {
    const Assignment option = split(argument, "[NAME.]OPTION=VALUE");
    if (option.name.find('.') != std::string::npos) {
      aimed.push_back(option);
    } else {
      for (Input& input : inputs) set_option(input.options, option);
    }
  }
  for (const Assignment& option : aimed) {
    const size_t dot = option.name.find('.');
    const std::string name = option.name.substr(0, dot);
    const auto input = std::find_if(inputs.begin(), inputs.end(),
                                    [&](const Input& candidate) { return candidate.name == name; });
    if (input == inputs.end()) {
      fail(LAM_ERROR_VALUE, "--read {}: no input is named '{}'", excerpt(option.name),
           excerpt(name));
    }
    set_option(input->options, {option.name.substr(dot + 1), option.value});
  }
  return inputs;
}

/// How the result is saved, or nothing if it is printed.
std::optional<FileOptions> plan_output(const EvalRequest& request) {
  if (request.output.empty() && !request.json && request.write_options.empty()) return std::nullopt;
  FileOptions options = file_options(request.write_options);
  if (options.type || options.dtype) {
    fail(LAM_ERROR_VALUE,
         "--write takes no type; convert in the expression, as in array(x, dtype=int8)");
  }
  if (request.json) {
    if (!options.format.empty()) fail(LAM_ERROR_VALUE, "give --json or a format, not both");
    options.format = "json";
  }
  if (options.format.empty() && (request.output.empty() || request.output == kStandardStream)) {
    fail(LAM_ERROR_VALUE, "standard output has no extension; give --write format=csv or the like");
  }
  return options;
}

lam_preview_options preview_options(bool all) {
  auto options = default_options<lam_preview_options>();
  options.width = output_width();
  if (all) options.rows = options.columns = options.cell_width = -1;
  return options;
}

void print_result(const Array& result, bool all) {
  if (result.ndim() == 1 && result.dtype().tag() == LAM_TAG_RECORD) {
    const lam_preview_options options = preview_options(all);
    print_line("{}", preview(result, &options));
    return;
  }
  auto options = default_options<lam_print_options>();
  options.width = output_width();
  options.limit = all ? -1 : 0;
  print_line("{}\ntype: {}", result.str(&options), result.pattern().str());
}

/// What a GPU cannot hold stays, and the expression moves the columns of it that it uses.
Array placed(const Array& input, Device device) {
  try {
    return input.to_device(device);
  } catch (const Error& error) {
    if (error.kind() != LAM_ERROR_TYPE) throw;
    return input;
  }
}

}  // namespace

void evaluate(const EvalRequest& request) {
  check(lam_eval_check(request.expression.data(), request.expression.size()));
  const std::vector<Input> inputs = plan_inputs(request);
  const std::optional<FileOptions> output = plan_output(request);
  const Device device(request.device);
  auto options = default_options<lam_eval_options>();
  options.device = device.get();

  std::vector<Array> arrays;
  std::vector<Named> names;
  for (const Input& input : inputs) {
    arrays.push_back(placed(read_file(input.path, input.options), device));
    names.emplace_back(input.name, arrays.back());
  }
  if (request.explain) return print_line("{}", eval_explain(request.expression, names, &options));
  const Array result = eval(request.expression, names, &options).to_device(Device());
  if (output) {
    write_file(result, request.output.empty() ? std::string(kStandardStream) : request.output,
               *output);
  } else {
    print_result(result, request.all);
  }
}

void show(const ShowRequest& request) {
  const Array array = read_file(request.file, file_options(request.read_options));
  lam_preview_options options = preview_options(request.all);
  if (request.rows != 0) options.rows = request.rows;
  options.form = request.html ? LAM_PREVIEW_HTML : LAM_PREVIEW_TEXT;
  options.count_missing = 1;
  print_line("{}", preview(array, &options));
}

}  // namespace lamina::cli
