#include "files/csv/rows.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "lamina/parallel.hpp"

namespace lamina::files::csv {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Past the line end at `position`, which may be the end of the text instead.
const char* past_line_end(const char* position, const char* end) {
  if (position == end) return end;
  return position + (position[0] == '\r' && position + 1 < end && position[1] == '\n' ? 2 : 1);
}

/// The start of the first row from `row` on that is not left out, or the end.
[[gnu::always_inline]] inline const char* skip_blank_rows(const char* row, const char* end,
                                                          const Dialect& dialect) {
  if (dialect.blanks == Blanks::kNone) return row;
  const char ignored = dialect.blanks == Blanks::kRows ? dialect.delimiter : ' ';
  for (const char* p = row; p < end; ++p) {
    if (is_line_end(*p)) {
      row = p + 1;
    } else if (*p != ignored && !dialect.is_padding(*p)) {
      return row;
    }
  }
  return end;
}

/// Counts the rows that begin from `begin` up to `limit`, and finds where the last of them ends.
/// It must see rows as RowReader does, up to the first broken quote, which RowReader reports.
Chunk count_rows(const char* begin, const char* limit, const char* end, const Dialect& dialect) {
  const signed char quote = dialect.has_quotes ? '"' : '\n';
  ByteFinder marks(begin, end, [quote](auto bytes) {
    return (bytes == quote) | (bytes == '\n') | (bytes == '\r');
  });
  int64_t rows = 0;
  const char* row = skip_blank_rows(begin, limit, dialect);
  for (; row < limit; ++rows) {
    marks.seek(row);
    const char* mark = marks.next();
    for (; mark != end && *mark == '"'; mark = marks.next()) {
      const char* before = mark;
      while (before > row && dialect.is_padding(before[-1])) --before;
      if (before > row && before[-1] != dialect.delimiter) continue;
      for (mark = marks.next(); mark != end; mark = marks.next()) {
        if (*mark != '"') continue;
        if (mark[1] != '"') break;
        marks.next();
      }
    }
    row = past_line_end(mark, end);
    if (row < limit) row = skip_blank_rows(row, limit, dialect);
  }
  return {{begin, row}, 0, rows};
}

}  // namespace

const char* next_line(const char* position, const char* end) {
  return past_line_end(std::find_if(position, end, is_line_end), end);
}

RowReader::RowReader(const Text& text, const Dialect& dialect, std::string_view part)
    : text_(text),
      dialect_(dialect),
      position_(part.data()),
      end_(part.data() + part.size()),
      separators_(position_, end_, {static_cast<signed char>(dialect.delimiter)}) {}

bool RowReader::find_row() {
  position_ = skip_blank_rows(position_, end_, dialect_);
  return position_ < end_;
}

size_t RowReader::read_row(Cell* cells, size_t stride, size_t capacity) {
  // The copies stay in registers, which stores to the cells would otherwise prevent.
  auto separators = separators_;
  const char delimiter = dialect_.delimiter;
  const char* const end = end_;
  separators.seek(position_);
  size_t count = 0;
  const char* stop = nullptr;
  for (const char* start = position_;; start = stop + 1) {
    Cell spare;
    Cell& cell = count < capacity ? cells[count * stride] : spare;
    ++count;
    if (*start != '"' && *start != ' ' && (*start != '\t' || delimiter == '\t')) [[likely]] {
      stop = separators.next();
      const char* last = stop;
      while (last > start && static_cast<uint8_t>(last[-1]) <= ' ' &&
             dialect_.is_padding(last[-1])) {
        --last;
      }
      cell = {start, static_cast<uint32_t>(last - start), false, false};
    } else {
      separators_ = separators;
      stop = read_irregular(start, cell);
      separators = separators_;
    }
    if (*stop != delimiter || stop == end) break;
  }
  separators_ = separators;
  if (stop - position_ > std::numeric_limits<int32_t>::max()) {
    text_.fail_at(position_, LAM_ERROR_VALUE, "this row is past the limit of 2 GiB");
  }
  position_ = past_line_end(stop, end);
  return count;
}

const char* RowReader::read_irregular(const char* start, Cell& cell) {
  while (start < end_ && dialect_.is_padding(*start)) ++start;
  if (start == end_ || *start != '"' || !dialect_.has_quotes) {
    const char* stop = separators_.next();
    const char* last = stop;
    while (last > start && dialect_.is_padding(last[-1])) --last;
    cell = {start, static_cast<uint32_t>(last - start), false, false};
    return stop;
  }
  bool escaped = false;
  const char* quote = start + 1;
  for (;; quote += 2, escaped = true) {
    quote = static_cast<const char*>(std::memchr(quote, '"', static_cast<size_t>(end_ - quote)));
    if (quote == nullptr) {
      text_.fail_at(start, LAM_ERROR_SYNTAX,
                    "this quote is never closed; the file is cut short, or, if quotes are ordinary "
                    "characters in it, set the option quotes to none");
    }
    if (quote + 1 == end_ || quote[1] != '"') break;
  }
  cell = {start + 1, static_cast<uint32_t>(quote - start - 1), true, escaped};
  separators_.seek(quote);
  const char* stop = separators_.next();
  for (const char* p = quote + 1; p < stop; ++p) {
    if (dialect_.is_padding(*p)) continue;
    text_.fail_at(start, LAM_ERROR_SYNTAX,
                  "this cell goes on after its closing quote; close it, and double the quotes "
                  "inside it, or set the option delimiter, or the option quotes to none");
  }
  return stop;
}

std::vector<Cell> RowReader::read_row() {
  std::vector<Cell> cells(RowReader(*this).read_row(nullptr, 0, 0));
  read_row(cells.data(), 1, cells.size());
  return cells;
}

std::vector<Chunk> split_rows(std::string_view rows, const Dialect& dialect, size_t size) {
  const char* end = rows.data() + rows.size();
  std::vector<const char*> starts{rows.data()};
  while (starts.back() != end) {
    const char* last = starts.back();
    starts.push_back(static_cast<size_t>(end - last) > size ? next_line(last + size, end) : end);
  }
  // Each chunk is taken to begin with a row. One that begins inside quotes is counted again.
  std::vector<Chunk> chunks(starts.size() - 1);
  parallel_for(std::ssize(chunks), std::ssize(rows) / 4, [&](int64_t index) {
    const auto i = static_cast<size_t>(index);
    chunks[i] = count_rows(starts[i], starts[i + 1], end, dialect);
  });
  for (size_t i = 1; i < chunks.size(); ++i) {
    const Chunk& before = chunks[i - 1];
    const char* begin = before.text.data() + before.text.size();
    if (begin != starts[i]) {
      chunks[i] = count_rows(begin, std::max(begin, starts[i + 1]), end, dialect);
    }
    chunks[i].first_row = before.first_row + before.rows;
  }
  return chunks;
}

}  // namespace lamina::files::csv
