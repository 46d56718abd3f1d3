// Functions that take unions apart.
#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "engine/output.hpp"
#include "functions/choice.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/suggest.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

/// The argument, without the typedefs, constructors and refs around its unions.
Array read_unions(const Call& call) {
  Array x = call.array("x");
  while (tag_of(x) == LAM_TAG_TYPEDEF || tag_of(x) == LAM_TAG_CONSTRUCTOR ||
         tag_of(x) == LAM_TAG_REF) {
    x = content(x);
  }
  if (tag_of(x) != LAM_TAG_UNION) {
    fail(LAM_ERROR_TYPE, "the elements must be unions, not {}", x.dtype().str());
  }
  return x;
}

int64_t read_member(const Call& call, const Type& dtype) {
  const int64_t count = dtype.child_count();
  if (call.value("tag").kind != LAM_VALUE_TEXT) {
    const int64_t position = call.integer("tag");
    if (position < -count || position >= count) {
      fail(LAM_ERROR_INDEX, "{} has no member {}", dtype.str(), position);
    }
    return position < 0 ? position + count : position;
  }
  const std::string_view tag = call.text("tag");
  if (const int64_t position = dtype.find_child(tag); position >= 0) return position;
  Suggestion suggestion(tag);
  for (int64_t i = 0; i < count; ++i) suggestion.consider(dtype.child_name(i));
  fail(LAM_ERROR_VALUE, "{} has no tag '{}'{}", dtype.str(), tag, suggestion.text());
}

void union_tags(Call& call) {
  const Array x = read_unions(call);
  const Type dtype = x.dtype();
  std::vector<lam_level> levels;
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    const std::string_view tag = dtype.child_name(i);
    levels.push_back({LAM_LEVEL_TEXT, 0, 0, tag.data(), tag.size()});
  }
  const auto as_names = [&](const Array& positions) {
    const Array codes = convert(positions, LAM_TAG_INT64).contiguous();
    lam_place data{};
    lam_array_places(codes.get(), &data, nullptr);
    return with_validity(Array::wrap(Type::categorical(levels), codes.shape(), data),
                         validity(codes));
  };
  call.give(deliver(map_values(tags(x), as_names), call.array("out")));
}

void union_member(Call& call) {
  const Array given = read_unions(call);
  const int64_t position = read_member(call, given.dtype());
  // Under a dimension, the member of a single union keeps a `var` that can be missing.
  const Array x = given.ndim() == 0 ? given[new_axis] : given;
  const Array result =
      keep_items({member(x, position), x.ndim()}, apply("equal", {tags(x), position}));
  call.give(deliver(given.ndim() == 0 ? result[0] : result, call.array("out")));
}

}  // namespace

void add_unions(Table& table) {
  table.add({.name = "tags",
             .family = "unions",
             .description = "The tag of each union's active member, as a categorical.",
             .parameters = {positional("x", kAcceptsArray), out_parameter()},
             .body = union_tags});
  table.add({.name = "member",
             .family = "unions",
             .description = "Each union's member of this tag, missing where another is active.",
             .parameters = {positional("x", kAcceptsArray),
                            parameter("tag", kAcceptsText | kAcceptsInt), out_parameter()},
             .body = union_member});
}

}  // namespace lamina
