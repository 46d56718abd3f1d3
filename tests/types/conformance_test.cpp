// Every case of the corpus that concerns types alone.
#include "lamina/type.hpp"
#include "lamina/type_match.h"
#include "support/catch.hpp"
#include "support/corpus.hpp"

using namespace lamina;
using nlohmann::json;

namespace {

Type type_at(const json& text) { return Type(text.get<std::string>()); }

std::vector<int64_t> per_dimension(decltype(lam_type_shape) property, const Type& type) {
  std::vector<int64_t> values(type.ndim());
  check(property(type.get(), values.data()));
  return values;
}

json field_offsets(const Type& type) {
  const Type dtype = type.dtype();
  json offsets = json::array();
  for (int64_t i = 0; i < dtype.child_count(); ++i) offsets.push_back(dtype.child_offset(i));
  return offsets;
}

/// Lamina's answer for one field of types.jsonl.
json property(const Type& type, const std::string& name) {
  if (name == "canonical") return type.str();
  if (name == "roundtrip") return Type(type.str()) == type;
  if (name == "concrete") return type.concrete();
  if (name == "optional") return type.optional();
  if (name == "ndim") return type.ndim();
  if (name == "shape") return per_dimension(lam_type_shape, type);
  if (name == "strides") return per_dimension(lam_type_strides, type);
  if (name == "datasize") return type.datasize();
  if (name == "itemsize") return type.itemsize();
  if (name == "align") return type.align();
  if (name == "c_contiguous") return type.is(LAM_TYPE_C_CONTIGUOUS);
  if (name == "f_contiguous") return type.is(LAM_TYPE_F_CONTIGUOUS);
  if (name == "var_contiguous") return type.is(LAM_TYPE_VAR_CONTIGUOUS);
  if (name == "field_offsets") return field_offsets(type);
  return "a field that this test does not know";
}

void for_each_case(const std::string& file, size_t count, const auto& body) {
  const std::vector<json> cases = test::load_corpus(file);
  REQUIRE(cases.size() == count);
  for (const json& line : cases) {
    INFO(line.dump());
    try {
      body(line);
    } catch (const Error& error) {
      FAIL_CHECK(error.what());
    }
  }
}

}  // namespace

TEST_CASE("corpus: types", "[conformance]") {
  for_each_case("types.jsonl", 1500, [](const json& line) {
    const Type type = type_at(line["input"]);
    for (const auto& field : line.items()) {
      if (field.key() == "id" || field.key() == "features" || field.key() == "input") continue;
      INFO(field.key());
      CHECK(property(type, field.key()).dump() == field.value().dump());
    }
    CHECK(Type(type.str(LAM_STYLE_LOSSLESS)) == type);
  });
}

TEST_CASE("corpus: type errors", "[conformance]") {
  for_each_case("type_errors.jsonl", 500, [](const json& line) {
    const std::string input = line["input"];
    try {
      const std::string text = Type(input).str();
      FAIL_CHECK("accepted as " << text);
    } catch (const Error& error) {
      CHECK((error.kind() == LAM_ERROR_SYNTAX || error.kind() == LAM_ERROR_VALUE));
      CHECK((error.offset() >= 0 && error.offset() <= std::ssize(input)));
      CHECK(std::string_view(error.what()).ends_with('^'));
    }
  });
}

TEST_CASE("corpus: matching", "[conformance]") {
  for_each_case("match.jsonl", 1500, [](const json& line) {
    lam_bool matches = 0;
    check(
        lam_type_match(type_at(line["pattern"]).get(), type_at(line["candidate"]).get(), &matches));
    CHECK((matches != 0) == line["match"].get<bool>());
  });
}
