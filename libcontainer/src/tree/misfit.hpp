// Errors that learn their place in a value as they travel out of it.
#pragma once

#include <string>
#include <string_view>

#include "lamina/support/guard.hpp"
#include "lamina/type.hpp"

namespace lamina::core {

/// At most `limit` bytes, ending where a character does.
std::string_view head(std::string_view text, size_t limit);

/// A string literal in these quotes, with control characters escaped. Bytes past ASCII are escaped
/// too if the text is `binary`.
std::string quoted(std::string_view text, char quote = '"', bool binary = false);

/// A type or a text for a message: cut short if it is long.
std::string brief(const Type& type);
std::string brief(std::string_view text);

/// An error, and the keys that lead to the value at fault.
class Misfit : public Error {
 public:
  Misfit(const Error& cause, std::string path);

  const Error& cause() const { return cause_; }
  const std::string& path() const { return path_; }

 private:
  Error cause_;
  std::string path_;
};

/// Throws the Error being handled again, with `key` in front of its place.
[[noreturn]] void rethrow_under(const std::string& key);

/// Runs `body` on the items of a list. `index()` says which one failed.
void under_index(const auto& index, const auto& body) {
  try {
    body();
  } catch (const Error&) {
    rethrow_under(std::to_string(index()));
  }
}

/// Runs `body` on a member of a tuple, record or union.
void under_member(const Type& parent, size_t position, const auto& body) {
  try {
    body();
  } catch (const Error&) {
    const auto member = static_cast<int64_t>(position);
    rethrow_under(parent.tag() == LAM_TAG_TUPLE ? std::to_string(member)
                                                : brief(parent.child_name(member)));
  }
}

}  // namespace lamina::core
