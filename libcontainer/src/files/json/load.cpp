// Loading JSON and JSON Lines. The builder infers the type.
#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "files/ascii.hpp"
#include "files/json/check.hpp"
#include "files/json/join.hpp"
#include "files/json/parser.hpp"
#include "files/json/save.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::files::json {
namespace {

constexpr int64_t kNanosecondsPerByte = 2;
/// Of what is left of a load's progress; building the array has the rest.
constexpr double kParsingShare = 0.7;

constexpr lam_setting_info kExpansionSetting = setting_info(
    "max_expansion", LAM_SETTING_LOAD,
    "how many times the file's size, beyond 64 MiB, absent keys may take in memory (128)");
constexpr int64_t kDefaultExpansion = 128;
constexpr int64_t kValueBytes = 8;
constexpr size_t kFreeValues = (64 << 20) / kValueBytes;

/// Notes the values in `type` that JSON lacks, and the fields that could be mistaken for them.
void survey(const Type& type, Revivals& wanted, Revivals& clashing) {
  const int32_t tag = type.tag();
  wanted.complex = wanted.complex || type.is(LAM_TYPE_COMPLEX) || tag == LAM_TAG_COMPLEX_KIND;
  wanted.bytes = wanted.bytes || tag == LAM_TAG_BYTES || tag == LAM_TAG_FIXED_BYTES ||
                 tag == LAM_TAG_FIXED_BYTES_KIND;
  if (tag == LAM_TAG_RECORD) {
    const int64_t count = type.child_count();
    clashing.complex = clashing.complex || (count == 2 && type.find_child(kRealKey) >= 0 &&
                                            type.find_child(kImaginaryKey) >= 0);
    clashing.bytes = clashing.bytes || (count == 1 && type.find_child(kBytesKey) >= 0);
  }
  for (int64_t i = 0; i < type.child_count(); ++i) survey(type.child(i), wanted, clashing);
}

Revivals revivals_for(const Request& request) {
  Revivals wanted;
  Revivals clashing;
  survey(request.type ? request.type : request.dtype, wanted, clashing);
  return {wanted.complex && !clashing.complex, wanted.bytes && !clashing.bytes};
}

/// Visits those that are not blank.
void for_each_line(std::string_view text, char end, const auto& visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find(end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with('{') || !trimmed(line).empty()) visit(line);
  }
}

class Loader {
 public:
  explicit Loader(const Request& request)
      : request_(request),
        revivals_(revivals_for(request)),
        progress_(request.progress),
        expansion_(request.settings.count(kExpansionSetting.name).value_or(kDefaultExpansion)) {}

  Array load_document(std::string_view document) {
    const std::vector<Piece> pieces = split_document(document);
    const auto is_items = [](const Piece& piece) { return piece.kind == Piece::Kind::kItems; };
    if (pieces.size() > 2 && std::all_of(pieces.begin() + 1, pieces.end() - 1, is_items)) {
      const auto record = [&](size_t i, Parser& parser, auto& list) {
        record_piece(pieces[i + 1], parser, list);
      };
      if (Array whole = build_apart(pieces.size() - 2, document.size(), record)) return whole;
    }
    progress_.begin_stage(std::ssize(document), kParsingShare);
    Builder builder;
    record_pieces(pieces, document.size(), builder);
    return finish(builder, most_values(document.size(), kFreeValues));
  }

  Array load_lines(std::string_view document) {
    const char end = line_end(document);
    document = trimmed(document);
    std::vector<std::string_view> chunks;
    for (std::string_view rest = document; !rest.empty();
         rest.remove_prefix(chunks.back().size())) {
      chunks.push_back(rest.substr(0, rest.find(end, kPieceSize)));
    }
    const auto record = [&](size_t i, Parser& parser, auto& list) {
      record_chunk(chunks[i], end, parser, list);
    };
    if (Array whole = build_apart(chunks.size(), document.size(), record)) return whole;

    progress_.begin_stage(std::ssize(document), kParsingShare);
    std::vector<Builder> lists(chunks.size());
    for_each_with_parser(chunks.size(), document.size(),
                         [&](size_t i, Parser& parser) { record(i, parser, lists[i]); });
    Builder builder;
    builder.begin_list();
    for (Builder& list : lists) builder.splice(list);
    return finish(builder.end(), most_values(document.size(), kFreeValues));
  }

