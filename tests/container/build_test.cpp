#include "lamina/builder.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

std::string inferred(std::string_view value) { return array(value).type().str(); }

Array lenient(std::string_view value, const Type& dtype = {}) {
  Builder builder;
  record(value, builder);
  auto options = default_options<lam_build_options>();
  options.lenient = 1;
  options.dtype = dtype.get();
  return builder.finish(&options);
}

std::string printed(const Array& array, int64_t limit, int64_t width = 0, int32_t dialect = 0) {
  auto options = default_options<lam_print_options>();
  options.limit = limit;
  options.width = width;
  options.dialect = dialect;
  return array.str(&options);
}

}  // namespace

TEST_CASE("inference merges all the leaves") {
  CHECK(inferred("[(1,), (2,), (null,)]") == "3 * (?int64)");
  CHECK(inferred("[1, 2.5]") == "2 * float64");
  CHECK(inferred("[1, 9223372036854775808]") == "2 * uint64");
  CHECK(inferred("[[], [[1]]]") == "var * var * var * int64");
  CHECK(inferred("[[1], null, [2]]") == "var * ?var * int64");
  CHECK(inferred(R"([{"a": []}, {"a": ["x"]}])") == "2 * {a : var * string}");
  CHECK(inferred(R"([{"a": [null]}, {"a": [1]}])") == "2 * {a : 1 * ?float64}");
  CHECK_FAILS(array(R"([[1], ["x"]])"), VALUE,
              "the text \"x\" and the number values before it, at [1][0]");
  CHECK_FAILS(array("[1, true]"), VALUE, "at [1]");
  CHECK_FAILS(array("[-1, 9223372036854775808]"), VALUE, "no integer type");
  CHECK_FAILS(array("[0.5, 9007199254740993]"), VALUE, "9007199254740993");
  CHECK_FAILS(array(R"([{"a": 1}, {"b": 1}])"), VALUE, "field \"b\"");
  CHECK_FAILS(array(R"([{"a": 1, "b": 2}, {"a": 1}])"), VALUE, "lacks the field \"b\"");
  CHECK_FAILS(array(R"({"a": 1, "a": 2})"), VALUE, "twice");
  CHECK_FAILS(array(R"({"a": 1, "a": 2})", "{a: int8, b: int8}"), VALUE, "twice");
}

TEST_CASE("lenient inference makes absent fields optional, and unions of differing forms") {
  const Array records = lenient(R"([{"a": 1, "l": [1]}, {"b": "x", "a": 2}])");
  CHECK(records.type().str() == "2 * {a : int64, l : ?var * int64, b : ?string}");
  CHECK(text(records[1]) == R"({"a": 2, "l": null, "b": "x"})");

  const Array shapes =
      lenient(R"([{"c": []}, {"c": [[1], [2, 3]]}, {"c": [[[4.5]]]}, {"c": null}])");
  CHECK(shapes.dtype().str() ==
        "{c : ?[list2_of_number of var * var * int64 | list3_of_number of var * var * var * "
        "float64]}");
  CHECK(
      text(shapes["c"]) ==
      R"([("list2_of_number", []), ("list2_of_number", [[1], [2, 3]]), ("list3_of_number", [[[4.5]]]), null])");
  CHECK(
      text(lenient(R"([1, "a", true, [[1], "b"], [[]], {}])")) ==
      R"([("number", 1), ("text", "a"), ("bool", true), ("list2_of_number", [("list_of_number", [1]), )"
      R"(("text", "b")]), ("list2_of_number", [("list_of_number", [])]), ("record", {})])");
  CHECK(text(lenient(R"([1, "a"])", Type("[N of int8 | T of string]"))) ==
        R"([("N", 1), ("T", "a"))"
        "]");
  CHECK(text(lenient(R"([[1, "a"]])", Type("(int8, string)"))) == R"([(1, "a")])");
}

TEST_CASE("a value fills in an abstract type") {
  register_corpus_typedefs();
  const auto filled = [](const char* value, const char* type) { return array(value, type).type(); };
  CHECK(filled("[[1, 2]]", "N * 2 * float32") == Type("1 * 2 * float32"));
  CHECK(filled("[[1, 2]]", "... * T") == Type("1 * 2 * int64"));
  CHECK(filled("[[1, 2], [3, 4]]", "F[... * int8]") == Type("!2 * 2 * int8"));
  CHECK(filled("[[1], []]", "var... * unsigned") ==
        Type("var(offsets=[0, 2]) * var(offsets=[0, 1, 1]) * uint64"));
  CHECK(filled(R"((1, 2.5, "abc"))", "(T, T, FixedString)") ==
        Type("(float64, float64, fixed_string(3))"));
  CHECK(filled("[[1, 2]]", "grid").child() == Type("1 * 2 * float64"));
  CHECK_FAILS(array("[[1, 2]]", "N * N * int8"), VALUE, "N is already 1, at [0]");
  CHECK_FAILS(array("(1,)", "(int8, ...)"), VALUE, "no value can fill");
}

TEST_CASE("the graph typedef holds an adjacency list") {
  for (const auto& [name, definition] :
       {std::pair{"node", "int32"}, {"cost", "float64"}, {"graph", "var * var * (node, cost)"}}) {
    check(lam_typedef(name, std::string_view(name).size(), Type(definition).get()));
  }
  const Array graph = array("[[(1, 2.5), (2, 4)], [], [(0, 1)]]", "graph");
  CHECK(graph.type().str() == "graph");
  CHECK(graph.type().child() ==
        Type("var(offsets=[0, 3]) * var(offsets=[0, 2, 2, 3]) * (node, cost)"));
  CHECK(text(graph(0, 1)) == "(2, 4.0)");
  CHECK(text(graph[Key::field(0)]) == "[[1, 2], [], [0]]");
  CHECK(text(array("[[[(0, 1)]], []]", "2 * graph").copy()) == "[[[(0, 1.0)]], []]");
}

