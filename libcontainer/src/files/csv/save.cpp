#include "files/csv/save.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "files/csv/cells.hpp"
#include "files/text_writer.hpp"
#include "lamina/reader.hpp"
#include "lamina/support/caret.hpp"

namespace lamina::files::csv {
namespace {

/// The type that the reader gives the values of.
Type content_of(Type type) {
  while (type.tag() == LAM_TAG_TYPEDEF || type.tag() == LAM_TAG_CONSTRUCTOR ||
         type.tag() == LAM_TAG_REF) {
    type = type.child();
  }
  return type;
}

bool fits_cell(const Type& given) {
  const Type type = content_of(given);
  const int32_t tag = type.tag();
  return type.is(LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED | LAM_TYPE_FLOAT) || tag == LAM_TAG_BOOL ||
         tag == LAM_TAG_STRING || tag == LAM_TAG_FIXED_STRING || tag == LAM_TAG_CHAR ||
         tag == LAM_TAG_CATEGORICAL;
}

/// The columns of an array that is to be a table.
struct Table {
  explicit Table(const Array& array) {
    const Type dtype = content_of(array.dtype());
    const bool members = dtype.tag() == LAM_TAG_RECORD || dtype.tag() == LAM_TAG_TUPLE;
    const int32_t ndim = array.ndim();
    if (ndim > (members ? 1 : 2) || (ndim > 0 && row_count(array) < 0) ||
        (!members && !fits_cell(dtype))) {
      refuse(fmt::format("a table cannot hold the type {}", array.pattern().str()));
    }
    named = dtype.tag() == LAM_TAG_RECORD;
    width = members ? dtype.child_count() : 1;
    if (ndim == 2) width = array.shape()[1];
    if (width == LAM_RAGGED) refuse("the rows of a table have one length, but these are ragged");
    if (width == 0) refuse("a table needs a column");
    for (int64_t i = 0; i < width && members; ++i) {
      if (named) names.emplace_back(dtype.child_name(i));
      if (fits_cell(dtype.child(i))) continue;
      refuse(fmt::format("a cell cannot hold column '{}', of type {}",
                         named ? excerpt(names.back()) : std::to_string(i + 1),
                         dtype.child(i).str()));
    }
  }

  [[noreturn]] static void refuse(std::string_view cause) {
    fail(LAM_ERROR_TYPE, "{}; save it as json or lam", cause);
  }

  int64_t width = 0;
  bool named = false;
  std::vector<std::string> names;  // if it is named
};

class Writer {
 public:
  Writer(const Table& table, const Dialect& dialect, std::string_view missing, TextBuffer& out)
      : table_(table), dialect_(dialect), missing_(missing), out_(out) {}

  void write_header() {
    // A reader would take this header for such a line, unless there is one before it.
    if (table_.named && table_.width == 1 && names_delimiter(table_.names[0])) {
      const std::string line = std::string("sep=") + dialect_.delimiter;
      out_.add(names_delimiter(line) ? line + '\n' : "sep=,\n");
    }
    for (int64_t i = 0; i < table_.width; ++i) {
      const std::string name =
          table_.named ? table_.names[static_cast<size_t>(i)] : fmt::format("column_{}", i + 1);
      begin_cell();
      write_text(name, is_plain_name(name, dialect_));
      end_cell();
    }
  }

  /// Rows end by their count of cells, so the events that open lists and records can be ignored.
  void write_rows(const Array& rows) {
    Reader reader(rows);
    for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
         event = &reader.next()) {
      switch (event->kind) {
        case LAM_EVENT_LIST: break;
        case LAM_EVENT_TUPLE:
        case LAM_EVENT_RECORD: in_row_ = true; break;
        case LAM_EVENT_MISSING:
          // It may stand for a whole record.
          do {
            write_missing();
          } while (!in_row_ && column_ != 0 && rows.ndim() < 2);
          break;
        case LAM_EVENT_STRING:
          write_string({static_cast<const char*>(event->data), event->size});
          break;
        default:
          for (int64_t i = 0; i < event->count; ++i) write_number(*event, i);
      }
    }
  }

 private:
  /// Missing cells at the start of a row wait, since a row of nothing else needs a word.
  void begin_cell() {
    const int64_t delimiters = row_empty_ ? column_ : 1;
    for (int64_t i = 0; i < delimiters; ++i) out_.add(dialect_.delimiter);
    row_empty_ = false;
  }

