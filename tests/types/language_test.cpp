// Parsing, printing, layout and the constructors, where the corpus is silent.
#include <array>
#include <cmath>
#include <thread>

#include "lamina/type.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"
#include "support/random_type.hpp"

using namespace lamina;
using namespace std::string_view_literals;
using Numbers = std::vector<int64_t>;

namespace {

std::string canonical(std::string_view text) { return Type(text).str(); }
std::string lossless(std::string_view text) { return Type(text).str(LAM_STYLE_LOSSLESS); }

Error error_of(std::string_view text) {
  try {
    return {0, Type(text).str()};
  } catch (const Error& error) {
    return error;
  }
}

template <class Struct>
void check_layout(std::string_view text, const std::vector<size_t>& offsets) {
  INFO(text);
  const Type type(text);
  CHECK(type.datasize() == sizeof(Struct));
  CHECK(type.align() == alignof(Struct));
  std::vector<size_t> found;
  for (int64_t i = 0; i < type.child_count(); ++i) found.push_back(type.child_offset(i));
  CHECK(found == offsets);
}

/// Calls `body(T{}, text)` for a few types of different size and alignment.
void for_each_field(const auto& body) {
  struct Pair {
    int32_t first;
    int8_t second;
  };
  body(int8_t{}, "int8");
  body(double{}, "float64");
  body(std::array<int16_t, 3>{}, "3 * int16");
  body(Pair{}, "(int32, int8)");
}

template <class A, class B>
void check_layouts_of(const std::string& a, const std::string& b) {
  struct Plain {
    A a;
    B b;
    char c;
  };
  struct [[gnu::packed]] Packed {
    A a;
    B b;
  };
  struct alignas(32) Aligned {
    A a;
    alignas(16) B b;
  };
  struct [[gnu::packed]] Lowered {
    A a;
    B b __attribute__((aligned(2)));
  };
  const std::string both = "(" + a + ", " + b;
  check_layout<Plain>(both + ", int8)", {0, offsetof(Plain, b), offsetof(Plain, c)});
  check_layout<Packed>(both + ", pack=1)", {0, offsetof(Packed, b)});
  check_layout<Aligned>(both + " |align=16|, align=32)", {0, offsetof(Aligned, b)});
  check_layout<Lowered>("(" + a + " |pack=1|, " + b + " |pack=2|)", {0, offsetof(Lowered, b)});
}

}  // namespace

TEST_CASE("an error shows its place") {
  const Error error = error_of("{a : int8,\n\t'é' : 3 * * int8}\n");
  CHECK(error.kind() == LAM_ERROR_SYNTAX);
  CHECK(error.offset() == 23);
  CHECK(std::string(error.what()) ==
        "expected a type, found '*' (line 2, column 12)\n"
        "   'é' : 3 * * int8}\n"
        "             ^");

  CHECK(error_of("{a : int8, a : bool}").offset() == 11);
  CHECK(error_of("categorical(1, 2, 1)").offset() == 18);
  CHECK(error_of("(int8, 2 * flaot)").offset() == 11);
  CHECK(error_of("(int8, 2 * -1 * bool)").offset() == 11);
  CHECK(error_of("... * T, T -> ... * T").offset() == 9);
  CHECK_FAILS(Type("{var : int8}"), SYNTAX, "a reserved word needs quotes");
}

TEST_CASE("an error elides a long line and shows no raw bytes") {
  const std::string blanks(500, ' ');
  const std::string shown(60, ' ');
  CHECK(std::string(error_of(blanks + "$" + blanks).what()) ==
        "unexpected character '$' (line 1, column 501)\n  ..." + shown + "$" + shown.substr(1) +
            "...\n     " + shown + "^");
  CHECK_FAILS(Type("int8\0\x1b"sv), SYNTAX, "byte 0x00 (line 1, column 5)\n  int8\uFFFD\uFFFD\n");
  CHECK_FAILS(Type("{'c\xE9' : int8}"), SYNTAX, "not valid UTF-8 (line 1, column 4)");
  CHECK_FAILS(Type("categorical('a\\"), SYNTAX, "not closed");
}

