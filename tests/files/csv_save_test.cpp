#include <array>
#include <bit>
#include <random>

#include "files/text_files.hpp"
#include "lamina/builder.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_view_literals;

namespace {

std::string as_csv(std::string_view value, std::string_view type = {}, Pairs settings = {}) {
  return saved(array(value, type), "csv", std::move(settings));
}

class RandomTables {
 public:
  explicit RandomTables(uint64_t seed) : random_(seed) {}

  Array table() {
    const auto rows = static_cast<int64_t>(1 + below(6));
    std::vector<Column> columns;
    for (size_t count = 1 + below(4); columns.size() < count;) {
      // Names that are all numbers, above cells that all need quotes, would be ambiguous.
      const std::string name = columns.empty() ? text() + "k" : text();
      const auto has_name = [&](const Column& column) { return column.name == name; };
      if (name.empty() || std::any_of(columns.begin(), columns.end(), has_name)) continue;
      columns.push_back({name, column(rows)});
    }
    return record_of({rows}, columns);
  }

 private:
  size_t below(size_t count) { return random_() % count; }

  std::string text() {
    static constexpr std::array kPieces{""sv,      "a"sv,     "é"sv,
                                        " "sv,     "\t"sv,    "\n"sv,
                                        "\r"sv,    "\""sv,    "'"sv,
                                        ","sv,     ";"sv,     "|"sv,
                                        "="sv,     "-"sv,     "+"sv,
                                        "@"sv,     "1"sv,     "0"sv,
                                        "234"sv,   "1,234"sv, "1.5"sv,
                                        "2031"sv,  "NA"sv,    "None"sv,
                                        "nan"sv,   "true"sv,  "T"sv,
                                        "F"sv,     "#"sv,     "```"sv,
                                        "Total"sv, "sep="sv,  "k"sv,
                                        "\x1A"sv,  "a\0b"sv,  "\uFEFF"sv,
                                        "#REF!"sv, "(1)"sv,   "more than twelve bytes"sv};
    std::string result;
    for (size_t count = 1 + below(2) * below(3); count > 0; --count) {
      result += kPieces[below(kPieces.size())];
    }
    return result;
  }

