#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "files/text_files.hpp"
#include "lamina/builder.hpp"
#include "lamina/reader.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_literals;

namespace {

using Json = nlohmann::json;

Array json(std::string_view bytes, std::string_view type = {}) {
  return load_bytes(bytes, {.format = "json", .type = type.empty() ? Type() : Type(type)});
}

Array lines(std::string_view bytes) { return load_bytes(bytes, {.format = "jsonl"}); }

/// Absent keys read as null, so nulls in objects do not count.
Json without_null_members(Json value) {
  for (auto item = value.begin(); value.is_structured() && item != value.end();) {
    if (value.is_object() && item->is_null()) {
      item = value.erase(item);
    } else {
      *item = without_null_members(*item);
      ++item;
    }
  }
  return value;
}

Json random_value(std::mt19937_64& random, int depth) {
  switch (random() % (depth > 0 ? 9 : 5)) {
    case 0: return nullptr;
    case 1: return random() % 2 == 0;
    case 2: return static_cast<int32_t>(random());
    case 3: return std::bit_cast<double>(random() & ~(uint64_t{1} << 62));
    case 4:
      return std::string("a\"\\\n\0é😀],{ and a tail"s, 0, std::array{0, 5, 7, 24}[random() % 4]);
    case 5:
    case 6: {
      Json list = Json::array();
      for (auto count = random() % 4; count > 0; --count)
        list.push_back(random_value(random, depth - 1));
      return list;
    }
    default: {
      Json object = Json::object();
      for (const char* key : {"a", "b \"", ""}) {
        if (random() % 3 > 0) object[key] = random_value(random, depth - 1);
      }
      return object;
    }
  }
}

/// Larger than one piece of the parser.
std::string long_list() {
  std::string list = "[";
  for (int i = 0; i < 12000; ++i) {
    list += (i > 0 ? ",\n" : "") + (R"({"n": )" + std::to_string(i)) + R"(, "s": "],\\\"{\\"})";
  }
  return list + "]";
}

}  // namespace

TEST_CASE("JSON loads again with the union that was inferred") {
  for (const char* bytes : {R"([[1], ["a"]])", "[[1], 2]", "[2, [1]]"}) {
    const Array first = json(bytes);
    CHECK(described(load_bytes(bytes, {.format = "json", .dtype = first.dtype()})) ==
          described(first));
  }
}

TEST_CASE("JSON objects that serve as dictionaries cannot exhaust memory unasked") {
  std::string bytes;
  for (int i = 0; i < 4000; ++i) bytes += "{\"k" + std::to_string(i) + "\": true}\n";
  CHECK_FAILS(lines(bytes), UNSUPPORTED, "option max_expansion");
  CHECK(load_bytes(bytes, {.format = "jsonl", .settings = {{"max_expansion", "10000"}}})
            .dtype()
            .child_count() == 4000);
}

TEST_CASE("JSON loads with lenient inference, as columns") {
  CHECK(described(json("[[1.5, null], [], [3, 4, 5]]")) ==
        "var * var * ?float64 = [[1.5, null], [], [3.0, 4.0, 5.0]]");
  const Array table = json(R"([{"a": 1, "b": "x"}, {"c": true, "a": 2}])");
  CHECK(table.pattern().str() == "2 * {a : int64, b : ?string, c : ?bool}");
  CHECK(table.is(LAM_ARRAY_COLUMNS));
  CHECK(described(json(" 5 ")) == "int64 = 5");
  CHECK(described(json("[[1, 2]]", "N * 2 * float32")) == "1 * 2 * float32 = [[1.0, 2.0]]");
  CHECK_FAILS(json("[1, 300]", "N * int8"), VALUE, "[1]");
}

TEST_CASE("JSON numbers are exact") {
  CHECK(text(json("[9223372036854775807, -9223372036854775808]")) ==
        "[9223372036854775807, -9223372036854775808]");
  CHECK(described(json("[1, 18446744073709551615]")) == "2 * uint64 = [1, 18446744073709551615]");
  CHECK(text(json("[0.1, 5e-324, -0.0, 1e-999, 1E2]")) == "[0.1, 5e-324, -0.0, 0.0, 100.0]");
  CHECK(text(json(R"([NaN, null, -Infinity, Infinity])")) == "[nan, null, -inf, inf]");
  CHECK(text(json(R"({"NaN": "null NaN", "x": NaN})")) == R"({"NaN": "null NaN", "x": nan})");
  CHECK_FAILS(json("[1,\n 18446744073709551616]"), VALUE, "(line 2, column 2, byte 5)");
  CHECK_FAILS(json("-9223372036854775809"), VALUE, "does not fit 64 bits");
  CHECK_FAILS(json("[1e-999, 1e999]"), VALUE, "too large for float64 (line 1, column 10");
}

