#include "files/csv/layout.hpp"

#include <algorithm>
#include <span>

#include "files/ascii.hpp"
#include "files/csv/cells.hpp"
#include "lamina/support/caret.hpp"

namespace lamina::files::csv {
namespace {

struct Row {
  const char* start;
  const char* end;
  bool after_gap;  // a blank row is above it
  std::vector<Cell> cells;

  static bool is_filled(const Cell& cell) { return cell.size > 0; }
  size_t filled() const {
    return static_cast<size_t>(std::count_if(cells.begin(), cells.end(), is_filled));
  }
  /// The number of cells, without the empty ones at the end.
  size_t reach() const {
    return static_cast<size_t>(cells.rend() -
                               std::find_if(cells.rbegin(), cells.rend(), is_filled));
  }
  bool is_remark() const { return *start == '#'; }
  std::string_view text() const { return trimmed({start, end}); }
  bool has_stray_quote() const {
    return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) {
      return !cell.quoted && cell.text().find('"') != std::string_view::npos;
    });
  }
};

using Rows = std::span<const Row>;

/// The first rows of a part, up to any with broken quotes, which is reported in its turn.
struct Sample {
  Sample(const Text& text, const Dialect& dialect, std::string_view part) {
    constexpr size_t kMostRows = 200;
    constexpr size_t kFewestRows = 5;
    constexpr ptrdiff_t kMostBytes = 256 << 10;
    RowReader reader(text, dialect, part);
    const char* last_end = part.data();
    while (rows.size() < kMostRows &&
           (rows.size() < kFewestRows || last_end - part.data() < kMostBytes) &&
           reader.find_row()) {
      const char* start = reader.position();
      try {
        std::vector<Cell> cells = reader.read_row();
        rows.push_back({start, reader.position(), start != last_end, std::move(cells)});
      } catch (const Error&) {
        broken = true;
        break;
      }
      last_end = reader.position();
    }
    for (const Row& row : rows) {
      const auto alike =
          static_cast<size_t>(std::count_if(rows.begin(), rows.end(), [&](const Row& r) {
            return r.cells.size() == row.cells.size();
          }));
      if (std::pair(alike, row.cells.size()) > std::pair(regular, width)) {
        regular = alike;
        width = row.cells.size();
      }
    }
  }

  std::vector<Row> rows;
  size_t width = 0;    // the commonest number of cells
  size_t regular = 0;  // how many rows have it
  bool broken = false;
};

std::string_view without_last_line(std::string_view part) {
  part = part.substr(0, part.find_last_not_of(kWhiteSpace) + 1);
  return part.substr(0, part.find_last_of("\r\n") + 1);
}

class Surveyor {
 public:
  Surveyor(const Text& text, const Settings& settings, Dialect& dialect)
      : text_(text), settings_(settings), dialect_(dialect), part_(text.view()) {}

  Layout run(const Type& dtype) {
    enum EmptyRows : uint8_t { kSkip, kKeep, kNotSaid };
    const size_t empty_rows = settings_.choice("empty_rows", {"skip", "keep"}).value_or(kNotSaid);
    const auto skip = settings_.count("skip");
    const auto footer = settings_.count("footer");
    const bool has_units = settings_.flag("units").value_or(false);
    const auto header = settings_.flag("header");

    trim_edges(skip.value_or(0), footer.value_or(0));
    if (dialect_.delimiter == 0) dialect_.delimiter = detect_delimiter();
    const Sample sample(text_, dialect_, part_);
    Rows rows = sample.rows;
    if (rows.empty()) fail_without_rows();
    if (!settings_.text("delimiter")) refuse_other_delimiter(sample);
    if (!skip) rows = rows.subspan(count_title_rows(rows, sample.width));
    if (!settings_.text("quotes")) dialect_.quotes_mean_text = !quotes_everything(rows);

    Layout layout;
    layout.has_header = header ? *header : names_a_field(rows[0], dtype) || detect_header(rows);
    layout.names.resize(rows[0].cells.size());
    // Empty rows at the top of a file without a header are data, if they are kept at all.
    const char* begin = rows.data() == sample.rows.data() ? part_.data() : rows[0].start;
    if (layout.has_header) {
      layout.names = read_names(rows);
      layout.header = rows[0].text();
      begin = rows[0].end;
      rows = rows.subspan(1);
      if (!settings_.text("units")) refuse_units(rows);
    }
    if (has_units && !rows.empty()) {
      begin = rows[0].end;
      rows = rows.subspan(1);
    }
    start_at(begin);
    if (!footer) refuse_totals(rows);

    const bool single = layout.names.size() == 1;
    if (empty_rows == kKeep) {
      dialect_.blanks = single ? Blanks::kNone : Blanks::kLines;
    } else if (empty_rows == kNotSaid && single) {
      dialect_.blanks = Blanks::kNone;
      part_ = part_.substr(0, part_.find_last_not_of(kWhiteSpace) + 1);
    }
    layout.rows = part_;
    return layout;
  }

