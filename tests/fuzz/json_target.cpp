// JSON and the builder behind it, held against nlohmann's parser.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "fuzz/file_input.hpp"
#include "support/random_array.hpp"

namespace lamina::fuzz {
namespace {

using Json = nlohmann::json;

/// Whether inference may make this tree of the value. It adds missing fields and unions.
bool stands_for(const Tree& tree, const Json& value) {
  switch (tree.kind) {
    case LAM_EVENT_UNION: return stands_for(tree.items[0], value);
    case LAM_EVENT_MISSING: return value.is_null();
    case LAM_EVENT_STRING: return value.is_string() && value.get<std::string>() == tree.text;
    case LAM_EVENT_BOOLS: return value.is_boolean() && value.get<bool>() == (tree.integer != 0);
    case LAM_EVENT_FLOATS: return value.is_number() && value.get<double>() == tree.real;
    case LAM_EVENT_LIST:
      return value.is_array() && std::equal(tree.items.begin(), tree.items.end(), value.begin(),
                                            value.end(), stands_for);
    case LAM_EVENT_RECORD: {
      size_t found = 0;
      for (const Tree& field : tree.items) {
        const bool present = value.contains(field.name);
        found += present ? 1 : 0;
        if (!stands_for(field, present ? value[field.name] : Json())) return false;
      }
      return value.is_object() && found == value.size();
    }
    default: return value.is_number_integer() && value.get<int64_t>() == tree.integer;
  }
}

void check_against_peer(const FileInput& file, const std::string& text) {
  if (file.is_typed() || !file.options.settings.empty() || file.options.format != "json") return;
  // The peer knows neither these words nor UTF-16, and takes a NUL for the end.
  if (contains(text, "NaN") || contains(text, "Infinity") || contains(text, kNul)) return;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return;
  try {
    const Tree tree = tree_of(file.load(text));
    const Json value = Json::parse(text, nullptr, false);
    expect(!value.is_discarded(), "what loads is JSON");
    expect(stands_for(tree, value), "the values are those that the peer reads");
  } catch (const Error& error) {
    expect(error.kind() != LAM_ERROR_SYNTAX || !Json::accept(text), "JSON is no syntax error",
           error.what());
  }
}

/// The byte 1 stands for a tab. Up to three then grow so long that the text is cut into pieces.
std::string with_tabs(std::string_view content, size_t width) {
  std::string text(take_until(content, "\x01"));
  for (int count = 0; !content.empty(); ++count) {
    text.append(count < 3 ? width : 1, '\t').append(take_until(content, "\x01"));
  }
  return text;
}

void run(std::string_view input) {
  const FileInput file(input, "json");
  const std::string text = with_tabs(file.content, 1);
  const auto array = file.try_load(text);
  check_against_peer(file, text);
  const bool is_json = file.options.format == "json" || file.options.format == "jsonl";
  if (text != file.content && is_json && file.options.settings.empty() && !contains(text, kNul) &&
      !text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) {
    const auto pieces = file.try_load(with_tabs(file.content, (256 << 10) + 1));
    expect(pieces.has_value() == array.has_value(), "white space makes no file good or bad");
    if (array) expect_same(*array, *pieces, "white space changes no value");
  }
  if (!array) return;
  check_array(*array);
  if (!is_json || file.is_typed()) return;
  const FileOptions plain{.format = file.options.format};
  const std::string saved = save_bytes(*array, plain);
  expect(save_bytes(load_bytes(saved, plain), plain) == saved, "JSON reads back", saved);
}

Inputs seeds() {
  Inputs inputs{
      R"([{"a": 1, "b": "\u00e9\ud83d\ude00\n"}, {"b": null, "c": [1.5e3, NaN, -Infinity]}])",
      R"({"g": [[[1, 2]], [[[3.5, 4]]], true, "x", {}, [], 18446744073709551615]})",
      "[{\"a\": 1, \"b\": \"x\"}\x01, {\"a\": 2.5, \"c\": true}\x01, {\"b\": null}]",
      "{\"k\": [[1]\x01, [2, 3]\x01, null], \"m\": {\"x\": 1\x01, \"y\": 2}}",
      "%format=jsonl\n{\"a\": 1}\x01\n{\"a\": [2]}\x01\n\n{\"b\": \"x\"}\n",
      "%format=\n{\"a\": 1}\n{\"a\": 2}\n"};
  test::RandomArrays random(5);
  for (int i = 0; i < 300; ++i) {
    const Array array = random.array();
    const std::string format = i % 5 == 0 ? "jsonl" : "json";
    const auto text = attempt([&] { return save_bytes(array, {.format = format}); });
    if (!text || text->size() > 600) continue;
    const std::string types[] = {"", "%type=" + array.pattern().str() + "\n",
                                 "%dtype=" + array.dtype().str() + "\n"};
    inputs.push_back((format == "jsonl" ? "%format=jsonl\n" : "") + types[i % 3] + *text);
  }
  return inputs;
}

}  // namespace

const Target json{run, seeds};

}  // namespace lamina::fuzz
