#define XXH_INLINE_ALL
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#include "exchange/values.hpp"
#include "lamina/file.hpp"
#include "lamina/parts.hpp"
#include "lamina/type_serial.h"
#include "support/catch.hpp"
#include "support/literal.hpp"
#include "support/random_array.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_literals;

namespace {

std::string saved(const Array& source) { return save_bytes(source, {.format = "lam"}); }
Array loaded(const std::string& bytes) { return load_bytes(bytes, {.format = "lam"}); }

// The framing, written from docs/formats.md and apart from the library's.

enum Kind : uint32_t {
  kType = 1,
  kValidity,
  kOffsets,
  kValues,
  kChars,
  kTags,
  kRows,
  kColumns,
  kEnd
};

struct Section {
  uint32_t kind;
  std::string content{};
  uint32_t flags = 0;
};

std::string framed(const std::vector<Section>& sections, uint32_t flags = 0, uint32_t version = 1) {
  std::string file;
  const auto add_header = [&](const std::string& header) {
    file += header + raw({XXH3_64bits_withSeed(header.data(), 24, file.size())});
  };
  add_header("\x89LAM\r\n\x1a\n" + raw<uint32_t>({version, flags, 0, 0}));
  for (const auto& [kind, content, section_flags] : sections) {
    while (file.size() % 64 != 32) file += '\0';
    add_header(raw({kind, section_flags}) +
               raw<uint64_t>({content.size(), XXH3_64bits(content.data(), content.size())}));
    file += content;
  }
  return file;
}

std::vector<Section> sections_of(const std::string& file) {
  std::vector<Section> sections;
  for (size_t start = 64; start <= file.size();) {
    uint64_t words[2];
    std::memcpy(words, &file[start - 32], sizeof words);
    sections.push_back({static_cast<uint32_t>(words[0]), file.substr(start, words[1])});
    start = (start + words[1] + 32 + 63) / 64 * 64;
  }
  return sections;
}

std::string file_of(std::string_view type, std::vector<Section> body) {
  body.insert(body.begin(), {kType, string_from(lam_type_serialize, Type(type).get())});
  body.push_back({kEnd});
  return framed(body);
}

/// For each tuple, record, union and wrapper from the outside in, whether it is stored as columns.
std::string storage(const Array& source) {
  const Type dtype = source.dtype();
  if (dtype.child_count() == 0) return "";
  std::string result = source.is(LAM_ARRAY_COLUMNS) ? "C" : "S";
  const bool fields = dtype.tag() == LAM_TAG_TUPLE || dtype.tag() == LAM_TAG_RECORD;
  for (int64_t i = 0; fields && !dtype.optional() && i < dtype.child_count(); ++i) {
    result += storage(source[Key::field(i)]);
  }
  return result;
}

void check_same(const Array& result, const Array& source) {
  CHECK(result.pattern().str(LAM_STYLE_LOSSLESS) == source.pattern().str(LAM_STYLE_LOSSLESS));
  CHECK(text(result) == text(source));
  CHECK(storage(result) == storage(source));
}

}  // namespace

TEST_CASE("a .lam file has the documented layout") {
  const Array source = array(R"([{"n": [1, null], "s": "ab"}, {"n": null, "s": "c"}])",
                             "2 * {n : ?var * ?int16, s : string}");
  CHECK(saved(source) ==
        file_of("2 * {n : ?var * ?int16, s : string}", {{kColumns},
                                                        {kValidity, raw<uint64_t>({1})},
                                                        {kOffsets, raw<int64_t>({0, 2, 2})},
                                                        {kValidity, raw<uint64_t>({1})},
                                                        {kValues, raw<int16_t>({1, 0})},
                                                        {kOffsets, raw<int64_t>({0, 2, 3})},
                                                        {kChars, "abc"}}));
}