 private:
  const char* end() const { return part_.data() + part_.size(); }
  void start_at(const char* begin) { part_ = {begin, end()}; }
  void drop_line() { start_at(next_line(part_.data(), end())); }
  std::string_view first_line() const { return part_.substr(0, part_.find_first_of("\r\n")); }

  [[noreturn]] void doubt(const Row& row, std::string_view cause) const {
    text_.fail_at(row.start, LAM_ERROR_VALUE, cause);
  }

  [[noreturn]] void fail_without_rows() const {
    RowReader reader(text_, dialect_, part_);
    if (reader.find_row()) reader.read_row();  // throws for its broken quotes
    fail(LAM_ERROR_SYNTAX, "{}",
         trimmed(text_.view()).empty() ? "the file is empty" : "no row has a value");
  }

  /// Removes a DOS end mark, a Markdown code fence, Excel's `sep=` line and what the options say.
  void trim_edges(int64_t skip, int64_t footer) {
    if (part_.ends_with('\x1A')) part_.remove_suffix(1);
    const char* top = part_.data();
    if (part_.starts_with("```") &&
        trimmed(part_.substr(without_last_line(part_).size())) == "```") {
      part_ = without_last_line(part_);
      drop_line();
    }
    std::string_view line = first_line();
    if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    if (names_delimiter(line)) {
      if (!settings_.text("delimiter")) dialect_.delimiter = line[4];
      drop_line();
    }
    for (int64_t i = 0; i < skip && top != end(); ++i) top = next_line(top, end());
    start_at(std::max(top, part_.data()));
    for (int64_t i = 0; i < footer && !part_.empty(); ++i) part_ = without_last_line(part_);
  }

  /// The one that gives the most rows the same number of cells. A comma loses a tie to a tab or a
  /// semicolon, since decimal commas make it regular too.
  char detect_delimiter() {
    char best = ',';
    double best_score = 0;
    for (const char candidate : {'\t', ';', ',', '|'}) {
      dialect_.delimiter = candidate;
      const Sample sample(text_, dialect_, part_);
      if (sample.rows.empty()) continue;
      double score = static_cast<double>(sample.regular) / static_cast<double>(sample.rows.size());
      // If the first row alone has it, the others are better reported as short than read whole.
      if (sample.width == 1) score = sample.rows[0].cells.size() > 1 ? 0.001 : 0;
      if (sample.broken) score /= 2;
      // It may have cut through cells that are in quotes.
      if (std::ranges::any_of(sample.rows, &Row::has_stray_quote)) score *= 0.9;
      if (score > best_score) {
        best = candidate;
        best_score = score;
      }
    }
    return best;
  }

  /// A file named .tsv may have commas instead.
  void refuse_other_delimiter(const Sample& own) const {
    if (dialect_.delimiter != '\t' || own.width != 1 || own.rows.size() < 2) return;
    Dialect other = dialect_;
    for (const char candidate : {',', ';'}) {
      other.delimiter = candidate;
      const Sample sample(text_, other, part_);
      if (sample.width == 1 || sample.regular != own.rows.size()) continue;
      doubt(own.rows[0], fmt::format("no row has a tab, and all have '{0}'; set the option "
                                     "delimiter to '{0}', or to tab for a single column",
                                     candidate));
    }
  }

