#include "exchange/values.hpp"
#include "lamina/file.hpp"
#include "lamina/parts.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"
#include "support/random_array.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_literals;

namespace {

std::string with_header(const std::string& header, const std::string& data, char version = 1) {
  const auto size = static_cast<uint32_t>(header.size());
  return "\x93NUMPY"s + version + '\0' +
         std::string(reinterpret_cast<const char*>(&size), version == 1 ? 2 : 4) + header + data;
}

std::string file(const std::string& descr, const std::string& shape, const std::string& data,
                 char version = 1) {
  return with_header("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n",
                     data, version);
}

Array loaded(const std::string& bytes) { return load_bytes(bytes, {.format = "npy"}); }
std::string saved(const Array& source) { return save_bytes(source, {.format = "npy"}); }

std::string described(const std::string& bytes) {
  const Array result = loaded(bytes);
  return type_of(result) + " = " + text(result);
}

/// The version, the header without its padding, and the data.
std::string contents(const Array& source) {
  const std::string bytes = saved(source);
  const size_t start = bytes.find("{'descr'");
  const size_t data = bytes.find('\n', start) + 1;
  CHECK(data % 64 == 0);
  return std::to_string(bytes[6]) + bytes.substr(start, bytes.rfind('}', data) + 1 - start) +
         bytes.substr(data);
}

}  // namespace

