#include <cmath>

#include "files/text_files.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_literals;

namespace {

const std::string kHeader = "town,depth,visits,open,code\n";
const std::string kRows =
    "Zürich,12.5,1200,true,007\n"
    "Évora,NA,35,false,120\n"
    "Zürich,-1250.25,7,true,031\n"
    "Oslo,0.5,,false,044\n";
const std::string kSample = kHeader + kRows;
const std::string kExpected =
    "4 * {town : string, depth : ?float64, visits : ?int64, open : bool, code : string} = ["
    R"({"town": "Zürich", "depth": 12.5, "visits": 1200, "open": true, "code": "007"}, )"
    R"({"town": "Évora", "depth": null, "visits": 35, "open": false, "code": "120"}, )"
    R"({"town": "Zürich", "depth": -1250.25, "visits": 7, "open": true, "code": "031"}, )"
    R"({"town": "Oslo", "depth": 0.5, "visits": null, "open": false, "code": "044"}])";

std::string with_semicolons(const std::string& text) { return replaced(text, ",", ";"); }

/// The column of these cells, with another beside it.
std::string column(std::initializer_list<std::string_view> cells, char delimiter = ',',
                   Pairs settings = {}, std::string_view dtype = {}) {
  std::string text = "k"s + delimiter + "x\n";
  for (const std::string_view cell : cells)
    text.append("0").append(1, delimiter).append(cell) += '\n';
  const Array values = csv(text, std::move(settings), dtype)["x"];
  return values.dtype().str() + " " + test::text(values);
}

}  // namespace

TEST_CASE("CSV becomes records stored as columns, optional only where values are missing") {
  const Array table = csv(kSample);
  CHECK(described(table) == kExpected);
  CHECK(table.is(LAM_ARRAY_COLUMNS));
  CHECK(table["visits"].is(LAM_ARRAY_C_CONTIGUOUS));
  table["town"][0].assign(array(R"("a name longer than a slot")"));
  CHECK(text(table[0]["town"]) == R"("a name longer than a slot")");
}

TEST_CASE("CSV as people save it reads like the clean file") {
  const std::u16string wide =
      u"town\tdepth\tvisits\topen\tcode\r\nZürich\t12."
      u"5\t1200\ttrue\t007\r\nÉvora\tNA\t35\tfalse\t120"
      u"\r\nZürich\t-1250.25\t7\ttrue\t031\r\nOslo\t0.5\t\tfalse\t044\r\n";
  const std::string european = replaced(with_semicolons(kSample), ".", ",");
  const std::string all_quoted = '"' + replaced(replaced(kSample, ",", "\",\""), "\n", "\"\n\"");
  const std::vector<std::pair<std::string, std::string>> variants{
      {"byte order mark", "\xEF\xBB\xBF" + kSample},
      {"UTF-16LE", "\xFF\xFE" + as_utf16(wide, false)},
      {"UTF-16BE", "\xFE\xFF" + as_utf16(wide, true)},
      {"UTF-16 without a mark", as_utf16(wide, false)},
      {"Windows-1252", replaced(replaced(kSample, "ü", "\xFC"), "É", "\xC9")},
      {"CRLF", replaced(kSample, "\n", "\r\n")},
      {"CR", replaced(kSample, "\n", "\r")},
      {"no last line end", kSample.substr(0, kSample.size() - 1)},
      {"DOS end mark", kSample + "\x1A"},
      {"semicolons", with_semicolons(kSample)},
      {"tabs", replaced(kSample, ",", "\t")},
      {"bars", replaced(kSample, ",", "|")},
      {"decimal commas", european},
      {"thousands points", replaced(replaced(european, "1200", "1.200"), "1250", "1.250")},
      {"thousands spaces", replaced(replaced(european, "1200", "1 200"), "1250", "1\u00A0250")},
      {"thousands commas",
       replaced(replaced(kSample, "1200", "\"1,200\""), "-1250.25", "\"-1,250.25\"")},
      {"typographic minus", replaced(kSample, "-", "\u2212")},
      {"exponents", replaced(kSample, "12.5", "1.25E+01")},
      {"spaces around cells", replaced(replaced(kSample, ",", " ,  "), "\n", " \n")},
      {"spaces around quotes", replaced(kSample, "Oslo", " \"Oslo\" ")},
      {"every cell in quotes", all_quoted.substr(0, all_quoted.size() - 1)},
      {"empty rows", "\n" + replaced(kSample, "120\n", "120\n\n  \n,,,,\n") + ",,,,\n\n"},
      {"a title", "Wells of Europe\n" + kSample},
      {"a title from a spreadsheet", "Wells,,,,\n,,,,\n" + kSample},
      {"remarks", "# Exported: 2031-01-01\n# By: a, b\n" + kSample},
      {"details", "Exported,2031-01-01\nRows,4\n\n" + kSample},
      {"a code fence", "```csv\n" + kSample + "```\n"},
      {"Excel's sep line", "sep=;\r\n" + with_semicolons(kSample)},
      {"a delimiter after each row", replaced(kSample, "\n", ",\n")},
      {"a delimiter after each data row", kHeader + replaced(kRows, "\n", ",\n")},
      {"a delimiter after the header", replaced(kHeader, "\n", ",\n") + kRows},
      {"TRUE and False", replaced(replaced(kSample, "true", "TRUE"), "false", "False")},
      {"yes and no", replaced(replaced(kSample, "true", "yes"), "false", "no")},
      {"N/A", replaced(kSample, "NA", "N/A")},
      {"null", replaced(kSample, "NA", "null")},
      {"None", replaced(kSample, "NA", "None")},
  };
  for (const auto& [name, bytes] : variants) {
    CAPTURE(name);
    CHECK(described(csv(bytes)) == kExpected);
  }
}

