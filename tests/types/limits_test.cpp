// Input at and past the limits. What would take exponential or quadratic time here never ends.
#include <array>

#include "lamina/type.hpp"
#include "support/catch.hpp"

using namespace lamina;

namespace {

std::string repeated(std::string_view text, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) out += text;
  return out;
}

/// `before`, a number and `after`, `count` times between commas.
std::string numbered(std::string_view before, std::string_view after, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) {
    out.append(i == 0 ? "" : ", ").append(before).append(std::to_string(i)).append(after);
  }
  return out;
}

Type enclosed(std::string_view opener, const std::string& content, std::string_view closer) {
  return Type(std::string(opener).append(content).append(closer));
}

Type doubled(Type type, int times) {
  for (int i = 0; i < times; ++i) {
    const lam_member member{type.get(), nullptr, 0, 0, 0};
    type = Type::tuple(std::array{member, member});
  }
  return type;
}

}  // namespace

TEST_CASE("128 dimensions and arguments") {
  const Type most(repeated("1 * ", 128) + "int8");
  CHECK(most.ndim() == 128);
  CHECK_FAILS(Type::fixed(1, most), VALUE, "limit of 128 dimensions");
  CHECK_FAILS(Type(repeated("1 * ", 1000000)), VALUE, "limit of 128 dimensions");
  CHECK_FAILS(Type::from_format(repeated("(1)", 1000000)), VALUE, "limit of 128 dimensions");
  CHECK(Type(numbered("T", "", 128) + " -> void").input_count() == 128);
  CHECK_FAILS(Type(numbered("T", "", 128) + " -> T"), VALUE, "limit of 128 arguments");
}

TEST_CASE("256 levels of nesting") {
  const std::string text = repeated("(", 256) + "int8" + repeated(")", 256);
  const Type most(text);
  CHECK(Type::deserialize(most.serialize()).str() == text);
  CHECK_FAILS(Type::ref(most), VALUE, "nesting limit of 256");
  CHECK_FAILS(Type::define("too_deep", most), VALUE, "nesting limit of 256");
  for (const char* opener : {"(", "{a:", "[A of ", "A of ", "&", "ref(", "A(", "!", "C[", "?&"}) {
    INFO(opener);
    CHECK_FAILS(Type(repeated(opener, 1000000)), VALUE, "nesting limit of 256");
  }
  CHECK_FAILS(Type(repeated("?", 1000000)), SYNTAX, "expected a type");
  CHECK_FAILS(Type::from_format(repeated("T{", 1000000)), VALUE, "nesting limit of 256");

  Type::define("deep", Type(repeated("&", 200) + "int8"));
  CHECK(Type(repeated("&", 55) + "deep").concrete());
  CHECK_FAILS(Type(repeated("&", 56) + "deep"), VALUE, "nesting limit of 256");
}

TEST_CASE("64 MiB of text") {
  std::string text(LAM_MAX_TYPE_TEXT, ' ');
  text[0] = 'T';
  CHECK(Type(text).name() == "T");
  CHECK_FAILS(Type(text + ' '), VALUE, "limit of 64 MiB");
}

TEST_CASE("sizes within int64") {
  for (const char* text :
       {"4294967296 * 4294967296 * int8", "2305843009213693953 * float64",
        "4294967296 * 4294967296 * ()", "fixed(shape=1, step=9223372036854775807) * int16",
        "fixed(shape=2, step=-9223372036854775808) * int8",
        "var(offsets=[0, 9223372036854775807]) * int16", "(9223372036854775807 * int8, int8)",
        "[A of 9223372036854775807 * int8]", "1152921504606846976 * array * int8"}) {
    INFO(text);
    CHECK_FAILS(Type(text), VALUE, "limit of 2^63 - 1");
  }
}

TEST_CASE("255 members of a union") {
  std::string text = "T0 of int8";
  for (int i = 1; i < 255; ++i) text.append(" | T").append(std::to_string(i)).append(" of int8");
  CHECK(Type(text).find_child("T254") == 254);
  CHECK_FAILS(Type(text + " | U of int8"), VALUE, "1 to 255 members");
}

TEST_CASE("typedefs that double at each step") {
  Type type = Type::define("twice0", Type("()"));
  int step = 0;
  const auto go_on = [&] {
    while (++step < 64) type = Type::define("twice" + std::to_string(step), doubled(type, 1));
  };
  CHECK_FAILS(go_on(), VALUE, "limit of 4000000 nodes");
  CHECK(step == 20);
  CHECK(type.serialize().size() < 500);
  CHECK(Type::deserialize(type.serialize()) == type);
  CHECK_FAILS(Type(repeated("twice19, ", 100000)), VALUE, "limit of 4000000 nodes");
}

TEST_CASE("shared parts are handled once") {
  CHECK_FAILS(doubled(Type("int8"), 64), VALUE, "limit of 4000000 nodes");

  const std::string levels = numbered("", "", 100000);
  const Type left = doubled(enclosed("categorical(", levels, ")"), 20);
  const Type right = doubled(enclosed("categorical(", levels, ")"), 20);
  CHECK(left == right);
  CHECK(left.hash() == right.hash());
  CHECK(left.match(right));
  CHECK(Type::deserialize(left.serialize()) == right);
  CHECK_FAILS(left.str(), VALUE, "limit of 64 MiB");
  CHECK_FAILS(left.unify(Type("int8")), TYPE, "...' and 'int8' have no common type");

  const Type pattern = doubled(Type("T"), 20);
  CHECK(pattern.match(left));
  const std::array small{Type("int8")};
  const Type filled =
      Type::signature(std::array{Type("T")}, std::array{pattern}).apply(small).output();
  CHECK(filled.unify(doubled(Type("uint8"), 20)) == doubled(Type("int16"), 20));
}

TEST_CASE("100,000 fields, levels and variables") {
  constexpr int kCount = 100000;
  const Type record = enclosed("{", numbered("f", " : int8", kCount), "}");
  int found = 0;
  for (int i = 0; i < kCount; ++i) found += record.find_child("f" + std::to_string(i)) == i ? 1 : 0;
  CHECK(found == kCount);
  CHECK(record.find_child("g") == -1);
  CHECK(Type(record.str()) == record);
  CHECK(Type::from_format(record.to_format()) == record);

  const Type levels = enclosed("categorical(", numbered("'l", "'", kCount), ")");
  CHECK(levels.find_level({LAM_LEVEL_TEXT, 0, 0, "l99999", 6}) == kCount - 1);
  CHECK_FAILS(enclosed("categorical(", numbered("", ".5", kCount), ", 7.5)"), VALUE, "repeats");

  const Type candidate = enclosed("(", numbered("", " * int8", kCount), ")");
  CHECK(enclosed("(", numbered("T", "", kCount), ")").match(candidate));
  CHECK_FALSE(enclosed("(", numbered("T", "", kCount - 1), ", T5)").match(candidate));
}