TEST_CASE("meaningless types are refused") {
  CHECK_FAILS(Type("fixed(shape=[3]) * int8"), VALUE, "expected an integer for 'shape'");
  CHECK_FAILS(Type("fixed(shape='3') * int8"), VALUE, "expected an integer for 'shape'");
  CHECK_FAILS(Type("var(offsets=3) * int8"), SYNTAX, "expected '['");
  CHECK_FAILS(Type("var(offsets=[0]) * int8"), VALUE, "at least two offsets");
  CHECK_FAILS(Type("var(offsets=[0, 3, 2]) * int8"), VALUE, "2 follows 3");
  CHECK_FAILS(Type("fixed_bytes(size=-4)"), VALUE, "negative size");
  CHECK_FAILS(Type("{a : int8, 'a' : bool}"), VALUE, "field name 'a' is repeated");
  CHECK_FAILS(Type("[A of int8 | A of bool]"), VALUE, "tag 'A' is repeated");
  CHECK_FAILS(Type("fixed(shape=2, step=1) * T"), VALUE, "a step needs a concrete item");
  CHECK_FAILS(Type("(T, int8, pack=1)"), VALUE, "no layout to set");
  CHECK_FAILS(Type("(T, int8 |align=2|)"), VALUE, "no layout to set");
  CHECK_FAILS(Type("(int8 |align=2|, pack=1)"), VALUE, "excludes");
  CHECK_FAILS(Type("[A of (ref(int8))]"), VALUE, "cannot hold a ref");
  CHECK_FAILS(Type("array * {a : &int8}"), VALUE, "cannot hold a ref");
  CHECK_FAILS(Type("?2 * int8"), VALUE, "only var and array");
  CHECK_FAILS(Type("C[F[N * T]]"), VALUE, "not both");
  CHECK_FAILS(Type("categorical(1e999)"), VALUE, "out of the range");
  CHECK_FAILS(Type("categorical(0.0, -0.0)"), VALUE, "repeats");
}

TEST_CASE("canonical text parses back") {
  for (const char* text :
       {"(Scalar, ?signed, >unsigned, float, complex, FixedString, FixedBytes)", "<bool",
        "!1 * 3 * 4 * int8", "?T", "categorical(1, 1.0, '1', 'it\\'s')",
        "categorical(0.1234567890123, 1234567.5, 0.0001, 1e-07, 2.5e+10, 5e-324)",
        "N * var * 2 * float64", "var... * 3 * T", "{'Cost $' : int64, 'of' : bool, '' : ()}"}) {
    CHECK(canonical(text) == text);
  }
  CHECK(canonical("!3 * 0 * int8") == "3 * 0 * int8");
  CHECK(canonical("{'a' : \"b c\" of int8}") == "{a : ['b c' of int8]}");
  CHECK(canonical("0x1F * 0o17 * categorical(-0x8000000000000000)") ==
        "31 * 15 * categorical(-9223372036854775808)");
}