TEST_CASE("text keeps NUL, and must be valid") {
  const std::string value = R"(["k\u0000", "k", "k\u0000z"])";
  CHECK(text(array(value)) == value);
  CHECK_FAILS(array(R"("c\xe9")"), VALUE, "byte 1 of the text is not UTF-8");
  CHECK(text(array(R"(b"c\xe9")")) == R"(b"c\xe9")");
  CHECK(text(array("\"é😀\"", "fixed_string(3, 'utf16')")) == "\"é😀\"");
  CHECK(text(array("\"é\"", "char('ucs2')")) == "\"é\"");
  CHECK_FAILS(array("\"é😀\"", "fixed_string(5)"), VALUE, "too long");
  CHECK_FAILS(array("\"😀\"", "fixed_string(2, 'ucs2')"), VALUE, "cannot be encoded");
  const uint16_t surrogate = 0xD800;
  CHECK_FAILS(text(Array::wrap(Type("char('utf16')"), Block::wrap(&surrogate, 2))), VALUE,
              "not valid");
}

TEST_CASE("the builder refuses calls out of order, and goes on") {
  Builder builder;
  CHECK_FAILS(builder.finish(), VALUE, "nothing has been added");
  CHECK_FAILS(builder.end(), VALUE, "no list");
  builder.begin_record();
  CHECK_FAILS(builder.add(1), VALUE, "field name");
  builder.field("a");
  CHECK_FAILS(builder.end(), VALUE, "no value");
  builder.add(1).end();
  CHECK_FAILS(builder.add(2), VALUE, "already");
  CHECK(text(builder.finish()) == R"({"a": 1})");

  builder.reset();
  for (int i = 0; i < LAM_MAX_NESTING; ++i) builder.begin_list();
  CHECK_FAILS(builder.begin_list(), VALUE, "limit of 256");
  for (int i = 0; i < LAM_MAX_NESTING; ++i) builder.end();
  CHECK_FAILS(builder.finish(), VALUE, "limit of 128");
}

TEST_CASE("spliced builders of any size join in order") {
  Builder whole;
  whole.begin_list();
  std::string expected;
  int next = 0;
  for (const int count : {0, 1, 3, 7, 8, 9, 0, 200, 70000, 2}) {
    Builder part;
    part.begin_list();
    for (int i = 0; i < count; ++i, ++next) {
      part.begin_list().add(next).end();
      expected += ", [" + std::to_string(next) + "]";
    }
    whole.splice(part.end());
    whole.begin_list().end();
    expected += ", []";
  }
  CHECK(text(whole.end().finish()) == "[" + expected.substr(2) + "]");
}

TEST_CASE("long runs of numbers are checked one by one") {
  std::vector<int64_t> values(200000, 1);
  values[150000] = 128;
  Builder builder;
  builder.begin_list().add_items(values).add(std::nullopt).end();
  CHECK(text(builder.finish(Type("N * ?uint8"))[Slice{150000, {}, 25000}]) == "[128, 1, null]");
  CHECK_FAILS(builder.finish(Type("N * ?int8")), VALUE, "128 does not fit int8, at [150000]");
}

TEST_CASE("floats print in the shortest form of their own type") {
  CHECK(text(array("[0.1, 3, 1e-5, 1e16, -0.0, -inf]", "6 * float32")) ==
        "[0.1, 3.0, 1e-05, 1e+16, -0.0, -inf]");
  CHECK(text(array("[0.1, 65504]", "2 * float16")) == "[0.1, 65500.0]");
  CHECK(text(array("0.1", "complex64")) == "(0.1+0.0j)");
  CHECK(printed(array(R"(("it's\n", null, true))"), 0, 0, LAM_DIALECT_PYTHON) ==
        R"(('it\'s\n', None, True))");
}

TEST_CASE("printing elides, whatever the size") {
  CHECK(printed(array("[1, 2, 3, 4, 5, 6, 7, 8]"), 7) == "[1, 2, 3, ..., 6, 7, 8]");
  CHECK(printed(array("[1, 2, 3, 4, 5, 6, 7, 8]"), 8) == "[1, 2, 3, 4, 5, 6, 7, 8]");
  CHECK(array("1").broadcast({int64_t{1} << 60}).str() == "[1, 1, 1, ..., 1, 1, 1]");
  CHECK(array("1").broadcast(std::vector<int64_t>(60, 2)).str().size() < 10000);
  CHECK(array("[]").broadcast({int64_t{1} << 60, 0}).str() == "[[], [], [], ..., [], [], []]");
  CHECK(printed(array("[[10, 20, 30, 40], [50]]"), 0, 13) == "[[10, 20, 30,\n  40],\n [50]]");
}

TEST_CASE("an integer beyond 64 bits goes only into a float type that is given") {
  Builder builder;
  builder.begin_list().add(1);
  check(lam_builder_add_big_int(builder.get(), 0x1p70));
  builder.end();
  const Array floats = builder.finish(Type("2 * float64"));
  CHECK(static_cast<const double*>(floats.data())[1] == 0x1p70);
  CHECK_FAILS(builder.finish(), VALUE, "give a float type");
  CHECK_FAILS(builder.finish(Type("2 * uint64")), VALUE, "does not fit uint64, at [1]");
  CHECK_FAILS(builder.finish(Type("2 * float16")), VALUE, "does not fit float16");
}
