// Matching, applying, unifying and dropping dimensions, where the corpus is silent.
#include "lamina/type.hpp"
#include "support/catch.hpp"
#include "support/random_type.hpp"

using namespace lamina;

namespace {

using Texts = std::initializer_list<const char*>;

std::vector<Type> types(Texts texts) { return {texts.begin(), texts.end()}; }

bool matches(const char* pattern, const char* candidate) {
  return Type(pattern).match(Type(candidate));
}

Application applied(const char* signature, Texts inputs, const ApplyOptions& options = {}) {
  return Type(signature).apply(types(inputs), options);
}

std::string output(const char* signature, Texts inputs) {
  return applied(signature, inputs).output().str(LAM_STYLE_LOSSLESS);
}

std::string unified(const char* left, const char* right) {
  const Type type = Type(left).unify(Type(right));
  CHECK(Type(right).unify(Type(left)) == type);
  return type.str(LAM_STYLE_LOSSLESS);
}

}  // namespace

TEST_CASE("matching goes by the effective byte order") {
  CHECK_FALSE(matches("int32", ">int32"));
  CHECK(matches("int32", "<int32"));
  CHECK(matches("<int32", "int32"));
  CHECK(matches("int8", ">int8"));
  CHECK(matches("signed", ">int32"));
  CHECK_FALSE(matches("<signed", ">int32"));
}

TEST_CASE("every pattern can match") {
  CHECK(matches("(int8, ...)", "(int8, bool)"));
  CHECK(matches("{a : T, ...}", "{a : int8}"));
  CHECK_FALSE(matches("{b : T, ...}", "{a : int8, b : int8}"));
  CHECK_FALSE(matches("(T, T, ...)", "(int8)"));
  CHECK(matches("array * T", "array * int8"));
  CHECK(matches("Volt(T)", "Volt(int8)"));
  CHECK_FALSE(matches("Volt(T)", "Amp(int8)"));
  CHECK(matches("categorical(1, NA)", "categorical(1, NA)"));
  CHECK(matches("(?T, T)", "(?int8, int8)"));
  CHECK_FALSE(matches("?T", "int8"));
  CHECK_FALSE(matches("N * N", "2 * int8"));
  CHECK(matches("N * var * N * T", "2 * var(offsets=[0, 1, 3]) * 2 * int8"));
  CHECK_FALSE(matches("var... * T", "?var(offsets=[0, 1]) * int8"));
}

TEST_CASE("extent 0 broadcasts with 0 and 1 only") {
  const char* add = "... * T, ... * T -> ... * T";
  CHECK(output(add, {"0 * int8", "1 * int8"}) == "0 * int8");
  CHECK(output(add, {"1 * int8", "0 * int8"}) == "0 * int8");
  CHECK_FAILS(output(add, {"3 * int8", "0 * int8"}), TYPE, "input 1, '0 * int8', does not broad");
  CHECK_FAILS(output(add, {"0 * int8", "3 * int8"}), TYPE, "does not broadcast");
}

TEST_CASE("var... compares lengths and gives compact offsets") {
  const char* both = "var... * T, var... * U -> var... * U";
  CHECK(output(both, {"int8", "int64"}) == "int64");
  CHECK(output(both, {"var(offsets=[1, 3]) * var(offsets=[0, 5, 6, 9]) * int8",
                      "var(offsets=[0, 2]) * var(offsets=[0, 1, 4]) * int64"}) ==
        "var(offsets=[0, 2]) * var(offsets=[0, 1, 4]) * int64");
  CHECK_FAILS(output(both, {"var(offsets=[0, 2]) * int8", "var(offsets=[0, 3]) * int8"}), TYPE,
              "other outer lengths");
}

TEST_CASE("outputs are new, contiguous and concrete") {
  CHECK(output("T -> (T, {a : ref(T)})", {"int8"}) == "(int8, {a : ref(int8)})");
  CHECK(output("T -> ?T", {"int8"}) == "?int8");
  CHECK(output("?T -> T", {"?(int8)"}) == "(int8)");
  CHECK(output("T -> T", {"fixed(shape=2, step=-5) * int8"}) == "2 * int8");
  CHECK(output("N * M * T -> F[N * M * T]", {"2 * 3 * int8"}) == "!2 * 3 * int8");
  CHECK(output("... * var * T -> ... * var * bool", {"2 * var(offsets=[1, 2, 5]) * int8"}) ==
        "2 * var(offsets=[0, 1, 4]) * bool");
  CHECK_FAILS(output("T -> var * T", {"int8"}), VALUE, "a var dimension, which no input");
  CHECK_FAILS(output("T -> N * T", {"int8"}), VALUE, "the dimension N, which no input");
  CHECK_FAILS(output("T -> U", {"int8"}), VALUE, "'U', which no input");
  CHECK_FAILS(output("T -> T", {"N * int8"}), VALUE, "is abstract");
  CHECK_FAILS(output("int8", {}), VALUE, "not a signature");
  CHECK_FAILS(output("... * var * T, ... * T -> void", {"var(offsets=[0, 1]) * int8", "2 * int8"}),
              UNSUPPORTED, "repeated");
}

