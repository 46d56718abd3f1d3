// Random views, copies and assignments against the same steps on nested JSON values.
#include <functional>
#include <numeric>

#include "container/json_value.hpp"
#include "lamina/parts.hpp"
#include "support/catch.hpp"
#include "support/random_array.hpp"
#include "support/random_type.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Changes what lies under `depth` levels of lists. Missing lists stay missing.
Json map_at(const Json& value, int depth, const std::function<Json(const Json&)>& change) {
  if (depth == 0) return change(value);
  if (value.is_null()) return value;
  Json result = Json::array();
  for (const Json& item : value) result.push_back(map_at(item, depth - 1, change));
  return result;
}

/// A fixed dimension cannot be missing, so its elements are.
Json missing(const Type& type) {
  if (type.tag() != LAM_TAG_FIXED_DIM) return nullptr;
  return std::vector<Json>(type.extent(), missing(type.child()));
}

Type under(Type type, int depth) {
  while (depth-- > 0) type = type.child();
  return type;
}

/// Walks as Python's documentation describes a slice.
Json sliced(const Json& list, const Slice& slice) {
  if (list.is_null()) return list;
  const int64_t size = std::ssize(list);
  const int64_t step = slice.step.value_or(1);
  const auto from_end = [&](int64_t bound) { return bound < 0 ? bound + size : bound; };
  Json result = Json::array();
  if (step > 0) {
    const int64_t stop = std::min(slice.stop ? from_end(*slice.stop) : size, size);
    for (int64_t i = std::max<int64_t>(from_end(slice.start.value_or(0)), 0); i < stop; i += step) {
      result.push_back(list[i]);
    }
  } else {
    const int64_t stop = std::max<int64_t>(slice.stop ? from_end(*slice.stop) : -1, -1);
    for (int64_t i = std::min(from_end(slice.start.value_or(size)), size - 1); i > stop;
         i += step) {
      result.push_back(list[i]);
    }
  }
  return result;
}

/// An array, and what it should hold.
class Chain {
 public:
  explicit Chain(uint64_t seed)
      : random_(seed), whole(small_array()), view(whole), model(json_of(whole)) {
    steps = whole.pattern().str() + " " + model.dump();
  }

  void step() {
    const int dim = static_cast<int>(random_.below(view.ndim() + 1));
    const int64_t choice = random_.below(8);
    if (choice == 0) {
      steps += " new axis " + std::to_string(dim);
      view = at(dim, new_axis);
      model = map_at(model, dim, [](const Json& item) { return Json::array({item}); });
    } else if (choice == 1 || dim == view.ndim()) {
      field();
    } else if (choice == 2) {
      swap(dim);
    } else if (choice == 3) {
      merge();
    } else if (choice < 6) {
      slice(dim);
    } else {
      index(dim);
    }
  }

 private:
  Array small_array() {
    while (true) {
      Array array = random_.array();
      if (array.str().find("...") == std::string::npos) return array;
    }
  }
  Array at(int dim, const Key& item) const {
    std::vector<Key> key(dim, Slice{});
    key.push_back(item);
    return view.index(key);
  }
  bool is_fixed(int dim) const {
    return dim < view.ndim() && lam_array_dim_tag(view.get(), dim, nullptr) == LAM_TAG_FIXED_DIM;
  }

  void slice(int dim) {
    const auto bound = [&]() -> std::optional<int64_t> {
      if (random_.below(2) == 0) return {};
      return random_.below(9) - 4;
    };
    const Slice slice{bound(), bound(), std::array{1, 1, -1, 2, -2, 3}[random_.below(6)]};
    steps += " slice " + std::to_string(dim);
    view = at(dim, slice);
    model = map_at(model, dim, [&](const Json& list) { return sliced(list, slice); });
  }

  void index(int dim) {
    const int64_t index = random_.below(4) - 2;
    const auto in_range = [&](int64_t size) { return -size <= index && index < size; };
    const Type list_type = under(view.pattern(), dim);
    bool valid = !is_fixed(dim) || in_range(list_type.extent());
    const Json picked = map_at(model, dim, [&](const Json& list) {
      if (list.is_null()) return missing(list_type.child());
      valid = valid && in_range(std::ssize(list));
      return valid ? list[index < 0 ? index + list.size() : index] : Json();
    });
    if (!valid) {
      CHECK_FAILS(at(dim, index), INDEX, "out of range");
      return;
    }
    steps += " index " + std::to_string(dim) + ":" + std::to_string(index);
    view = at(dim, index);
    model = picked;
  }

  void field() {
    const Type dtype = view.dtype();
    if (dtype.tag() >= LAM_TAG_REF) {
      const Array inner = content(view);
      const Type type = under(inner.pattern(), view.ndim());
      steps += " content";
      model = map_at(model, view.ndim(),
                     [&](const Json& item) { return item.is_null() ? missing(type) : item; });
      view = inner;
    } else if (dtype.child_count() != 0 && dtype.tag() != LAM_TAG_UNION) {
      const int64_t position = random_.below(dtype.child_count());
      steps += " field " + std::to_string(position);
      model = map_at(model, view.ndim(), [&](const Json& item) {
        if (item.is_null()) return missing(dtype.child(position));
        return item.contains("tuple") ? item["tuple"][position] : item["record"][position][1];
      });
      view = view[Key::field(position)];
    }
  }

