// Buffer formats and the binary form.
#include "lamina/type.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"
#include "support/random_type.hpp"

using namespace lamina;
using namespace std::string_view_literals;

namespace {

std::string read(const char* format) { return Type::from_format(format).str(LAM_STYLE_LOSSLESS); }

std::string read(const char* format, int64_t itemsize) {
  return Type::from_format(format, itemsize).str(LAM_STYLE_LOSSLESS);
}

/// The offset and size of every scalar.
void add_leaves(const Type& type, int64_t offset, std::vector<int64_t>& leaves) {
  if (type.is(LAM_TYPE_SCALAR)) leaves.insert(leaves.end(), {offset, type.datasize()});
  if (type.ndim() != 0) {
    for (int64_t i = 0; i < type.extent(); ++i) {
      add_leaves(type.child(), offset + i * type.child().datasize(), leaves);
    }
    return;
  }
  for (int64_t i = 0; i < type.child_count(); ++i) {
    add_leaves(type.child(i), offset + type.child_offset(i), leaves);
  }
}

std::vector<int64_t> leaves_of(const Type& type) {
  std::vector<int64_t> leaves{type.datasize()};
  add_leaves(type, 0, leaves);
  return leaves;
}

/// Adds the checksum that docs/types.md describes.
std::string sealed(std::string_view body) {
  uint64_t hash = 14695981039346656037U;
  for (const char byte : body) hash = (hash ^ static_cast<uint8_t>(byte)) * 1099511628211U;
  std::string data(body);
  for (int i = 0; i < 8; ++i, hash >>= 8) data += static_cast<char>(hash);
  return data;
}

std::string unsealed(const Type& type) {
  const std::string data = type.serialize();
  return data.substr(0, data.size() - 8);
}

}  // namespace

TEST_CASE("formats: alignment, padding, prefixes and counts") {
  CHECK(read("T{b:a:i:b:}") == "{a : int8, b : int32}");
  CHECK(read("T{d:a:b:b:}") == "{a : float64, b : int8}");
  CHECK(read("T{^b:a:l:b:}") == "{a : int8, b : int64, pack=1}");
  CHECK(read("T{=b:a:5xi:b:}") == "{a : int8, b : int32 |offset=6|, pack=1}");
  CHECK(read("T{>h:a:h:b:b:c:x}") == "{a : >int16, b : >int16, c : int8}");
  CHECK(read("3i") == "3 * int32");
  CHECK(read("<2h 2s") == "(2 * <int16, fixed_bytes(size=2))");
  CHECK(read("T{i:a:i}") == "{a : int32, f1 : int32}");
  CHECK(read("(2)(3)4w") == "2 * 3 * fixed_string(4, 'utf32')");
  CHECK(read("T{d:Cost $:}") == "{'Cost $' : float64}");
  CHECK_FAILS(read(""), SYNTAX, "expected an item");
  CHECK_FAILS(read("=n"), SYNTAX, "takes no byte order");
  CHECK_FAILS(read("T{i:a:O:b:}"), UNSUPPORTED, "code 'O' (line 1, column 7)");
  CHECK_FAILS(read(">3w"), UNSUPPORTED, "big-endian text");
  CHECK_FAILS(read("T{i:a:i:a:}"), VALUE, "repeated");
  CHECK_FAILS(read("(4294967296,4294967296)x"), VALUE, "2^63");
}

TEST_CASE("formats as NumPy 2.4 and the ctypes of Python 3.11 write them") {
  CHECK(read("T{d:a:b:b:}", 16) == "{a : float64, b : int8}");
  CHECK(read("T{d:a:b:b:}", 9) == "{a : float64, b : int8, pack=1}");
  CHECK(read("T{>d:a:b:b:}", 16) == "{a : >float64, b : int8}");
  CHECK(read("T{b:a:>i:b:}", 8) == "{a : int8, b : >int32, pack=1, size=8}");
  CHECK(read("T{xxxxxxxxd:y:}", 24) == "{y : float64 |offset=8|, size=24}");
  CHECK(read("T{3x:v:}", 3) == "{v : fixed_bytes(size=3)}");
  CHECK(read("4x", 4) == "fixed_bytes(size=4)");
  const char* nested = "T{T{d:a:b:b:}:x:xxxxxxxb:y:}";
  CHECK(Type::from_format(nested, 24).child_offset(1) == 16);
  CHECK(Type::from_format(nested).child_offset(1) == 16);
  CHECK_FAILS(read("T{(2)T{>d:a:b:b:}:x:}", 32), VALUE, "does not say");

  CHECK(read("T{<b:a:<i:b:}", 8) == "{a : <int8, b : <int32}");
  CHECK(read("T{>b:a:(2)>d:b:}", 24) == "{a : >int8, b : 2 * >float64}");
  CHECK(read("T{<u:c:<P:p:}", 16) == "{c : char('utf32'), p : <uint64}");
  CHECK_FAILS(read("B", 5), VALUE, "describes 1 bytes, but the item size is 5");
  CHECK_FAILS(read("T{<b:a:B:u:}", 16), VALUE, "the item size is 16");
}

