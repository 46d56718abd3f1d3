#include "files/json/split.hpp"

#include "files/ascii.hpp"
#include "files/byte_finder.hpp"
#include "lamina/type.h"

namespace lamina::files::json {
namespace {

using Kind = Piece::Kind;

/// One pass over the brackets and commas. A container is *opened*, which gives it pieces of its
/// own, once it has grown past kPieceSize; its parents are opened with it. The others stay inside
/// the pieces of their parents.
class Splitter {
 public:
  explicit Splitter(std::string_view document) : document_(document) {
    stack_.reserve(LAM_MAX_NESTING);
  }

  std::vector<Piece> run() && {
    const char* end = document_.data() + document_.size();
    // Setting bit 5 makes the square brackets braces.
    ByteFinder marks(document_.data(), end, [](auto bytes) {
      const auto folded = bytes | 0x20;
      return (folded == '{') | (folded == '}') | (bytes == ',') | (bytes == '"') | (bytes == '\\');
    });
    for (const char* p = marks.next(); p != end; p = marks.next()) {
      if (*p == '"') {
        for (p = marks.next(); p != end && *p != '"'; p = marks.next()) {
          if (*p == '\\') marks.seek(p + 2);
        }
      } else if (*p == '[' || *p == '{') {
        if (stack_.size() == LAM_MAX_NESTING) throw Malformed();
        stack_.push_back({p, p + 1, nullptr, false});
      } else if (*p == ',') {
        end_item(p, false);
      } else {
        close(p);
        if (!stack_.empty()) continue;
        if (p + 1 != end) throw Malformed();
        if (pieces_.empty()) pieces_.push_back({Kind::kValue, document_});
        return std::move(pieces_);
      }
    }
    throw Malformed();
  }

 private:
  struct Container {
    const char* bracket;
    const char* pending;     // where the text begins that is in no piece yet
    const char* last_comma;  // within that text, or null
    bool after_opened;       // that text follows an opened child
  };

  /// At a comma or a closing bracket of the innermost container.
  void end_item(const char* mark, bool last) {
    Container& top = stack_.back();
    if (top.after_opened) {
      expect_blank(top.pending, mark);
    } else if (static_cast<size_t>(mark - top.pending) > kPieceSize ||
               (last && opened_ == stack_.size())) {
      if (last && opened_ < stack_.size() && trimmed({top.pending, mark}).empty()) return;
      open_all();
      add_items(top, mark);
    } else {
      top.last_comma = mark;
      return;
    }
    top = {top.bracket, mark + 1, nullptr, false};
  }

  void close(const char* mark) {
    if (*mark != (*stack_.back().bracket == '[' ? ']' : '}')) throw Malformed();
    end_item(mark, true);
    const bool was_opened = opened_ == stack_.size();
    const std::string_view whole(stack_.back().bracket, mark + 1);
    stack_.pop_back();
    if (!was_opened) return;
    --opened_;
    end_pieces(whole);
    if (!stack_.empty()) stack_.back() = {stack_.back().bracket, mark + 1, nullptr, true};
  }

  /// An object of one or two members may stand for bytes or a complex number, which the parser sees
  /// only if it gets the object whole.
  void end_pieces(std::string_view container) {
    size_t first = pieces_.size() - 1;
    while (pieces_[first].kind == Kind::kMembers) --first;
    if (pieces_[first].kind == Kind::kBeginObject && pieces_.size() - first <= 3 &&
        container.size() < UINT32_MAX) {
      pieces_.resize(first);
      pieces_.push_back({Kind::kValue, container});
    } else {
      pieces_.push_back({Kind::kEnd, {}});
    }
  }

  void open_all() {
    for (; opened_ < stack_.size(); ++opened_) {
      const char* bracket = stack_[opened_].bracket;
      if (opened_ > 0) add_text_before_child(stack_[opened_ - 1], bracket);
      pieces_.push_back({*bracket == '[' ? Kind::kBeginList : Kind::kBeginObject, {}});
    }
  }

  void add_text_before_child(const Container& parent, const char* child) {
    if (parent.after_opened) throw Malformed();
    const char* start = parent.pending;
    if (parent.last_comma != nullptr) {
      add_items(parent, parent.last_comma);
      start = parent.last_comma + 1;
    }
    if (*parent.bracket == '{') {
      pieces_.push_back({Kind::kKey, {start, child}});
    } else {
      expect_blank(start, child);
    }
  }

  void add_items(const Container& container, const char* end) {
    const std::string_view text = trimmed({container.pending, end});
    if (text.empty()) throw Malformed();
    pieces_.push_back({*container.bracket == '[' ? Kind::kItems : Kind::kMembers, text});
  }

  static void expect_blank(const char* begin, const char* end) {
    if (!trimmed({begin, end}).empty()) throw Malformed();
  }

  std::string_view document_;
  std::vector<Container> stack_;
  size_t opened_ = 0;  // the outermost so many of the stack
  std::vector<Piece> pieces_;
};

}  // namespace

std::vector<Piece> split_document(std::string_view document) {
  document = trimmed(document);
  if (document.size() <= kPieceSize || (document[0] != '[' && document[0] != '{')) {
    return {{Kind::kValue, document}};
  }
  return Splitter(document).run();
}

}  // namespace lamina::files::json
