#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstddef>

#include "exchange/column.hpp"
#include "files/lam/lam.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files::lam {
namespace {

constexpr uint32_t kVersion = 1;
constexpr int64_t kAlign = 64;
constexpr int64_t kHeaderSize = 32;

/// A flag of a section: a reader that does not know its kind may pass over it.
constexpr uint32_t kSkippable = 1;

struct FileHeader {
  char magic[8];
  uint32_t version;
  uint32_t flags;
  uint64_t reserved;
  uint64_t checksum;
};

struct SectionHeader {
  uint32_t kind;
  uint32_t flags;
  uint64_t size;
  uint64_t content_checksum;
  uint64_t checksum;
};

static_assert(sizeof(FileHeader) == kHeaderSize && sizeof(SectionHeader) == kHeaderSize);

[[gnu::noinline]] uint64_t hash(const void* data, int64_t size, int64_t seed = 0) {
  return XXH3_64bits_withSeed(data, static_cast<size_t>(size), static_cast<uint64_t>(seed));
}

/// With its position as the seed, a header is valid nowhere else.
uint64_t header_checksum(const void* header, int64_t position) {
  return hash(header, kHeaderSize - 8, position);
}

/// A header ends, and its content begins, at a multiple of the alignment.
int64_t next_header(int64_t position) {
  return round_up(position + kHeaderSize, kAlign) - kHeaderSize;
}

[[noreturn]] void cut_short(int64_t size) {
  throw Error(LAM_ERROR_SYNTAX, fmt::format("the .lam file is cut short at byte {}", size),
              LAM_CODE_NONE, size);
}

[[noreturn]] void too_new(std::string_view what) {
  fail(LAM_ERROR_UNSUPPORTED, "it has {}, which needs a later Lamina than {}", what, lam_version());
}

uint32_t read_file_header(std::string_view file) {
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) {
    fail(LAM_ERROR_SYNTAX, "it is not a .lam file");
  }
  if (std::ssize(file) < kHeaderSize) cut_short(std::ssize(file));
  const auto header = exchange::load<FileHeader>(file.data());
  if (header.checksum != header_checksum(&header, 0)) damaged(0, "its header's checksum is wrong");
  if (header.version != kVersion) too_new(fmt::format("format version {}", header.version));
  if ((header.flags & ~kFortranOrder) != 0 || header.reserved != 0) too_new("an unknown feature");
  return header.flags;
}

}  // namespace

void damaged(int64_t offset, std::string_view problem) {
  throw Error(LAM_ERROR_SYNTAX,
              fmt::format("the .lam file is damaged at byte {}: {}", offset, problem),
              LAM_CODE_NONE, offset);
}

SectionWriter::SectionWriter(Output& output, uint32_t flags)
    : output_(&output), position_(kHeaderSize) {
  FileHeader header{{}, kVersion, flags, 0, 0};
  std::copy(kMagic.begin(), kMagic.end(), header.magic);
  header.checksum = header_checksum(&header, 0);
  output.write(&header, sizeof header);
}

void SectionWriter::write(Kind kind, const void* data, int64_t size) {
  static constexpr char kZeros[kAlign] = {};
  const int64_t start = next_header(position_);
  SectionHeader header{static_cast<uint32_t>(kind), 0, static_cast<uint64_t>(size),
                       hash(data, size), 0};
  header.checksum = header_checksum(&header, start);
  output_->write(kZeros, static_cast<size_t>(start - position_));
  output_->write(&header, sizeof header);
  if (size > 0) output_->write(data, static_cast<size_t>(size));
  position_ = start + kHeaderSize + size;
}

Contents read_sections(std::string_view file, bool verify, Progress& progress) {
  Contents contents{read_file_header(file), {}};
  const int64_t size = std::ssize(file);
  progress.begin_stage(size);
  int64_t position = kHeaderSize;
  while (contents.sections.empty() || contents.sections.back().kind != Kind::kEnd) {
    const int64_t start = next_header(position);
    const int64_t offset = start + kHeaderSize;
    if (offset > size) cut_short(size);
    if (std::any_of(&file[position], &file[start], [](char byte) { return byte != 0; })) {
      damaged(position, "its padding is not zero");
    }
    const auto header = exchange::load<SectionHeader>(&file[start]);
    if (header.checksum != header_checksum(&header, start)) {
      damaged(start, "the checksum of a section's header is wrong");
    }
    if (header.size > static_cast<uint64_t>(size - offset)) cut_short(size);
    const bool known = header.kind >= static_cast<uint32_t>(Kind::kType) &&
                       header.kind <= static_cast<uint32_t>(Kind::kEnd);
    if (known ? header.flags != 0 : (header.flags & kSkippable) == 0) {
      too_new(fmt::format("a section of kind {} with flags {}", header.kind, header.flags));
    }
    const Section section{static_cast<Kind>(header.kind), offset,
                          static_cast<int64_t>(header.size)};
    const bool bulk = known && (section.kind == Kind::kValues || section.kind == Kind::kText);
    if ((verify || !bulk) && header.content_checksum != hash(file.data() + offset, section.size)) {
      damaged(offset, "the checksum of a section is wrong");
    }
    if (known) contents.sections.push_back(section);
    progress.advance(offset + section.size - position);
    position = offset + section.size;
  }
  if (position != size) damaged(position, "bytes follow its end");
  return contents;
}

}  // namespace lamina::files::lam
