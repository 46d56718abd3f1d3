#include "files/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string>
#include <tuple>

#include "files/descriptor.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files {
namespace {

constexpr size_t kBuffer = size_t{64} << 10;
/// The most that is written between two reports of progress.
constexpr size_t kPiece = size_t{4} << 20;

class MemoryOutput final : public Output {
 public:
  explicit MemoryOutput(Progress& progress) : progress_(progress) {}

  void write(std::string_view bytes) override {
    const int64_t size = checked_add(size_, std::ssize(bytes));
    if (size > block_.size()) {
      Block larger = Block::allocate(std::max(size, checked_mul(block_.size(), 2)));
      std::memcpy(larger.data(), block_.data(), static_cast<size_t>(size_));
      block_ = std::move(larger);
    }
    bytes.copy(block_.data<char>() + size_, bytes.size());
    size_ = size;
    if (size_ - reported_ >= static_cast<int64_t>(kBuffer)) report();
  }

  Block commit() override {
    report();
    progress_.finish();
    return Block::wrap(block_.data(), size_, 0, block_);
  }

 private:
  void report() { progress_.advance(size_ - std::exchange(reported_, size_)); }

  Progress& progress_;
  Block block_ = Block::allocate(1024);
  int64_t size_ = 0;
  int64_t reported_ = 0;
};

class DescriptorOutput : public Output {
 public:
  DescriptorOutput(int fd, Progress& progress) : fd_(fd), progress_(progress) {}

  void write(std::string_view bytes) final {
    if (buffer_.size() + bytes.size() > kBuffer) flush();
    if (bytes.size() >= kBuffer) {
      write_all(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  Block commit() override {
    flush();
    progress_.finish();
    return {};
  }

 protected:
  void own(Descriptor file) noexcept {
    owned_ = std::move(file);
    fd_ = owned_.get();
  }
  int fd() const noexcept { return fd_; }
  void close() {
    if (::close(owned_.release()) != 0 && errno != EINTR) fail_io("write");
  }

 private:
  void flush() {
    write_all(buffer_);
    buffer_.clear();
  }

  void write_all(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = ::write(fd_, bytes.data(), std::min(bytes.size(), kPiece));
      if (count < 0) {
        await_retry(fd_, POLLOUT, "write", progress_);
      } else {
        bytes.remove_prefix(static_cast<size_t>(count));
        progress_.advance(count);
      }
    }
  }

  int fd_;
  Descriptor owned_;
  Progress& progress_;
  std::string buffer_;
};

/// A device, a pipe, or a file that the process has open already.
class DirectOutput final : public DescriptorOutput {
 public:
  DirectOutput(const char* path, Progress& progress) : DescriptorOutput(-1, progress) {
    Descriptor file(::open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
    if (!file) fail_io("open");
    own(std::move(file));
  }
};

/// With its last slash, or empty.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

class ReplacingOutput final : public DescriptorOutput {
 public:
  /// `old` is null if there is no such file yet.
  ReplacingOutput(std::string path, const struct stat* old, Progress& progress)
      : DescriptorOutput(-1, progress), path_(std::move(path)), folder_(folder_of(path_)) {
    static std::atomic<uint64_t> serial = 0;
    while (fd() < 0) {
      temporary_ = fmt::format("{}.lamina-{}-{}.tmp", folder_, ::getpid(), serial++);
      // Until it has the old file's permissions, nobody else may open it.
      own(Descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            old != nullptr ? 0600 : 0666)));
      if (fd() < 0 && errno != EEXIST) fail_io("create a file in its folder");
    }
    if (old == nullptr) return;
    // Only a privileged process can keep another's ownership, and some file systems have neither
    // owners nor permissions.
    if (::fchown(fd(), old->st_uid, old->st_gid) != 0) {
      std::ignore = ::fchown(fd(), static_cast<uid_t>(-1), old->st_gid);
    }
    ::fchmod(fd(), old->st_mode & 0777);
  }
  ReplacingOutput(const ReplacingOutput&) = delete;
  ReplacingOutput& operator=(const ReplacingOutput&) = delete;
  ~ReplacingOutput() override {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  Block commit() override {
    DescriptorOutput::commit();
    if (::fsync(fd()) != 0 && errno != EINVAL) fail_io("write");
    close();
    if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail_io("replace the file");
    temporary_.clear();
    // This hastens the rename to the disk. The file is saved, whether or not it works.
    const Descriptor folder(::open(folder_.empty() ? "." : folder_.c_str(), O_RDONLY | O_CLOEXEC));
    if (folder) ::fsync(folder.get());
    return {};
  }

 private:
  std::string path_;
  std::string folder_;
  std::string temporary_;
};

/// Whether the path stands for a descriptor of the process, as /dev/stdout does in the end.
bool names_descriptor(std::string_view path) {
  return path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

/// The end of a chain of symbolic links, which need not exist.
std::string follow_links(std::string path) {
  constexpr int kMostLinks = 40;
  std::array<char, PATH_MAX> buffer{};
  for (int i = 0; i < kMostLinks; ++i) {
    if (names_descriptor(path)) return path;
    const ssize_t size = ::readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) return path;
    const std::string_view target(buffer.data(), static_cast<size_t>(size));
    path = target.starts_with('/') ? std::string() : folder_of(path);
    path += target;
  }
  fail_io("open", ELOOP);
}

}  // namespace

std::unique_ptr<Output> output_to_memory(Progress& progress) {
  return std::make_unique<MemoryOutput>(progress);
}

std::unique_ptr<Output> output_to_fd(int fd, Progress& progress) {
  return std::make_unique<DescriptorOutput>(fd, progress);
}

std::unique_ptr<Output> output_to_path(const char* path, Progress& progress) {
  std::string target = follow_links(path);
  struct stat old{};
  const bool exists = ::stat(path, &old) == 0;
  if (!exists && errno != ENOENT) fail_io("open");
  if (exists && (!S_ISREG(old.st_mode) || names_descriptor(target))) {
    return std::make_unique<DirectOutput>(path, progress);
  }
  // A rename would replace even a file that is protected against writing.
  if (exists && ::faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) fail_io("write");
  return std::make_unique<ReplacingOutput>(std::move(target), exists ? &old : nullptr, progress);
}

}  // namespace lamina::files