TEST_CASE("an ambiguous CSV file names the option that settles it") {
  struct Case {
    std::string bytes;
    std::string message;
    Pairs settings;
  };
  const std::vector<Case> cases{
      {kSample + "Total,-1237.25,1242,,\n", "option footer to 1", {{"footer", "1"}}},
      {kHeader + ",m,a year,,\n" + kRows, "option units to true", {{"units", "true"}}},
      {kHeader + "-,-,-,-,-\n" + kRows, "option units to true", {{"units", "true"}}},
      {replaced(kSample, "-1250.25", "(1250.25)"), "option accounting", {{"accounting", "true"}}},
      {replaced(kSample, "-1250.25", "1250.25-"), "option accounting", {{"accounting", "true"}}},
      {"Place,,Use,,\n" + kSample, "option skip to 1", {{"skip", "1"}}},
      {replaced(kSample, "NA", "#DIV/0!"), "option missing", {{"missing", "#DIV/0!"}}},
      {replaced(replaced(replaced(kSample, "12.5", "\"12,5\""), "0.5", "\"0,5\""), "-1250.25",
                "\"-1250,25\""),
       "option decimal",
       {{"decimal", ","}}},
  };
  for (const Case& one : cases) {
    CAPTURE(one.bytes);
    CHECK_FAILS(csv(one.bytes), VALUE, one.message);
    CHECK(described(csv(one.bytes, one.settings)) == kExpected);
  }
  CHECK(csv(cases[0].bytes, {{"footer", "0"}}).length() == 5);
  CHECK(csv(cases[1].bytes, {{"units", "false"}}).length() == 5);
  CHECK_FAILS(csv("\"1\",\"2\"\n\"3\",\"4\"\n"), VALUE, "option quotes");
  CHECK(text(csv("\"1\",\"2\"\n\"3\",\"4\"\n", {{"quotes", "value"}})["column_2"]) == "[2, 4]");
}