  /// A number or a boolean, as no name is.
  bool is_value(const Cell& cell) const {
    const Traits traits = classify(cell, dialect_);
    return (traits & kQuotedAsText) == 0 && (traits & (kTrueOrFalse | kNumber)) != 0;
  }
  /// What people and programs put in the place of a value.
  bool is_placeholder(const Cell& cell) const {
    return (classify(cell, dialect_) & (kMissing | kMissingValue | kSheetError | kAccounting)) !=
               0 ||
           cell.text().find_first_not_of("-?.") == std::string_view::npos;
  }
  bool is_label(const Cell& cell) const { return !is_placeholder(cell) && !is_value(cell); }
  bool is_unquoted(const Cell& cell) const { return !cell.quoted || !dialect_.quotes_mean_text; }
  size_t count_values(const Row& row) const {
    return static_cast<size_t>(std::count_if(row.cells.begin(), row.cells.end(),
                                             [&](const Cell& cell) { return is_value(cell); }));
  }

  static bool any_in_column(Rows rows, size_t column, const auto& test) {
    return std::any_of(rows.begin(), rows.end(), [&](const Row& row) {
      return column < row.cells.size() && test(row.cells[column]);
    });
  }

  /// How many cells of the first row are words above a column of values.
  size_t count_labels_over_values(Rows rows) const {
    return count_over_values(rows, [&](const Cell& cell) { return is_label(cell); });
  }
  size_t count_over_values(Rows rows, const auto& test) const {
    // The last row may be one of totals.
    const Rows below = rows.subspan(1, rows.size() > 3 ? rows.size() - 2 : rows.size() - 1);
    size_t count = 0;
    for (size_t i = 0; i < rows[0].cells.size(); ++i) {
      const bool labelled =
          test(rows[0].cells[i]) &&
          any_in_column(below, i, [&](const Cell& cell) { return is_value(cell); }) &&
          !any_in_column(below, i, [&](const Cell& c) { return classify(c, dialect_) == kWord; });
      count += labelled ? 1 : 0;
    }
    return count;
  }

  /// A few lines of details may have a number among them, but not a column of numbers.
  bool looks_like_table(Rows title) const {
    constexpr size_t kMostDetails = 24;
    std::vector<size_t> values;
    size_t wide = 0;
    for (const Row& row : title) {
      if (row.is_remark()) continue;
      if (row.filled() > 1 && ++wide > kMostDetails) return true;
      values.resize(std::max(values.size(), row.cells.size()));
      for (size_t i = 0; i < row.cells.size(); ++i) {
        if (is_value(row.cells[i]) && ++values[i] > 1) return true;
      }
    }
    return false;
  }

  /// Rows above the header are narrower or much emptier than it.
  size_t count_title_rows(Rows rows, size_t usual_width) {
    size_t reach = 0;
    size_t filled = 0;
    for (const Row& row : rows) {
      if (row.cells.size() != usual_width) continue;
      reach = std::max(reach, row.reach());
      filled = std::max(filled, row.filled());
    }
    const auto is_narrow = [&](const Row& row) { return row.cells.size() < reach; };
    const auto header = std::find_if(rows.begin(), rows.end(), [&](const Row& row) {
      if (row.is_remark() && (row.cells.size() != usual_width || row.start[1] == ' ')) return false;
      return !is_narrow(row) && 2 * row.filled() > filled;
    });
    if (header == rows.begin() || header == rows.end()) return 0;
    const Rows title(rows.begin(), header);
    const auto all = [&](const auto& test) {
      return std::all_of(title.begin(), title.end(), test);
    };

    // Whether quotes mean text is not known yet, and no quoted number is a sign of a header.
    const bool quotes_mean_text = std::exchange(dialect_.quotes_mean_text, false);
    const bool only_names = count_values(*header) == 0;
    const bool sure = only_names && count_labels_over_values({header, rows.end()}) > 0;
    const bool is_data = looks_like_table(title);
    dialect_.quotes_mean_text = quotes_mean_text;

    const bool remarks = all([](const Row& row) { return row.is_remark(); });
    const bool prose = all([&](const Row& row) {
      return is_narrow(row) && (row.is_remark() || (row.filled() == 1 && count_values(row) == 0));
    });
    if (!is_data &&
        ((header->after_gap && (only_names || prose)) ||
         (remarks && (sure || title.back().cells.size() != usual_width)) ||
         (sure && all([&](const Row& row) { return row.filled() == 1 || is_narrow(row); })))) {
      return title.size();
    }
    const bool one_line = usual_width > 2 && title.size() == 1 && title[0].reach() == 1;
    if (sure || (only_names && (one_line || header->after_gap))) {
      int64_t lines = 0;
      for (const char* p = text_.view().data(); p < header->start; p = next_line(p, end())) ++lines;
      doubt(*header, fmt::format("the names of the columns may be in this row; set the option skip "
                                 "to {} if they are, or to 0 if they are in the first row",
                                 lines));
    }
    return 0;
  }