TEST_CASE("writing formats") {
  test::register_corpus_typedefs();
  CHECK(Type("{a : int8, b : int32, c : bool}").to_format() == "T{=b:a:xxx=i:b:?:c:xxx}");
  CHECK(Type("(int8, int8 |align=128|)").to_format() == "T{=b127x=b127x}");
  CHECK(Type("2 * vec3").to_format() == "(2,3)=d");
  CHECK(Type("fixed_string(3, 'utf32')").to_format() == "=3w");
  CHECK_FAILS(Type("!2 * 3 * int8").to_format(), VALUE, "not C-contiguous");
  CHECK_FAILS(Type("{'a:b' : int8}").to_format(), VALUE, "holds ':'");
  CHECK_FAILS(Type("(bfloat16)").to_format(), VALUE, "no code for 'bfloat16'");
}

TEST_CASE("a format keeps the place of every scalar") {
  test::RandomTypes random(4, {.optional = false,
                               .ragged = false,
                               .pointers = false,
                               .nominal = false,
                               .steps = false,
                               .odd_names = false});
  int written = 0;
  for (int i = 0; i < 2000; ++i) {
    const Type type = random.concrete();
    INFO(type.str(LAM_STYLE_LOSSLESS));
    if (test::unless_fails([&] { type.to_format(); }, LAM_ERROR_VALUE, "no code").empty()) continue;
    ++written;
    REQUIRE(leaves_of(Type::from_format(type.to_format())) == leaves_of(type));
  }
  CHECK(written > 1000);
}

TEST_CASE("signatures for Numba") {
  const auto both = [](const char* text) {
    const auto [dimensions, core] = Type(text).to_nbformat();
    return dimensions + " " + core;
  };
  CHECK(both("... * N * M * float64, ... * bool -> ... * 3 * int8, ... * float32") ==
        "(N,M),()->(3),() void(float64[:,:], boolean, int8[:], float32[:])");
  CHECK(both("N * int8 -> void") == "(N)-> void(int8[:])");
  CHECK_FAILS(both("N * T -> T"), VALUE, "because of 'T'");
  CHECK_FAILS(both("int8"), VALUE, "not a signature");
}

TEST_CASE("version 1 of the binary form is frozen") {
  const std::string data = sealed(
      "LAMT\1"
      "\2\1\0"                          // ?int8
      "\x31\0\2\0\0\1a\1b\0\1\1\1\2\1"  // the record
      "\x41\0\1\1\3\0\2\3"              // var
      "\x40\0\1\2\2\0"sv);              // 2
  const Type type("2 * var(offsets=[0, 2, 5]) * {a : ?int8, b : ?int8}");
  CHECK(type.serialize() == data);
  CHECK(Type::deserialize(data) == type);
  CHECK_FAILS(Type::deserialize(sealed("LAMT\2\2\0\0"sv)), UNSUPPORTED, "version 2");
}

TEST_CASE("the binary form carries typedefs") {
  // Renaming in the bytes gives types that this process has never seen.
  const auto renamed = [](const Type& type, char letter) {
    std::string body = unsealed(type);
    for (size_t at = 0; (at = body.find("stored_", at)) != std::string::npos;) body[at] = letter;
    return sealed(body);
  };
  Type::define("stored_a", Type("int16"));
  Type::define("stored_b", Type("N * stored_a"));
  const Type type("?stored_b(3 * stored_a)");

  const Type opened = Type::deserialize(renamed(type, 'x'));
  CHECK(opened == Type("?xtored_b(3 * xtored_a)"));
  CHECK_FAILS(Type::define("xtored_a", Type("int8")), VALUE, "already defined");
  CHECK(Type::define("xtored_a", Type("int16")).datasize() == 2);
  CHECK_FAILS(Type::define("xtored_a", Type("int16")), VALUE, "already defined");

  Type::define("ytored_b", Type("bool"));
  CHECK_FAILS(Type::deserialize(renamed(type, 'y')), VALUE,
              "'ytored_b' is stored as 'N * ytored_a', but is already defined as 'bool'");
  CHECK_FAILS(Type("ytored_a"), VALUE, "unknown type");
}

TEST_CASE("damaged binary forms") {
  const std::string data = Type("2 * {a : categorical('x', 1.5)}").serialize();
  for (size_t size = 0; size < data.size(); ++size) {
    CHECK_FAILS(Type::deserialize(data.substr(0, size)), SYNTAX, "damaged");
  }
  CHECK_FAILS(Type::deserialize(data + '\0'), SYNTAX, "checksum");
  CHECK_FAILS(Type::deserialize(sealed("LAMT\1\2\0\0\x41\0\1\0\xFF\xFF\xFF\xFF\xFF\x7F"sv)), SYNTAX,
              "a count is larger than the data");
  CHECK_FAILS(Type::deserialize(sealed("LAMT\1\x33\0\1\0"sv)), SYNTAX, "refers to a later one");
}

TEST_CASE("damage behind a right checksum gives an error or a sound type") {
  test::RandomTypes random(5);
  int refused = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string body = unsealed(i % 4 == 0 ? random.any() : random.concrete());
    const int64_t place = 5 + random.below(std::ssize(body) - 5);
    body[place] = static_cast<char>(random.below(i % 2 == 0 ? 4 : 256));
    Type type;
    try {
      type = Type::deserialize(sealed(body));
    } catch (const Error& error) {
      REQUIRE((error.kind() == LAM_ERROR_SYNTAX || error.kind() == LAM_ERROR_VALUE));
      ++refused;
      continue;
    }
    REQUIRE(Type::deserialize(type.serialize()) == type);
  }
  CHECK(refused > 1000);
}