TEST_CASE("a point or a comma before three digits is never guessed at") {
  CHECK(column({"1.234", "5"}) == "float64 [1.234, 5.0]");
  CHECK(column({"1.234", "5"}, '\t') == "float64 [1.234, 5.0]");
  CHECK_FAILS(column({"5", "1.234"}, ';'), VALUE, "'1.234' in column 'x'");
  CHECK_FAILS(column({"5", "1,234"}, ';'), VALUE, "option decimal to '.' or ',' (line 3, column 3");
  CHECK_FAILS(column({"\"1,234\""}), VALUE, "option decimal");
  CHECK(column({"1.234"}, ';', {{"decimal", ","}}) == "int64 [1234]");
  CHECK(column({"1.234"}, ';', {{"decimal", "."}}) == "float64 [1.234]");
  CHECK(column({"1,234"}, ';', {{"thousands", ","}}) == "int64 [1234]");
  CHECK(column({"1,234"}, ';', {{"thousands", "none"}}) == "float64 [1.234]");
  CHECK(column({"1,234", "0,5"}, ';') == "float64 [1.234, 0.5]");
  CHECK(column({"1.234", "1,5"}, ';') == "float64 [1234.0, 1.5]");
  CHECK(column({"1,234", "1,234,567"}, ';') == "int64 [1234, 1234567]");
  CHECK(column({"0,12345678901234567"}, ';') == "float64 [0.12345678901234566]");
  CHECK(text(csv("a,x\n0.5,\"1,2\"\n")["x"]) == R"(["1,2"])");
  CHECK_FAILS(csv("part;x\n1.1;1,234\n1.2;2,500\n"), VALUE, "option decimal");
  CHECK_FAILS(csv("x\tids\n1.234\t1,2\n2.500\t3,4\n"), VALUE, "option decimal");
  CHECK(column({"1.5", "2,5"}, ';') == R"(string ["1.5", "2,5"])");
  CHECK(column({"\"1,2\""}, ',', {{"decimal", "."}}) == R"(string ["1,2"])");
}

TEST_CASE("CSV cells that a number would change stay text") {
  for (const std::string cell : {"007",
                                 "-01",
                                 "00.5",
                                 "2031-01-02",
                                 "02.01.2031",
                                 "1/2/2031",
                                 "12:30",
                                 "+4915112345678",
                                 "192.168.100.200",
                                 "555 123 456",
                                 "18446744073709551616",
                                 "-9223372036854775809",
                                 "1e999",
                                 "1e-999",
                                 "0x1F",
                                 "1_000",
                                 "12%",
                                 "$5",
                                 "5 kg",
                                 "1e",
                                 "-",
                                 ".",
                                 "１２",
                                 "nan(1)"}) {
    CHECK(column({"1", cell}) == R"(string ["1", ")" + cell + "\"]");
  }
  CHECK(column({"0.5", "9007199254740993"}) == R"(string ["0.5", "9007199254740993"])");
  CHECK(column({"9007199254740993", "0.5"}) == R"(string ["9007199254740993", "0.5"])");
  CHECK(column({"-1", "9223372036854775808"}) == R"(string ["-1", "9223372036854775808"])");
}

TEST_CASE("amounts in CSV are numbers on request") {
  const Pairs on{{"accounting", "true"}};
  CHECK(column({"$5", "-$6", "$-7", "\"($1,000.5)\"", "$ (8)"}, ',', on) ==
        "float64 [5.0, -6.0, -7.0, -1000.5, -8.0]");
  CHECK(column({"1,5 €", "2-"}, ';', on) == "float64 [1.5, -2.0]");
  CHECK(column({"1", "(-2)", "$", "()"}, ',', on) == R"x(string ["1", "(-2)", "$", "()"])x");
  CHECK(column({"1", "(2)"}, ',', {{"accounting", "false"}}) == R"x(string ["1", "(2)"])x");
  CHECK(column({"(1)", "(2)"}) == R"x(string ["(1)", "(2)"])x");
}

TEST_CASE("CSV numbers are exact") {
  CHECK(column({"9223372036854775807", "-9223372036854775808", "+5", "-0"}) ==
        "int64 [9223372036854775807, -9223372036854775808, 5, 0]");
  CHECK(column({"1", "18446744073709551615"}) == "uint64 [1, 18446744073709551615]");
  CHECK(column({"0.1", "5e-324", "1.7976931348623157e308", ".5", "-0", "2.", "1.e2"}) ==
        "float64 [0.1, 5e-324, 1.7976931348623157e+308, 0.5, -0.0, 2.0, 100.0]");
  CHECK(column({"1", "NaN", "-inf", "Infinity", "NA"}) == "?float64 [1.0, nan, -inf, inf, null]");
}

