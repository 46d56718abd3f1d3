#include "files/json/save.hpp"

#include <cmath>

#include "files/json/check.hpp"
#include "files/text_writer.hpp"
#include "lamina/reader.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::files::json {
namespace {

enum class NonFinite : uint8_t { kWord, kString, kNull, kError };

NonFinite nonfinite_rule(const Request& request) {
  return static_cast<NonFinite>(
      request.settings.choice(kNonFiniteSetting.name, {"word", "string", "null", "error"})
          .value_or(0));
}

class Writer {
 public:
  Writer(const Array& array, NonFinite nonfinite, TextBuffer& out)
      : reader_(array), nonfinite_(nonfinite), out_(out) {}

  void write_value() { write_event(reader_.next(), {}); }

  /// The items of a list, without its brackets.
  void write_items(std::string_view separator) { write_items(reader_.next().count, separator); }

 private:
  void write_items(int64_t count, std::string_view separator) {
    for (int64_t done = 0; done < count;) {
      if (done > 0) out_.add(separator);
      done += write_event(reader_.next(), separator);
      out_.drain_if_full();
    }
  }

  /// Returns how many values the event was. The depth of types bounds the recursion.
  int64_t write_event(const lam_event& event, std::string_view separator) {
    const std::string_view data(static_cast<const char*>(event.data), event.size);
    switch (event.kind) {
      case LAM_EVENT_LIST:
      case LAM_EVENT_TUPLE:
        out_.add('[');
        write_items(event.count, ", ");
        out_.add(']');
        return 1;
      case LAM_EVENT_RECORD: write_record(event.type, event.count); return 1;
      case LAM_EVENT_UNION: write_value(); return 1;
      case LAM_EVENT_MISSING: out_.add("null"); return 1;
      case LAM_EVENT_STRING: write_string(data); return 1;
      case LAM_EVENT_BYTES: write_bytes(data); return 1;
      default:
        for (int64_t i = 0; i < event.count; ++i) {
          if (i > 0) out_.add(separator);
          write_number(event, i);
          out_.drain_if_full();
        }
        return event.count;
    }
  }

  void write_record(const lam_type* type, int64_t count) {
    out_.add('{');
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0) out_.add(", ");
      size_t size = 0;
      const char* name = lam_type_child_name(type, i, &size);
      write_key({name, size});
      write_value();
    }
    out_.add('}');
  }

  void write_key(std::string_view name) {
    write_string(name);
    out_.add(": ");
  }

  void write_number(const lam_event& event, int64_t i) {
    const auto* reals = static_cast<const double*>(event.data);
    if (event.present != nullptr && event.present[i] == 0) {
      out_.add("null");
    } else if (event.kind == LAM_EVENT_BOOLS) {
      out_.add(static_cast<const uint8_t*>(event.data)[i] != 0 ? "true" : "false");
    } else if (event.kind == LAM_EVENT_INTS) {
      out_.add_integer(static_cast<const int64_t*>(event.data)[i]);
    } else if (event.kind == LAM_EVENT_UINTS) {
      out_.add_integer(static_cast<const uint64_t*>(event.data)[i]);
    } else if (event.kind == LAM_EVENT_FLOATS) {
      write_float(reals[i], event.type);
    } else {
      out_.add('{');
      write_key(kRealKey);
      write_float(reals[2 * i], event.type);
      out_.add(", ");
      write_key(kImaginaryKey);
      write_float(reals[2 * i + 1], event.type);
      out_.add('}');
    }
  }

  void write_float(double value, const lam_type* type) {
    if (std::isfinite(value)) {
      out_.add(FloatText(value, type).view());
      return;
    }
    std::string_view word = value < 0 ? kMinusInfinity : kInfinity;
    if (std::isnan(value)) word = kNaN;
    switch (nonfinite_) {
      case NonFinite::kWord: out_.add(word); break;
      case NonFinite::kString: write_string(word); break;
      case NonFinite::kNull: out_.add("null"); break;
      case NonFinite::kError:
        fail(LAM_ERROR_VALUE, "strict JSON has no {}; the option nonfinite can allow it", word);
    }
  }

  void write_string(std::string_view text) {
    constexpr std::string_view kMeanings = "\"\\\b\f\n\r\t";
    constexpr std::string_view kLetters = "\"\\bfnrt";
    out_.add('"');
    size_t copied = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') continue;
      out_.add(text.substr(copied, i - copied));
      copied = i + 1;
      out_.add('\\');
      if (const size_t found = kMeanings.find(c); found != std::string_view::npos) {
        out_.add(kLetters[found]);
      } else {
        out_.add(fmt::format("u{:04x}", int{c}));
      }
    }
    out_.add(text.substr(copied));
    out_.add('"');
  }

  void write_bytes(std::string_view bytes) {
    out_.add('{');
    write_key(kBytesKey);
    out_.add('"');
    for (size_t start = 0; start < bytes.size(); start += 3) {
      const std::string_view group = bytes.substr(start, 3);
      uint32_t bits = 0;
      for (size_t i = 0; i < group.size(); ++i) {
        bits |= uint32_t{static_cast<uint8_t>(group[i])} << (16 - 8 * i);
      }
      for (size_t i = 0; i < 4; ++i) {
        out_.add(i <= group.size() ? kBase64Digits[(bits >> (18 - 6 * i)) & 63] : '=');
      }
    }
    out_.add("\"}");
  }

  Reader reader_;
  NonFinite nonfinite_;
  TextBuffer& out_;
};

}  // namespace

void save_document(const Array& array, Output& output, const Request& request) {
  const NonFinite nonfinite = nonfinite_rule(request);
  if (row_count(array) < 0) {
    TextBuffer text(&output);
    Writer(array, nonfinite, text).write_value();
    text.drain(output);
  } else {
    output.write("[");
    write_rows(array, output, [&](const Array& rows, int64_t first, TextBuffer& text) {
      if (first > 0) text.add(", ");
      Writer(rows, nonfinite, text).write_items(", ");
    });
    output.write("]");
  }
  output.write("\n");
}

void save_lines(const Array& array, Output& output, const Request& request) {
  const NonFinite nonfinite = nonfinite_rule(request);
  if (row_count(array) < 0) {
    fail(LAM_ERROR_TYPE, "JSON Lines holds a list, not a value of type {}; save it as json",
         array.pattern().str());
  }
  write_rows(array, output, [&](const Array& rows, int64_t /*first*/, TextBuffer& text) {
    Writer(rows, nonfinite, text).write_items("\n");
    text.add('\n');
  });
}

}  // namespace lamina::files::json
