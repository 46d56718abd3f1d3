// Standard output, the progress line, and signals.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/support/format.hpp"

namespace lamina::cli {

/// Writes to standard output at once, so that a failure is known. Errors: LAM_ERROR_IO.
void write_out(std::string_view text);

template <class... Arguments>
void print_line(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  write_out(fmt::vformat(format_text(format), fmt::make_format_args(arguments...)) + '\n');
}

/// Rows of cells in columns that are aligned on the left.
void print_rows(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "");

/// The columns of the terminal, or 100 if standard output is none.
int64_t output_width();

/// "12 bytes", "3.4 MiB".
std::string format_bytes(int64_t bytes);

/// From now on Ctrl-C and its kin take the progress line away before they end the process.
void install_signal_handlers();

/// The progress of one load or save: a line on standard error, once that has taken a while, if
/// standard error is a terminal.
class Progress {
 public:
  /// A signal ends the process at once, unless that would leave a temporary file behind. Then it
  /// cancels the work, and ends the process when this object goes; a second one does not wait.
  enum class OnSignal : uint8_t { kExit, kCancel };

  Progress(std::string label, OnSignal on_signal);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Returns whether to go on.
  bool report(int64_t done, int64_t total);

 private:
  std::string label_;
  bool visible_;
  std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace lamina::cli
