#include "terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "lamina/support/caret.hpp"

namespace lamina::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kClearLine = "\r\033[K";

// Shared with the signal handler, which may run on any thread.
std::atomic<bool> line_is_drawn = false;
std::atomic<bool> signals_cancel = false;
std::atomic<int> pending_signal = 0;

/// Progress is a courtesy, so a failure to show it is no error.
void write_progress(std::string_view text) {
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
}

void clear_line() {
  if (line_is_drawn.exchange(false)) write_progress(kClearLine);
}

/// Dying of the signal itself tells the shell to stop the script or loop that ran us.
void die_of(int signal) {
  clear_line();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

extern "C" void handle_signal(int signal) {
  if (!signals_cancel || pending_signal.exchange(signal) != 0) die_of(signal);
}

int64_t terminal_width(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 100;
}

}  // namespace

void write_out(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      poll(&output, 1, -1);
    } else if (const int code = errno; code != EINTR) {
      throw Error(LAM_ERROR_IO, fmt::format("standard output: {}", std::strerror(code)), code);
    }
  }
}

void print_rows(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  const auto width_of = [](const std::string& cell) {
    std::string ignored;
    return append_printable(ignored, cell);
  };
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // A row's last cell may run on, since nothing follows it.
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = append_printable(text, row[i]);
      if (i + 1 < row.size()) text.append(widths[i] - width + 2, ' ');
    }
    text += '\n';
  }
  write_out(text);
}

int64_t output_width() { return terminal_width(STDOUT_FILENO); }

std::string format_bytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

void install_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller has us ignore, as nohup does, stays ignored.
    if (std::signal(signal, handle_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file past the size limit then gives an error, and its temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
}

Progress::Progress(std::string label, OnSignal on_signal)
    : label_(std::move(label)),
      visible_(isatty(STDERR_FILENO) != 0),
      next_drawing_(std::chrono::steady_clock::now() + 300ms) {
  signals_cancel = on_signal == OnSignal::kCancel;
}

Progress::~Progress() {
  clear_line();
  signals_cancel = false;
  if (pending_signal != 0) die_of(pending_signal);
}

bool Progress::report(int64_t done, int64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (visible_ && now >= next_drawing_) {
    next_drawing_ = now + 100ms;
    const std::string amount =
        total > 0 ? fmt::format("{:.0f}% of {}",
                                100 * static_cast<double>(done) / static_cast<double>(total),
                                format_bytes(total))
                  : format_bytes(done);
    // A line that wrapped could not be drawn over.
    const int64_t room =
        std::max<int64_t>(terminal_width(STDERR_FILENO) - std::ssize(amount) - 6, 0);
    line_is_drawn = true;
    write_progress(
        fmt::format("{}{}: {}", kClearLine, excerpt(label_, static_cast<size_t>(room)), amount));
  }
  return pending_signal == 0;
}

}  // namespace lamina::cli
