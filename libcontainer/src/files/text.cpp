#include "files/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <memory>
#include <string>

#include "files/ascii.hpp"
#include "files/json/parser.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/caret.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files {
namespace {

using namespace std::string_view_literals;

constexpr size_t kNone = std::string_view::npos;

/// UTF-16 or UTF-32, by its byte order mark or by the zeros among its first letters; else null.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  const size_t pairs = std::min<size_t>(bytes.size(), 256) / 2;
  std::array<size_t, 2> zeros{};
  for (size_t i = 0; i < 2 * pairs; ++i) zeros[i % 2] += bytes[i] == 0 ? 1 : 0;
  if (pairs == 0 || 3 * std::max(zeros[0], zeros[1]) < 2 * pairs) return nullptr;
  if (zeros[0] == 0) return "UTF-16LE";
  return zeros[1] == 0 ? "UTF-16BE" : nullptr;
}

bool is_utf8(std::string_view text) {
  constexpr int64_t kChecked = int64_t{1} << 20;
  const auto boundary = [&](int64_t piece) {
    return character_start(text, std::min(text.size(), static_cast<size_t>(piece * kChecked)));
  };
  std::atomic<bool> valid = true;
  parallel_for(ceil_div(std::ssize(text), kChecked), std::ssize(text) / 16, [&](int64_t piece) {
    const size_t begin = boundary(piece);
    if (!json::is_valid_utf8(text.substr(begin, boundary(piece + 1) - begin))) valid = false;
  });
  return valid;
}

/// Whether the bytes read as Western text. Damaged UTF-8 still has whole characters, other scripts
/// have long runs of high bytes, and other Latin code pages put symbols inside words.
bool reads_as_windows_1252(std::string_view bytes) {
  constexpr std::string_view kUnassigned = "\x81\x8D\x8F\x90\x9D";
  constexpr std::string_view kNeverInWords =
      "\x83\x86\x87\x88\x89\x98\xA1\xA3\xA4\xA5\xA6\xA8\xAC\xAF\xB1\xB3\xB6\xB8\xB9\xBC\xBE\xBF"
      "\xF7";
  constexpr size_t kLongestRun = 3;
  size_t run = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char c = bytes[i];
    if (c == 0) return false;
    run = is_ascii(c) ? 0 : run + 1;
    if (run == 0) continue;
    char32_t code = 0;
    if (run > kLongestRun || kUnassigned.find(c) != kNone || decode_utf8(bytes, i, code) != 0) {
      return false;
    }
    const bool in_word =
        i > 0 && i + 1 < bytes.size() && is_letter(bytes[i - 1]) && is_letter(bytes[i + 1]);
    if (in_word && kNeverInWords.find(c) != kNone) return false;
  }
  return true;
}

Block padded_copy(std::string_view bytes, int64_t capacity) {
  Block block = Block::allocate(checked_add(capacity, kPadding));
  bytes.copy(block.data<char>(), bytes.size());
  std::memset(block.data() + bytes.size(), 0, kPadding);
  return block;
}

}  // namespace

Text::Text(Input input, const Settings& settings, bool legacy) : view_(input.bytes()) {
  block_ = std::move(input.block);
  refuse_foreign_format(view_);
  const auto given = settings.text(kEncodingSetting.name);
  const char* wide = wide_encoding(view_);
  const bool utf8_given =
      given && (equals_any_case(*given, "utf-8") || equals_any_case(*given, "utf8"));
  if (given && !utf8_given) {
    transcode(std::string(*given).c_str());
  } else if (!given && wide != nullptr) {
    transcode(wide);
  } else if (!is_utf8(view_)) {
    if (given || !legacy || !reads_as_windows_1252(view_)) {
      const char* place = view_.data() + find_invalid_utf8(view_);
      fail_at(place, LAM_ERROR_SYNTAX,
              fmt::format("byte 0x{:02X} is not UTF-8; set the option encoding to what the file "
                          "was saved in, such as windows-1252 or shift-jis",
                          static_cast<uint8_t>(*place)));
    }
    transcode("WINDOWS-1252");
  } else if (input.origin != Input::Origin::kRead) {
    Block copy = padded_copy(view_, input.size);
    view_ = {copy.data<char>(), view_.size()};
    block_ = std::move(copy);
  }
  while (view_.starts_with(kByteOrderMark)) view_.remove_prefix(kByteOrderMark.size());
}

