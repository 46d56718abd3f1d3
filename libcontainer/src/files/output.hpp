// Where the bytes of a saved file go.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "files/progress.hpp"
#include "lamina/block.hpp"

namespace lamina::files {

/// A sink for one thread. Small writes are buffered, and all of them advance the progress.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  /// Without `commit`, removes what it can of the unfinished file.
  virtual ~Output() = default;

  virtual void write(std::string_view bytes) = 0;
  void write(const void* data, size_t size) { write({static_cast<const char*>(data), size}); }

  /// Completes the file and its progress. An output to memory gives its bytes; the others give a
  /// null block.
  virtual Block commit() = 0;
};

std::unique_ptr<Output> output_to_memory(Progress& progress);
std::unique_ptr<Output> output_to_fd(int fd, Progress& progress);
/// As lam_save describes.
std::unique_ptr<Output> output_to_path(const char* path, Progress& progress);

}  // namespace lamina::files