TEST_CASE("malformed JSON names the cause and the place") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the file is empty"},
      {"[1,\n 2 3]", "expected ',' or ']', found '3' (line 2, column 4, byte 7)"},
      {"\xEF\xBB\xBF[x]", "(line 1, column 2, byte 4)"},
      {"[1, 2,]", "no comma after the last item"},
      {"// note\n[1]", "no comments"},
      {"```json\n[1]\n```", "code fence"},
      {"{'a': 1}", "double quotes"},
      {"{a: 1}", "expected a key in double quotes, found 'a'"},
      {"{\"a\" 1}", "expected ':'"},
      {"[None]", "found 'None'"},
      {"[NaNa]", "found 'a'"},
      {"[01]", "leading zero"},
      {"[1.]", "expected a digit"},
      {"[\"a\nb\"]", "control character"},
      {R"(["C:\data"])", "no such escape"},
      {R"(["\ud83d"])", "surrogate"},
      {R"(["\udc00"])", "surrogate"},
      {"[\"c\xE9\"]", "byte 0xE9 is not UTF-8"},
      {"[1]\0"s, "expected the end of the file"},
      {"{\"a\": 1}\n{\"a\": 2}\n", "the format is jsonl"},
  };
  for (const auto& [bytes, message] : cases) {
    CAPTURE(bytes);
    CHECK_FAILS(json(bytes), SYNTAX, message);
  }
  CHECK_FAILS(json(R"([{"a": 1, "b": 2, "\u0061": 3}])"), VALUE,
              "the key \"a\" is in this object twice (line 1, column 19");
  CHECK_FAILS(json(R"([{"a": 1}, {"a": 2, "a": 3}])", "N * {a: int8}"), VALUE, "twice");
}

TEST_CASE("JSON nests 256 deep at most") {
  const auto nested = [](size_t depth) {
    std::string bytes = "1";
    for (size_t i = 0; i < depth; ++i) bytes = "{\"a\": " + bytes + "}";
    return bytes;
  };
  CHECK(saved(json(nested(255)), "json") == nested(255) + "\n");
  CHECK_FAILS(json(nested(257)), VALUE, "limit of 256 (line 1, column 1537");
  CHECK_FAILS(json(std::string(1000000, '[')), VALUE, "limit of 256");
}

TEST_CASE("JSON in other encodings") {
  const std::string expected = R"(["é", "😀"])";
  CHECK(text(json("\xEF\xBB\xBF" + expected)) == expected);
  CHECK(text(json("\xFF\xFE" + as_utf16(u"[\"é\", \"😀\"]", false))) == expected);
  CHECK(text(json(as_utf16(u"[\"\\u00e9\", \"\\ud83d\\ude00\"]", true))) == expected);
}

TEST_CASE("JSON cut at any byte is an error") {
  const std::string bytes =
      R"({"a": [1.5e3, -2, true, null], "é": {"b": "x\n\u00e9\ud83d\ude00"}})";
  CHECK(json(bytes).length() == 2);
  for (size_t size = 0; size < bytes.size(); ++size) {
    CAPTURE(size);
    CHECK_FAILS(json(bytes.substr(0, size)), SYNTAX, "");
    if (size > 0) CHECK_FAILS(lines(bytes + "\n" + bytes.substr(0, size)), SYNTAX, "(line 2,");
  }
}

TEST_CASE("large JSON is read in pieces, at any depth") {
  const std::string list = long_list();
  const std::string blank(300000, ' ');
  for (const std::string& bytes :
       {list,
        R"({"a": 1, "b,": {"c": )" + list + R"( , "d": [)" + blank + R"(]}, "e": )" + list + "}",
        "[[], " + list + ", " + list + ", null]", "[\"" + blank + "\"]"}) {
    CHECK(Json::parse(saved(json(bytes), "json")) == Json::parse(bytes));
  }
  for (const std::string& bytes :
       {list + "]", list + ",", "[" + list, "[" + list + ",]", "[," + list + "]",
        "[1 " + list + "]", "[" + list + " 1]", "[" + list + list + "]", "[" + list + "}",
        "{" + list + "}", "{\"a\": 1" + list + "}", "{\"a\" " + list + "}", "[1," + blank + "]",
        "[" + blank + ",1]", replaced(list, "11999", "11999,"), list.substr(0, list.size() - 4)}) {
    CHECK_FAILS(json(bytes), SYNTAX, "(line ");
  }
  CHECK_FAILS(json("{\"a\": " + list + ", \"a\": 1}"), VALUE, "twice");
}

