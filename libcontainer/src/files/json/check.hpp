// A slow, plain reading of JSON that says what is wrong and where, which simdjson cannot.
#pragma once

#include <string_view>

#include "files/text.hpp"

namespace lamina::files::json {

/// Throws the first fault of `document`, a part of the text, and returns if it has none. With
/// `lines`, the document is JSON Lines.
void check_document(const Text& text, std::string_view document, bool lines);

/// The character that ends the lines of JSON Lines.
inline char line_end(std::string_view document) {
  return document.find('\n') != std::string_view::npos ? '\n' : '\r';
}

/// The words for floats that JSON lacks, as Python and JavaScript spell them.
inline constexpr std::string_view kNaN = "NaN";
inline constexpr std::string_view kInfinity = "Infinity";
inline constexpr std::string_view kMinusInfinity = "-Infinity";

/// The keys of the objects that stand for a complex number and for bytes.
inline constexpr std::string_view kRealKey = "real";
inline constexpr std::string_view kImaginaryKey = "imag";
inline constexpr std::string_view kBytesKey = "base64";
inline constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace lamina::files::json