  /// Lamina's own files have a cell without quotes, unless every cell needs them.
  bool quotes_everything(Rows rows) const {
    bool needless = false;
    for (const Row& row : rows) {
      for (const Cell& cell : row.cells) {
        if (!cell.quoted && cell.size > 0) return false;
        needless = needless || (is_plain_name(cell.text(), dialect_) &&
                                (&row == rows.data() || is_plain_text(cell.text(), dialect_)));
      }
    }
    const std::vector<Cell>& first = rows[0].cells;
    if (!needless && std::all_of(first.begin(), first.end(), [&](const Cell& cell) {
          return (classify(cell, dialect_) & kNumber) != 0;
        })) {
      doubt(rows[0],
            "every cell is in quotes, and this row has only numbers; set the option quotes "
            "to value if they are numbers, or to text if they are names");
    }
    return needless;
  }

  static bool names_a_field(const Row& row, const Type& dtype) {
    return dtype.tag() == LAM_TAG_RECORD &&
           std::any_of(row.cells.begin(), row.cells.end(),
                       [&](const Cell& cell) { return dtype.find_child(cell.text()) >= 0; });
  }

  /// Numbers that are often names: rising years, or 0, 1, 2...
  enum class Series : uint8_t { kNone, kYears, kPositions };

  static bool is_year(const Cell& cell) {
    return cell.size == 4 && cell.text() >= "1800" && cell.text() <= "2200" &&
           std::all_of(cell.data, cell.data + cell.size, is_digit);
  }

  Series series_of(const Row& row) const {
    bool years = true;
    bool positions = true;
    size_t count = 0;
    std::string_view last;
    for (const Cell& cell : row.cells) {
      if (!is_value(cell)) continue;
      years = years && is_year(cell) && cell.text() > last;
      positions = positions && cell.text() == std::to_string(count);
      last = cell.text();
      ++count;
    }
    if (count < 2 || !(years || positions)) return Series::kNone;
    return years ? Series::kYears : Series::kPositions;
  }