  void end_cell() {
    if (++column_ < table_.width) return;
    out_.add('\n');
    out_.drain_if_full();
    column_ = 0;
    row_empty_ = true;
    in_row_ = false;
  }

  void write_missing() {
    if (!missing_.empty() || !row_empty_) {
      begin_cell();
      out_.add(missing_);
    } else if (column_ + 1 == table_.width) {
      begin_cell();
      out_.add("NA");
    }
    end_cell();
  }

  void write_string(std::string_view text) {
    begin_cell();
    // A cell that repeats its column's name would make the header look like data.
    const bool is_name = table_.named && text == table_.names[static_cast<size_t>(column_)];
    write_text(text, !is_name && is_plain_text(text, dialect_));
    end_cell();
  }

  void write_text(std::string_view text, bool plain) {
    const bool guarded = needs_apostrophe(text, dialect_);
    if (plain && !guarded) {
      out_.add(text);
      return;
    }
    out_.add(guarded ? "\"'" : "\"");
    for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
      out_.add(text.substr(0, quote + 1));
      out_.add('"');
      text.remove_prefix(quote + 1);
    }
    out_.add(text);
    out_.add('"');
  }

  void write_number(const lam_event& event, int64_t i) {
    if (event.present != nullptr && event.present[i] == 0) {
      write_missing();
      return;
    }
    begin_cell();
    if (event.kind == LAM_EVENT_BOOLS) {
      out_.add(static_cast<const uint8_t*>(event.data)[i] != 0 ? "true" : "false");
    } else if (event.kind == LAM_EVENT_INTS) {
      out_.add_integer(static_cast<const int64_t*>(event.data)[i]);
    } else if (event.kind == LAM_EVENT_UINTS) {
      out_.add_integer(static_cast<const uint64_t*>(event.data)[i]);
    } else {
      write_float(static_cast<const double*>(event.data)[i], event.type);
    }
    end_cell();
  }

  void write_float(double value, const lam_type* type) {
    if (!std::isfinite(value)) {
      out_.add(std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
      return;
    }
    const FloatText digits(value, type);
    const std::string_view text = digits.view();
    const bool usual = dialect_.decimal != ',' && dialect_.delimiter != ';';
    const size_t point = usual ? std::string_view::npos : text.find('.');
    if (point == std::string_view::npos) {
      out_.add(text);
      return;
    }
    out_.add(text.substr(0, point));
    out_.add(dialect_.decimal == ',' ? ',' : '.');
    out_.add(text.substr(point + 1));
    // In such a file 1.234 could be a thousand and more, but 1.2340 cannot.
    if (text.size() == point + 4 && std::abs(value) >= 1 && std::abs(value) < 1000) out_.add('0');
  }

  const Table& table_;
  const Dialect& dialect_;
  std::string_view missing_;
  TextBuffer& out_;
  int64_t column_ = 0;
  bool row_empty_ = true;  // nothing of this row is written yet
  bool in_row_ = false;    // a record or a tuple is open
};

}  // namespace

void save(const Array& array, Output& output, const Request& request, char delimiter) {
  Dialect dialect(request.settings);
  if (dialect.delimiter == 0)
    dialect.delimiter = dialect.decimal == ',' && delimiter == ',' ? ';' : delimiter;
  if (dialect.delimiter == dialect.decimal) {
    fail(LAM_ERROR_VALUE, "the options delimiter and decimal cannot both be ','");
  }
  const std::string_view missing = request.settings.text("missing").value_or("");
  if (missing.find_first_of(std::string(",\"\r\n") + dialect.delimiter) != std::string_view::npos) {
    fail(LAM_ERROR_VALUE,
         "for saving, the option missing takes one word, without quotes or delimiters");
  }
  const Table table(array);
  TextBuffer text(&output);
  if (request.settings.flag("header").value_or(table.named)) {
    Writer(table, dialect, missing, text).write_header();
  }
  if (array.ndim() == 0) Writer(table, dialect, missing, text).write_rows(array);
  text.drain(output);
  write_rows(array, output, [&](const Array& rows, int64_t /*first*/, TextBuffer& buffer) {
    Writer(table, dialect, missing, buffer).write_rows(rows);
  });
}

}  // namespace lamina::files::csv