TEST_CASE("concrete types come back from .lam with their layout") {
  for (const char* name :
       {"int8", "?float32", "!2 * 3 * >int32", "!2 * 2 * ?string", "3 * (uint8, float64, pack=1)",
        "2 * {a : ?int8, b : string |align=128|}", "2 * (int8 |align=4096|)",
        "array * array * bool", "var(offsets=[0,2]) * var(offsets=[0,1,3]) * 2 * int8",
        "{a : !2 * 3 * ?int8}", "2 * ?{a : var(offsets=[0,3]) * ?int8}",
        "2 * {a : var(offsets=[0,3]) * (int8, int32)}", "3 * {a : fixed(shape=2, step=-2) * int16}",
        "2 * ref(3 * string)", "2 * char('utf16')", "2 * Odd(?Even(?int8))", "0 * 3 * string",
        "1000000000000 * ()", "2 * fixed_string(0)"}) {
    INFO(name);
    const Array result = loaded(saved(Array::empty(Type(name))));
    CHECK(result.type().str(LAM_STYLE_LOSSLESS) == Type(name).str(LAM_STYLE_LOSSLESS));
    CHECK_FALSE(result.is(LAM_ARRAY_COLUMNS | LAM_ARRAY_READONLY));
    if (result.is(LAM_ARRAY_STRIDED) && result.type().datasize() > 0) {
      CHECK(reinterpret_cast<uintptr_t>(result.data()) % result.dtype().align() == 0);
    }
  }
}

TEST_CASE(".lam keeps NULs in strings, any bytes, and the bits of floats") {
  const Array words = array(R"(["k\u0000", "k", "k\u0000z"])");
  CHECK(values_of(loaded(saved(words))) == "['k\0' 'k' 'k\0z' ] "s);
  const std::vector<Section> latin{{kOffsets, raw<int64_t>({0, 2})}, {kChars, "c\xE9"}};
  CHECK(values_of(loaded(file_of("bytes", latin))) == "'c\xE9' ");
  CHECK_FAILS(loaded(file_of("string", latin)), SYNTAX, "UTF-8");
  const std::string floats = file_of("2 * float32", {{kValues, raw({0x7FA12345U, 0x80000000U})}});
  CHECK(saved(loaded(floats)) == floats);
}

TEST_CASE("hidden data never reach a .lam file") {
  const Block first_only = Block::wrap("\1", 1);
  const auto hidden = [&](std::string_view value, std::string_view type) {
    return saved(with_validity(array(value, type), {first_only, 0}));
  };
  CHECK(hidden("[1, 77]", "2 * int8") == saved(array("[1, null]", "2 * ?int8")));
  CHECK(hidden(R"([(1, "a", [2]), (77, "secret", [77, 77])])", "2 * (?int8, string, var * int8)") ==
        saved(array(R"([(1, "a", [2]), null])", "2 * ?(?int8, string, var * int8)")));

  // Seen as B, the bytes of A hold no tag.
  const Array nested =
      array(R"([("A", 77), ("A", 78)])", "2 * [A of int8 | B of 2 * [C of ?int8]]");
  check_same(loaded(saved(nested)), nested);

  const Type type("2 * (int8, int16, [A of int8 | B of int16])");
  const std::string dirty = "\1!\2\0\0\3!!\4!\5\0\1\6\0!"s;
  CHECK(sections_of(saved(Array::wrap(type, Block::wrap(dirty.data(), 16))))[1].content ==
        "\1\0\2\0\0\3\0\0\4\0\5\0\1\6\0\0"s);
  CHECK_FAILS(saved(Array::wrap(type, Block::wrap("................", 16))), VALUE, "a tag");
}

TEST_CASE("a .lam file in memory is shared, and read-only if that is") {
  const Array source = array(R"([{"a": 1.5, "b": [1, null]}, {"a": 2.5, "b": []}])");
  const Block block = save_block(source, {.format = "lam"});
  const auto inside = [&](const void* data) {
    return data >= block.data() && data < block.data() + block.size();
  };
  CHECK_FALSE(load_block(block).is(LAM_ARRAY_READONLY));
  // The caller could still change these, after they have been checked.
  CHECK_FALSE(inside(unnest(load_block(block)["b"]).offsets.data()));
  block.freeze();
  const Array result = load_block(block);
  const Unnested lists = unnest(result["b"]);
  CHECK(result.is(LAM_ARRAY_READONLY));
  CHECK(inside(result["a"].data()));
  CHECK(inside(lists.offsets.data()));
  CHECK(inside(lists.values.data()));
  CHECK(inside(validity(lists.values).bitmap.data()));

  const std::string shifted = "." + saved(source);
  check_same(load_block(Block::wrap(&shifted[1], block.size(), LAM_BLOCK_READONLY)), source);
}

