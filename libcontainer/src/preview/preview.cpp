// Choosing what a preview shows.
#include "lamina/preview.h"

#include <algorithm>

#include "exchange/column.hpp"
#include "lamina/reader.hpp"
#include "lamina/support/checked.hpp"
#include "lamina/support/guard.hpp"
#include "preview/sheet.hpp"

namespace lamina::previews {
namespace {

constexpr int64_t kGap = -1;
/// The values of a nested preview, for each row that a table would have; and those of one cell.
constexpr int64_t kValuesPerRow = 5;
constexpr int64_t kValuesPerCell = 10;

/// The options, with defaults filled in and INT64_MAX for no limit.
lam_preview_options resolve(lam_preview_options options) {
  const auto limit = [](int64_t& value, int64_t fallback, const char* name) {
    if (value < -1) fail(LAM_ERROR_VALUE, "a preview's {} cannot be {}", name, value);
    value = value == 0 ? fallback : value == -1 ? INT64_MAX : value;
  };
  limit(options.rows, 20, "rows");
  limit(options.columns, 30, "columns");
  limit(options.cell_width, 40, "cell_width");
  limit(options.width, 100, "width");
  if (options.form != LAM_PREVIEW_TEXT && options.form != LAM_PREVIEW_HTML) {
    fail(LAM_ERROR_VALUE, "{} is no form of preview", options.form);
  }
  if (options.dialect != LAM_DIALECT_PLAIN && options.dialect != LAM_DIALECT_PYTHON) {
    fail(LAM_ERROR_VALUE, "{} is no dialect", options.dialect);
  }
  return options;
}

/// The first and last of `count` positions, with kGap for those between.
std::vector<int64_t> choose(int64_t count, int64_t limit) {
  std::vector<int64_t> positions;
  positions.reserve(static_cast<size_t>(std::min(count, limit)));
  const int64_t head = count <= limit ? count : ceil_div(limit, 2);
  for (int64_t i = 0; i < head; ++i) positions.push_back(i);
  if (count > limit) {
    positions.push_back(kGap);
    for (int64_t i = count - limit / 2; i < count; ++i) positions.push_back(i);
  }
  return positions;
}

/// At any depth.
int64_t count_missing(const Array& array) {
  const Type type = array.pattern();
  if (!type.is(LAM_TYPE_HAS_OPTIONAL) && type.dtype().tag() != LAM_TAG_CATEGORICAL) return 0;
  int64_t count = 0;
  Reader reader(array);
  for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
       event = &reader.next()) {
    if (event->kind == LAM_EVENT_MISSING) {
      ++count;
    } else if (event->kind >= LAM_EVENT_BOOLS && event->present != nullptr) {
      count += std::count(event->present, event->present + event->count, 0);
    }
  }
  return count;
}

bool has_fields(const Type& type) {
  return (type.tag() == LAM_TAG_RECORD || type.tag() == LAM_TAG_TUPLE) && type.child_count() != 0;
}

std::string field_name(const Type& type, int64_t position) {
  return type.tag() == LAM_TAG_RECORD ? std::string(type.child_name(position))
                                      : std::to_string(position);
}

/// In all, and for each field that has any.
std::string missing_note(const Array& array) {
  const Type dtype = array.dtype();
  std::string note;
  if (array.is(LAM_ARRAY_RECTANGULAR) && has_fields(dtype)) {
    for (int64_t i = 0; i < dtype.child_count(); ++i) {
      if (const int64_t count = count_missing(array[Key::field(i)]); count != 0) {
        note += fmt::format("{}{} in {}", note.empty() ? "" : ", ", count, field_name(dtype, i));
      }
    }
  } else if (const int64_t count = count_missing(array); count != 0) {
    note = std::to_string(count);
  }
  return "missing: " + (note.empty() ? "none" : note);
}

class Composer {
 public:
  explicit Composer(const lam_preview_options& options) : options_(options) {}