TEST_CASE("escapes") {
  const Type type(R"({'\\\'\"\n\r\t\u00e9\u0000' : int8, "C:\users\q" : int8})");
  CHECK(type.child_name(0) == "\\'\"\n\r\té\0"sv);
  CHECK(type.child_name(1) == R"(C:\users\q)");
  CHECK(type.str() == R"({'\\\'"\n\r\té\u0000' : int8, 'C:\\users\\q' : int8})");
}

TEST_CASE("lossless text shows only the layout that is not the default") {
  for (const char* text :
       {"2 * 3 * {a : int8, b : float64}", "!2 * 3 * int8", "fixed(shape=2, step=-3) * 3 * int8",
        "(int8, int64, pack=1)", "(int8 |align=4|, int64 |pack=2|, align=16)",
        "{a : int8, b : int32 |offset=12|, size=32}", "2 * ?var(offsets=[0, 2, 5]) * 3 * int64",
        "0 * var(offsets=[0]) * int8", "0 * {a : var(offsets=[0]) * int8}"}) {
    CHECK(lossless(text) == text);
  }
  CHECK(lossless("(int32 |align=2|, int32 |offset=4|, size=8)") == "(int32, int32)");
  CHECK_FAILS(Type("(int32, int8 |offset=3|)"), VALUE, "at least 4");
  CHECK_FAILS(Type("(int32, size=6)"), VALUE, "a multiple of 4");
}

TEST_CASE("indented and tree text") {
  const Type type("2 * {a : ?int8, b : [X of () | Y of 3 * int16]}");
  CHECK(type.str(LAM_STYLE_INDENTED) ==
        "2 * {\n  a : ?int8,\n  b : [\n    X of () |\n    Y of 3 * int16\n  ]\n}");
  CHECK(type.str(LAM_STYLE_TREE) ==
        "2 *  size=16 align=1 stride=8\n"
        "  record  size=8 align=1\n"
        "    a at 0: ?int8  size=1 align=1\n"
        "    b at 1: union  size=7 align=1\n"
        "      X at 1: tuple  size=0 align=1\n"
        "      Y at 1: 3 *  size=6 align=2 stride=2\n"
        "        int16  size=2 align=2");
  CHECK_FAILS(type.str(4), VALUE, "unknown style");
}

TEST_CASE("layouts equal the compiler's") {
  for_each_field([](auto a, const char* first) {
    for_each_field([&](auto b, const char* second) {
      check_layouts_of<decltype(a), decltype(b)>(first, second);
    });
  });
}

TEST_CASE("mixed dimensions") {
  const Type mixed("2 * var(offsets=[0, 2, 5]) * 3 * int64");
  CHECK(mixed.datasize() == 5 * 3 * 8);
  CHECK(mixed.ndim() == 3);
  CHECK(mixed.is(LAM_TYPE_VAR_CONTIGUOUS));
  CHECK_FALSE(mixed.is(LAM_TYPE_C_CONTIGUOUS | LAM_TYPE_F_CONTIGUOUS));
  CHECK_FAILS(mixed.shape(), TYPE, "not all its dimensions are fixed");
  CHECK_FALSE(Type("var(offsets=[1, 2]) * int8").is(LAM_TYPE_VAR_CONTIGUOUS));
  CHECK_FALSE(Type("var(offsets=[0, 1, 2]) * int8").is(LAM_TYPE_VAR_CONTIGUOUS));

  CHECK(Type("var(offsets=[0, 2]) * 2 * var(offsets=[0, 1, 1, 4, 7]) * int16").datasize() == 14);
  CHECK(Type("3 * array * int8").datasize() == 48);
  CHECK(Type("3 * array * int8").align() == 8);
  CHECK(Type("var(offsets=[0, 2]) * array * int8").datasize() == 32);
  CHECK(Type("5 * 0 * var(offsets=[0]) * int8").datasize() == 0);
  CHECK(Type("(int8, string, bytes, array * int8)").datasize() == 56);
  CHECK_FALSE(Type("array * var * int8").concrete());

  const Type six = Type::var(Numbers{0, 1, 2, 3, 4, 5, 9}, Type("int8"));
  const Type half = Type::fixed(3, six);
  CHECK(Type::fixed(2, half) == Type("2 * 3 * var(offsets=[0, 1, 2, 3, 4, 5, 9]) * int8"));
  CHECK(Type::fixed(2, half).step() == 3);
  CHECK_FAILS(Type(half.str(LAM_STYLE_LOSSLESS)), VALUE, "3 items, but the var below them has 6");
  CHECK_FAILS(Type::fixed(4, six), VALUE, "does not fit");
  CHECK_FAILS(Type::fixed(0, six), VALUE, "does not fit");
  CHECK_FAILS(Type::fixed(6, 1, six), VALUE, "takes no step");
  CHECK_FAILS(Type::array(six), VALUE, "takes no offsets");
  CHECK_FAILS(Type("(2 * var(offsets=[0]) * int8)"), VALUE, "has 0 lists");
  CHECK(Type("var(offsets=[0, 5000000000]) * int16").datasize() == 10000000000);
}

TEST_CASE("an array without elements is contiguous both ways") {
  const Type empty("fixed(shape=3, step=7) * 0 * fixed(shape=2, step=-5) * int8");
  CHECK(empty.is(LAM_TYPE_C_CONTIGUOUS));
  CHECK(empty.is(LAM_TYPE_F_CONTIGUOUS));
  CHECK(empty.datasize() == 0);
}

TEST_CASE("there is one object for each primitive") {
  const lam_type* optional = lam_type_primitive(LAM_TAG_INT32, LAM_TYPE_OPTIONAL);
  CHECK(Type("?int32").get() == optional);
  CHECK(Type("int32").with_optional().get() == optional);
  CHECK(Type::deserialize(Type("?int32").serialize()).get() == optional);
  CHECK(Type("bytes(align=1)").get() == lam_type_primitive(LAM_TAG_BYTES, 0));
  CHECK(lam_type_primitive(LAM_TAG_STRING, LAM_TYPE_BIG_ENDIAN) == Type("string").get());
  CHECK(lam_type_primitive(LAM_TAG_RECORD, 0) == nullptr);
  CHECK(lam_type_primitive(-1, 0) == nullptr);
}

TEST_CASE("an optional form shares its content and outlives the plain one") {
  const Type optional = Type("{a : int8, b : string}").with_optional();
  CHECK(optional.find_child("b") == 1);
  CHECK(optional.is(LAM_TYPE_HAS_OPTIONAL));
  const Type plain = optional.with_optional(false);
  CHECK(plain == Type("{a : int8, b : string}"));
  CHECK(plain.child_name(1).data() == optional.child_name(1).data());
  CHECK_FALSE(plain.is(LAM_TYPE_HAS_OPTIONAL));
}

TEST_CASE("accessors") {
  const Type levels("categorical(1, 1.0, '1', NA)");
  CHECK(levels.level_count() == 4);
  CHECK(levels.find_level({LAM_LEVEL_FLOAT, 0, 1.0, nullptr, 0}) == 1);
  CHECK(levels.find_level({LAM_LEVEL_TEXT, 0, 0, "1", 1}) == 2);
  CHECK(levels.find_level({LAM_LEVEL_INTEGER, 2, 0, nullptr, 0}) == -1);
  CHECK(levels.level(4) == nullptr);
  CHECK(Type("fixed_string(3, 'U16')").encoding() == LAM_ENCODING_UTF16);
  CHECK(Type("bytes(align=64)").target_align() == 64);
  CHECK(Type("bytes(align=64)").extent() == 0);
  CHECK(Type("T, T -> T").input_count() == 2);
  CHECK(Type("(int8, int64 |pack=2|)").child_align(1) == 2);
  CHECK(Type("(int8)").find_child("") == -1);
  CHECK_FALSE(Type("(int8)").child(-1));
  CHECK(Type("N * int8").datasize() == -1);
  CHECK_FAILS(Type("N * int8").strides(), TYPE, "it is abstract");
  CHECK(Type().datasize() == 0);
  CHECK_FAILS(Type().str(), VALUE, "NULL");
}

TEST_CASE("constructors check what the lexer would") {
  const Type item("int8");
  CHECK_FAILS(Type::variable("t"), VALUE, "cannot name");
  CHECK_FAILS(Type::symbolic("Any", item), VALUE, "cannot name");
  CHECK_FAILS(Type::constructor("", item), VALUE, "cannot name");
  CHECK_FAILS(Type::fixed(2, Type("... * T")), VALUE, "very front");
  CHECK_FAILS(Type::ref(Type("T -> T")), VALUE, "signature or module");
  CHECK_FAILS(Type::character(9), VALUE, "unknown encoding");
  const std::array<lam_member, 1> member{{{item.get(), "\xFF", 1, 0, 0}}};
  CHECK_FAILS(Type::record(member), VALUE, "not valid UTF-8");
  const std::array<lam_level, 1> level{{{LAM_LEVEL_FLOAT, 0, NAN, nullptr, 0}}};
  CHECK_FAILS(Type::categorical(level), VALUE, "not finite");
  CHECK_FAILS(Type::from(lam_type_new_tuple, member.data(), -1, nullptr), VALUE, "negative");
}

TEST_CASE("typedefs") {
  test::register_corpus_typedefs();
  CHECK(Type("celsius") != Type("float32"));
  CHECK(Type("2 * vec3").hidden_dtype() == Type("float64"));
  CHECK(Type("2 * label").is(LAM_TYPE_HAS_POINTERS));
  CHECK_FAILS(Type::define("celsius", Type("float32")), VALUE, "already defined");
  CHECK_FAILS(Type::define("string", Type("float32")), VALUE, "cannot name");

  const Type grid = Type::instantiate("grid", Type("2 * 3 * float64"));
  CHECK(grid.datasize() == 48);
  CHECK(grid.str() == "grid");
  CHECK(grid.str(LAM_STYLE_LOSSLESS) == "grid(2 * 3 * float64)");
  CHECK(grid != Type("grid(3 * 2 * float64)"));
  CHECK(Type("grid").match(grid));
  CHECK_FAILS(Type::instantiate("grid", Type("2 * float64")), TYPE, "does not match");
  CHECK_FAILS(Type::instantiate("grid", Type("2 * N * float64")), TYPE, "must be concrete");
}

TEST_CASE("threads race to register typedefs") {
  constexpr int kNames = 200;
  std::array<int, 4> wins{};
  std::array<int, 4> found{};
  std::vector<std::thread> threads;
  for (size_t t = 0; t < wins.size(); ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < kNames; ++i) {
        const std::string name = "raced" + std::to_string(i);
        lam_error* error = lam_typedef(name.data(), name.size(), Type("2 * int8").get());
        wins[t] += error == nullptr ? 1 : 0;
        lam_error_release(error);
        found[t] += Type(name).datasize() == 2 ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wins[0] + wins[1] + wins[2] + wins[3] == kNames);
  CHECK(found == std::array{kNames, kNames, kNames, kNames});
}

TEST_CASE("random types survive every form") {
  test::RandomTypes random(1);
  Type previous("int8");
  for (int i = 0; i < 4000; ++i) {
    const Type type = i % 4 == 0 ? random.any() : random.concrete();
    const std::string text = type.str(LAM_STYLE_LOSSLESS);
    INFO(text);
    const Type parsed(text);
    REQUIRE(parsed == type);
    REQUIRE(parsed.hash() == type.hash());
    REQUIRE(parsed.flags() == type.flags());
    REQUIRE(parsed.serialize() == type.serialize());
    REQUIRE(Type::deserialize(type.serialize()) == type);
    // Without its offsets an item is abstract, and then cannot take the `!` that is printed.
    const auto without_order = [&](int32_t style) {
      std::string plain = type.str(style);
      std::erase(plain, '!');
      return Type(plain);
    };
    REQUIRE(without_order(LAM_STYLE_INDENTED) == without_order(LAM_STYLE_CANONICAL));
    REQUIRE(without_order(LAM_STYLE_CANONICAL).match(type) == type.concrete());
    REQUIRE((type == previous) == (text == previous.str(LAM_STYLE_LOSSLESS)));
    previous = type;
  }
}

TEST_CASE("mangled text parses to a sound type or gets a place") {
  test::RandomTypes random(2);
  for (int i = 0; i < 3000; ++i) {
    std::string text = (i % 4 == 0 ? random.any() : random.concrete()).str(LAM_STYLE_LOSSLESS);
    const int64_t place = random.below(std::ssize(text));
    const int64_t source = random.below(std::ssize(text));
    const std::string piece = text.substr(source, random.below(6));
    text.replace(place, random.below(4), piece);
    INFO(text);
    Type type;
    try {
      type = Type(text);
    } catch (const Error& error) {
      REQUIRE((error.offset() >= 0 && error.offset() <= std::ssize(text)));
      continue;
    }
    REQUIRE(Type(type.str(LAM_STYLE_LOSSLESS)) == type);
  }
}
