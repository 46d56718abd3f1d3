#include "exchange/arrow/schema.hpp"

#include <algorithm>
#include <charconv>

#include "exchange/column.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::exchange {
namespace {

constexpr std::string_view kOptionalKey = "lamina:optional";
constexpr std::string_view kRoleKey = "lamina:role";
constexpr std::string_view kRoleNames[] = {"", "item", "part", "missing"};

constexpr struct {
  char format;
  int32_t tag;
} kNumbers[] = {{'c', LAM_TAG_INT8},    {'C', LAM_TAG_UINT8},  {'s', LAM_TAG_INT16},
                {'S', LAM_TAG_UINT16},  {'i', LAM_TAG_INT32},  {'I', LAM_TAG_UINT32},
                {'l', LAM_TAG_INT64},   {'L', LAM_TAG_UINT64}, {'e', LAM_TAG_FLOAT16},
                {'f', LAM_TAG_FLOAT32}, {'g', LAM_TAG_FLOAT64}};

constexpr struct {
  std::string_view format;
  Layout layout;
  int32_t tag;
  int64_t width;
} kPlainFormats[] = {{"n", Layout::kNull, 0, 0},
                     {"b", Layout::kBool, LAM_TAG_BOOL, 0},
                     {"u", Layout::kText, LAM_TAG_STRING, 4},
                     {"U", Layout::kText, LAM_TAG_STRING, 8},
                     {"z", Layout::kText, LAM_TAG_BYTES, 4},
                     {"Z", Layout::kText, LAM_TAG_BYTES, 8},
                     {"vu", Layout::kTextView, LAM_TAG_STRING, 16},
                     {"vz", Layout::kTextView, LAM_TAG_BYTES, 16},
                     {"+l", Layout::kList, 0, 4},
                     {"+L", Layout::kList, 0, 8},
                     {"+m", Layout::kList, 0, 4},
                     {"+vl", Layout::kListView, 0, 4},
                     {"+vL", Layout::kListView, 0, 8},
                     {"+s", Layout::kStruct, 0, 0},
                     {"+r", Layout::kRuns, 0, 0}};

constexpr struct {
  std::string_view prefix;
  const char* name;
  const char* instead;
} kRefused[] = {
    {"d:", "decimal", "a float or a string"}, {"td", "date", "an integer or a string"},
    {"tt", "time", "an integer or a string"}, {"ts", "timestamp", "an integer or a string"},
    {"tD", "duration", "an integer"},         {"ti", "interval", "integers"}};

int64_t parse_count(const Field& field, std::string_view digits, int64_t limit) {
  int64_t count = -1;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, count);
  if (result.ec != std::errc() || result.ptr != end || count < 0 || count > limit) {
    field.malformed("its format has '{}' in place of a number from 0 to {}", digits, limit);
  }
  return count;
}

/// Returns how many there are.
int64_t parse_type_ids(Field& field, std::string_view list) {
  field.members.assign(INT8_MAX + 1, -1);
  int64_t count = 0;
  while (!list.empty()) {
    const size_t comma = std::min(list.find(','), list.size());
    int8_t& member = field.members[parse_count(field, list.substr(0, comma), INT8_MAX)];
    if (member >= 0) field.malformed("its format repeats a type id");
    member = static_cast<int8_t>(count++);
    list.remove_prefix(std::min(comma + 1, list.size()));
  }
  if (count == 0) fail_at(field.path, LAM_ERROR_UNSUPPORTED, "a union needs a member");
  return count;
}

/// Returns how many children the format calls for, or -1 for any number.
int64_t parse_format(Field& field, std::string_view format) {
  if (const int32_t tag = number_tag(format); tag != 0) {
    field.layout = Layout::kNumber;
    field.tag = tag;
    field.width = Type::primitive(tag).itemsize();
    return 0;
  }
  for (const auto& known : kPlainFormats) {
    if (known.format != format) continue;
    field.layout = known.layout;
    field.tag = known.tag;
    field.width = known.width;
    if (known.layout == Layout::kStruct) return -1;
    return known.layout == Layout::kRuns ? 2 : format[0] == '+' ? 1 : 0;
  }
  if (format.starts_with("w:") || format.starts_with("+w:")) {
    const bool list = format[0] == '+';
    field.layout = list ? Layout::kFixedList : Layout::kFixedBytes;
    field.width = parse_count(field, format.substr(list ? 3 : 2), INT32_MAX);
    return list ? 1 : 0;
  }
  if (format.starts_with("+us:") || format.starts_with("+ud:")) {
    field.layout = format[2] == 's' ? Layout::kSparseUnion : Layout::kDenseUnion;
    return parse_type_ids(field, format.substr(4));
  }
  for (const auto& refused : kRefused) {
    if (!format.starts_with(refused.prefix)) continue;
    fail_at(field.path, LAM_ERROR_UNSUPPORTED,
            fmt::format("Lamina has no {} type (format '{}'); cast it to {} first, or leave it out",
                        refused.name, format, refused.instead));
  }
  fail_at(field.path, LAM_ERROR_UNSUPPORTED, fmt::format("the format '{}' is unknown", format));
}

