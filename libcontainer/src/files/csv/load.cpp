// Loading CSV and TSV: the rows are counted, then read on several threads straight into columns.
#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "files/ascii.hpp"
#include "files/csv/column.hpp"
#include "files/csv/layout.hpp"
#include "files/csv/save.hpp"
#include "lamina/parallel.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/caret.hpp"

namespace lamina::files::csv {
namespace {

/// Names the unnamed `column_3`, and a second `x` `x_2`, where no other column has that name.
std::vector<std::string> distinct_names(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int64_t> uses;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string& name = names[i];
    const std::string base = name.empty() ? fmt::format("column_{}", i + 1) : name;
    if (name.empty() ? taken.insert(base).second : uses.emplace(base, 1).second) {
      name = base;
      continue;
    }
    int64_t& count = uses.emplace(base, 1).first->second;
    do {
      name = fmt::format("{}_{}", base, ++count);
    } while (!taken.insert(name).second);
  }
  return names;
}

std::string_view advice_for(Traits doubtful) {
  if (doubtful == kSheetError) {
    return "is a spreadsheet's error among values; list it in the option missing, or give the "
           "column the type string";
  }
  if (doubtful == kAccounting) {
    return "may be a negative number; set the option accounting to true if it is, or to false to "
           "make the column text";
  }
  return "means one thing if the decimal mark is a point and another if it is a comma; set the "
         "option decimal to '.' or ','";
}

bool has_members(const Type& type) {
  return type.tag() == LAM_TAG_RECORD || type.tag() == LAM_TAG_TUPLE;
}

class Loader {
 public:
  Loader(const Text& text, const Request& request, char delimiter)
      : text_(text),
        request_(request),
        dtype_(request.type ? request.type.dtype() : request.dtype),
        dialect_(request.settings) {
    if (dialect_.delimiter == 0) dialect_.delimiter = delimiter;
    layout_ = find_layout(text, request.settings, dtype_, dialect_);
    width_ = layout_.names.size();
  }

  Array load() {
    // Large enough that the state of each column, and its blocks of text, stay few.
    const size_t chunk_size =
        std::max({size_t{512} << 10, 256 * width_, layout_.rows.size() / 1024});
    chunks_ = split_rows(layout_.rows, dialect_, chunk_size);
    rows_ = chunks_.empty() ? 0 : chunks_.back().first_row + chunks_.back().rows;
    create_columns();
    observe_first_rows();
    read_columns(0.9);
    refuse_repeated_header();
    refuse_doubts();
    read_columns(1);
    refuse_unfit();
    return assemble();
  }

 private:
  /// Whether the type gives one element for all cells, which makes the table a matrix.
  bool is_matrix() const { return dtype_ && !has_members(dtype_) && dtype_.concrete(); }

  void create_columns() {
    std::vector<std::string> names = distinct_names(layout_.names);
    std::vector<Type> types(width_, is_matrix() ? dtype_ : Type());
    if (has_members(dtype_)) {
      const bool by_name = dtype_.tag() == LAM_TAG_RECORD && layout_.has_header;
      std::unordered_map<std::string_view, size_t> positions;
      for (size_t i = 0; by_name && i < width_; ++i) positions.emplace(names[i], i);
      for (int64_t member = 0; member < dtype_.child_count(); ++member) {
        const std::string_view name = dtype_.child_name(member);
        auto position = static_cast<size_t>(member);
        if (by_name) {
          const auto found = positions.find(name);
          if (found == positions.end()) fail_without_column(name, names);
          position = found->second;
        } else if (position >= width_) {
          fail(LAM_ERROR_VALUE, "the type has {} members, but the rows have {} cells",
               dtype_.child_count(), width_);
        } else if (dtype_.tag() == LAM_TAG_RECORD) {
          names[position] = name;
        }
        types[position] = dtype_.child(member);
        members_.push_back(position);
      }
    }
    columns_.reserve(width_);
    for (size_t i = 0; i < width_; ++i) columns_.emplace_back(names[i], types[i], dialect_);
  }

  [[noreturn]] static void fail_without_column(std::string_view name,
                                               const std::vector<std::string>& names) {
    std::string listed;
    for (const std::string& other : names) listed += (listed.empty() ? "'" : ", '") + other + "'";
    fail(LAM_ERROR_VALUE, "the type has a field '{}', but the columns are {}", excerpt(name),
         excerpt(listed, 400));
  }

  void read_row(RowReader& reader, Cell* cells, size_t stride) const {
    const char* start = reader.position();
    const size_t count = reader.read_row(cells, stride, width_);
    if (count == width_) [[likely]]
      return;
    text_.fail_at(
        start, LAM_ERROR_SYNTAX,
        fmt::format("this row has {} cell{}, but the {} has {}, with the delimiter {}; if the row "
                    "is sound, see the options delimiter, skip and footer",
                    count, count == 1 ? "" : "s", layout_.has_header ? "header" : "first row",
                    width_,
                    dialect_.delimiter == '\t' ? "tab" : fmt::format("'{}'", dialect_.delimiter)));
  }