  bool detect_header(Rows rows) const {
    const Row& first = rows[0];
    // Files that were joined repeat their header, which is reported in its turn.
    const auto again = std::find_if(rows.begin() + 1, rows.end(),
                                    [&](const Row& row) { return row.text() == first.text(); });
    const size_t headings =
        std::max(count_labels_over_values(rows), count_labels_over_values({rows.begin(), again}));
    const Rows below = rows.subspan(1);
    size_t labels = 0;
    size_t recurring = 0;
    size_t data = 0;        // values, and what stands in the place of one
    size_t years = 0;       // among those
    bool dated = false;     // a cell is like the one below it, as dates and codes are
    bool cornered = false;  // an empty cell is above words, as in a table with names for its rows
    bool year_below = false;
    for (size_t i = 0; i < first.cells.size(); ++i) {
      const Cell& top = first.cells[i];
      const auto any_below = [&](const auto& test) { return any_in_column(below, i, test); };
      if (is_value(top)) {
        ++data;
        years += is_year(top) ? 1 : 0;
        year_below = year_below || any_below([&](const Cell& cell) { return is_year(cell); });
      } else if (is_placeholder(top)) {
        const bool over_words = any_below([&](const Cell& cell) { return is_label(cell); });
        const bool over_values = any_below([&](const Cell& cell) { return is_value(cell); });
        cornered = cornered || (i == 0 && over_words);
        // A column of row numbers often has no name.
        if (is_unquoted(top) && (top.size > 0 ? !over_words : i > 0 && over_values)) ++data;
      } else {
        ++labels;
        if (!is_unquoted(top)) continue;
        if (any_below([&](const Cell& c) { return is_unquoted(c) && c.text() == top.text(); })) {
          ++recurring;
        }
        dated = dated || (is_digit(*top.data) && any_below([&](const Cell& cell) {
                            return cell.size == top.size && is_digit(*cell.data);
                          }));
      }
    }
    const Series series = series_of(first);
    if (headings > 0) {
      if (headings > data - years || count_values(first) == 0 || series != Series::kNone) {
        return true;
      }
    } else if (data == 0) {
      if (!dated && 2 * recurring <= first.cells.size()) return true;
    } else if (series == Series::kYears && !year_below && labels + (cornered ? 1 : 0) > 0) {
      return true;
    } else if (series == Series::kNone && (recurring > 0 || (labels == 0 && !cornered))) {
      return false;
    }
    doubt(first, "this row may be names or data; set the option header to true or false");
  }

  /// Allows for a delimiter at the end of the header alone, or of the data rows alone.
  std::vector<std::string> read_names(Rows rows) const {
    std::vector<std::string> names;
    std::string storage;
    for (const Cell& cell : rows[0].cells) names.emplace_back(content(cell, dialect_, storage));
    const Rows below = rows.subspan(1);
    if (below.empty()) return names;
    const size_t width = below[0].cells.size();
    const bool one_apart = width + 1 == names.size() || width == names.size() + 1;
    if (one_apart && std::all_of(rows.begin(), rows.end(), [&](const Row& row) {
          return row.reach() <= std::min(width, names.size()) &&
                 (&row == rows.data() || row.cells.size() == width);
        })) {
      names.resize(width);
    }
    return names;
  }

  void refuse_units(Rows rows) const {
    if (rows.size() < 3 || rows[0].cells.size() < 2 || count_values(rows[0]) > 0) return;
    // A dash is the unit of what has none.
    const size_t labels = count_over_values(
        rows, [&](const Cell& cell) { return is_label(cell) || cell.text() == "-"; });
    if (labels > 1 || (labels == 1 && rows[0].filled() < rows[0].cells.size())) {
      doubt(rows[0],
            "this row has words where the rows below have numbers; set the option units "
            "to true to leave it out, or to false to make those columns text");
    }
  }

  void refuse_totals(Rows rows) const {
    const std::string_view last_line = part_.substr(without_last_line(part_).size());
    const Sample last(text_, dialect_, last_line);
    if (rows.size() < 3 || last.rows.empty() || last.rows[0].filled() < 2) return;
    const Row& row = last.rows[0];
    const auto label = std::find_if(row.cells.begin(), row.cells.end(), Row::is_filled);
    const auto is_total = [&](const Cell& cell) { return is_total_label(cell.text()); };
    const auto is_earlier = [&](const Cell& cell) {
      return cell.data < row.start && is_total(cell);
    };
    if (!is_total(*label) || !is_unquoted(*label) || count_values(row) + 1 != row.filled() ||
        any_in_column(rows, static_cast<size_t>(label - row.cells.begin()), is_earlier)) {
      return;
    }
    doubt(row,
          "the last row seems to hold totals; set the option footer to 1 to leave it out, or "
          "to 0 to keep it");
  }

  const Text& text_;
  const Settings& settings_;
  Dialect& dialect_;
  std::string_view part_;  // what may still be the table
};

}  // namespace

Layout find_layout(const Text& text, const Settings& settings, const Type& dtype,
                   Dialect& dialect) {
  return Surveyor(text, settings, dialect).run(dtype);
}

}  // namespace lamina::files::csv
