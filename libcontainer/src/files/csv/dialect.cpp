#include "files/csv/dialect.hpp"

#include <algorithm>

#include "files/ascii.hpp"
#include "lamina/support/caret.hpp"

namespace lamina::files::csv {
namespace {

char read_delimiter(std::string_view text) {
  if (text == "\\t" || equals_any_case(text, "tab")) return '\t';
  constexpr std::string_view kTaken = "\"'\r\n.+-";
  if (text.size() != 1 || !is_ascii(text[0]) || is_letter(text[0]) || is_digit(text[0]) ||
      kTaken.find(text[0]) != std::string_view::npos) {
    fail(LAM_ERROR_VALUE, "the option delimiter takes 'tab' or one character such as ';', not '{}'",
         excerpt(text));
  }
  return text[0];
}

}  // namespace

MissingWords::MissingWords(std::optional<std::string_view> given) : given_(given.has_value()) {
  for (std::string_view rest = given.value_or("NA,N/A,n/a,null,NULL,#N/A,<NA>,\\N");
       !rest.empty();) {
    const size_t size = std::min(rest.find(','), rest.size());
    const std::string_view word = trimmed(rest.substr(0, size));
    rest.remove_prefix(std::min(size + 1, rest.size()));
    if (word.empty()) continue;
    words_.push_back(word);
    initials_.set(static_cast<uint8_t>(word[0]));
    longest_ = std::max(longest_, word.size());
    numeric_ = numeric_ || std::any_of(word.begin(), word.end(), is_digit);
  }
}

bool MissingWords::search(std::string_view text) const {
  return std::find(words_.begin(), words_.end(), text) != words_.end();
}

Dialect::Dialect(const Settings& settings)
    : thousands(settings.text("thousands")),
      accounting(settings.flag("accounting")),
      missing(settings.text("missing")),
      formula_guard(settings.flag("formula_guard").value_or(true)) {
  if (const auto text = settings.text("delimiter")) delimiter = read_delimiter(*text);
  if (const auto mark = settings.choice("decimal", {".", ","})) decimal = *mark == 0 ? '.' : ',';
  if (const auto quotes = settings.choice("quotes", {"text", "value", "none"})) {
    quotes_mean_text = *quotes == 0;
    has_quotes = *quotes != 2;
  }
  if (!thousands) return;
  if (equals_any_case(*thousands, "none")) thousands = "";
  if (std::any_of(thousands->begin(), thousands->end(), is_digit) ||
      *thousands == std::string_view(&decimal, 1)) {
    fail(LAM_ERROR_VALUE, "the option thousands can be neither a digit nor the decimal mark");
  }
  if (*thousands == ",") decimal = '.';
  if (*thousands == ".") decimal = ',';
}

}  // namespace lamina::files::csv