TEST_CASE("missing values and booleans in CSV") {
  CHECK(column({"a", "NA", "", "\"NA\"", "\"\"", "None", "Null", "nan"}) ==
        R"(?string ["a", null, null, "NA", "", "None", "Null", "nan"])");
  CHECK(column({"1", "\"\"", "None", "\"2\""}) == "?int64 [1, null, null, 2]");
  CHECK(column({"\"1\"", "\"2\"", ""}) == R"(?string ["1", "2", null])");
  CHECK(column({"\"1\"", "\"2\""}, ',', {{"quotes", "value"}}) == "int64 [1, 2]");
  CHECK(column({"None", "None"}) == R"(string ["None", "None"])");
  CHECK(column({"", "NA"}) == "?float64 [null, null]");
  CHECK(column({"NA", "DE", ""}, ',', {{"missing", ""}}) == R"(?string ["NA", "DE", null])");
  CHECK(column({"5", "-999", "?"}, ',', {{"missing", "-999,?"}}) == "?int64 [5, null, null]");
  CHECK(column({"T", "F", ""}) == "?bool [true, false, null]");
  CHECK(column({"F", "F"}) == R"(string ["F", "F"])");
  CHECK(column({"true", "no"}) == R"(string ["true", "no"])");
  CHECK(column({"true", "1"}) == R"(string ["true", "1"])");
}

TEST_CASE("empty lines in a single column are missing values") {
  CHECK(text(csv("x\n1\n\n3\n\n\n")["x"]) == "[1, null, 3]");
  CHECK(text(csv("x\r\n\r\n1\r\n\"\"\r\n")["x"]) == "[null, 1, null]");
  CHECK(text(csv("x\n1\n\n3\n", {{"empty_rows", "skip"}})["x"]) == "[1, 3]");
  CHECK(text(csv("x\n1\n\n", {{"empty_rows", "keep"}})["x"]) == "[1, null]");
  CHECK(text(csv("x,y\n1,2\n,\n\n3,4\n", {{"empty_rows", "keep"}})["y"]) == "[2, null, 4]");
}

TEST_CASE("quotes in CSV") {
  CHECK(column({"\"a,\"\"b\"\"\r\nc\"", "5\" pipe", "\" a \""}) ==
        R"(string ["a,\"b\"\r\nc", "5\" pipe", " a "])");
  CHECK_FAILS(csv("a,b\n1,2\n3,\"x\n4,y\n"), SYNTAX, "never closed");
  CHECK_FAILS(csv("a,b\n1,2\n3,\"x\n4,y\n"), SYNTAX, "(line 3, column 3, byte 10)");
  CHECK_FAILS(column({"\"Hi\" she said"}), SYNTAX, "goes on after its closing quote");
  CHECK(column({"\"Hi\" she said"}, '\t', {{"quotes", "none"}}) == R"(string ["\"Hi\" she said"])");
}

TEST_CASE("a short or long CSV row is an error with its line") {
  CHECK_FAILS(csv("a,b\n1,\"x\ny\"\n3\n4,z\n"), SYNTAX,
              "this row has 1 cell, but the header has 2");
  CHECK_FAILS(csv("a,b\n1,\"x\ny\"\n3\n4,z\n"), SYNTAX, "(line 4,");
  CHECK_FAILS(csv("a,b\r1,2\r3,4,5\r"), SYNTAX, "(line 3,");
  CHECK_FAILS(csv("a,b\n1,2,3\n4,5,6\n"), SYNTAX, "has 3 cells");
  CHECK_FAILS(csv("a;b\n1\n2\n3\n"), SYNTAX, "has 1 cell");
  CHECK_FAILS(csv("name\nLee, Ann\nRoy, Bo\nOto, Cy\n"), SYNTAX, "has 2 cells");
  CHECK_FAILS(csv(""), SYNTAX, "the file is empty");
  CHECK_FAILS(csv(",,\n"), SYNTAX, "no row has a value");
}

