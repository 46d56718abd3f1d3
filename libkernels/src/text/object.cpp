#include "text/object.hpp"

#include <complex>

#include "fuse/evaluate.hpp"
#include "lamina/builder.hpp"
#include "lamina/parts.hpp"
#include "lamina/reader.hpp"
#include "lamina/support/placement.hpp"

namespace lamina::text {
namespace {

template <class T>
std::span<const T> items_of(const lam_value& value) {
  return required_list(static_cast<const T*>(value.data), static_cast<int64_t>(value.size), "data");
}

template <class T>
const T* handle_of(const lam_value& value) {
  return required_handle(static_cast<const T*>(value.data), "data");
}

void record_number(Builder& builder, const Number& number) {
  const lam_value value = number.value();
  switch (value.kind) {
    case LAM_VALUE_BOOL: builder.add(value.integer != 0); break;
    case LAM_VALUE_INT: builder.add(value.integer); break;
    case LAM_VALUE_UINT: builder.add(static_cast<uint64_t>(value.integer)); break;
    case LAM_VALUE_FLOAT: builder.add(value.real); break;
    case LAM_VALUE_COMPLEX: builder.add(std::complex(value.real, value.imaginary)); break;
    default:
      fail_with_code(LAM_CODE_OVERFLOW, "no integer type holds {}; write it as a float",
                     value.real);
  }
}

void record(Builder& builder, const Object& object);

void record_group(Builder& builder, const Group& group, Group::Kind kind) {
  switch (kind) {
    case Group::Kind::kList: builder.begin_list(); break;
    case Group::Kind::kTuple: builder.begin_tuple(); break;
    case Group::Kind::kRecord: builder.begin_record(); break;
  }
  for (size_t i = 0; i < group.items.size(); ++i) {
    if (kind == Group::Kind::kRecord) builder.field(group.names[i]);
    record(builder, group.items[i]);
  }
  builder.end();
}

void record(Builder& builder, const Object& object) {
  if (object.as<None>() != nullptr) {
    builder.add(std::nullopt);
  } else if (const auto* number = object.as<Number>()) {
    record_number(builder, *number);
  } else if (const auto* text = object.as<std::string>()) {
    builder.add(std::string_view(*text));
  } else if (const auto* array = object.as<Array>()) {
    if (array->ndim() > 0) require_host(array->get(), "making an array of others without stack");
    builder.add(*array);
  } else if (const auto* group = object.as<Group>()) {
    record_group(builder, *group, group->kind);
  } else if (const auto* function = object.as<Function>()) {
    fail(LAM_ERROR_TYPE, "'{0}' is a function; call it as {0}(...)", function->name());
  } else {
    fail(LAM_ERROR_TYPE, "an array cannot hold {}", describe(object));
  }
}

void find_nodes(Object& object, std::vector<Object*>& found) {
  if (object.as<fuse::NodeRef>() != nullptr) found.push_back(&object);
  if (auto* group = std::get_if<Group>(&object.content)) {
    for (Object& item : group->items) find_nodes(item, found);
  }
}

}  // namespace

std::vector<fuse::Provenance> settle(std::span<Object* const> objects) {
  std::vector<Object*> found;
  for (Object* object : objects) find_nodes(*object, found);
  std::vector<fuse::Node*> nodes;
  nodes.reserve(found.size());
  for (const Object* object : found) nodes.push_back(object->as<fuse::NodeRef>()->get());
  fuse::evaluate(nodes);
  std::vector<fuse::Provenance> provenances;
  for (size_t i = 0; i < found.size(); ++i) {
    provenances.push_back(nodes[i]->provenance());
    *found[i] = Array::borrow(nodes[i]->value());
  }
  return provenances;
}

Object::Object(const Object& other) = default;
Object::Object(Object&& other) noexcept = default;
Object& Object::operator=(Object&& other) noexcept = default;
Object::~Object() = default;

Object from_value(const lam_value& value) {
  Group list;
  switch (value.kind) {
    case LAM_VALUE_NONE: return {};
    case LAM_VALUE_ARRAY: return {Array::borrow(handle_of<lam_array>(value))};
    case LAM_VALUE_BOOL: return {Number::of_bool(value.integer != 0)};
    case LAM_VALUE_INT: return {Number::of_int(value.integer)};
    case LAM_VALUE_UINT: return {Number::of_int(static_cast<uint64_t>(value.integer))};
    case LAM_VALUE_BIG_INT:  // only its nearest float is known
    case LAM_VALUE_FLOAT: return {Number::of_float(value.real)};
    case LAM_VALUE_COMPLEX: return {Number::of_complex(value.real, value.imaginary)};
    case LAM_VALUE_TEXT:
      return {std::string(required_text(static_cast<const char*>(value.data), value.size, "data"))};
    case LAM_VALUE_TYPE: return {Type::borrow(handle_of<lam_type>(value))};
    case LAM_VALUE_FUNCTION: return {Function(handle_of<lam_function>(value))};
    case LAM_VALUE_INTS:
      for (const int64_t item : items_of<int64_t>(value)) {
        list.items.emplace_back(Number::of_int(item));
      }
      return {std::move(list)};
    case LAM_VALUE_ARRAYS:
      for (const lam_array* item : items_of<const lam_array*>(value)) {
        list.items.emplace_back(Array::borrow(required_handle(item, "data")));
      }
      return {std::move(list)};
    default: fail(LAM_ERROR_VALUE, "{} is no kind of value", value.kind);
  }
}

std::string describe(const Object& object) {
  if (const auto* array = object.as<Array>()) return "an array of type " + array->pattern().str();
  if (const auto* type = object.as<Type>()) return "the type " + type->str();
  if (const auto* number = object.as<Number>()) {
    constexpr const char* kNames[] = {"a bool", "an integer", "a float", "a complex number"};
    return kNames[static_cast<size_t>(number->kind)];
  }
  if (const auto* group = object.as<Group>()) {
    constexpr const char* kNames[] = {"a list", "a tuple", "a record"};
    return kNames[static_cast<size_t>(group->kind)];
  }
  if (object.as<std::string>() != nullptr) return "a string";
  if (object.as<Function>() != nullptr) return "a function";
  if (object.as<Slice>() != nullptr) return "a slice";
  return object.as<Ellipsis>() != nullptr ? "'...'" : "None";
}

Array to_array(const Object& object, const lam_build_options* options) {
  const auto* array = object.as<Array>();
  if (array != nullptr && options == nullptr) return *array;
  Builder builder;
  // A given type may itself be a tuple.
  if (object.sequence() != nullptr && (options == nullptr || options->type == nullptr)) {
    record_group(builder, *object.as<Group>(), Group::Kind::kList);
  } else {
    record(builder, object);
  }
  return builder.finish(options);
}

Array to_result(const Object& object) {
  if (const auto* type = object.as<Type>()) return to_array({type->str()});
  const auto* group = object.as<Group>();
  if (group == nullptr || group->kind == Group::Kind::kList) return to_array(object);

  const bool named = group->kind == Group::Kind::kRecord;
  std::vector<Column> members;
  members.reserve(group->items.size());
  for (size_t i = 0; i < group->items.size(); ++i) {
    members.push_back({named ? group->names[i] : "", to_result(group->items[i])});
  }
  // Shapes and plain numbers join the results on their GPU.
  Device device;
  for (const Column& member : members)
    device = device ? device : member.values.device().processor();
  for (Column& member : members) {
    if (device && !member.values.device()) member.values = member.values.to_device(device);
  }
  return named ? record_of({}, members) : tuple_of({}, members);
}

std::optional<Integer> as_integer(const Object& object) {
  if (const auto* number = object.as<Number>()) {
    if (number->kind == Number::Kind::kInt) return number->integer;
  } else if (const auto* array = object.as<Array>(); array != nullptr && array->ndim() == 0) {
    Reader reader(*array);
    const lam_event& event = reader.next();
    if (event.present != nullptr && event.present[0] == 0) return std::nullopt;
    if (event.kind == LAM_EVENT_INTS) return *static_cast<const int64_t*>(event.data);
    if (event.kind == LAM_EVENT_UINTS) return *static_cast<const uint64_t*>(event.data);
  }
  return std::nullopt;
}

int64_t to_int64(const Object& object, std::string_view role) {
  const std::optional<Integer> value = as_integer(object);
  if (!value) fail(LAM_ERROR_TYPE, "{} needs an integer, not {}", role, describe(object));
  if (*value != static_cast<int64_t>(*value)) {
    fail_with_code(LAM_CODE_OVERFLOW, "{} is past the range of int64", role);
  }
  return static_cast<int64_t>(*value);
}

std::vector<int64_t> to_ints(const Object& object, std::string_view role) {
  std::vector<int64_t> numbers;
  if (const auto* items = object.sequence()) {
    for (const Object& item : *items) numbers.push_back(to_int64(item, role));
  } else if (const auto* array = object.as<Array>(); array != nullptr && array->ndim() == 1) {
    for (int64_t i = 0; i < array->length(); ++i) numbers.push_back(to_int64({(*array)[i]}, role));
  } else {
    numbers.push_back(to_int64(object, role));
  }
  return numbers;
}

Type to_type(const Object& object, std::string_view role) {
  if (const auto* type = object.as<Type>()) return *type;
  if (const auto* text = object.as<std::string>()) return Type(*text);
  fail(LAM_ERROR_TYPE, "{} needs a type, such as float32 or \"?int8\", not {}", role,
       describe(object));
}

}  // namespace lamina::text