  Sheet compose(const Array& array) && {
    sheet_.type = array.pattern().str();
    const bool rectangular = array.is(LAM_ARRAY_RECTANGULAR);
    if (rectangular && array.ndim() == 1 && has_fields(array.dtype())) {
      table(array, array.dtype().child_count());
    } else if (rectangular && array.ndim() == 2 && array.shape()[1] != 0 &&
               !has_optional_rows(array)) {
      table(array, array.shape()[1]);
    } else {
      const bool all = options_.rows > INT64_MAX / kValuesPerRow;
      sheet_.nested = print(array, all ? -1 : options_.rows * kValuesPerRow,
                            options_.width == INT64_MAX ? 0 : options_.width);
    }
    if (options_.count_missing != 0) sheet_.note = missing_note(array);
    return std::move(sheet_);
  }

 private:
  static bool has_optional_rows(const Array& matrix) {
    lam_bool optional = 0;
    lam_array_dim_tag(matrix.get(), 1, &optional);
    return optional != 0;
  }

  void table(const Array& array, int64_t column_count) {
    const bool matrix = array.ndim() == 2;
    const std::vector<int64_t> rows = choose(array.length(), options_.rows);
    sheet_.header_rows = matrix ? 1 : 2;

    Sheet::Column labels{std::vector<std::string>(sheet_.header_rows), true};
    for (const int64_t row : rows) {
      labels.cells.push_back(row == kGap ? std::string(kEllipsis) : std::to_string(row));
    }
    sheet_.columns.push_back(std::move(labels));

    for (const int64_t position : choose(column_count, options_.columns)) {
      Sheet::Column& column = sheet_.columns.emplace_back();
      if (position == kGap) {
        column.cells.assign(sheet_.header_rows + rows.size(), std::string(kEllipsis));
        continue;
      }
      const Array values = matrix ? array(Slice{}, position) : array[Key::field(position)];
      column.numeric = values.ndim() == 1 && exchange::is_number(values.dtype());
      if (matrix) {
        column.cells = {std::to_string(position)};
      } else {
        column.cells = {field_name(array.dtype(), position), array.dtype().child(position).str()};
      }
      for (const int64_t row : rows) {
        column.cells.push_back(row == kGap ? std::string(kEllipsis) : cell(values[row]));
      }
    }
  }

  /// Text goes without quotes, unless it could then be taken for something else.
  std::string cell(const Array& value) const {
    if (value.ndim() == 0) {
      Reader reader(value);
      if (const lam_event& event = reader.next();
          event.kind == LAM_EVENT_STRING && event.size != 0) {
        const std::string_view text(static_cast<const char*>(event.data), event.size);
        const std::string_view missing = options_.dialect == LAM_DIALECT_PYTHON ? "None" : "null";
        if (text != missing && text.front() != ' ' && text.back() != ' ' && text.front() != '"' &&
            text.front() != '\'') {
          return std::string(text);
        }
      }
    }
    return print(value, options_.cell_width == INT64_MAX ? -1 : kValuesPerCell, 0);
  }

  std::string print(const Array& value, int64_t limit, int64_t width) const {
    auto options = default_options<lam_print_options>();
    options.dialect = options_.dialect;
    options.limit = limit;
    options.width = width;
    return value.str(&options);
  }

  lam_preview_options options_;
  Sheet sheet_;
};

}  // namespace
}  // namespace lamina::previews

lam_error* lam_array_preview(const lam_array* array, const lam_preview_options* given,
                             lam_string** out) {
  using namespace lamina;
  using namespace lamina::previews;
  return produce_string(out, [&] {
    const lam_preview_options options = resolve(read_options(given));
    const Sheet sheet = Composer(options).compose(Array::borrow(required_handle(array, "array")));
    return options.form == LAM_PREVIEW_HTML ? to_html(sheet, options.cell_width)
                                            : to_text(sheet, options.width, options.cell_width);
  });
}
