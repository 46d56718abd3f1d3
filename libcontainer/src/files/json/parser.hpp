// Records small JSON documents in a builder. It keeps simdjson's header out of all other files.
#pragma once

#include <memory>
#include <string_view>

#include "files/json/flat.hpp"
#include "files/json/split.hpp"
#include "lamina/builder.hpp"

namespace lamina::files::json {

/// simdjson's check, which uses the vector units.
bool is_valid_utf8(std::string_view text) noexcept;

/// Which of the objects that Lamina writes for values that JSON lacks are turned back into them.
struct Revivals {
  bool complex = false;
  bool bytes = false;
};

/// One thread uses a parser at a time.
class Parser {
 public:
  explicit Parser(Revivals revivals);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  /// Records a piece: ITEMS as a whole list, and the others as parts of what the builder has open.
  /// kPadding bytes after the text must be readable. Throws Malformed.
  void record(const Piece& piece, Builder& builder);
  /// The same for a VALUE that is a record, or ITEMS that are. Also throws NotFlat.
  void record(const Piece& piece, FlatRecords& records);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lamina::files::json
