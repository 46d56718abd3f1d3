// The three notations of types. Whatever type comes of one must survive all the others.
#include <algorithm>
#include <bit>
#include <charconv>

#include "fuzz/target.hpp"
#include "lamina/type.hpp"
#include "support/random_type.hpp"

namespace lamina::fuzz {
namespace {

/// A few bytes can stand for millions of nodes, which would take seconds to print.
bool is_small(const Type& type, int64_t& nodes_left) {
  for (int64_t i = 0; i < type.child_count(); ++i) {
    if (--nodes_left < 0 || !is_small(type.child(i), nodes_left)) return false;
  }
  return true;
}

void check_layout(const Type& type) {
  for (int64_t i = 0; i < type.child_count(); ++i) check_layout(type.child(i));
  if (!type.concrete()) return;
  expect(type.datasize() >= 0 && std::has_single_bit(static_cast<uint64_t>(type.align())),
         "a concrete type has a size and an alignment");
  if (type.tag() != LAM_TAG_TUPLE && type.tag() != LAM_TAG_RECORD) return;
  int64_t end = 0;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    const int64_t offset = type.child_offset(i);
    expect(offset >= end && offset % type.child_align(i) == 0, "fields are aligned and apart");
    end = offset + type.child(i).datasize();
  }
  expect(end <= type.datasize() && type.datasize() % type.align() == 0, "fields lie in the whole");
}

void check_texts(const Type& type, bool parsed) {
  const std::string lossless = type.str(LAM_STYLE_LOSSLESS);
  // Only the parser demands the exact number of a var's lists.
  const bool must_parse = parsed || !type.is(LAM_TYPE_HAS_VAR);
  if (const auto again = must_parse ? Type(lossless) : attempt([&] { return Type(lossless); })) {
    expect(*again == type && again->hash() == type.hash(), "lossless text is lossless", lossless);
  }
  const std::string indented = type.str(LAM_STYLE_INDENTED);
  if (const auto plain = attempt([&] { return Type(type.str()); })) {
    expect(Type(indented) == *plain, "indented text means what canonical text does", indented);
  }
  expect(!type.str(LAM_STYLE_TREE).empty(), "a type has a tree");
}

void check_format(const Type& type) {
  const auto format = attempt([&] { return type.to_format(); });
  if (!format) return;
  const Type again = Type::from_format(*format);
  expect(again.datasize() == type.datasize(), "a format keeps the size", *format);
  expect(Type::from_format(again.to_format()) == again, "a format's type keeps", *format);
}

/// False if the type is too large to try.
bool check_type(const Type& type, bool parsed) {
  if (int64_t nodes = 2000; !is_small(type, nodes)) return false;
  check_layout(type);
  check_texts(type, parsed);
  check_format(type);
  const std::string binary = type.serialize();
  const Type again = Type::deserialize(binary);
  expect(again == type && again.serialize() == binary, "the binary form is lossless");
  attempt([&] { return type.to_nbformat(); });
  if (!type.concrete()) return true;
  expect(type.match(type), "a concrete type matches itself");
  attempt([&] { return type.strides(); });
  if (const auto inner = attempt([&] { return type.at(type.ndim() / 2); })) check_layout(*inner);
  return true;
}

void check_together(const Type& first, const std::vector<Type>& others) {
  const Type& second = others.front();
  expect(!first.match(second) || second.concrete(), "only concrete types match");
  const auto common = attempt([&] { return first.unify(second); });
  expect(common.has_value() == attempt([&] { return second.unify(first); }).has_value(),
         "types unify in either order");
  if (common) check_type(*common, false);

  const auto extent = [](const Application&, std::string_view) { return int64_t{3}; };
  const auto applied = attempt([&] { return first.apply(others, {.find_extent = extent}); });
  for (int64_t i = 0; applied && i < applied->output_count(); ++i) {
    expect(applied->output(i).concrete(), "outputs are concrete");
    check_type(applied->output(i), false);
  }
}

/// The input is texts between NULs: a type, and any to match with it or apply it to.
void run_text(std::string_view input) {
  const auto parse = [](std::string_view text) {
    return attempt([&] { return Type(text); }, text.size());
  };
  if (contains(input, kNul)) parse(input);
  std::vector<Type> types;
  do {
    const auto type = parse(take_until(input, kNul));
    if (!type || !check_type(*type, true)) return;
    types.push_back(*type);
  } while (!input.empty());
  if (types.size() > 1) check_together(types.front(), {types.begin() + 1, types.end()});
}

Inputs text_seeds() {
  Inputs seeds = corpus_texts("types.jsonl", {"input"});
  for (const Inputs& more : {corpus_texts("type_errors.jsonl", {"input"}),
                             corpus_texts("match.jsonl", {"pattern", "candidate"}),
                             corpus_texts("apply.jsonl", {"signature", "args"})}) {
    seeds.insert(seeds.end(), more.begin(), more.end());
  }
  test::RandomTypes random(1);
  for (int i = 0; i < 200; ++i) seeds.push_back(random.concrete().str(LAM_STYLE_LOSSLESS));
  return seeds;
}

/// The input lacks its checksum.
void run_binary(std::string_view input) {
  if (input.size() < 16) attempt([&] { return Type::deserialize(input); }, input.size());
  const std::string bytes = with_type_checksum(input);
  const auto type = attempt([&] { return Type::deserialize(bytes); }, bytes.size());
  if (type) check_type(*type, false);
}

Inputs binary_seeds() {
  Inputs seeds;
  test::RandomTypes random(2);
  for (int i = 0; i < 600; ++i) {
    const std::string bytes = (i % 2 == 0 ? random.any() : random.concrete()).serialize();
    seeds.push_back(bytes.substr(0, bytes.size() - sizeof(uint64_t)));
  }
  return seeds;
}

/// The input is a format, and perhaps a NUL and the item size in digits.
void run_format(std::string_view input) {
  const std::string_view format = input.substr(0, input.rfind('\0'));
  const auto type = attempt([&] { return Type::from_format(format); }, format.size());
  if (type) {
    expect(type->concrete(), "a format is concrete");
    check_type(*type, true);
  }
  int64_t size = type ? type->datasize() : 0;
  input.remove_prefix(std::min(input.size(), format.size() + 1));
  std::from_chars(input.data(), input.data() + input.size(), size);
  const auto sized = attempt([&] { return Type::from_format(format, size); }, format.size());
  if (!sized) return;
  expect(sized->datasize() == size, "a buffer's type has its item size");
  if (sized != type) check_type(*sized, true);
}

Inputs format_seeds() {
  Inputs seeds = corpus_texts("formats.jsonl", {"format"});
  test::RandomTypes random(
      3, {.optional = false, .ragged = false, .pointers = false, .nominal = false, .steps = false});
  for (int i = 0; i < 300; ++i) {
    const Type type = random.concrete();
    auto format = attempt([&] { return type.to_format(); });
    if (!format) continue;
    if (i % 2 == 0) std::erase(*format, 'x');  // as ctypes does
    seeds.push_back(*format + '\0' + std::to_string(type.datasize()));
  }
  return seeds;
}

}  // namespace

const Target type_text{run_text, text_seeds};
const Target type_binary{run_binary, binary_seeds};
const Target buffer_format{run_format, format_seeds};

}  // namespace lamina::fuzz