TEST_CASE("CSV headers") {
  const auto dtype = [](std::string_view bytes, Pairs settings = {}) {
    return csv(bytes, std::move(settings)).pattern().str();
  };
  CHECK(dtype("1.5,2\n3,4\n") == "2 * {column_1 : float64, column_2 : int64}");
  CHECK(dtype("ox,1\nox,2\n") == "2 * {column_1 : string, column_2 : int64}");
  CHECK(dtype("1,5;2\n3,5;4\n") == "2 * {column_1 : float64, column_2 : int64}");
  CHECK(dtype("land,2030,2031\nFiji,5,6\n") ==
        "1 * {land : string, '2030' : int64, '2031' : int64}");
  CHECK(dtype("a,b\nx,y\n") == "1 * {a : string, b : string}");
  CHECK(dtype("a,b\n") == "0 * {a : float64, b : float64}");
  CHECK(dtype(",x,x,x_2\n1,2,3,4\n") ==
        "1 * {column_1 : int64, x : int64, x_3 : int64, x_2 : int64}");
  for (const char* unclear : {"Ann,30\nBo,25\n", "0,1,2\n5,6,7\n", "2031-01-01,a\n2031-01-02,b\n",
                              "red,big\nred,small\nblue,big\n", ",10,20\nA,1,2\n"}) {
    CAPTURE(unclear);
    CHECK_FAILS(csv(unclear), VALUE, "option header");
    CHECK(csv(unclear, {{"header", "false"}}).length() ==
          csv(unclear, {{"header", "true"}}).length() + 1);
  }
}

TEST_CASE("a first row of data is never taken for the header") {
  for (const std::string cell : {"nan", "-inf", "NA", "None", "-", "?", "", "2."}) {
    CAPTURE(cell);
    CHECK(csv("1.5," + cell + "\n1,2\n3,4\n").length() == 3);
    CHECK(csv(cell + ",1.5\n1,2\n3,4\n").length() == 3);
  }
  CHECK(text(csv("NA\n1\n2\n")["column_1"]) == "[null, 1, 2]");
  CHECK(csv("ox,NA\nox,1\nelk,2\n").length() == 3);
  CHECK(text(csv("x,y\nnan,nan\n1.0,2.0\n3.0,4.0\n")["y"]) == "[nan, 2.0, 4.0]");
  CHECK_FAILS(csv("1,#DIV/0!\n1,2\n3,4\n"), VALUE, "option missing");
  CHECK_FAILS(csv("1,many,3\n4,5,6\n7,8,9\n"), VALUE, "option header");
  CHECK_FAILS(csv("a,\nb,2\n"), VALUE, "option header");
  CHECK(csv("id,NA,EU\n1,2,3\n").dtype().str() == "{id : int64, 'NA' : int64, EU : int64}");
  CHECK(csv("id,2030\n1,2\n").length() == 1);
  CHECK(csv(",name\n0,Ann\n1,Bo\n").length() == 2);
}

TEST_CASE("rows of data are never taken for a title") {
  const std::string wide = "2020,1,2\n2021,3,4\n2022,5,6\n2023,7,8\n";
  CHECK_FAILS(csv("id,mass\n1,20\n2,30\n\n" + wide), SYNTAX, "has 3 cells");
  CHECK_FAILS(csv("a,b\n\n" + wide), SYNTAX, "has 3 cells");
  for (const std::string gap : {"", "\n"}) {
    CHECK_FAILS(csv("site,n\nA,1\nB,2\n" + gap + "year,rain,sun\n" + wide), VALUE, "option skip");
  }
  CHECK(csv("Rainfall\n\n" + wide).length() == 4);
}

