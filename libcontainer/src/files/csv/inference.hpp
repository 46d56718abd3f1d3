// Chooses how to read each column, from the traits of its cells.
#pragma once

#include <cstdint>

#include "files/csv/cells.hpp"

namespace lamina::files::csv {

enum class Kind : uint8_t { kUnknown, kBool, kInt, kUint, kFloat, kText };

struct Reading {
  Kind kind = Kind::kUnknown;
  char decimal = '.';

  friend bool operator==(const Reading&, const Reading&) = default;
};

struct Decision {
  Reading reading;
  /// If it is not 0, cells with one of these traits make the reading a guess.
  Traits doubtful = 0;
};

/// What the columns together show of the file's decimal mark.
struct Evidence {
  bool point = false;
  bool comma = false;

  void add(Traits column);
};

/// Whether a column with these traits is text, whatever its other cells.
constexpr bool is_settled_text(Traits traits) { return (traits & (kWord | kCode)) != 0; }

/// `given` is the kind of the type that the caller gave the column, if any.
Decision decide(Traits traits, Kind given, const Evidence& evidence, const Dialect& dialect);

}  // namespace lamina::files::csv
