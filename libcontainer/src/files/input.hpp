// The bytes of a file that is being loaded.
#pragma once

#include <cstdint>
#include <string_view>

#include "files/progress.hpp"
#include "lamina/block.hpp"

namespace lamina::files {

/// The zero bytes that follow what was read, so that parsers can load whole vectors.
inline constexpr int64_t kPadding = 64;

struct Input {
  enum class Origin : uint8_t {
    kRead,    // Lamina's own, aligned to 64, writable, and followed by kPadding zeros
    kMapped,  // a private mapping: writing to it never changes the file
    kGiven    // the caller's block, of any alignment, which loading must not change
  };

  /// The file is its first `size` bytes. The array that is loaded may share it.
  Block block;
  int64_t size = 0;
  Origin origin = Origin::kRead;

  std::string_view bytes() const noexcept {
    return {block.data<char>(), static_cast<size_t>(size)};
  }
};

/// With `map`, a regular file is mapped; anything else is read all the same.
Input read_input(int fd, bool map, Progress& progress);
Input read_input(const char* path, bool map, Progress& progress);

}  // namespace lamina::files