TEST_CASE("the caller gives an extent that no input binds") {
  const char* distances = "... * N * M * float64 -> ... * P * float64, ... * P * bool";
  int calls = 0;
  ApplyOptions options;
  options.find_extent = [&](const Application& partial, std::string_view name) {
    ++calls;
    return name == "P" ? partial.extent("N") * (partial.extent("N") - 1) / 2 : -1;
  };
  const Application result = applied(distances, {"7 * 5 * 2 * float64"}, options);
  CHECK(result.output(0) == Type("7 * 10 * float64"));
  CHECK(result.output(1) == Type("7 * 10 * bool"));
  CHECK(result.extent("P") == 10);
  CHECK(calls == 1);
  CHECK_FAILS(applied("T -> Q * T", {"int8"}, options), VALUE, "was given -1 for Q");
  options.find_extent = [](auto&&...) -> int64_t { throw Error(LAM_ERROR_INDEX, "mine"); };
  CHECK_FAILS(applied("T -> Q * T", {"int8"}, options), INDEX, "mine");
}

TEST_CASE("given outputs join the match and the broadcast") {
  const std::vector<Type> outputs = types({"3 * int8"});
  const char* copy = "... * T -> ... * T";
  CHECK(applied(copy, {"int8"}, {outputs}).input(0) == Type("fixed(shape=3, step=0) * int8"));
  CHECK(applied(copy, {"2 * 3 * int8"}, {outputs}).output().strides() ==
        std::vector<int64_t>{0, 1});
  CHECK_FAILS(applied(copy, {"2 * 3 * int8"}, {outputs, {}, true}), TYPE, "is smaller");
  CHECK_FAILS(applied(copy, {"3 * bool"}, {outputs}), TYPE, "as it is bound so far");
  CHECK_FAILS(applied("T -> T, T", {"int8"}, {outputs}), VALUE, "number of outputs");
}

TEST_CASE("the loops that arguments allow") {
  const auto loops = [](const char* signature, Texts inputs) {
    return std::string(applied(signature, inputs).loops_text());
  };
  const char* add = "... * T, ... * T -> ... * T";
  CHECK(loops(add, {"3 * int8", "3 * int8"}) == "OptZ|OptC|OptS|C|Fortran|Strided|Xnd");
  CHECK(loops(add, {"3 * int8", "int8"}) == "OptZ|OptS|C|Fortran|Strided|Xnd");
  CHECK(loops(add, {"fixed(shape=3, step=2) * int8", "int8"}) == "OptS|C|Fortran|Strided|Xnd");
  CHECK(loops(add, {"int8", "int8"}) == "C|Fortran|Strided|Xnd");
  CHECK(loops("N * M * T -> T", {"!2 * 3 * int8"}) == "Fortran|Strided|Xnd");
  CHECK(applied("var * T -> T", {"var(offsets=[0, 1]) * int8"}).loops() == LAM_LOOP_GENERAL);
}

TEST_CASE("unify") {
  CHECK(unified("int8", "?int32") == "?int32");
  CHECK(unified("uint8", "int8") == "int16");
  CHECK(unified("uint32", "uint8") == "uint32");
  CHECK(unified("float16", "bfloat16") == "float32");
  CHECK(unified("int8", "float16") == "float16");
  CHECK(unified("int32", "float32") == "float64");
  CHECK(unified("float64", "complex64") == "complex128");
  CHECK(unified(">int16", ">int32") == ">int32");
  CHECK(unified(">int16", "int16") == "int16");
  CHECK(unified("fixed_string(2)", "?fixed_string(5)") == "?fixed_string(5)");
  CHECK(unified("!2 * 3 * {a : int8, b : ?bool}", "2 * 3 * {a : int16, b : bool}") ==
        "2 * 3 * {a : int16, b : ?bool}");
  CHECK(unified("?var(offsets=[1, 3]) * int8", "var(offsets=[0, 2]) * int16") ==
        "?var(offsets=[0, 2]) * int16");
  CHECK(unified("N * ?var * int8", "N * var * int16") == "N * ?var * int16");
  CHECK_FAILS(unified("uint64", "int8"), TYPE, "no common type");
  CHECK_FAILS(unified("bool", "int8"), TYPE, "no common type");
  CHECK_FAILS(unified("2 * int8", "3 * int8"), TYPE, "no common type");
  CHECK_FAILS(unified("{a : int8}", "{b : int8}"), TYPE, "no common type");
}

TEST_CASE("at") {
  const Type type("!2 * 3 * 4 * int8");
  CHECK(type.at(0) == Type("2 * 3 * 4 * int8"));
  CHECK(type.at(1, Type("?float64")) == Type("3 * 4 * ?float64"));
  CHECK(type.at(3) == Type("int8"));
  CHECK(Type("2 * var(offsets=[3, 4, 6]) * int8").at(1) == Type("var(offsets=[0, 1, 3]) * int8"));
  CHECK_FAILS(type.at(4), INDEX, "cannot drop 4");
  CHECK_FAILS(Type("N * int8").at(1), TYPE, "abstract");
}

TEST_CASE("a compact form of a random type is contiguous and has the same dimensions") {
  test::RandomTypes random(3);
  for (int i = 0; i < 2000; ++i) {
    const Type type = random.concrete();
    INFO(type.str(LAM_STYLE_LOSSLESS));
    const Type compact = type.at(0);
    REQUIRE(compact.match(type));
    REQUIRE(compact.at(0) == compact);
    REQUIRE(type.unify(compact).at(0) == compact);
    if (type.is(LAM_TYPE_VAR_CONTIGUOUS)) REQUIRE(compact.datasize() == type.datasize());
    if (!type.is(LAM_TYPE_HAS_POINTERS)) {
      REQUIRE(compact.is(LAM_TYPE_C_CONTIGUOUS | LAM_TYPE_VAR_CONTIGUOUS));
    }
  }
}