bool is_integer(const Field& field) {
  return field.layout == Layout::kNumber && !Type::primitive(field.tag).is(LAM_TYPE_FLOAT);
}

/// A child that is `named` adds its name to the path.
Field parse_field(const ArrowSchema* schema, std::string_view parent, bool named, int depth) {
  if (depth > LAM_MAX_NESTING) {
    fail(LAM_ERROR_VALUE, "the Arrow schema nests deeper than the limit of {}",
         int{LAM_MAX_NESTING});
  }
  Field field;
  field.path = parent;
  if (schema == nullptr || schema->release == nullptr || schema->format == nullptr) {
    field.malformed("its schema is absent or has been released");
  }
  if (schema->name != nullptr) field.name = schema->name;
  if (find_invalid_utf8(field.name) != std::string_view::npos ||
      find_invalid_utf8(schema->format) != std::string_view::npos) {
    field.malformed("a name or a format in its schema is not UTF-8");
  }
  if (named) field.path = child_path(parent, field.name);
  field.nullable = (schema->flags & ARROW_FLAG_NULLABLE) != 0;
  field.marks = Marks::decode(schema->metadata);

  const int64_t expected = parse_format(field, schema->format);
  const int64_t count = schema->n_children;
  if (count < 0 || (expected >= 0 && count != expected) ||
      (count > 0 && schema->children == nullptr)) {
    field.malformed("its schema has the wrong number of children for the format '{}'",
                    schema->format);
  }
  const bool has_names = field.layout == Layout::kStruct || !field.members.empty();
  for (int64_t i = 0; i < count; ++i) {
    field.children.push_back(parse_field(schema->children[i], field.path, has_names, depth + 1));
  }
  if (field.layout == Layout::kRuns && !is_integer(field.children[0])) {
    field.malformed("its run ends are not integers");
  }
  if (schema->dictionary != nullptr) {
    if (!is_integer(field)) field.malformed("its dictionary indices are not integers");
    field.layout = Layout::kDictionary;
    field.ordered = (schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
    field.children.push_back(parse_field(schema->dictionary, field.path, false, depth + 1));
  }
  return field;
}

}  // namespace

// Metadata are a count of pairs, and then each key and value after its size; all three are int32.
Marks Marks::decode(const char* metadata) {
  Marks marks;
  if (metadata == nullptr) return marks;
  const auto number = [&] {
    const auto value = load<int32_t>(metadata);
    if (value < 0) fail(LAM_ERROR_VALUE, "the Arrow schema's metadata have a negative size");
    metadata += sizeof value;
    return static_cast<size_t>(value);
  };
  const auto text = [&] {
    const size_t size = number();
    metadata += size;
    return std::string_view(metadata - size, size);
  };
  for (size_t pairs = number(); pairs > 0; --pairs) {
    const std::string_view key = text();
    const std::string_view value = text();
    if (key == kOptionalKey) marks.optional = value == "true";
    const auto* name = std::find(std::begin(kRoleNames), std::end(kRoleNames), value);
    if (key == kRoleKey && name != std::end(kRoleNames)) {
      marks.role = static_cast<Role>(name - kRoleNames);
    }
  }
  return marks;
}

std::string Marks::encode() const {
  std::vector<std::string_view> texts;
  if (optional) texts = {kOptionalKey, "true"};
  if (role != Role::kNone) {
    texts.push_back(kRoleKey);
    texts.push_back(kRoleNames[static_cast<size_t>(role)]);
  }
  std::string metadata;
  const auto put = [&](size_t number) {
    const auto value = static_cast<int32_t>(number);
    metadata.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  if (!texts.empty()) put(texts.size() / 2);
  for (const std::string_view text : texts) {
    put(text.size());
    metadata += text;
  }
  return metadata;
}

char number_format(int32_t tag) noexcept {
  for (const auto& number : kNumbers) {
    if (number.tag == tag) return number.format;
  }
  return 0;
}

int32_t number_tag(std::string_view format) noexcept {
  for (const auto& number : kNumbers) {
    if (format.size() == 1 && number.format == format[0]) return number.tag;
  }
  return 0;
}

std::string child_path(std::string_view parent, std::string_view name) {
  return fmt::format("{}{}'{}'", parent, parent.empty() ? "" : ".", name);
}

void fail_at(std::string_view path, int32_t kind, std::string_view message, int32_t code) {
  throw Error(
      kind, fmt::format("Arrow {}{}: {}", path.empty() ? "array" : "column ", path, message), code);
}

Field Field::parse(const ArrowSchema& schema) { return parse_field(&schema, "", false, 0); }

}  // namespace lamina::exchange
