#include "support/random_type.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "support/corpus.hpp"

namespace lamina::test {

using namespace std::string_view_literals;

RandomTypes::RandomTypes(uint64_t seed, TypeFeatures features) : state_(seed), features_(features) {
  if (features.nominal) register_corpus_typedefs();
}

int64_t RandomTypes::below(int64_t count) {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return static_cast<int64_t>((state_ >> 32) % static_cast<uint64_t>(count));
}

Type RandomTypes::concrete() { return run(features_.depth, below(4), 1, false); }

/// `copies` is the number of enclosing items in the run.
Type RandomTypes::run(int depth, int64_t dimensions, int64_t copies, bool under_array) {
  if (dimensions == 0) return element(depth);
  if (!features_.ragged || !one_in(3)) {
    const int64_t extent = one_in(8) ? 0 : 1 + below(3);
    return fixed(run(depth, dimensions - 1, copies * extent, under_array), extent);
  }
  const bool optional = features_.optional && one_in(4);
  if (under_array || one_in(4)) {
    const bool refs = std::exchange(refs_, false);
    const Type item = run(depth, dimensions - 1, 0, true);
    refs_ = refs;
    return Type::array(item).with_optional(optional);
  }
  std::vector<int64_t> offsets{features_.steps && one_in(8) ? 1 : 0};
  for (int64_t i = 0; i < copies; ++i) offsets.push_back(offsets.back() + below(4));
  const Type item = run(depth, dimensions - 1, offsets.back(), false);
  return Type::var(offsets, item).with_optional(optional);
}

Type RandomTypes::fixed(const Type& item, int64_t extent) {
  Type plain = Type::fixed(extent, item);
  if (!features_.steps || !plain.is(LAM_TYPE_C_CONTIGUOUS) || !one_in(4)) return plain;
  return one_in(2) ? plain.fortran() : Type::fixed(extent, below(9) - 4, item);
}

Type RandomTypes::element(int depth) {
  const auto inner = [&] { return run(depth - 1, below(3), 1, false); };
  Type type;
  switch (depth > 0 ? below(12) : 6 + below(6)) {
    case 0: type = members(LAM_TAG_TUPLE, depth); break;
    case 1:
    case 2: type = members(LAM_TAG_RECORD, depth); break;
    case 3:
      if (features_.nominal) type = members(LAM_TAG_UNION, depth);
      break;
    case 4:
      if (features_.nominal) type = Type::constructor("Unit", inner());
      break;
    case 5:
      if (features_.pointers && refs_) type = Type::ref(inner());
      break;
    case 6:
      if (!features_.nominal) break;
      if (one_in(2)) {
        type = categorical();
      } else if (one_in(2)) {
        type = Type(std::array{"celsius", "pixel", "vec3", "span"}[below(4)]);
      } else {
        type = Type::instantiate("grid", Type::fixed(1 + below(3), Type("2 * float64")));
      }
      break;
    default: break;
  }
  if (!type) type = scalar();
  return type.with_optional(features_.optional && one_in(5));
}

Type RandomTypes::scalar() {
  const auto encoding = static_cast<int32_t>(LAM_ENCODING_ASCII + below(5));
  const int64_t align = features_.attributes ? int64_t{1} << below(4) : 1;
  switch (below(12)) {
    case 0: return Type::character(encoding);
    case 1: return Type::fixed_string(below(5), encoding);
    case 2: return Type::fixed_bytes(align * below(3), align);
    case 3:
      if (features_.pointers) return one_in(2) ? Type("string") : Type::bytes(align);
      break;
    default: break;
  }
  const auto tag = static_cast<int32_t>(LAM_TAG_BOOL + below(LAM_TAG_COMPLEX128));
  if (!one_in(4)) return Type::primitive(tag);
  return Type::primitive(tag, one_in(2) ? LAM_TYPE_LITTLE_ENDIAN : LAM_TYPE_BIG_ENDIAN);
}

Type RandomTypes::categorical() {
  const std::string text = name(0);
  const auto mantissa = static_cast<double>(below(1 << 30) - (1 << 29));
  const double real = std::ldexp(mantissa, static_cast<int>(below(200) - 120));
  const std::array<lam_level, 4> levels{{{LAM_LEVEL_TEXT, 0, 0, text.data(), text.size()},
                                         {LAM_LEVEL_FLOAT, 0, real, nullptr, 0},
                                         {LAM_LEVEL_INTEGER, below(100) - 50, 0, nullptr, 0},
                                         {LAM_LEVEL_NA, 0, 0, nullptr, 0}}};
  return Type::categorical(std::span(levels).first(1 + below(4)));
}

/// Differs for each position.
std::string RandomTypes::name(int64_t position) {
  constexpr std::array kPieces{"'"sv, "\""sv, "\\"sv, "\n"sv,   "\0"sv,    " "sv,
                               "n"sv, "é"sv,  "#"sv,  "int8"sv, "u0041"sv, "\x7f"sv};
  std::string text(position, 'x');
  if (!features_.odd_names || !one_in(3)) return text + 'a';
  for (int64_t left = below(4); left > 0; --left) text += kPieces[below(kPieces.size())];
  return text;
}

Type RandomTypes::members(int32_t tag, int depth) {
  const bool is_union = tag == LAM_TAG_UNION;
  const bool refs = std::exchange(refs_, refs_ && !is_union);
  const int64_t count = below(4) + (is_union ? 1 : 0);
  std::vector<Type> types;
  std::vector<std::string> names;
  for (int64_t i = 0; i < count; ++i) {
    types.push_back(run(depth - 1, one_in(3) ? 1 + below(2) : 0, 1, false));
    names.push_back(name(i));
  }
  refs_ = refs;

  std::vector<lam_member> list;
  for (int64_t i = 0; i < count; ++i) {
    list.push_back({types[i].get(), names[i].data(), names[i].size(), 0, 0});
  }
  if (is_union) return Type::union_of(list);
  auto options = default_options<lam_struct_options>();
  std::vector<int64_t> offsets;
  const int64_t align = int64_t{1} << below(6);
  switch (features_.attributes && count > 0 ? below(10) : -1) {
    case 0: options.align = align; break;
    case 1: options.pack = align; break;
    case 2: list[below(count)].align = align; break;
    case 3: list[below(count)].pack = align; break;
    case 4:
      options.pack = 1;
      for (const Type& type : types) {
        options.size = offsets.emplace_back(options.size + below(3)) + type.datasize();
      }
      options.size += below(3);
      options.offsets = offsets.data();
      break;
    default: break;
  }
  return tag == LAM_TAG_TUPLE ? Type::tuple(list, &options) : Type::record(list, &options);
}

Type RandomTypes::pattern(int depth) {
  switch (depth > 0 ? below(9) : below(3)) {
    case 0: return Type::variable(one_in(2) ? "T" : "U").with_optional(one_in(4));
    case 1: {
      const auto kind = static_cast<int32_t>(LAM_TAG_ANY_KIND + below(8));
      return Type::primitive(kind, static_cast<uint32_t>(below(6)));
    }
    case 2: return element(1);
    case 3: return Type::symbolic("N", pattern(depth - 1));
    case 4: return Type::var(pattern(depth - 1));
    case 5: return Type::fixed(3, pattern(depth - 1));
    case 6: {
      const Type array = fixed(fixed(scalar(), 3), 2);
      return array.with_demand(one_in(2) ? LAM_TYPE_DEMANDS_C : LAM_TYPE_DEMANDS_F);
    }
    default: {
      const Type first = pattern(depth - 1);
      const Type second = pattern(depth - 1);
      const std::array<lam_member, 2> list{
          {{first.get(), "a", 1, 0, 0}, {second.get(), "b", 1, 0, 0}}};
      auto options = default_options<lam_struct_options>();
      options.variadic = one_in(2) ? 1 : 0;
      return one_in(2) ? Type::tuple(list, &options) : Type::record(list, &options);
    }
  }
}

Type RandomTypes::any() {
  const auto tag = static_cast<int32_t>(LAM_TAG_ELLIPSIS_DIM + below(6));
  const std::string_view label = tag == LAM_TAG_ELLIPSIS_DIM && one_in(2) ? "Batch" : "";
  const auto argument = [&] {
    const Type core = pattern(features_.depth);
    return tag <= LAM_TAG_ARRAY_ELLIPSIS_DIM ? Type::ellipsis(core, tag, label) : core;
  };
  if (one_in(8)) return Type::in_module("Geo", argument());
  if (!one_in(4)) return argument();
  const std::array inputs{argument(), argument()};
  const std::array outputs{argument()};
  return Type::signature(inputs, std::span(outputs).first(below(2)));
}

}  // namespace lamina::test