  /// Rows from all over the file make it rare that a column must be read twice.
  void observe_first_rows() {
    constexpr size_t kPlaces = 8;
    const size_t rows = std::clamp<size_t>(2048 / width_, 2, 32);
    std::vector<Cell> cells(width_);
    for (size_t chunk = 0; chunk < chunks_.size(); chunk += chunks_.size() / kPlaces + 1) {
      RowReader reader(text_, dialect_, chunks_[chunk].text);
      try {
        for (size_t row = 0; row < rows && reader.find_row(); ++row) {
          read_row(reader, cells.data(), 1);
          for (size_t i = 0; i < width_; ++i) columns_[i].observe(cells[i]);
        }
      } catch (const Error&) {
        return;  // reading reports the first fault, which may be an earlier one
      }
    }
  }

  Evidence evidence() const {
    Evidence result;
    for (const Column& column : columns_) result.add(column.traits());
    return result;
  }

  /// Reads the columns that have not been read in the way that their traits now call for.
  void read_columns(double share) {
    const Evidence known = evidence();
    std::vector<size_t> pending;
    for (size_t i = 0; i < width_; ++i) {
      if (columns_[i].begin(columns_[i].decide(known).reading, rows_, chunks_.size())) {
        pending.push_back(i);
      }
    }
    if (pending.empty()) return;
    request_.progress.begin_stage(std::ssize(layout_.rows), share);
    parallel_for(std::ssize(chunks_), 2 * std::ssize(layout_.rows),
                 [&](int64_t chunk) { read_chunk(static_cast<size_t>(chunk), pending); });
  }

  /// Cuts a batch of rows into cells, which stay in the cache, and reads them column by column.
  void read_chunk(size_t index, const std::vector<size_t>& pending) {
    const Chunk& chunk = chunks_[index];
    // An odd stride keeps the cells of a row out of each other's cache sets.
    const size_t batch = std::clamp<size_t>(2048 / width_, 16, kBatch - 1) | 1;
    const size_t stride = std::min(batch, static_cast<size_t>(chunk.rows));
    std::vector<Cell> cells(stride * width_);
    std::vector<Column::Part> parts(pending.size());
    RowReader reader(text_, dialect_, chunk.text);
    for (int64_t done = 0; done < chunk.rows;) {
      const size_t count = std::min(stride, static_cast<size_t>(chunk.rows - done));
      for (size_t row = 0; row < count; ++row) {
        if (!reader.find_row()) fail_miscounted();
        read_row(reader, &cells[row], stride);
      }
      for (size_t i = 0; i < pending.size(); ++i) {
        columns_[pending[i]].read({&cells[pending[i] * stride], count}, chunk.first_row + done,
                                  index, parts[i]);
      }
      done += static_cast<int64_t>(count);
    }
    if (reader.find_row()) fail_miscounted();
    for (size_t i = 0; i < pending.size(); ++i) columns_[pending[i]].keep_texts(parts[i], index);
    {
      const std::lock_guard lock(mutex_);
      for (size_t i = 0; i < pending.size(); ++i) columns_[pending[i]].merge(parts[i]);
    }
    request_.progress.advance(std::ssize(chunk.text));
  }

  [[noreturn]] static void fail_miscounted() {
    fail(LAM_ERROR_INTERNAL, "the rows were counted wrongly");
  }

  /// The first cell of a column that passes the test, as one must.
  Cell find_cell(size_t column, const auto& test) const {
    std::vector<Cell> cells(width_);
    for (RowReader reader(text_, dialect_, layout_.rows); reader.find_row();) {
      read_row(reader, cells.data(), 1);
      if (test(cells[column])) return cells[column];
    }
    fail_miscounted();
  }

  /// Files that were joined end to end would have their numbers read as text.
  void refuse_repeated_header() const {
    const auto spoilt = std::find_if(columns_.begin(), columns_.end(), [](const Column& column) {
      return !column.type() && (column.traits() & (kBare | kWord)) == (kBare | kWord);
    });
    const std::string_view header = layout_.header;
    if (spoilt == columns_.end() || header.empty()) return;
    const std::string_view rows = layout_.rows;
    for (size_t at = rows.find(header, 1); at != rows.npos; at = rows.find(header, at + 1)) {
      const std::string_view before = rows.substr(0, at);
      const std::string_view after = rows.substr(at + header.size(), 1);
      if ((before.back() == '\n' || before.back() == '\r' || before.ends_with(kByteOrderMark)) &&
          trimmed(after).empty()) {
        text_.fail_at(rows.data() + at, LAM_ERROR_VALUE,
                      fmt::format("this row repeats the header; remove it, or give column '{}' "
                                  "the type string",
                                  excerpt(spoilt->name())));
      }
    }
  }

  void refuse_doubts() const {
    const Evidence known = evidence();
    for (size_t i = 0; i < width_; ++i) {
      const Traits doubtful = columns_[i].decide(known).doubtful;
      if (doubtful == 0) continue;
      const Cell cell =
          find_cell(i, [&](const Cell& c) { return (classify(c, dialect_) & doubtful) != 0; });
      text_.fail_at(cell.place(), LAM_ERROR_VALUE,
                    fmt::format("'{}' in column '{}' {}", excerpt(cell.text()),
                                excerpt(columns_[i].name()), advice_for(doubtful)));
    }
  }

