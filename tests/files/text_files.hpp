// What the tests of text files share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "lamina/file.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

namespace lamina::test {

using Pairs = std::vector<std::pair<std::string, std::string>>;

inline Array csv(std::string_view bytes, Pairs settings = {}, std::string_view dtype = {}) {
  return load_bytes(bytes, {.format = "csv",
                            .settings = std::move(settings),
                            .dtype = dtype.empty() ? Type() : Type(dtype)});
}

inline std::string saved(const Array& array, std::string format, Pairs settings = {}) {
  return save_bytes(array, {.format = std::move(format), .settings = std::move(settings)});
}

/// "type = value".
inline std::string described(const Array& array) {
  return array.pattern().str() + " = " + text(array);
}

inline bool same(const Array& left, const Array& right) {
  return left.equals(right, LAM_EQUAL_STRICT | LAM_EQUAL_MISSING | LAM_EQUAL_NAN);
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// For text of characters up to U+FFFF.
inline std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

inline std::string file_content(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

/// A new folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "lamina-XXXXXX") {
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string path(const std::string& name = "") const { return path_ + "/" + name; }
  /// Returns the path.
  std::string write(const std::string& name, std::string_view content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }
  ptrdiff_t file_count() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::string path_;
};

}  // namespace lamina::test
