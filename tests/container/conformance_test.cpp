#include <map>

#include "container/json_value.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Each case runs with both storages, except that the corpus's strides are those of structs.
class Case {
 public:
  Case(const Json& line, int32_t storage) : line_(line), storage_(storage) {}

  void run() {
    try {
      operate();
    } catch (const Error& error) {
      const std::map<int32_t, std::string> kinds{
          {LAM_ERROR_INDEX, "index"}, {LAM_ERROR_VALUE, "value"}, {LAM_ERROR_TYPE, "type"}};
      INFO(error.what());
      CHECK(at_last_step_);
      CHECK(kinds.at(error.kind()) == line_.value("error", "none"));
      return;
    }
    CHECK(line_.value("error", "none") == "none");
  }

 private:
  Type type(const char* field) const { return Type(line_[field].get<std::string>()); }
  Array array(const char* value, const char* of) const {
    return array_of(line_[value], type(of), storage_);
  }
  // The text tells 1 from 1.0, and 0.0 from -0.0.
  void expect(const char* field, const Json& actual) const {
    if (line_.contains(field)) CHECK(actual.dump() == line_[field].dump());
  }

  void operate() {
    const std::string op = line_["op"];
    at_last_step_ = op != "index" && op != "assign";
    if (op == "infer") {
      infer();
    } else if (op == "store") {
      expect("stored", json_of(array("value", "type")));
    } else if (op == "empty") {
      auto options = default_options<lam_array_options>();
      options.storage = storage_;
      expect("stored", json_of(Array::empty(type("type"), &options)));
    } else if (op == "equal") {
      expect("equal", array("value", "type").equals(array("other_value", "other_type")));
    } else if (op == "index") {
      index();
    } else {
      REQUIRE(op == "assign");
      assign();
    }
  }

  void infer() const {
    Builder builder;
    record_json(line_["value"], builder);
    const Type dtype = line_.contains("dtype") ? type("dtype") : Type();
    auto options = default_options<lam_build_options>();
    options.dtype = dtype.get();
    options.storage = storage_;
    const Type inferred = builder.finish(&options).type();
    expect("type", inferred.str());
    if (line_.contains("type_with_offsets")) CHECK(inferred == type("type_with_offsets"));
  }

  Array view_of(Array view) {
    for (const Json& key : line_["keys"]) {
      at_last_step_ = &key == &line_["keys"].back() && line_["op"] == "index";
      view = index_by(view, key);
    }
    return view;
  }

  void index() {
    const Array view = view_of(array("value", "type"));
    expect("view_value", json_of(view));
    if (storage_ == LAM_STORAGE_COLUMNS) return;
    expect("view_type", view.type().str());
    if (!line_.contains("view_strides")) return;
    Json strides = std::vector(view.strides().begin(), view.strides().end());
    for (size_t i = 0; i < strides.size(); ++i) {
      if (line_["view_strides"].at(i).is_null()) strides[i] = nullptr;
    }
    expect("view_strides", strides);
  }

  void assign() {
    const Array whole = array("value", "type");
    const Json before = json_of(whole);
    const Array view = view_of(whole);
    const Array source = line_.contains("new_type") ? array("new", "new_type") : Array();
    Builder builder;
    record_json(line_["new"], builder);
    at_last_step_ = true;
    try {
      source ? view.assign(source) : builder.assign_to(view);
    } catch (const Error&) {
      CHECK(json_of(whole) == before);
      throw;
    }
    expect("after", json_of(whole));
  }

  const Json& line_;
  int32_t storage_;
  bool at_last_step_ = false;
};

}  // namespace

TEST_CASE("the corpus of values") {
  const auto lines = load_corpus("values.jsonl");
  REQUIRE(lines.size() == 1500);
  for (const Json& line : lines) {
    for (const int32_t storage : {LAM_STORAGE_DEFAULT, LAM_STORAGE_COLUMNS}) {
      INFO("storage " << storage << ": " << line.dump());
      Case(line, storage).run();
    }
  }
}