  void refuse_unfit() const {
    for (size_t i = 0; i < width_; ++i) {
      const Column& column = columns_[i];
      if (column.unfit() == nullptr) continue;
      const Cell cell = find_cell(i, [&](const Cell& c) { return c.place() == column.unfit(); });
      const Traits traits = classify(cell, dialect_);
      const std::string name = excerpt(column.name());
      const std::string type = column.type() ? column.type().str() : "of its other cells";
      if ((traits & (kMissing | kMissingValue)) != 0) {
        text_.fail_at(cell.place(), LAM_ERROR_TYPE,
                      fmt::format("column '{}' has a missing value, which needs ?{} in place of {}",
                                  name, type, type));
      }
      const bool too_large =
          (traits & kNumber) != 0 && (traits & (kRealWithPoint | kRealWithComma)) == 0;
      text_.fail_at(cell.place(), LAM_ERROR_VALUE,
                    fmt::format("'{}' in column '{}' does not fit the type {}",
                                excerpt(cell.text()), name, type),
                    too_large ? LAM_CODE_OVERFLOW : LAM_CODE_NONE);
    }
  }

  lamina::Column finish(size_t position) {
    Column& column = columns_[position];
    try {
      return {column.name(), column.finish()};
    } catch (const Error& error) {
      throw Error(error.kind(),
                  fmt::format("column '{}': {}", excerpt(column.name()), error.what()),
                  error.code());
    }
  }

  /// Delimiters at the ends of the rows leave columns with neither a name nor a value.
  bool is_spare(size_t position) const {
    const Column& column = columns_[position];
    return layout_.names[position].empty() && !column.type() && (column.traits() & ~kMissing) == 0;
  }

  Array assemble() {
    size_t kept = width_;
    while (kept > 1 && is_spare(kept - 1)) --kept;
    const bool whole = has_members(dtype_) && !dtype_.is(LAM_TYPE_VARIADIC);
    for (size_t i = 0; whole && i < kept; ++i) {
      if (columns_[i].type()) continue;
      fail(LAM_ERROR_VALUE, "the type lacks column '{}'; end it with '...' to infer the others",
           excerpt(columns_[i].name()));
    }
    std::vector<lamina::Column> fields;
    for (size_t i = 0; i < kept; ++i) fields.push_back(finish(whole ? members_[i] : i));
    if (is_matrix()) return conform(matrix_of(fields), request_.type, {});
    Array table =
        dtype_.tag() == LAM_TAG_TUPLE ? tuple_of({rows_}, fields) : record_of({rows_}, fields);
    // The members have their types already, and `...` may stand for any of the columns.
    const bool partial = dtype_.is(LAM_TYPE_VARIADIC);
    if (!partial && (!whole || request_.type || dtype_.optional())) {
      return conform(table, request_.type, request_.dtype);
    }
    const Type& type = request_.type;
    if (type && (type.ndim() != 1 || (type.tag() == LAM_TAG_FIXED_DIM && type.extent() != rows_))) {
      fail(LAM_ERROR_VALUE, "the type is {}, but the file has a table of {} rows", type.str(),
           rows_);
    }
    return table;
  }

  Array matrix_of(const std::vector<lamina::Column>& fields) const {
    if (fields.size() == 1 && request_.type.ndim() == 1) return fields[0].values;
    const Array matrix = Array::empty(dtype_, {rows_, std::ssize(fields)});
    for (size_t i = 0; i < fields.size(); ++i) matrix(Slice{}, i).assign(fields[i].values);
    return matrix;
  }

  const Text& text_;
  const Request& request_;
  Type dtype_;
  Dialect dialect_;
  Layout layout_;
  size_t width_ = 0;
  std::vector<Chunk> chunks_;
  int64_t rows_ = 0;
  std::vector<Column> columns_;
  std::vector<size_t> members_;  // the column of each member of the dtype
  std::mutex mutex_;
};

/// A `Delimiter` of 0 is detected.
template <char Delimiter>
Array load(Input input, const Request& request) {
  const Text text(std::move(input), request.settings, true);
  return Loader(text, request, Delimiter).load();
}

template <char Delimiter>
void save_with(const Array& array, Output& output, const Request& request) {
  save(array, output, request, Delimiter);
}

}  // namespace
}  // namespace lamina::files::csv

namespace lamina::files {

const Format kCsv{format_info("csv", ".csv", "comma-separated values, and their kin: a table"),
                  csv::kSettings,
                  looks_like_text,
                  csv::load<0>,
                  csv::save_with<','>,
                  true};

const Format kTsv{format_info("tsv", ".tsv .tab", "tab-separated values: a table"),
                  csv::kSettings,
                  nullptr,
                  csv::load<'\t'>,
                  csv::save_with<'\t'>,
                  true};

}  // namespace lamina::files