TEST_CASE("a header that is repeated further down is an error with its line") {
  CHECK_FAILS(csv(kSample + kSample), VALUE, "this row repeats the header");
  std::string bytes = kHeader;
  for (int i = 0; i < 100; ++i) bytes += kRows;
  CHECK_FAILS(csv(bytes + bytes), VALUE, "(line 402,");
}

TEST_CASE("the delimiter is not sought inside quotes, nor assumed from the extension") {
  CHECK(text(csv("id,\"a;b\"\n,\"x;y\"\n")["a;b"]) == R"(["x;y"])");
  CHECK_FAILS(load_bytes("a,b\n1,2\n3,4\n", {.format = "tsv"}), VALUE, "option delimiter");
  CHECK(text(load_bytes("a\n1,5\n3,5\n", {.format = "tsv"})["a"]) == "[1.5, 3.5]");
}

TEST_CASE("CSV text keeps NUL, and bytes that are not UTF-8 are refused or decoded") {
  const Array names = csv("name,n\nk\0,1\nk,2\nk\0z,3\n"s)["name"];
  CHECK(same(names, array(R"(["k\u0000", "k", "k\u0000z"])")));
  CHECK_FAILS(csv("name\nc\xE9\n", {{"encoding", "utf-8"}}), SYNTAX, "byte 0xE9 is not UTF-8");
  CHECK(text(csv("name\nc\xE9\n")["name"]) == R"(["cé"])");
  CHECK_FAILS(csv("name\ncé\nc\xE9\n"), SYNTAX, "(line 3, column 2, byte 10)");
  const std::string russian = "name\n\xCC\xEE\xF1\xEA\xE2\xE0\n";
  CHECK_FAILS(csv(russian), SYNTAX, "option encoding");
  CHECK(text(csv(russian, {{"encoding", "windows-1251"}})["name"]) == R"(["Москва"])");
  CHECK_FAILS(csv("name\nWroc\xB3"s + "aw\n"), SYNTAX, "option encoding");
  CHECK_FAILS(csv("\xFF\xFE"s + "a\0b"s), SYNTAX, "cut short");
  CHECK_FAILS(csv("a\n", {{"encoding", "runes"}}), VALUE, "'runes'");
}

TEST_CASE("CSV with a given type") {
  CHECK(described(csv("a,b\n007,1\n2.0,NA\n", {}, "{b: string, a: int8}")) ==
        R"(2 * {b : string, a : int8} = [{"b": "1", "a": 7}, {"b": "NA", "a": 2}])");
  CHECK(csv(kSample, {}, "{code: ?uint16, depth: ?float32, ...}").dtype().str() ==
        "{town : string, depth : ?float32, visits : ?int64, open : bool, code : ?uint16}");
  CHECK(column({"1", "0", "Y"}, ',', {}, "{x: bool, ...}") == "bool [true, false, true]");
  CHECK(column({"b", "a"}, ',', {}, "{x: categorical('a', 'b'), ...}") ==
        R"(categorical('a', 'b') ["b", "a"])");
  CHECK(column({"1,5"}, ';', {}, "{x: float32, ...}") == "float32 [1.5]");
  CHECK(described(csv("1,2\n3,4\n", {}, "{x: int8, y: float64}")) ==
        R"(2 * {x : int8, y : float64} = [{"x": 1, "y": 2.0}, {"x": 3, "y": 4.0}])");
  CHECK(described(csv("1,2\n", {}, "(int8, string)")) == R"(1 * (int8, string) = [(1, "2")])");
  CHECK(described(csv("a,b\n1,2\n3,\n", {}, "?float32")) ==
        "2 * 2 * ?float32 = [[1.0, 2.0], [3.0, null]]");
  CHECK(described(load_bytes("5\n6\n", {.format = "csv", .type = Type("N * int16")})) ==
        "2 * int16 = [5, 6]");
  CHECK_FAILS(load_bytes("a\n6\n", {.format = "csv", .type = Type("3 * {a: int8}")}), VALUE, "3");
  CHECK_FAILS(load_bytes("a\n6\n", {.format = "csv", .type = Type("3 * {...}")}), VALUE, "1 rows");

  CHECK_FAILS(column({"1", "128"}, ',', {}, "{x: int8, ...}"), VALUE,
              "'128' in column 'x' does not fit the type int8 (line 3");
  CHECK_FAILS(column({"-1"}, ',', {}, "{x: uint64, ...}"), VALUE, "does not fit");
  CHECK_FAILS(column({"1.5"}, ',', {}, "{x: int64, ...}"), VALUE, "does not fit");
  CHECK_FAILS(column({"1", "many"}, ',', {}, "{x: float64, ...}"), VALUE, "'many'");
  CHECK_FAILS(column({"1e300"}, ',', {}, "{x: float32, ...}"), VALUE, "column 'x'");
  CHECK_FAILS(column({"1", ""}, ',', {}, "{x: int64, ...}"), TYPE, "needs ?int64");
  CHECK_FAILS(column({"1"}, ',', {}, "{y: int64, ...}"), VALUE, "the columns are 'k', 'x'");
  CHECK_FAILS(column({"1"}, ',', {}, "{x: int64}"), VALUE, "lacks column 'k'");
}