  Array column(int64_t rows) {
    const size_t kind = below(7);
    const auto present = static_cast<int64_t>(below(static_cast<size_t>(rows)));
    Builder builder;
    builder.begin_list();
    for (int64_t i = 0; i < rows; ++i) {
      if (i != present && below(3) == 0) {
        builder.add(std::nullopt);
      } else if (kind == 0) {
        builder.add(below(2) == 0);
      } else if (kind == 1) {
        builder.add(static_cast<int64_t>(random_()) >> below(64));
      } else if (kind == 2) {
        builder.add(std::bit_cast<double>(random_()));
      } else if (kind == 3) {
        builder.add(static_cast<double>(below(20000)) / (below(2) == 0 ? 1000 : -8));
      } else {
        builder.add(text());
      }
    }
    return builder.end().finish();
  }

  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("CSV is written plainly, with quotes only where they matter") {
  CHECK(as_csv(R"([{"a": 1, "b c": 2.0, "d": "x", "e": true},
                   {"a": null, "b c": nan, "d": "y,\"z\"", "e": null}])") ==
        "a,b c,d,e\n1,2.0,x,true\n,nan,\"y,\"\"z\"\"\",\n");
  CHECK(as_csv(R"([{"t": ""}, {"t": null}, {"t": "NA"}, {"t": "12"}, {"t": " a"}])") ==
        "t\n\"\"\nNA\n\"NA\"\n\"12\"\n\" a\"\n");
  CHECK(as_csv(R"([null, {"a": 1, "b": 2}])") == "a,b\n,NA\n1,2\n");
  CHECK(as_csv(R"([{"a": null, "b": 2}])", {}, {{"missing", "?"}}) == "a,b\n?,2\n");
  CHECK(as_csv(R"({"a": 1.234, "b": 0.5})", {}, {{"decimal", ","}}) == "a;b\n1,2340;0,5\n");
  CHECK(as_csv("[[0.1, 2], [3, 1e30]]", "2 * 2 * float32") == "0.1,2.0\n3.0,1e+30\n");
  CHECK(as_csv("[1, 2]", {}, {{"header", "true"}}) == "column_1\n1\n2\n");
  CHECK(as_csv("[]", "0 * {a: int8, '2031': string}") == "a,\"2031\"\n");
  CHECK(saved(array(R"([(1, "a b")])"), "tsv") == "1\ta b\n");
}

TEST_CASE("text that a spreadsheet would run is written after an apostrophe") {
  const Array table =
      array(R"([{"=n": -1, "t": "=1+1"}, {"=n": 2, "t": "@x"}, {"=n": 3, "t": " +1"},
                                {"=n": 4, "t": "'-a"}, {"=n": 5, "t": "'tis"}])");
  const std::string guarded = saved(table, "csv");
  CHECK(guarded == "\"'=n\",t\n-1,\"'=1+1\"\n2,\"'@x\"\n3,\"' +1\"\n4,\"''-a\"\n5,'tis\n");
  CHECK(same(csv(guarded), table));
  const Pairs off{{"formula_guard", "false"}};
  CHECK(saved(table, "csv", off) == "\"=n\",t\n-1,=1+1\n2,@x\n3,\" +1\"\n4,'-a\n5,'tis\n");
  CHECK(text(csv(guarded, off)["t"][0]) == R"("'=1+1")");
}

TEST_CASE("a table whose every cell needs quotes reads back equal") {
  const Array table = array(R"([{"#": "#", "1st": "12"}, {"#": "", "1st": "NA"}])");
  CHECK(same(csv(saved(table, "csv")), table));
}

TEST_CASE("what a table cannot hold is refused") {
  CHECK_FAILS(as_csv(R"([{"a": [1, 2]}])"), TYPE, "column 'a', of type 2 * int64; save it as json");
  CHECK_FAILS(as_csv(R"([{"a": b"x"}])"), TYPE, "of type bytes");
  CHECK_FAILS(as_csv("[1]", "1 * complex64"), TYPE, "complex64");
  CHECK_FAILS(as_csv("[[1], [2, 3]]"), TYPE, "ragged");
  CHECK_FAILS(as_csv("[[[1]]]"), TYPE, "1 * 1 * 1 * int64");
  CHECK_FAILS(as_csv("[1]", {}, {{"decimal", ","}, {"delimiter", ","}}), VALUE, "both");
}

TEST_CASE("random tables read back equal from CSV and TSV, without options") {
  RandomTables tables(4);
  const std::array<Pairs, 4> styles{{{}, {}, {{"delimiter", ";"}}, {{"decimal", ","}}}};
  for (size_t i = 0; i < 4000; ++i) {
    const Array table = tables.table();
    const std::string format = i % 4 == 1 ? "tsv" : "csv";
    // A single column shows no delimiter, and so no reason for a decimal comma.
    const bool single = table.dtype().child_count() == 1;
    const std::string bytes = saved(table, format, single ? Pairs{} : styles[i % 4]);
    CAPTURE(i, bytes);
    REQUIRE(described(load_bytes(bytes, {.format = format})) == described(table));
  }
}

TEST_CASE("a long table and a matrix read back equal from CSV") {
  std::mt19937_64 random(5);
  Builder builder;
  builder.begin_list();
  for (int i = 0; i < 40000; ++i) {
    builder.begin_record().field("x").add(std::bit_cast<double>(random())).field("y");
    builder.add(static_cast<double>(random() % 1000000000000000) / 1e7).field("t");
    if (i % 7 == 0) {
      builder.add(std::nullopt);
    } else {
      builder.add(std::string(random() % 30, i % 5 == 0 ? '\n' : 'a'));
    }
    builder.end();
  }
  const Array table = builder.end().finish()[Slice{.step = -1}];
  CHECK(same(csv(saved(table, "csv")), table));

  const Array matrix = array("[[1.5, null, 7.038531e-26], [null, null, null]]", "2 * 3 * ?float32");
  CHECK(same(csv(saved(matrix, "csv"), {}, "?float32"), matrix));
}

TEST_CASE("a first column may be named like the start of another kind of file") {
  for (const std::string_view name :
       {"BZh91AY&SY"sv, "PK\x03\x04"sv, "PAR1\x15"sv, "ARROW1\0\0"sv, "%PDF-"sv, "\uFEFFa"sv}) {
    CAPTURE(name);
    const Array column = array("[1, 2]");
    const Array table = record_of(column.shape(), {{std::string(name), column}, {"b", column}});
    CHECK(same(csv(saved(table, "csv")), table));
    CHECK(same(load_bytes(saved(table, "tsv"), {.format = "tsv"}), table));
  }
}

TEST_CASE("a single column may be named like Excel's sep line") {
  const Array table = array(R"([{"sep=;": "a;b"}, {"sep=;": "c"}])");
  CHECK(saved(table, "csv") == "sep=,\n\"sep=;\"\n\"a;b\"\nc\n");
  CHECK(same(csv(saved(table, "csv")), table));
  CHECK(same(load_bytes(saved(table, "tsv"), {.format = "tsv"}), table));
}