void Text::transcode(const char* encoding) {
  // An empty name would mean the locale's encoding, and a slash asks for lossy conversions.
  const bool plain = *encoding != 0 && std::strchr(encoding, '/') == nullptr;
  const iconv_t opened = ::iconv_open("UTF-8", plain ? encoding : "unknown");
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    if (errno == ENOMEM) throw std::bad_alloc();
    fail(LAM_ERROR_VALUE, "this system does not know the encoding '{}'", excerpt(encoding));
  }
  const std::unique_ptr<void, Releaser<::iconv_close>> converter(opened);

  const Block source = std::move(block_);
  const size_t source_size = view_.size();
  char* from = const_cast<char*>(view_.data());
  size_t from_left = source_size;
  view_ = {};
  transcoded_ = true;
  int error = E2BIG;
  for (size_t capacity = source_size + source_size / 8 + 16; error == E2BIG; capacity *= 2) {
    Block larger = padded_copy(view_, static_cast<int64_t>(capacity));
    block_ = std::move(larger);
    char* to = block_.data<char>() + view_.size();
    size_t to_left = capacity - view_.size();
    // The call without input gives up a letter that was kept back for its accent.
    const bool failed = ::iconv(opened, &from, &from_left, &to, &to_left) == kNone ||
                        ::iconv(opened, nullptr, nullptr, &to, &to_left) == kNone;
    error = failed ? errno : 0;
    view_ = {block_.data<char>(), capacity - to_left};
    std::memset(to, 0, kPadding);
  }
  if (error != 0 || !is_utf8(view_)) {
    fail_at(view_.data() + std::min(find_invalid_utf8(view_), view_.size()), LAM_ERROR_SYNTAX,
            fmt::format("the text is {} {} at byte {}; the option encoding names another encoding",
                        error == EINVAL ? "cut short within a character of" : "not valid",
                        excerpt(encoding), source_size - from_left));
  }
}

void Text::fail_at(const char* place, int32_t kind, std::string_view cause, int32_t code) const {
  constexpr size_t kShownAfter = 256;
  const auto position = static_cast<size_t>(place - view_.data());
  std::string_view shown = view_.substr(0, position + kShownAfter);
  std::string with_line_feeds;
  if (shown.find('\r') != kNone) {  // on its own, it ends a line too
    with_line_feeds = shown;
    for (size_t i = 0; i < shown.size(); ++i) {
      if (shown[i] == '\r' && !shown.substr(i).starts_with("\r\n")) with_line_feeds[i] = '\n';
    }
    shown = with_line_feeds;
  }
  std::string message = with_caret(cause, shown, position);
  const int64_t offset = transcoded_ ? -1 : place - block_.data<char>();
  if (offset >= 0)
    message.insert(message.find(')', cause.size()), fmt::format(", byte {}", offset));
  throw Error(kind, message, code, offset);
}

bool looks_like_text(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 1024);
  const auto controls = std::count_if(start.begin(), start.end(), [](char c) {
    return static_cast<uint8_t>(c) < ' ' && kWhiteSpace.find(c) == kNone;
  });
  return wide_encoding(bytes) != nullptr || 20 * controls <= std::ssize(start);
}

std::string_view foreign_format(std::string_view bytes) {
  struct Signature {
    std::string_view start;
    std::string_view what;
  };
  static constexpr std::array<Signature, 11> kSignatures{{
      {"\x1F\x8B", "compressed with gzip; decompress it first"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd; decompress it first"},
      {"\xFD\x37zXZ", "compressed with xz; decompress it first"},
      {"BZh91AY&SY", "compressed with bzip2; decompress it first"},
      {"PK\x03\x04", "a ZIP archive, such as .xlsx or .npz; unpack it, or save it as CSV"},
      {"\xD0\xCF\x11\xE0", "an old Excel or Office document; save it as CSV"},
      {"PAR1\x15", "Parquet; read it with an Arrow library and import the table"},
      {"ARROW1\0\0"sv, "an Arrow file; read it with an Arrow library and import the table"},
      {"%PDF-", "a PDF document"},
      {"<!DOCTYPE html", "a web page, as a failed download leaves"},
      {"<!doctype html", "a web page, as a failed download leaves"},
  }};
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.start)) return signature.what;
  }
  return {};
}

void refuse_foreign_format(std::string_view bytes) {
  if (const std::string_view what = foreign_format(bytes); !what.empty()) {
    fail(LAM_ERROR_UNSUPPORTED, "the file is {}", what);
  }
}

}  // namespace lamina::files
