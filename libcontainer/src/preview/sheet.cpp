// Laying a sheet out, as text or as HTML.
#include "preview/sheet.hpp"

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cwchar>

#include "lamina/support/format.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::previews {
namespace {

/// Text that is safe to show, with the number of terminal cells that it takes.
struct Shown {
  std::string text;
  int64_t width = 0;
};

/// Whether this moves the cursor or reorders the text around it.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x61C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

/// Null if the system has none.
locale_t utf8_locale() {
  static const locale_t locale = [] {
    errno = 0;
    const locale_t made = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (made == nullptr && errno == ENOMEM) throw std::bad_alloc();
    return made;
  }();
  return locale;
}

/// Escapes and measures text. The C library knows the widths of characters, but tells them only in
/// a UTF-8 locale, so this gives the calling thread one for as long as it lives.
class Typesetter {
 public:
  Typesetter() : previous_(uselocale(utf8_locale())) {}
  Typesetter(const Typesetter&) = delete;
  Typesetter& operator=(const Typesetter&) = delete;
  ~Typesetter() { uselocale(previous_); }

  /// One line, cut to the limit.
  Shown line(std::string_view text, int64_t limit = INT64_MAX) const {
    Shown shown;
    size_t fitting_size = 0;  // of the part that leaves room for an ellipsis
    int64_t fitting_width = 0;
    for (size_t position = 0; position < text.size();) {
      position += append_character(shown, text, position);
      if (shown.width > limit) {
        return {shown.text.substr(0, fitting_size).append(kEllipsis), fitting_width + 1};
      }
      if (shown.width < limit) {
        fitting_size = shown.text.size();
        fitting_width = shown.width;
      }
    }
    return shown;
  }

  /// Text whose line breaks are the layout's own.
  std::string lines(std::string_view text) const {
    std::string out;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
      out += line(text.substr(0, end)).text + '\n';
      text.remove_prefix(end + 1);
    }
    return out + line(text).text;
  }

 private:
  static size_t append_character(Shown& shown, std::string_view text, size_t position) {
    char32_t code = 0;
    const size_t size = decode_utf8(text, position, code);
    if (size != 0 && !is_control(code)) {
      const int width = wcwidth(static_cast<wchar_t>(code));
      shown.text += text.substr(position, size);
      shown.width += width < 0 ? 1 : width;
      return size;
    }
    const std::string escape =
        size == 0      ? fmt::format("\\x{:02x}", static_cast<uint8_t>(text[position]))
        : code == '\n' ? "\\n"
        : code == '\r' ? "\\r"
        : code == '\t' ? "\\t"
                       : fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    shown.text += escape;
    shown.width += std::ssize(escape);
    return std::max<size_t>(size, 1);
  }

  locale_t previous_;
};

/// A type can be far longer than anyone would read, so it is cut unless nothing is.
std::string heading(const Typesetter& typesetter, const Sheet& sheet, int64_t cell_width) {
  return typesetter.line(sheet.type, std::max<int64_t>(cell_width, 2000)).text;
}

// ---- Text ----