TEST_CASE("a big-endian, column-major .npy file") {
  const std::string bytes =
      with_header("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                  "\0\1\0\4\0\2\0\5\0\3\1\0"s, GENERATE(1, 2, 3));
  const Array result = load_bytes(bytes);
  CHECK(text(result) == "[[1, 2, 3], [4, 5, 256]]");
  CHECK(result.type() == Type("!2 * 3 * >int16"));
  CHECK(contents(result) ==
        "1{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\0\1\0\4\0\2\0\5\0\3\1\0"s);
}

TEST_CASE(".npy headers as Python 2 and other programs write them") {
  CHECK(described(with_header("{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"u1\"}",
                              "\1\2")) == "2 * uint8 = [1, 2]");
  CHECK(described(file("'|b1'", "()", "\1")) == "bool = true");
  CHECK(described(file("'<f8'", "(0, 3)", "")) == "0 * 3 * float64 = []");
  CHECK(loaded(file("[(u'\xE9\\n', '|i1'), (('title', 'b\\u20ac'), '|i1')]", "()", "\1\2"))
            .equals(array("{\"é\\n\": 1, \"b€\": 2}")));
  CHECK(loaded(file("[('é', '|i1')]", "()", "\1", 3)).dtype().child_name(0) == "é");
}

TEST_CASE(".npy strings") {
  CHECK(described(file("'<U2'", "(2,)", "a\0\0\0\0\0\0\0\xAC\x20\0\0b\0\0\0"s)) ==
        R"(2 * fixed_string(2, 'utf32') = ["a", "€b"])");
  CHECK(described(file("[('n', '|i1'), ('s', '>U1', (2,))]", "(1,)", "\7\0\0\x20\xAC\0\0\0z"s)) ==
        R"(1 * {n : int8, s : 2 * fixed_string(1, 'utf32')} = [{"n": 7, "s": ["€", "z"]}])");
  CHECK(values_of(loaded(file("'|S2'", "(1,)", "c\xE9"))) == "['c\xE9' ] ");
  CHECK(
      contents(array(R"(["é", "ab"])")) ==
      "1{'descr': '<U2', 'fortran_order': False, 'shape': (2,), }\xE9\0\0\0\0\0\0\0a\0\0\0b\0\0\0"s);
  CHECK(contents(array(R"([b"x", b"yz"])")) ==
        "1{'descr': '|S2', 'fortran_order': False, 'shape': (2,), }x\0yz"s);
  CHECK_FAILS(saved(array(R"(["k\u0000"])")), VALUE, "ends with a NUL");
}

TEST_CASE("structured .npy types keep their layout, and are shared whatever it is") {
  CHECK(loaded(file("[('a', '|u1'), ('b', '<i2')]", "(1,)", "\1\2\0"s)).dtype() ==
        Type("{a : uint8, b : int16, pack=1}"));
  CHECK(loaded(file("[('a', '|u1'), ('', '|V1'), ('b', [('c', '<i2', (1, 2))])]", "()", "......"))
            .dtype() == Type("{a : uint8, b : {c : 1 * 2 * int16}}"));

  const std::string odd = file("[('', '|V1'), ('a', '|u1'), ('', '|V3'), ('b', '<i2')]", "(2,)",
                               ".\1...\2\0.\3...\4\0"s);
  const Array result = load_block(Block::wrap(odd.data(), std::ssize(odd), LAM_BLOCK_READONLY));
  CHECK(text(result) == R"([{"a": 1, "b": 2}, {"a": 3, "b": 4}])");
  CHECK(result["b"].data() == &odd[odd.size() - 9]);
}

TEST_CASE("tables are written to .npy as structs, with zeros for padding") {
  const std::string expected =
      "1{'descr': [('a', '|i1'), ('', '|V1'), ('b', '<i2', (1,))], 'fortran_order': False, "
      "'shape': (2,), }\1\0\2\0\3\0\4\0"s;
  CHECK(contents(record_of({2}, {{"a", array("[1, 3]", "2 * ?int8")},
                                 {"b", array("[[2], [4]]", "2 * 1 * int16")}})) == expected);
  const std::string dirty = "\1!\2\0\3!\4\0"s;
  CHECK(contents(Array::wrap(Type("2 * {a : int8, b : 1 * int16}"),
                             Block::wrap(dirty.data(), 8))) == expected);
}

TEST_CASE("the .npy version is the lowest that holds the header") {
  const auto version = [](const std::string& name) {
    const std::string bytes = saved(record_of({1}, {{name, array("[1]")}}));
    CHECK(loaded(bytes).dtype().child_name(0) == name);
    return bytes[6];
  };
  CHECK(version("it's a \\ \n") == 1);
  CHECK(version(std::string(70000, 'x')) == 2);
  CHECK(version("größe") == 3);
}

TEST_CASE("a large strided array is written to .npy in pieces") {
  const Array source = Array::empty(Type("1300 * 1000 * int32"));
  auto* values = static_cast<int32_t*>(source.data());
  for (int32_t i = 0; i < 1300 * 1000; ++i) values[i] = i;
  CHECK(loaded(saved(source.flip())).equals(source.flip()));
}

TEST_CASE("what .npy cannot hold is refused") {
  CHECK_FAILS(saved(array("[1, null]")), VALUE, "fill_missing");
  CHECK_FAILS(saved(array(R"([{"a": 1}, {"a": null}])")), VALUE, "field 'a'");
  CHECK_FAILS(saved(array("[null]", "1 * categorical('a', NA)")), VALUE, "fill_missing");
  CHECK_FAILS(saved(array("[[1], []]")), TYPE, "ragged");
  CHECK_FAILS(saved(Array::empty(Type("[A of int8]"))), TYPE, "union");
}

TEST_CASE("what Lamina cannot load from .npy is refused by name") {
  CHECK_FAILS(loaded(file("'|O'", "(1,)", "\x80\x04")), UNSUPPORTED, "pickled");
  CHECK_FAILS(loaded(file("[('a', '|O')]", "(1,)", "\x80\x04")), UNSUPPORTED, "pickled");
  CHECK_FAILS(loaded(file("'<M8[ns]'", "(0,)", "")), UNSUPPORTED, "datetime64");
  CHECK_FAILS(loaded(file("'<f16'", "(0,)", "")), UNSUPPORTED, "long double");
  CHECK_FAILS(loaded(file("'<f8'", "(0,)", "", 4)), UNSUPPORTED, "version 4.0");
  CHECK_FAILS(loaded("PK\3\4 and so on"), SYNTAX, ".npz");
}

TEST_CASE("a damaged .npy file is an error") {
  CHECK_FAILS(loaded(file("'<f8'", "(1000000000000,)", "")), SYNTAX, "8000000000000 bytes");
  CHECK_FAILS(loaded(file("'<f8'", "(4294967296, 4294967296)", "")), SYNTAX, "past the limit");
  CHECK_FAILS(loaded(file("'|i1'", "(-1, -1)", "x")), SYNTAX, "not a count");
  CHECK_FAILS(loaded(file("'|i1'", "(1,)", "xy")), SYNTAX, "but 2 follow");
  CHECK_FAILS(loaded(file("[('a', '|i1'), ('a', '|i1')]", "()", "xy")), SYNTAX, "damaged");
  CHECK_FAILS(loaded(file(std::string(5000, '['), "()", "")), SYNTAX, "limit of 256");

  const std::string whole = saved(
      array(R"([{"a": [1, 2], "é": {"s": "xy"}}])", "1 * {a : 2 * >int16, 'é' : {s : string}}"));
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK_FAILS(loaded(whole.substr(0, size)), SYNTAX, "");
  }
  // There is no checksum, so another valid file may come of a change.
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string changed = whole;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    try {
      const Array result = loaded(changed);
      CHECK(result.length() == 1);
    } catch (const Error& error) {
      CHECK((error.kind() == LAM_ERROR_SYNTAX || error.kind() == LAM_ERROR_UNSUPPORTED));
    }
  }
}

TEST_CASE("random views come back from .npy") {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    RandomArrays random(seed, kRareNumbers | kFixedText | kCategoricals | kStructs | kWrappers);
    const Array source = random.view(random.array());
    INFO("seed " << seed << ": " << type_of(source));
    const Array result = loaded(saved(source));
    CHECK(values_of(result, false) == values_of(source, false));
    CHECK(type_of(loaded(saved(result))) == type_of(result));
  }
}