 private:
  /// A text has fewer values than bytes, so only absent ones can reach this.
  int64_t most_values(size_t bytes, size_t free) const {
    const double each = std::max(static_cast<double>(expansion_) / kValueBytes, 1.0);
    return static_cast<int64_t>(
        std::min(static_cast<double>(bytes) * each + static_cast<double>(free), 0x1p62));
  }

  Array finish(const Builder& builder, int64_t max_values) const {
    auto options = default_options<lam_build_options>();
    options.type = request_.type.get();
    options.dtype = request_.dtype.get();
    options.storage = LAM_STORAGE_COLUMNS;
    options.lenient = 1;
    options.max_values = max_values;
    try {
      return builder.finish(&options);
    } catch (const Error& error) {
      if (error.kind() != LAM_ERROR_UNSUPPORTED || request_.type || request_.dtype) throw;
      fail(error.kind(), "{}; if that is what you want, raise the option {}", error.what(),
           kExpansionSetting.name);
    }
  }

  /// Finishing a builder is half of the work, on one thread. So the chunks of a list are each
  /// finished on their own, and joined. Null if their types do not allow that.
  Array build_apart(size_t chunks, size_t bytes, const auto& record) {
    if (chunks < 2 || request_.type || request_.dtype) return {};
    progress_.begin_stage(static_cast<int64_t>(bytes), kParsingShare);
    std::vector<Array> arrays(chunks);
    std::atomic<bool> joinable = true;
    std::atomic<bool> flat = true;
    for_each_with_parser(chunks, bytes, [&](size_t i, Parser& parser) {
      if (!joinable) return;
      const int64_t max_values = most_values(bytes / chunks, 1);
      if (flat) {
        try {
          FlatRecords records(max_values);
          record(i, parser, records);
          arrays[i] = records.finish();
          return;
        } catch (const NotFlat&) {
          flat = false;
        }
      }
      Builder list;
      record(i, parser, list);
      try {
        arrays[i] = finish(list, max_values);
      } catch (const Error&) {
        // The whole list gives the same error, with the right position.
      }
      if (!arrays[i] || !is_joinable(arrays[i])) joinable = false;
    });
    return joinable ? join_chunks(arrays, most_values(bytes, kFreeValues)) : Array();
  }

  void record_piece(const Piece& piece, Parser& parser, auto& target) {
    parser.record(piece, target);
    progress_.advance(std::ssize(piece.text));
  }

  void record_pieces(const std::vector<Piece>& pieces, size_t bytes, Builder& builder) {
    std::vector<std::optional<Builder>> lists(pieces.size());
    for_each_with_parser(pieces.size(), bytes, [&](size_t i, Parser& parser) {
      if (pieces[i].kind == Piece::Kind::kItems)
        record_piece(pieces[i], parser, lists[i].emplace());
    });
    for_each_with_parser(1, 0, [&](size_t /*only*/, Parser& parser) {
      for (size_t i = 0; i < pieces.size(); ++i) {
        if (auto& list = lists[i]) {
          builder.splice(*list);
        } else {
          record_piece(pieces[i], parser, builder);
        }
      }
    });
  }

  void record_chunk(std::string_view chunk, char end, Parser& parser, Builder& list) {
    int64_t unreported = std::ssize(chunk);
    list.begin_list();
    for_each_line(chunk, end, [&](std::string_view line) {
      if (line.size() <= kPieceSize) return parser.record({Piece::Kind::kValue, line}, list);
      record_pieces(split_document(line), line.size(), list);
      unreported -= std::ssize(line);
    });
    list.end();
    progress_.advance(unreported);
  }