/// Breaks after commas.
std::string wrap(const Typesetter& typesetter, std::string_view text, int64_t width) {
  constexpr std::string_view kBreak = "\n  ";
  std::string out;
  for (int64_t used = 0; !text.empty();) {
    const std::string_view part = text.substr(0, std::min(text.find(", "), text.size() - 1) + 1);
    const int64_t needed = typesetter.line(part).width;
    if (used != 0) {
      const bool fits = used + 1 + needed <= width;
      out += fits ? " " : kBreak;
      used = fits ? used + 1 : std::ssize(kBreak) - 1;
    }
    out += part;
    used += needed;
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return out;
}

void pad(Shown& cell, int64_t count, bool on_left) {
  cell.text.insert(on_left ? 0 : cell.text.size(), static_cast<size_t>(count), ' ');
  cell.width += count;
}

/// Pads numbers on the right until their decimal points are in line.
void align_points(std::vector<Shown>& cells, size_t first) {
  const auto fraction = [](const Shown& cell) {
    const size_t point = cell.text.find('.');
    return point == std::string::npos ? 0 : cell.width - static_cast<int64_t>(point);
  };
  int64_t longest = 0;
  for (size_t i = first; i < cells.size(); ++i) longest = std::max(longest, fraction(cells[i]));
  for (size_t i = first; i < cells.size(); ++i) {
    if (fraction(cells[i]) != 0) pad(cells[i], longest - fraction(cells[i]), false);
  }
}

/// A column's cells, all of one width, with a rule under the header.
std::vector<Shown> set_column(const Typesetter& typesetter, const Sheet::Column& column,
                              size_t header_rows, int64_t cell_width) {
  std::vector<Shown> cells;
  for (const std::string& cell : column.cells) {
    // Cutting a number could drop its exponent.
    const bool whole = column.numeric && cells.size() >= header_rows;
    cells.push_back(typesetter.line(cell, whole ? INT64_MAX : cell_width));
  }
  if (column.numeric) align_points(cells, header_rows);
  int64_t width = 0;
  for (const Shown& cell : cells) width = std::max(width, cell.width);
  for (Shown& cell : cells) pad(cell, width - cell.width, column.numeric);
  cells.insert(cells.begin() + static_cast<ptrdiff_t>(header_rows),
               {std::string(static_cast<size_t>(width), '-'), width});
  return cells;
}

void append_text_table(std::string& out, const Typesetter& typesetter, const Sheet& sheet,
                       int64_t width, int64_t cell_width) {
  constexpr std::string_view kGap = "  ";
  std::vector<std::vector<Shown>> columns;
  for (const Sheet::Column& column : sheet.columns) {
    columns.push_back(set_column(typesetter, column, sheet.header_rows, cell_width));
  }
  // Columns that do not fit go to a further block, which has the rows' labels again.
  const std::vector<Shown>& labels = columns.front();
  for (size_t first = 1, end = 1; first < columns.size(); first = end) {
    for (int64_t used = labels.front().width; end < columns.size(); ++end) {
      used += std::ssize(kGap) + columns[end].front().width;
      if (used > width && end > first) break;
    }
    out += '\n';
    for (size_t row = 0; row < labels.size(); ++row) {
      std::string line = labels[row].text;
      for (size_t i = first; i < end; ++i) line.append(kGap).append(columns[i][row].text);
      out.append("\n").append(line, 0, line.find_last_not_of(' ') + 1);
    }
  }
}

// ---- HTML ----

void append_element(std::string& out, std::string_view tag, std::string_view attributes,
                    std::string_view text) {
  out += fmt::format("<{}{}>", tag, attributes);
  for (const char c : text) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      case '\'': out += "&#39;"; break;
      default: out += c;
    }
  }
  out += fmt::format("</{}>", tag);
}

void append_html_rows(std::string& out, const Typesetter& typesetter, const Sheet& sheet,
                      size_t first, size_t end, int64_t cell_width) {
  for (size_t row = first; row < end; ++row) {
    out += "<tr>";
    for (const Sheet::Column& column : sheet.columns) {
      const bool header = row < sheet.header_rows;
      append_element(
          out, header || &column == &sheet.columns.front() ? "th" : "td",
          column.numeric ? " style=\"text-align:right\"" : " style=\"text-align:left\"",
          typesetter.line(column.cells[row], column.numeric && !header ? INT64_MAX : cell_width)
              .text);
    }
    out += "</tr>\n";
  }
}

}  // namespace

std::string to_text(const Sheet& sheet, int64_t width, int64_t cell_width) {
  const Typesetter typesetter;
  std::string out = wrap(typesetter, heading(typesetter, sheet, cell_width), width);
  if (sheet.columns.empty()) {
    out.append("\n\n").append(typesetter.lines(sheet.nested));
  } else {
    append_text_table(out, typesetter, sheet, width, cell_width);
  }
  if (!sheet.note.empty()) {
    out.append("\n\n").append(wrap(typesetter, typesetter.line(sheet.note).text, width));
  }
  return out;
}

std::string to_html(const Sheet& sheet, int64_t cell_width) {
  const Typesetter typesetter;
  // Notebooks would typeset what lies between two dollar signs, but for the inner classes.
  std::string out = "<div class=\"lamina\"><div class=\"tex2jax_ignore mathjax_ignore\">\n";
  append_element(out, "code", "", heading(typesetter, sheet, cell_width));
  if (sheet.columns.empty()) {
    append_element(out, "pre", "", typesetter.lines(sheet.nested));
  } else {
    out += "\n<table>\n<thead>\n";
    append_html_rows(out, typesetter, sheet, 0, sheet.header_rows, cell_width);
    out += "</thead>\n<tbody>\n";
    append_html_rows(out, typesetter, sheet, sheet.header_rows, sheet.columns.front().cells.size(),
                     cell_width);
    out += "</tbody>\n</table>";
  }
  if (!sheet.note.empty()) append_element(out, "p", "", typesetter.line(sheet.note).text);
  return out + "\n</div></div>";
}

}  // namespace lamina::previews
