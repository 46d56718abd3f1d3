#include "files/csv/inference.hpp"

namespace lamina::files::csv {
namespace {

constexpr Traits kMarks = kHasPoint | kHasComma;
constexpr Decision kText{{Kind::kText}};

bool has(Traits traits, Traits any) { return (traits & any) != 0; }

bool is_marked_as_text(Traits traits) {
  return is_settled_text(traits) || (has(traits, kQuotedAsText) && !has(traits, kBare));
}

/// `F` alone is more likely a sex, and `NO` a country.
bool is_one_pair(Traits words) {
  return words == kTrueOrFalse || words == (kYes | kNo) || words == (kY | kN) || words == (kT | kF);
}

/// A decimal mark, or one of these.
constexpr char kNeither = 0;
constexpr char kInDoubt = '?';

char choose_mark(Traits traits, bool typed, const Evidence& evidence, const Dialect& dialect) {
  const bool needs_point = has(traits, kNeedsPoint);
  const bool needs_comma = has(traits, kNeedsComma);
  if (dialect.decimal != 0) {
    return (dialect.decimal == '.' ? needs_comma : needs_point) ? kNeither : dialect.decimal;
  }
  if (needs_point || !has(traits, kMarks)) return needs_comma ? kNeither : '.';
  const bool only_points = !has(traits, kHasComma);
  const bool point_usual = dialect.delimiter != ';' && !evidence.comma;
  if (needs_comma) {
    if (typed) return ',';
    // 192.168.100.200 is no number, and neither is the list "1,2", unless the file says so.
    if (only_points && !evidence.comma) return point_usual || evidence.point ? kNeither : kInDoubt;
    if (dialect.delimiter == ',') return evidence.point ? kNeither : kInDoubt;
    return evidence.point ? kInDoubt : ',';
  }
  // 1.234 and 1,234 are numbers either way.
  if (only_points && (point_usual || dialect.delimiter == ',')) return '.';
  if (evidence.point == evidence.comma) return kInDoubt;
  // A column of dates or chapters is weak grounds for a thousands mark that the delimiter speaks
  // against.
  const bool groups = has(traits, evidence.point ? kHasComma : kHasPoint);
  if (groups && evidence.comma != (dialect.delimiter == ';')) return kInDoubt;
  return evidence.point ? '.' : ',';
}

Decision infer_number(Traits traits, const Evidence& evidence, const Dialect& dialect) {
  const char mark = choose_mark(traits, false, evidence, dialect);
  if (mark == kNeither) return kText;
  if (mark == kInDoubt) return {{Kind::kFloat}, kMarks};
  if (has(traits, mark == '.' ? kRealWithPoint : kRealWithComma)) {
    return has(traits, kPastFloat64) ? kText : Decision{{Kind::kFloat, mark}};
  }
  const bool spaces_usual = dialect.thousands || dialect.decimal == ',' || evidence.comma;
  if (has(traits, kPast64Bits) || (has(traits, kSpaced) && !spaces_usual)) return kText;
  if (!has(traits, kPastInt64)) return {{Kind::kInt, mark}};
  return has(traits, kNegative) ? kText : Decision{{Kind::kUint, mark}};
}

Decision infer(Traits traits, const Evidence& evidence, const Dialect& dialect) {
  if (is_marked_as_text(traits)) return kText;
  if (has(traits, kBoolean)) {
    return has(traits, kNumber | kAccounting) || !is_one_pair(traits & kBoolean)
               ? kText
               : Decision{{Kind::kBool}};
  }
  if (has(traits, kNumber)) return infer_number(traits, evidence, dialect);
  return has(traits, kMissingValue | kSheetError | kAccounting) ? kText : Decision{{Kind::kFloat}};
}

}  // namespace

void Evidence::add(Traits column) {
  if (is_marked_as_text(column) || has(column, kBoolean)) return;
  const Traits needs = column & (kNeedsPoint | kNeedsComma);
  point = point || needs == kNeedsPoint;
  comma = comma || (needs == kNeedsComma && has(column, kHasComma));
}

Decision decide(Traits traits, Kind given, const Evidence& evidence, const Dialect& dialect) {
  if (given == Kind::kText || given == Kind::kBool) return {{given}};
  if (given == Kind::kUnknown) {
    Decision decision = infer(traits, evidence, dialect);
    if (decision.reading.kind == Kind::kText) return decision;
    if (has(traits, kAccounting)) decision.doubtful = kAccounting;
    if (has(traits, kSheetError)) decision.doubtful = kSheetError;
    return decision;
  }
  const char mark = choose_mark(traits, true, evidence, dialect);
  if (mark == kInDoubt) return {{given}, kMarks};
  // Where neither mark fits, reading finds the cell to report.
  return {{given, mark == ',' || dialect.decimal == ',' ? ',' : '.'}};
}

}  // namespace lamina::files::csv