TEST_CASE("a list that is built in chunks is what one builder makes of it") {
  const std::vector<std::string> values{"",
                                        "null",
                                        "1",
                                        "2.5",
                                        "9007199254740993",
                                        "true",
                                        "NaN",
                                        R"("short")",
                                        R"("longer than twelve bytes")",
                                        "[]",
                                        "[null]",
                                        "[1, 2]",
                                        "[3]",
                                        R"(["a"])",
                                        "[[1], []]",
                                        "[[2], [3]]",
                                        "[[]]",
                                        "{}",
                                        R"({"a": 1})",
                                        R"({"b": [1], "a": null})",
                                        R"([{"a": 1}])",
                                        R"([{"c": "x"}, {"a": 2}])"};
  const auto outcome = [](const auto& load) {
    try {
      return described(load());
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  std::mt19937_64 random(11);
  const std::string filler(140000, ' ');  // two rows fill a chunk
  for (int i = 0; i < 900; ++i) {
    std::array<std::string, 3> chosen;
    for (std::string& value : chosen) value = values[random() % values.size()];
    if (i % 2 == 0) chosen[2] = chosen[0];
    std::string small;
    for (size_t row = 0; row < 6; ++row) {
      const std::string& value = chosen[i % 4 == 0 ? row % 2 : random() % 3];
      if (i % 3 == 0) {
        small += "~" + (value.empty() ? "0" : value) + "\n";
      } else {
        small += (value.empty() ? "{" : "{\"x\": " + value + ", ") +
                 "\"n\": " + std::to_string(row) + "~}\n";
      }
    }
    small.pop_back();
    CAPTURE(small);
    const std::string large = replaced(small, "~", filler);
    const std::string expected = outcome([&] { return lines(replaced(small, "~", "")); });
    REQUIRE(outcome([&] { return lines(large); }) == expected);
    REQUIRE(outcome([&] { return json("[" + replaced(large, "\n", ",") + "]"); }) == expected);
  }
}

TEST_CASE("flat records load as they do through the builder") {
  std::mt19937_64 random(12);
  std::string bytes;
  for (int row = 0; row < 12000; ++row) {
    const std::string n = std::to_string(random() % 100000);
    std::vector<std::string> members{
        R"("id": -)" + n, R"("mixed": )" + n + (row % 50 == 49 ? ".5" : ""),
        R"("text": ")" + std::string(random() % 20, 'x') + '"',
        R"("flag": )"s + (row % 3 == 0 ? "true" : "false"), R"("nothing": null)"};
    if (row % 7 == 0) std::shuffle(members.begin(), members.end(), random);
    if (row % 11 == 5) members.pop_back();
    if (row == 11000) members.emplace_back(R"("late": 1)");
    bytes += "{";
    for (const std::string& member : members) bytes += member + ",";
    bytes.back() = '}';
    bytes += "\n";
  }
  const Array built = load_bytes(bytes, {.format = "jsonl", .type = Type("N * T")});
  CHECK(lines(bytes).pattern() == built.pattern());
  CHECK(same(lines(bytes), built));
  CHECK_FAILS(lines(bytes + R"({"id": 1, "id": 2})"), VALUE, "(line 12001,");
}

TEST_CASE("JSON Lines") {
  CHECK(described(lines("{\"a\": 1}\r\n\r\n  \n{\"b\": NaN}")) ==
        R"(2 * {a : ?int64, b : ?float64} = [{"a": 1, "b": null}, {"a": null, "b": nan}])");
  CHECK(text(lines("1\r2\r")) == "[1, 2]");
  CHECK(lines("").length() == 0);
  CHECK(saved(array("[[1, 2], [3]]"), "jsonl") == "[1, 2]\n[3]\n");
  CHECK(saved(array("[1, null]"), "jsonl") == "1\nnull\n");
  CHECK_FAILS(lines("[1]\n[2] [3]\n"), SYNTAX, "expected the end of the line, found '['");
  CHECK_FAILS(lines("{\n\"a\": 1\n}\n"), SYNTAX, "the format is json (line 1");
  CHECK_FAILS(saved(array("5"), "jsonl"), TYPE, "holds a list");

  const Array table = json(long_list());
  const std::string bytes = saved(table, "jsonl");
  CHECK(same(lines(bytes), table));
  CHECK_FAILS(lines(bytes + "{]\n"), SYNTAX, "(line 12001,");
  CHECK(same(lines("[]\n" + replaced(long_list(), "\n", ""))[1]["n"].copy(),
             json(saved(table["n"], "json"), "var * int64")));
}

TEST_CASE("JSON is written with its shortest numbers and bare union values") {
  CHECK(saved(array(R"([{"a": 3.0, "b": "\"\\\n\u0001é", "c": (1, null)}])"), "json") ==
        R"([{"a": 3.0, "b": "\"\\\n\u0001é", "c": [1, null]}])"
        "\n");
  CHECK(saved(array("[0.1, 1e10, 16777216]", "3 * float32"), "json") ==
        "[0.1, 1e+10, 16777216.0]\n");
  CHECK(saved(json(R"([1, "a", [true]])"), "json") == "[1, \"a\", [true]]\n");
  CHECK(saved(array("[]"), "json") == "[]\n");
}