  void record_chunk(std::string_view chunk, char end, Parser& parser, FlatRecords& records) {
    for_each_line(chunk, end, [&](std::string_view line) {
      if (line.size() > kPieceSize) throw NotFlat();
      parser.record({Piece::Kind::kValue, line}, records);
    });
    progress_.advance(std::ssize(chunk));
  }

  /// Parsers are used again, since their buffers cost more than a piece's parsing.
  void for_each_with_parser(size_t count, size_t bytes, const auto& body) {
    const int64_t cost = static_cast<int64_t>(bytes) * kNanosecondsPerByte;
    parallel_for(static_cast<int64_t>(count), cost, [&](int64_t i) {
      std::unique_ptr<Parser> parser = take_parser();
      body(static_cast<size_t>(i), *parser);
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(parser));
    });
  }

  std::unique_ptr<Parser> take_parser() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Parser>(revivals_);
    std::unique_ptr<Parser> parser = std::move(idle_.back());
    idle_.pop_back();
    return parser;
  }

  const Request& request_;
  Revivals revivals_;
  Progress& progress_;
  int64_t expansion_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Parser>> idle_;
};

Array load(Input input, const Request& request, bool lines) {
  const Text text(std::move(input), request.settings, false);
  const std::string_view document = text.view();
  if (!lines && trimmed(document).empty()) fail(LAM_ERROR_SYNTAX, "the file is empty");
  try {
    Loader loader(request);
    return lines ? loader.load_lines(document) : loader.load_document(document);
  } catch (const Malformed&) {
    check_document(text, document, lines);
    fail(LAM_ERROR_SYNTAX, "the text is not JSON");
  } catch (const Error& error) {
    // The builder refuses deep nesting and repeated keys, but knows no lines.
    if (error.kind() == LAM_ERROR_VALUE) check_document(text, document, lines);
    throw;
  }
}

/// The start of a file, without white space around it, a byte order
/// mark, or the zeros of UTF-16.
std::string ascii_start(std::string_view bytes) {
  std::string start;
  for (const char c : bytes.substr(0, 4096)) {
    if (c != 0 && (is_ascii(c) || !start.empty())) start += c;
  }
  return std::string(trimmed(start));
}

bool recognizes_document(std::string_view bytes) {
  const std::string start = ascii_start(bytes);
  if (start.starts_with('[') || start.starts_with('{')) return true;
  const bool number = start.find_first_not_of("0123456789+-.eE") == std::string::npos &&
                      !start.empty() && is_digit(start.back());
  return number || start == "true" || start == "false" || start == "null";
}

/// A list or an object that ends with its line, and then another.
bool recognizes_lines(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  bytes = trimmed(bytes);
  const size_t size = bytes.find('\n');
  if (size == std::string_view::npos || (bytes[0] != '[' && bytes[0] != '{')) return false;
  const char* end = bytes.data() + size;
  int64_t depth = 0;
  for (const char* p = bytes.data(); p < end; ++p) {
    if (*p == '"') p = string_end(p, end);
    if (*p == '[' || *p == '{') ++depth;
    if (*p == ']' || *p == '}') --depth;
  }
  return depth == 0;
}

constexpr std::array kSettings{kEncodingSetting, kExpansionSetting, kNonFiniteSetting};

}  // namespace
}  // namespace lamina::files::json

namespace lamina::files {

const Format kJson{format_info("json", ".json .geojson", "JSON: one value of any shape"),
                   json::kSettings,
                   json::recognizes_document,
                   [](Input input, const Request& request) {
                     return json::load(std::move(input), request, false);
                   },
                   json::save_document,
                   true};

const Format kJsonLines{
    format_info("jsonl", ".jsonl .ndjson", "JSON Lines: an item of a list on each line"),
    json::kSettings,
    json::recognizes_lines,
    [](Input input, const Request& request) { return json::load(std::move(input), request, true); },
    json::save_lines,
    true};

}  // namespace lamina::files
