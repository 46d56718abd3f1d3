// Lamina's own files: a header and a sequence of checksummed sections. docs/formats.md specifies
// them. Files are kept for ever, so nothing here may change its meaning.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "files/format.hpp"

namespace lamina::files::lam {

static_assert(std::endian::native == std::endian::little, "files hold memory as it is");

inline constexpr std::string_view kMagic = "\x89LAM\r\n\x1a\n";

/// A flag of the file: the array is the stored one with its dimensions reversed.
inline constexpr uint32_t kFortranOrder = 1;

enum class Kind : uint8_t {
  kType = 1,
  kValidity = 2,
  kOffsets = 3,
  kValues = 4,
  kText = 5,
  kTags = 6,
  kStructs = 7,
  kColumns = 8,
  kEnd = 9
};

class SectionWriter {
 public:
  /// Writes the file's header.
  SectionWriter(Output& output, uint32_t flags);
  void write(Kind kind, const void* data = nullptr, int64_t size = 0);

 private:
  Output* output_;
  int64_t position_;
};

/// Where a section's content lies in the file.
struct Section {
  Kind kind;
  int64_t offset;
  int64_t size;
};

struct Contents {
  uint32_t flags = 0;
  std::vector<Section> sections;  // the last is the end
};

/// Checks the framing, the padding and the checksums; those of values and text only with `verify`.
Contents read_sections(std::string_view file, bool verify, Progress& progress);

[[noreturn]] void damaged(int64_t offset, std::string_view problem);

/// Whether values of this type, which has no dimensions, are nothing but their bytes.
inline bool is_plain(const Type& type) {
  return type.concrete() && !type.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS);
}

inline bool has_members(const Type& type) {
  return type.tag() >= LAM_TAG_TUPLE && type.tag() <= LAM_TAG_TYPEDEF;
}

/// Which bytes of a plain type mean something, and which of those can be wrong.
class Anatomy {
 public:
  explicit Anatomy(const Type& type);

  /// Whether all of them mean something.
  bool solid() const noexcept { return solid_; }
  /// Copies those of `count` values, and leaves padding and inactive payloads alone.
  void copy(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
            int64_t count) const;
  /// Whether all union tags and categorical codes of `count` values are in range.
  bool valid(const std::byte* data, int64_t stride, int64_t count) const;

 private:
  int64_t size_;
  int64_t offset_ = 0;  // in what holds it
  bool solid_ = true;
  bool checked_ = false;  // it has tags or codes
  bool is_union_ = false;
  int64_t levels_ = 0;
  // A dimension repeats its one part.
  int64_t repeats_ = 1;
  int64_t spacing_ = 0;
  std::vector<Anatomy> parts_;
};

Array load(Input input, const Request& request);
void save(const Array& array, Output& output, const Request& request);

}  // namespace lamina::files::lam