TEST_CASE("a mapped file outlives its name, and writes do not reach it") {
  char path[] = "/tmp/lamina-test-XXXXXX";
  close(mkstemp(path));
  const std::string format = GENERATE("lam", "npy");
  save(path, array("[1, 2, 3]"), {.format = format});
  const Array mapped = load(path, {.settings = {{"mmap", "true"}}});
  mapped[0].assign(array("9"));
  CHECK(text(load(path)) == "[1, 2, 3]");
  save(path, mapped.flip(), {.format = format});
  CHECK(text(load(path)) == "[3, 2, 9]");
  unlink(path);
  CHECK(text(mapped) == "[9, 2, 3]");
}

TEST_CASE("random views come back from .lam with their type, values and storage") {
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    RandomArrays random(seed);
    const Array whole = random.array();
    INFO("seed " << seed << ": " << type_of(whole));
    CHECK(loaded(saved(whole)).type().str() == whole.type().str());
    const Array source = random.view(whole);
    INFO("view: " << type_of(source));
    const std::string bytes = saved(source);
    const Array result = loaded(bytes);
    check_same(result, source);
    CHECK((saved(result) == bytes));
  }
}

TEST_CASE("a .lam file that is cut short or has any byte changed is an error") {
  const std::string whole = saved(array(R"([("a", [1, null]), null])"));
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK_FAILS(loaded(whole.substr(0, size)), SYNTAX, "cut short");
    std::string changed = whole;
    changed[size] = static_cast<char>(changed[size] ^ 1 << size % 8);
    CHECK_FAILS(loaded(changed), SYNTAX, size < 8 ? "not a .lam file" : "damaged");
  }
  CHECK_FAILS(loaded(whole + '\0'), SYNTAX, "follow its end");
}

TEST_CASE("without verifying, only the checksums of values are passed over") {
  std::string bytes = saved(array("[[65], []]", "2 * var * int8"));
  const FileOptions unverified{.settings = {{"verify", "false"}}};
  bytes[bytes.size() - 64] = 66;
  CHECK(text(load_bytes(bytes, unverified)) == "[[66], []]");
  bytes[bytes.size() - 120] = 0;
  CHECK_FAILS(load_bytes(bytes, unverified), SYNTAX, "checksum");
}

TEST_CASE("right checksums do not make wrong contents pass") {
  const Section byte{kValues, "x"};
  const auto offsets = [](std::initializer_list<int64_t> values) {
    return Section{kOffsets, raw(values)};
  };
  CHECK_FAILS(loaded(file_of("1000000000000 * int8", {byte})), SYNTAX, "has 1 bytes");
  CHECK_FAILS(loaded(file_of("1000000000000 * ?string", {{kValidity}})), SYNTAX, "has 0 bytes");
  CHECK_FAILS(loaded(file_of("var * int8", {offsets({0, INT64_MAX}), byte})), SYNTAX, "1 bytes");
  CHECK_FAILS(loaded(file_of("2 * var * int8", {offsets({0, 5, 1}), byte})), SYNTAX, "rise");
  CHECK_FAILS(loaded(file_of("string", {offsets({-1, 1}), {kChars, "x"}})), SYNTAX, "rise");
  CHECK_FAILS(loaded(file_of("categorical(1)", {{kValues, raw<int64_t>({1})}})), SYNTAX, "range");
  CHECK_FAILS(loaded(file_of("(2 * [A of ()])", {{kValues, "\0\1"s}})), SYNTAX, "range");
  CHECK_FAILS(loaded(file_of("[A of int8]", {{kColumns}, {kTags, "\1"}, byte})), SYNTAX, "range");
  CHECK_FAILS(loaded(file_of("(string)", {{kValues, std::string(16, 'x')}})), SYNTAX, "no array");
  CHECK_FAILS(loaded(file_of("int8", {byte, byte})), SYNTAX, "not what the type calls for");
  CHECK_FAILS(loaded(file_of("int8", {})), SYNTAX, "not what the type calls for");
  CHECK_FAILS(loaded(framed({{kEnd}})), SYNTAX, "not what the type calls for");
  for (const char* pattern : {"T", "N * int8", "... * int8", "int8 -> int8", "Geo:: int8"}) {
    CHECK_FAILS(loaded(file_of(pattern, {offsets({0, 1}), byte})), SYNTAX, "damaged");
  }
}

