#include "container/json_value.hpp"

#include <cmath>

#include "lamina/reader.hpp"
#include "lamina/support/format.hpp"

namespace lamina::test {
namespace {

double float_of(const Json& value) {
  return value.is_object() ? std::stod(value["float"].get<std::string>()) : value.get<double>();
}

Json json_of(double value) {
  if (std::isfinite(value)) return value;
  return {{"float", std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"}};
}

void record_tagged(const std::string& tag, const Json& content, Builder& builder) {
  if (tag == "float") {
    builder.add(std::stod(content.get<std::string>()));
  } else if (tag == "complex") {
    builder.add(std::complex(float_of(content[0]), float_of(content[1])));
  } else if (tag == "bytes") {
    const std::string hex = content;
    std::vector<std::byte> bytes;
    for (size_t i = 0; i < hex.size(); i += 2) {
      bytes.push_back(static_cast<std::byte>(std::stoi(hex.substr(i, 2), nullptr, 16)));
    }
    builder.add_bytes(bytes);
  } else if (tag == "record") {
    builder.begin_record();
    for (const Json& field : content)
      record_json(field[1], builder.field(field[0].get<std::string>()));
    builder.end();
  } else {
    builder.begin_tuple();
    for (const Json& item : content) record_json(item, builder);
    builder.end();
  }
}

Json number_of(const lam_event& event, int64_t i) {
  const auto* doubles = static_cast<const double*>(event.data);
  if (event.present != nullptr && event.present[i] == 0) return nullptr;
  switch (event.kind) {
    case LAM_EVENT_BOOLS: return static_cast<const uint8_t*>(event.data)[i] != 0;
    case LAM_EVENT_INTS: return static_cast<const int64_t*>(event.data)[i];
    case LAM_EVENT_UINTS: return static_cast<const uint64_t*>(event.data)[i];
    case LAM_EVENT_FLOATS: return json_of(doubles[i]);
    default:
      return {{"complex", Json::array({json_of(doubles[2 * i]), json_of(doubles[2 * i + 1])})}};
  }
}

/// Appends the values of the next event to `values`.
void read(Reader& reader, Json& values) {
  const lam_event event = reader.next();
  const std::string text(event.size != 0 ? static_cast<const char*>(event.data) : "", event.size);
  Json items = Json::array();
  while (event.kind <= LAM_EVENT_UNION && std::ssize(items) < event.count) read(reader, items);
  switch (event.kind) {
    case LAM_EVENT_LIST: values.push_back(items); break;
    case LAM_EVENT_TUPLE: values.push_back(Json{{"tuple", items}}); break;
    case LAM_EVENT_UNION: values.push_back(Json{{"union", Json::array({text, items[0]})}}); break;
    case LAM_EVENT_RECORD:
      for (int64_t i = 0; i < event.count; ++i) {
        items[i] = Json::array({Type::borrow(event.type).child_name(i), items[i]});
      }
      values.push_back(Json{{"record", items}});
      break;
    case LAM_EVENT_MISSING: values.push_back(nullptr); break;
    case LAM_EVENT_STRING: values.push_back(text); break;
    case LAM_EVENT_BYTES: {
      std::string hex;
      for (const char byte : text) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
      values.push_back(Json{{"bytes", hex}});
      break;
    }
    default:
      for (int64_t i = 0; i < event.count; ++i) values.push_back(number_of(event, i));
  }
}

}  // namespace

void record_json(const Json& value, Builder& builder) {
  if (value.is_array()) {
    builder.begin_list();
    for (const Json& item : value) record_json(item, builder);
    builder.end();
  } else if (value.is_object()) {
    record_tagged(value.begin().key(), value.begin().value(), builder);
  } else if (value.is_null()) {
    builder.add(std::nullopt);
  } else if (value.is_boolean()) {
    builder.add(value.get<bool>());
  } else if (value.is_string()) {
    builder.add(value.get<std::string>());
  } else if (value.is_number_unsigned()) {
    builder.add(value.get<uint64_t>());
  } else if (value.is_number_integer()) {
    builder.add(value.get<int64_t>());
  } else {
    builder.add(value.get<double>());
  }
}

Array array_of(const Json& value, const Type& type, int32_t storage) {
  Builder builder;
  record_json(value, builder);
  auto options = default_options<lam_build_options>();
  options.type = type.get();
  options.storage = storage;
  return builder.finish(&options);
}

Json json_of(const Array& array) {
  Reader reader(array);
  Json values = Json::array();
  read(reader, values);
  if (reader.next().kind != LAM_EVENT_END) throw std::logic_error("events after the value");
  return values[0];
}

Array index_by(const Array& array, const Json& key) {
  const auto part = [](const Json& bound) {
    return bound.is_null() ? std::optional<int64_t>() : bound.get<int64_t>();
  };
  std::vector<Key> items;
  for (const Json& item : key) {
    if (item.is_string()) {
      items.emplace_back(item.get_ref<const std::string&>());
    } else if (item.is_number()) {
      items.emplace_back(item.get<int64_t>());
    } else if (item.is_null()) {
      items.push_back(new_axis);
    } else if (item.contains("slice")) {
      const Json& slice = item["slice"];
      items.emplace_back(Slice{part(slice[0]), part(slice[1]), part(slice[2])});
    } else {
      items.push_back(ellipsis);
    }
  }
  return array.index(items);
}

}  // namespace lamina::test