TEST_CASE("the whole of a long CSV column decides its type") {
  constexpr int kCount = 60000;
  std::string bytes = "same,real,word,gap,note\n";
  for (int i = 0; i < kCount; ++i) {
    const std::string n = std::to_string(i);
    const bool odd = i == kCount - 100;
    // The notes look like rows, so a thread that begins inside one is misled.
    bytes += n + "," + n + (odd ? ".5," : ",") + (odd ? "x" : n) + "," + (odd ? "" : n) +
             ",\"\n1,2,3,4,\"\"\n,\"\"" + n + "\n\"\n";
  }
  const Array table = csv(bytes);
  REQUIRE(table.pattern().str() ==
          "60000 * {same : int64, real : float64, word : string, gap : ?int64, note : string}");
  for (int i = 0; i < kCount; i += 997) {
    const std::string n = std::to_string(i);
    CHECK(text(table[i]) == R"({"same": )" + n + R"(, "real": )" + n + R"(.0, "word": ")" + n +
                                R"(", "gap": )" + n + R"(, "note": "\n1,2,3,4,\"\n,\")" + n +
                                R"(\n"})");
  }
  CHECK(text(table[kCount - 100].fields({"real", "word", "gap"})) ==
        R"({"real": 59900.5, "word": "x", "gap": null})");
  CHECK_FAILS(csv(bytes + "1,2\n"), SYNTAX, "(line 240002,");
}

TEST_CASE("CSV cut at any byte gives its whole rows or an error") {
  const std::string bytes = replaced(kSample, "Oslo", "\"O,\"\"\nslo\"");
  for (size_t size = 0; size < bytes.size(); ++size) {
    const std::string cut = bytes.substr(0, size);
    CAPTURE(cut);
    try {
      const Array table = csv(cut);
      const auto commas = std::count(cut.begin(), cut.end(), ',');
      CHECK(table.length() == std::max<ptrdiff_t>(commas / 4 - 1, 0));
    } catch (const Error& error) {
      CHECK(error.kind() == LAM_ERROR_SYNTAX);
    }
  }
}

TEST_CASE("the penguins load with their missing values") {
  const std::string path = "../shared/data/penguins.csv";
  if (!std::filesystem::exists(path)) {
    WARN("skipped: there is no " << path);
    return;
  }
  const Array table = load(path);
  CHECK(table["body_mass_g"].pattern().str() == "344 * ?int64");
  CHECK(table["sex"].pattern().str() == "344 * ?string");
  CHECK(table["year"].pattern().str() == "344 * int64");
  const Array masses = table["body_mass_g"];
  double sum = 0;
  int count = 0;
  for (int i = 0; i < 344; ++i) {
    if (text(masses[i]) == "null") continue;
    sum += std::stod(text(masses[i]));
    ++count;
  }
  CHECK(count == 342);
  CHECK(std::abs(sum / count - 4201.754386) < 1e-6);
}