TEST_CASE("a small .lam file cannot ask for a vast array") {
  const std::vector<Section> body{{kRows}, {kValidity, raw<uint64_t>({0})}, {kValues, "xy"}};
  CHECK_FAILS(loaded(file_of("(fixed(shape=2, step=1000000000000) * ?int8)", body)), UNSUPPORTED,
              "max_expansion");
  const std::string spacious = file_of("(fixed(shape=2, step=100000000) * ?int8)", body);
  CHECK_FAILS(loaded(spacious), UNSUPPORTED, "max_expansion");
  CHECK(text(load_bytes(spacious, {.settings = {{"max_expansion", "1000000"}}})[0]) ==
        "[null, null]");

  Type doubled("()");
  for (int level = 0; level < 19; ++level) {
    const lam_member half{doubled.get(), nullptr, 0, 0, 0};
    doubled = Type::tuple(std::vector{half, half});
  }
  const Section type{kType, string_from(lam_type_serialize, doubled.get())};
  CHECK_FAILS(loaded(framed({type, {kValues}, {kEnd}})), UNSUPPORTED, "max_expansion");
}

TEST_CASE("random damage under right checksums gives an error or a sound array") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    RandomArrays random(seed);
    const std::vector<Section> sections = sections_of(saved(random.array()));
    for (int round = 0; round < 10; ++round) {
      INFO("seed " << seed << ", round " << round);
      std::vector<Section> changed = sections;
      Section& section = changed[random.below(std::ssize(changed))];
      const int64_t size = std::ssize(section.content);
      if (size == 0 || round == 0) {
        section.kind = 1 + random.below(9);
      } else if (round == 1) {
        section.content.resize(random.below(size + 9));
      } else {
        char& victim = section.content[random.below(size)];
        victim = static_cast<char>(victim ^ 1 << random.below(8));
      }
      Array result;
      try {
        result = loaded(framed(changed));
      } catch (const Error& error) {
        CHECK(error.kind() != LAM_ERROR_INTERNAL);
        continue;
      }
      const std::string again = saved(result);
      CHECK((saved(loaded(again)) == again));
    }
  }
}

TEST_CASE("the .lam format has room to grow") {
  const std::vector<Section> sections = sections_of(saved(array("7")));
  CHECK_FAILS(loaded(framed(sections, 0, 2)), UNSUPPORTED, "version 2");
  CHECK_FAILS(loaded(framed(sections, 2)), UNSUPPORTED, "later Lamina");
  std::vector<Section> extended = sections;
  extended.insert(extended.begin() + 1, {1000, "a note", 1});
  CHECK(text(loaded(framed(extended))) == "7");
  extended[1].flags = 0;
  CHECK_FAILS(loaded(framed(extended)), UNSUPPORTED, "kind 1000");
}

