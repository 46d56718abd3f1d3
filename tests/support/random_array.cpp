#include "support/random_array.hpp"

#include <algorithm>
#include <vector>

#include "lamina/parts.hpp"

namespace lamina::test {
namespace {

void register_typedefs() {
  [[maybe_unused]] static const bool done = [] {
    const auto define = [](std::string_view name, std::string_view definition) {
      check(lam_typedef(name.data(), name.size(), Type(definition).get()));
    };
    define("random_cost", "float32");
    define("random_pair", "2 * int16");
    return true;
  }();
}

}  // namespace

uint64_t RandomArrays::next() {  // SplitMix64
  uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

// Each statement below draws at most once, as the order of a call's operands is not specified.

Type RandomArrays::type() {
  register_typedefs();
  // Some arrays have more rows than a word of validity bits.
  const std::string rows = one_in(12) ? std::to_string(60 + below(80)) + " * " : "";
  return Type(rows + type_text({.depth = rows.empty() ? 0 : 1}));
}

std::string RandomArrays::type_text(Context context) {
  std::string result;
  const int64_t ndim = context.depth == 0 ? below(4) : one_in(3) ? 1 + below(2) : 0;
  const bool flexible = may(kFlexible, 8);
  for (int64_t dim = 0; dim < ndim; ++dim) {
    if (flexible || (!context.concrete && may(kVar, 3))) {
      if (may(kOptional, 4)) result += '?';
      result += flexible ? "array * " : "var * ";
      if (flexible) context.concrete = context.no_refs = true;
    } else {
      result += std::to_string(one_in(12) ? 0 : 1 + below(4)) + " * ";
    }
  }
  if (may(kOptional, 3)) result += '?';
  ++context.depth;
  return result + element_text(context);
}

std::string RandomArrays::element_text(Context context) {
  if (context.depth > 3) return scalar_text();
  if (may(kStructs, 2 + context.depth)) return struct_text(context);
  if (may(kUnions, 8)) {
    context.no_refs = true;
    std::string result = "[A of " + type_text(context);
    for (char tag = 'B'; tag < 'E' && !one_in(3); ++tag) {
      result += std::string(" | ") + tag + " of " + type_text(context);
    }
    return result + "]";
  }
  if (may(kWrappers, 8)) {
    if (one_in(3)) return one_in(2) ? "random_cost" : "random_pair";
    const std::string opening = !context.no_refs && one_in(2) ? "ref(" : "Wrapped(";
    return opening + type_text(context) + ")";
  }
  return scalar_text();
}

std::string RandomArrays::struct_text(Context context) {
  static constexpr const char* kNames[] = {"a : ", "b : ", "'größe' : ", "'it is' : "};
  static constexpr const char* kAttributes[] = {", pack=1", ", pack=2", ", align=16"};
  const bool record = !one_in(3);
  const int64_t count = one_in(20) ? 0 : 1 + below(4);
  const char* attribute = count > 0 && one_in(5) ? kAttributes[below(3)] : "";
  context.concrete = context.concrete || *attribute != '\0';
  std::string result = record ? "{" : "(";
  for (int64_t i = 0; i < count; ++i) {
    result += std::string(i > 0 ? ", " : "") + (record ? kNames[i] : "") + type_text(context);
  }
  return result + attribute + (record ? "}" : ")");
}

std::string RandomArrays::scalar_text() {
  const auto pick = [this](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[below(std::ssize(choices))]);
  };
  if (may(kText, 5)) return pick({"string", "string", "string", "bytes", "bytes(align=16)"});
  if (may(kFixedText, 8)) {
    return pick({"fixed_string(5)", "fixed_string(3, 'ascii')", "fixed_string(4, 'utf16')",
                 "fixed_string(2, 'utf32')", "fixed_bytes(size=3)",
                 "fixed_bytes(size=4, align=4)"});
  }
  if (may(kCategoricals, 10)) {
    if (may(kOptional, 4)) return "categorical('x', NA, 'y')";
    return pick({"categorical('low', 'mid', 'a rather long level')", "categorical(10, -3)",
                 "categorical(0.5, 2.25)"});
  }
  if (may(kRareNumbers, 6)) {
    return pick({"bfloat16", "bcomplex32", "complex32", ">int16", ">uint64", ">float32",
                 ">complex64", "<int32"});
  }
  return pick({"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
               "float16", "float32", "float64", "complex64", "complex128"});
}

std::string RandomArrays::text(int64_t most, bool ascii) {
  std::string result;
  for (int64_t left = below(most + 1); left > 0; --left) {
    if (!ascii && left >= 2 && one_in(6)) {
      result += "é";
      --left;
    } else {
      result += static_cast<char>('a' + below(26));
    }
  }
  return result;
}

void RandomArrays::add_scalar(Builder& builder, const Type& type) {
  const auto real = [this] { return static_cast<double>(below(257) - 128) / 4; };
  const int64_t spare_bits = 64 - 8 * type.itemsize();
  const auto add_bytes = [&](int64_t size) {
    std::vector<std::byte> bytes(static_cast<size_t>(size));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(below(256));
    builder.add_bytes(bytes);
  };
  if (type.is(LAM_TYPE_SIGNED)) {
    builder.add(static_cast<int64_t>(next()) >> spare_bits);
  } else if (type.is(LAM_TYPE_UNSIGNED)) {
    builder.add(next() >> spare_bits);
  } else if (type.is(LAM_TYPE_FLOAT)) {
    builder.add(real());
  } else if (type.is(LAM_TYPE_COMPLEX)) {
    builder.add(std::complex<double>{real(), real()});
  } else if (type.tag() == LAM_TAG_BOOL) {
    builder.add(one_in(2));
  } else if (type.tag() == LAM_TAG_STRING) {
    builder.add(text(24, false));
  } else if (type.tag() == LAM_TAG_FIXED_STRING) {
    builder.add(text(type.extent(), lam_type_encoding(type.get()) == LAM_ENCODING_ASCII));
  } else if (type.tag() == LAM_TAG_CATEGORICAL) {
    const lam_level& level = *lam_type_level(type.get(), below(lam_type_level_count(type.get())));
    if (level.kind == LAM_LEVEL_NA) builder.add(std::nullopt);
    if (level.kind == LAM_LEVEL_INTEGER) builder.add(level.integer);
    if (level.kind == LAM_LEVEL_FLOAT) builder.add(level.real);
    if (level.kind == LAM_LEVEL_TEXT) builder.add(std::string_view(level.text, level.size));
  } else {
    add_bytes(type.tag() == LAM_TAG_BYTES ? below(25) : type.extent());
  }
}

void RandomArrays::add_value(Builder& builder, const Type& type) {
  if (type.optional() && one_in(4)) {
    builder.add(std::nullopt);
    return;
  }
  switch (type.tag()) {
    case LAM_TAG_FIXED_DIM:
    case LAM_TAG_VAR_DIM:
    case LAM_TAG_ARRAY_DIM:
      builder.begin_list();
      for (int64_t left = type.tag() == LAM_TAG_FIXED_DIM ? type.extent() : below(5); left > 0;
           --left) {
        add_value(builder, type.child());
      }
      builder.end();
      break;
    case LAM_TAG_TUPLE:
      builder.begin_tuple();
      for (int64_t i = 0; i < type.child_count(); ++i) add_value(builder, type.child(i));
      builder.end();
      break;
    case LAM_TAG_RECORD:
      builder.begin_record();
      for (int64_t i = 0; i < type.child_count(); ++i) {
        add_value(builder.field(type.child_name(i)), type.child(i));
      }
      builder.end();
      break;
    case LAM_TAG_UNION: {
      const int64_t active = below(type.child_count());
      add_value(builder.begin_tuple().add(type.child_name(active)), type.child(active));
      builder.end();
      break;
    }
    case LAM_TAG_REF:
    case LAM_TAG_CONSTRUCTOR:
    case LAM_TAG_TYPEDEF: add_value(builder, type.child()); break;
    default: add_scalar(builder, type);
  }
}

Array RandomArrays::array(const Type& type) {
  Builder builder;
  add_value(builder, type);
  auto options = default_options<lam_build_options>();
  options.type = type.get();
  options.storage = one_in(3) ? LAM_STORAGE_COLUMNS : LAM_STORAGE_DEFAULT;
  Array result = builder.finish(&options);
  const bool fortran = one_in(4) && type.concrete() && !type.is(LAM_TYPE_HAS_VAR) &&
                       result.is(LAM_ARRAY_STRIDED) && type.tag() == LAM_TAG_FIXED_DIM;
  return fortran ? result.contiguous(LAM_ORDER_F) : result;
}

Slice RandomArrays::slice() {
  static constexpr int64_t kSteps[] = {1, 1, 1, 2, -1, -2};
  Slice result;
  if (one_in(2)) result.start = below(3);
  if (one_in(4)) result.stop = below(6) - 2;
  result.step = kSteps[below(6)];
  if (*result.step < 0) std::swap(result.start, result.stop);
  return result;
}

Array RandomArrays::step(const Array& source) {
  const Type dtype = source.dtype();
  const auto shape = source.shape();
  int32_t fixed = 0;
  while (lam_array_dim_tag(source.get(), fixed, nullptr) == LAM_TAG_FIXED_DIM) ++fixed;
  const bool all_fixed = fixed == source.ndim();
  switch (below(8)) {
    case 0:
      if (fixed == 0 || shape[0] == 0) break;
      return source[below(shape[0])];
    case 1:
      if (dtype.tag() != LAM_TAG_TUPLE && dtype.tag() != LAM_TAG_RECORD) break;
      if (dtype.child_count() == 0 || dtype.optional()) break;
      return source[Key::field(below(dtype.child_count()))];
    case 2:
      if (!all_fixed) break;
      return source.transpose();
    case 3: {
      if (!all_fixed) break;
      std::vector<int64_t> wider{2};
      wider.insert(wider.end(), shape.begin(), shape.end());
      return source.broadcast(wider);
    }
    case 4: {
      if ((sorts_ & kOptional) == 0 || fixed == 0) break;
      int64_t rows = 1;
      for (int32_t dim = 0; dim < fixed; ++dim) rows *= shape[dim];
      const int64_t offset = below(8);
      const Block bits = Block::allocate((offset + rows + 7) / 8);
      std::generate_n(bits.data<uint8_t>(), bits.size(), [this] { return below(256) | 0x11; });
      return with_validity(source, {bits, offset});
    }
    default: break;
  }
  std::vector<Key> key;
  for (int32_t dim = 0; dim < source.ndim() && !one_in(4); ++dim) key.emplace_back(slice());
  return source.index(key);
}

Array RandomArrays::view(Array source) {
  for (int64_t left = below(4); left > 0; --left) source = step(source);
  return source;
}

}  // namespace lamina::test
