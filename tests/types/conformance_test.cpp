// Every case of the corpus that concerns types alone.
#include "lamina/type.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"

using namespace lamina;
using nlohmann::json;

namespace {

Type type_at(const json& text) { return Type(text.get<std::string>()); }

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
  if (name == "shape") return type.shape();
  if (name == "strides") return type.strides();
  if (name == "datasize") return type.datasize();
  if (name == "itemsize") return type.itemsize();
  if (name == "align") return type.align();
  if (name == "c_contiguous") return type.is(LAM_TYPE_C_CONTIGUOUS);
  if (name == "f_contiguous") return type.is(LAM_TYPE_F_CONTIGUOUS);
  if (name == "var_contiguous") return type.is(LAM_TYPE_VAR_CONTIGUOUS);
  if (name == "field_offsets") return field_offsets(type);
  return "a field that this test does not know";
}

/// The offsets or extents of the first `count` dimensions.
json outer_lengths(Type type, int32_t count) {
  json lengths = json::array();
  for (; count > 0; --count, type = type.child()) {
    const std::span<const int64_t> offsets = type.offsets();
    lengths.push_back(offsets.empty() ? json(type.extent())
                                      : json(std::vector(offsets.begin(), offsets.end())));
  }
  return lengths;
}

void check_application(const Application& applied, const json& line) {
  CHECK(applied.outer_dims() == line["outer_dims"].get<int32_t>());
  std::vector<Type> types;
  json outputs = json::array();
  for (int64_t i = 0; i < applied.input_count(); ++i) types.push_back(applied.input(i));
  for (int64_t i = 0; i < applied.output_count(); ++i) {
    outputs.push_back(types.emplace_back(applied.output(i)).str());
  }
  CHECK(outputs.dump() == line["outputs"].dump());
  for (const char* key : {"outer_shape", "outer_offsets"}) {
    if (!line.contains(key)) continue;
    for (const Type& type : types) {
      CHECK(outer_lengths(type, applied.outer_dims()).dump() == line[key].dump());
    }
  }
  if (!line.contains("arg_strides")) return;
  for (int64_t i = 0; i < applied.input_count(); ++i) {
    const json& expected = line["arg_strides"].at(i);
    json strides = applied.input(i).strides();
    for (size_t axis = 0; axis < expected.size(); ++axis) {
      if (expected[axis].is_null()) strides.at(axis) = nullptr;
    }
    CHECK(strides.dump() == expected.dump());
  }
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
    CHECK(Type::deserialize(type.serialize()) == type);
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
    CHECK(type_at(line["pattern"]).match(type_at(line["candidate"])) == line["match"].get<bool>());
  });
}

TEST_CASE("corpus: signatures", "[conformance]") {
  for_each_case("apply.jsonl", 600, [](const json& line) {
    const Type signature = type_at(line["signature"]);
    std::vector<Type> inputs;
    for (const json& text : line["args"]) inputs.push_back(type_at(text));
    if (!line.contains("error")) {
      check_application(signature.apply(inputs), line);
    } else if (line["error"] == "arity") {
      CHECK_FAILS(signature.apply(inputs), VALUE, "the number of inputs");
    } else {
      CHECK_FAILS(signature.apply(inputs), TYPE, "cannot apply");
    }
  });
}

TEST_CASE("corpus: buffer formats", "[conformance]") {
  for_each_case("formats.jsonl", 200, [](const json& line) {
    if (line["op"] == "to_format") {
      const Type type = type_at(line["type"]);
      if (line.contains("error")) {
        CHECK_FAILS(type.to_format(), VALUE, "has no buffer format");
      } else {
        CHECK(type.to_format() == line["format"].get<std::string>());
      }
      return;
    }
    const std::string format = line["format"];
    if (line.contains("error")) {
      CHECK_FAILS(Type::from_format(format), SYNTAX, "^");
      return;
    }
    const Type type = Type::from_format(format);
    CHECK(type.str() == line["type"].get<std::string>());
    CHECK(type.datasize() == line["datasize"].get<int64_t>());
    if (line.contains("field_offsets")) {
      CHECK(field_offsets(type).dump() == line["field_offsets"].dump());
    }
  });
}