// The files were written by Lamina 0.1.0. Neither they nor what is expected of them may ever
// change.
TEST_CASE("the version 1 samples load") {
  const Array sample = load("tests/exchange/version1.lam");
  const struct {
    const char* name;
    std::string type;
    const char* storage;
    const char* values;
  } fields[] = {
      {"bool", "bool", "", "[true, false]"},
      {"signed", "(int8, int16, int32, int64)", "S",
       "[(-128, -32768, -2147483648, -9223372036854775808), (1, 2, 3, 4)]"},
      {"unsigned", "(uint8, uint16, uint32, uint64)", "C",
       "[(255, 65535, 4294967295, 18446744073709551615), (1, 2, 3, 4)]"},
      {"floats", "(bfloat16, float16, float32, float64)", "S",
       "[(1.5, -2.5, inf, 0.1), (0.5, 0.25, -0.0, nan)]"},
      {"complexes", "(bcomplex32, complex32, complex64, complex128)", "S",
       "[(1, 2, 3, 4), (-1, -2, -3, -4)]"},
      {"orders", "(>int32, <int32, >float64)", "S", "[(1, 2, 3.5), (256, 257, -1.5)]"},
      {"optional", "?float64", "", "[null, 2.5]"},
      {"string", "?string", "", R"~(["a string that is not inline: é\u0000", null])~"},
      {"bytes", "(bytes, bytes(align=32))", "C",
       R"~([(b"ab", b"cd"), (b"", b"more than twelve bytes")])~"},
      {"fixed text",
       "(fixed_string(3), fixed_string(2, 'ascii'), fixed_string(2, 'utf16'), fi"
       "xed_string(2, 'utf32'), fixed_string(2, 'ucs2'))",
       "S", R"~([("é", "a", "€", "€", "€"), ("abc", "", "ab", "a", "")])~"},
      {"char, fixed bytes", "(char('utf32'), fixed_bytes(size=4, align=4))", "S",
       R"~([("€", b"abcd"), ("a", b"wxyz")])~"},
      {"categorical", "categorical('a', 7, 2.5, NA)", "", "[2.5, null]"},
      {"ragged", "?var * var * 2 * ?int8", "", "[[[[1, null]], []], null]"},
      {"flexible", "array * ?array * string", "", R"~([[["a"], null], []])~"},
      {"packed", "{t : uint8, v : float64, pack=1}", "S",
       R"~([{"t": 1, "v": -1.5}, {"t": 2, "v": 2.5}])~"},
      {"struct", "?{a : ?int8, b : string |align=32|}", "S", R"~([{"a": null, "b": "x"}, null])~"},
      {"layouts", "(!2 * 2 * int8, var(offsets=[0,2]) * int16)", "S",
       "[([[1, 2], [3, 4]], [5, 6]), ([[7, 8], [9, 10]], [11, 12])]"},
      {"columns", "?{a : var * int8, b : ()}", "C", R"~([null, {"a": [1, 2], "b": ()}])~"},
      {"union", "[A of int8 | B of float64]", "S", R"~([("B", 1.5), ("A", 3)])~"},
      {"union with text", "?[A of string | B of ?int8]", "S", R"~([("A", "x"), null])~"},
      {"union in columns", "[A of var * int8 | B of bool]", "C", R"~([("A", [1]), ("B", true)])~"},
      {"ref", "?ref(2 * int8)", "S", "[[1, 2], null]"},
      {"constructor", "Celsius(float32)", "S", "[36.5, -40.0]"},
      {"typedef", "sample_point", "S", R"~([{"x": 1, "name": "p"}, {"x": 2, "name": "q"}])~"},
      {"instance", "sample_grid(1 * 2 * int8)", "S", "[[[1, 2]], [[3, 4]]]"},
  };
  CHECK(sample.dtype().child_count() == std::ssize(fields));
  for (const auto& field : fields) {
    INFO(field.name);
    const Array column = sample[field.name];
    CHECK(column.pattern() == Type("2 * " + field.type));
    CHECK(storage(column) == field.storage);
    CHECK(text(column) == text(array(field.values, "2 * " + field.type)));
  }
  CHECK(Type("sample_point").child() == Type("{x : int16, name : string}"));
  CHECK(Type("sample_grid").child() == Type("R * K * int8"));

  const Array matrix = load("tests/exchange/version1_fortran.lam");
  CHECK(matrix.type() == Type("!2 * 3 * ?>int16"));
  CHECK(text(matrix) == "[[1, 2, 3], [4, null, 256]]");
}
