// Limits that Linux control groups, version 1 or 2, put on this process. Reading them allocates
// nothing and cannot fail: a file that is absent or unreadable sets no limit.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string_view>

namespace lamina {

class ControlGroups {
 public:
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

  /// `root` is the folder that holds proc/ and sys/.
  explicit ControlGroups(std::string_view root = {}) noexcept : root_(root) {}

  /// The quota in whole processors, rounded up.
  int64_t processors() const noexcept {
    return least("cpu", [&](const Group& group) {
      char buffer[64];
      std::string_view text = read(group, group.unified ? "cpu.max" : "cpu.cfs_quota_us", buffer);
      const int64_t quota = number(take(text, ' '));
      const int64_t period =
          number(group.unified ? text : read(group, "cpu.cfs_period_us", buffer));
      return quota == kUnlimited || period == kUnlimited ? kUnlimited : (quota - 1) / period + 1;
    });
  }

  /// In bytes.
  int64_t memory() const noexcept {
    return least("memory", [&](const Group& group) {
      char buffer[64];
      return number(read(group, group.unified ? "memory.max" : "memory.limit_in_bytes", buffer));
    });
  }

 private:
  struct Group {
    bool unified;            // version 2
    std::string_view mount;  // under /sys/fs/cgroup
    std::string_view path;
  };

  /// The least limit among this process's groups and their ancestors. Going up also serves a
  /// container that sees its own group at the top, under a path that it cannot see.
  int64_t least(std::string_view controller, const auto& limit_of) const noexcept {
    char buffer[8192];
    std::string_view lines = read({root_, "/proc/self/cgroup"}, buffer);
    int64_t limit = kUnlimited;
    while (!lines.empty()) {
      std::string_view line = take(lines, '\n');  // NUMBER:CONTROLLER,...:PATH
      take(line, ':');
      std::string_view controllers = take(line, ':');
      Group group = {controllers.empty(), controllers.empty() ? "" : controller, line};
      bool applies = group.unified;
      while (!applies && !controllers.empty()) applies = take(controllers, ',') == controller;
      while (applies) {
        limit = std::min(limit, limit_of(group));
        const size_t parent = group.path.rfind('/');
        applies = parent != std::string_view::npos;
        group.path = group.path.substr(0, parent);
      }
    }
    return limit;
  }

  std::string_view read(const Group& group, std::string_view name,
                        std::span<char> buffer) const noexcept {
    return read({root_, "/sys/fs/cgroup/", group.mount, group.path, "/", name}, buffer);
  }

  static std::string_view read(std::initializer_list<std::string_view> pieces,
                               std::span<char> buffer) noexcept {
    char path[PATH_MAX];
    size_t length = 0;
    for (const std::string_view piece : pieces) {
      if (piece.size() >= sizeof path - length) return {};
      length += piece.copy(path + length, piece.size());
    }
    path[length] = '\0';
    const int file = ::open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    const ssize_t size = ::read(file, buffer.data(), buffer.size());
    ::close(file);
    return {buffer.data(), size > 0 ? static_cast<size_t>(size) : 0};
  }

  /// Removes and returns what comes before the first separator.
  static std::string_view take(std::string_view& text, char separator) noexcept {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    return head;
  }

  /// "max" and "-1" both mean no limit.
  static int64_t number(std::string_view text) noexcept {
    int64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value > 0 ? value : kUnlimited;
  }

  std::string_view root_;
};

}  // namespace lamina