  void swap(int dim) {
    if (!is_fixed(dim) || !is_fixed(dim + 1)) return;
    const int64_t inner = view.shape()[dim + 1];
    std::vector<int32_t> axes(view.ndim());
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes[dim], axes[dim + 1]);
    steps += " swap " + std::to_string(dim);
    view = view.transpose(axes);
    model = map_at(model, dim, [&](const Json& rows) {
      std::vector<Json> columns(inner, Json::array());
      for (const Json& row : rows) {
        for (int64_t i = 0; i < inner; ++i) columns[i].push_back(row[i]);
      }
      return Json(columns);
    });
  }

  void merge() {
    if (!is_fixed(0) || !is_fixed(1)) return;
    std::vector<int64_t> shape{view.shape()[0] * view.shape()[1]};
    for (int dim = 2; is_fixed(dim); ++dim) shape.push_back(view.shape()[dim]);
    steps += " merge";
    view = view.reshape(shape, LAM_RESHAPE_MAY_COPY);
    Json merged = Json::array();
    for (const Json& row : model) merged.insert(merged.end(), row.begin(), row.end());
    model = merged;
  }

  RandomArrays random_;

 public:
  Array whole;
  Array view;
  Json model;
  std::string steps;
};

/// The same lists and missing values, with other booleans and text where the type is sure to take
/// them, and every number 1.
Json changed(const Json& value, const Type& type) {
  if (value.is_null()) return value;
  if (type.ndim() != 0) {
    return map_at(value, 1, [&](const Json& item) { return changed(item, type.child()); });
  }
  Json result = value;
  switch (type.tag()) {
    case LAM_TAG_BOOL: return !value.get<bool>();
    case LAM_TAG_STRING: return value.get<std::string>() + ", and then some more";
    case LAM_TAG_TUPLE:
    case LAM_TAG_RECORD:
      for (int64_t i = 0; i < type.child_count(); ++i) {
        Json& field = type.tag() == LAM_TAG_TUPLE ? result["tuple"][i] : result["record"][i][1];
        field = changed(field, type.child(i));
      }
      return result;
    default:
      if (type.tag() >= LAM_TAG_REF) return changed(value, type.child());
      return type.is(LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED | LAM_TYPE_FLOAT) ? Json(1) : value;
  }
}

Array rebuilt(const Array& array) {
  const Array rows = plain(array);
  std::vector<int64_t> shape(rows.shape().begin(), rows.shape().end());
  shape.erase(std::find(shape.begin(), shape.end(), LAM_RAGGED), shape.end());
  if (std::ssize(shape) == rows.ndim())
    return with_validity(without_validity(rows), validity(rows));
  const Unnested parts = unnest(rows);
  return with_validity(nest(parts.offsets, rebuilt(parts.values)), validity(rows)).reshape(shape);
}

constexpr uint64_t kSeeds = 1500;

}  // namespace

TEST_CASE("any chain of views equals the same chain on nested values") {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Chain chain(seed);
    for (int i = 0; i < 5; ++i) {
      INFO("seed " << seed << ": " << chain.steps);
      chain.step();
      INFO("then: " << chain.steps);
      REQUIRE(json_of(chain.view) == chain.model);
    }
  }
}

TEST_CASE("copies, and arrays put together from their parts, equal the view") {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Chain chain(seed);
    for (uint64_t i = 0; i < seed % 4; ++i) chain.step();
    INFO("seed " << seed << ": " << chain.steps);
    for (const int32_t storage : {LAM_STORAGE_DEFAULT, LAM_STORAGE_COLUMNS}) {
      auto options = default_options<lam_copy_options>();
      options.storage = storage;
      const Array copy = chain.view.copy(&options);
      REQUIRE(json_of(copy) == chain.model);
      CHECK(copy.pattern().str() == chain.view.pattern().str());
      CHECK(copy.equals(chain.view, LAM_EQUAL_STRICT | LAM_EQUAL_MISSING));
    }
    CHECK(json_of(rebuilt(chain.view)) == chain.model);
    CHECK(chain.view.type().ndim() == chain.view.ndim());
  }
}

TEST_CASE("an assignment through a view changes that view and nothing else") {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Chain chain(seed);
    for (uint64_t i = 0; i < seed % 4; ++i) chain.step();
    INFO("seed " << seed << ": " << chain.steps);
    const Json before = json_of(chain.whole);
    const Array saved = chain.view.copy();
    const Json value = changed(chain.model, chain.view.pattern());
    Builder builder;
    record_json(value, builder);
    REQUIRE_NOTHROW(builder.assign_to(chain.view));
    REQUIRE(json_of(chain.view) == value);
    CHECK(chain.view.equals(saved, LAM_EQUAL_MISSING) == (value == chain.model));
    chain.view.assign(saved);
    REQUIRE(json_of(chain.whole) == before);
  }
}

TEST_CASE("an empty array has the type that it was made from") {
  int made = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    TypeFeatures features;
    features.steps = seed % 2 == 0;
    const Type type = RandomTypes(seed, features).concrete();
    INFO("seed " << seed << ": " << type.str(LAM_STYLE_LOSSLESS));
    if (features.steps && type.ndim() != 0) continue;  // the outer steps could leave gaps
    const Array array = Array::empty(type);
    CHECK(array.type().str(LAM_STYLE_LOSSLESS) == type.str(LAM_STYLE_LOSSLESS));
    const Json value = changed(json_of(array), type);
    CHECK(json_of(array_of(value, type)) == value);
    ++made;
  }
  CHECK(made > 750);
}
