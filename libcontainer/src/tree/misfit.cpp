#include "tree/misfit.hpp"

namespace lamina::core {

std::string_view head(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && (static_cast<uint8_t>(text[limit]) & 0xC0) == 0x80) --limit;
  return text.substr(0, limit);
}

std::string quoted(std::string_view text, char quote, bool binary) {
  std::string result(1, quote);
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const auto byte = static_cast<uint8_t>(letter);
    // U+0080 to U+009F are controls too, and some terminals obey them.
    const bool high_control =
        !binary && byte == 0xC2 && i + 1 < text.size() && static_cast<uint8_t>(text[i + 1]) < 0xA0;
    if (letter == quote || letter == '\\') {
      result += {'\\', letter};
    } else if (letter == '\n' || letter == '\r' || letter == '\t') {
      result += {'\\', letter == '\n' ? 'n' : letter == '\r' ? 'r' : 't'};
    } else if (byte < 0x20 || byte == 0x7F || high_control || (binary && byte > 0x7F)) {
      const auto code = high_control ? static_cast<uint8_t>(text[++i]) : byte;
      const bool json = quote == '"' && !binary;
      result += json ? fmt::format("\\u{:04x}", code) : fmt::format("\\x{:02x}", code);
    } else {
      result += letter;
    }
  }
  return result + quote;
}

std::string brief(const Type& type) {
  const std::string text = type.str();
  const std::string_view shown = head(text, 200);
  return shown.size() == text.size() ? text : std::string(shown) + "...";
}

std::string brief(std::string_view text) {
  const std::string_view shown = head(text, 60);
  return quoted(shown) + (shown.size() == text.size() ? "" : "...");
}

Misfit::Misfit(const Error& cause, std::string path)
    : Error(cause.kind(), fmt::format("{}, at {}", cause.what(), path), cause.code()),
      cause_(cause),
      path_(std::move(path)) {}

void rethrow_under(const std::string& key) {
  try {
    throw;
  } catch (const Misfit& inner) {
    throw Misfit(inner.cause(), fmt::format("[{}]{}", key, inner.path()));
  } catch (const Error& cause) {
    throw Misfit(cause, fmt::format("[{}]", key));
  }
}

}  // namespace lamina::core
