#include "exchange/values.hpp"

#include "lamina/reader.hpp"

namespace lamina::test {
namespace {

std::string number(const lam_event& event, int64_t i) {
  if (event.present != nullptr && event.present[i] == 0) return "null";
  const auto* reals = static_cast<const double*>(event.data);
  switch (event.kind) {
    case LAM_EVENT_BOOLS: return static_cast<const uint8_t*>(event.data)[i] != 0 ? "true" : "false";
    case LAM_EVENT_INTS: return std::to_string(static_cast<const int64_t*>(event.data)[i]);
    case LAM_EVENT_UINTS: return std::to_string(static_cast<const uint64_t*>(event.data)[i]);
    case LAM_EVENT_FLOATS: return std::to_string(reals[i]);
    default: return std::to_string(reals[2 * i]) + "+" + std::to_string(reals[2 * i + 1]) + "i";
  }
}

/// Appends the next event's values, and returns how many they are.
int64_t append(Reader& reader, std::string& text, bool names) {
  const lam_event event = reader.next();
  if (event.kind >= LAM_EVENT_BOOLS) {
    for (int64_t i = 0; i < event.count; ++i) text += number(event, i) + " ";
    return event.count;
  }
  if (event.kind == LAM_EVENT_MISSING) {
    text += "null ";
  } else if (event.kind >= LAM_EVENT_UNION) {
    text += "'" + std::string(std::string_view(static_cast<const char*>(event.data), event.size));
    text += "' ";
    if (event.kind == LAM_EVENT_UNION) append(reader, text, names);
  } else {
    text += event.kind == LAM_EVENT_LIST ? "[" : "(";
    for (int64_t i = 0; i < event.count;) {
      if (names && event.kind == LAM_EVENT_RECORD) {
        text += std::string(Type::borrow(event.type).child_name(i)) + "=";
      }
      i += append(reader, text, names);
    }
    text += event.kind == LAM_EVENT_LIST ? "] " : ") ";
  }
  return 1;
}

}  // namespace

std::string values_of(const Array& array, bool names) {
  Reader reader(array);
  std::string text;
  append(reader, text, names);
  return text;
}

}  // namespace lamina::test