TEST_CASE("values that JSON lacks are written so that nothing is lost") {
  const Array floats = array("[nan, inf, -inf, null]");
  CHECK(saved(floats, "json") == "[NaN, Infinity, -Infinity, null]\n");
  CHECK(saved(floats, "json", {{"nonfinite", "string"}}) ==
        "[\"NaN\", \"Infinity\", \"-Infinity\", null]\n");
  CHECK(saved(floats, "json", {{"nonfinite", "null"}}) == "[null, null, null, null]\n");
  CHECK_FAILS(saved(floats, "json", {{"nonfinite", "error"}}), VALUE, "no NaN");

  const Array complex = Builder().add(std::complex(1.5, -HUGE_VAL)).finish();
  CHECK(saved(complex, "json") == "{\"real\": 1.5, \"imag\": -Infinity}\n");
  CHECK(same(json(saved(complex, "json"), "complex128"), complex));

  const std::array<std::byte, 2> latin{std::byte{0x63}, std::byte{0xE9}};
  const Array bytes = Builder().add_bytes(latin).finish();
  CHECK(saved(bytes, "json") == "{\"base64\": \"Y+k=\"}\n");
  CHECK(same(json(saved(bytes, "json"), "bytes"), bytes));
  const Array sizes = array(R"([b"", b"a", b"ab", b"abc", b"abcd"])");
  CHECK(same(json(saved(sizes, "json"), "N * bytes"), sizes));
  CHECK_FAILS(json(R"({"base64": "a!"})", "bytes"), VALUE, "base64");
}

TEST_CASE("random JSON values come back as another parser reads them") {
  std::mt19937_64 random(6);
  for (int i = 0; i < 1500; ++i) {
    const Json value = random_value(random, 3);
    const std::string bytes = value.dump(i % 2 == 0 ? -1 : 2, ' ', i % 3 == 0);
    CAPTURE(bytes);
    const Array loaded = json(bytes);
    const std::string written = saved(loaded, "json");
    CAPTURE(written);
    REQUIRE(without_null_members(Json::parse(written)) == without_null_members(value));
  }
}

TEST_CASE("damaged JSON is accepted exactly where another parser accepts it") {
  std::mt19937_64 random(7);
  const std::string_view replacements = "[]{},:\"\\ 0-.etn";
  for (int i = 0; i < 1500; ++i) {
    std::string bytes = R"([{"k": -10.5, "l": [true, null]}, "a\tb", 20])";
    for (int edits = 0; edits < 2; ++edits) {
      bytes[random() % bytes.size()] = replacements[random() % replacements.size()];
    }
    CAPTURE(bytes);
    if (Json::accept(bytes) && bytes.find("\"\": ") == bytes.rfind("\"\": ")) {
      CHECK_NOTHROW(json(bytes));
    } else if (!Json::accept(bytes)) {
      CHECK_FAILS(json(bytes), SYNTAX, "(line 1,");
    }
  }
}

TEST_CASE("GeoJSON loads as it is, and its points can be counted") {
  const std::string path = "../shared/data/us_states.geojson";
  if (!std::filesystem::exists(path)) {
    WARN("skipped: there is no " << path);
    return;
  }
  const Array map = load(path);
  const Array coordinates = map["features"]["geometry"]["coordinates"];
  CHECK(coordinates.length() == 51);
  int64_t numbers = 0;
  Reader reader(coordinates);
  for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
       event = &reader.next()) {
    if (event->kind == LAM_EVENT_FLOATS) numbers += event->count;
  }
  CHECK(numbers == 2 * 2366);
  CHECK(Json::parse(saved(map, "json")) == Json::parse(file_content(path)));
}

TEST_CASE("bytes and complex numbers load from objects of any length") {
  const std::vector<std::byte> data(300'000, std::byte{7});
  const Array blobs = Builder().begin_list().add_bytes(data).add_bytes({}).end().finish();
  for (const char* format : {"json", "jsonl"}) {
    const std::string text = save_bytes(blobs, {.format = format});
    CHECK(load_bytes(text, {.format = format, .dtype = Type("bytes")}).equals(blobs));
  }
  const std::string gap(300'000, ' ');
  CHECK(
      json(R"({"z": {"real": 1)" + gap + R"(, "imag": 2)" + gap + "}}", "{z : complex64}")
          .equals(Builder().begin_record().field("z").add(std::complex(1.0, 2.0)).end().finish()));
}
