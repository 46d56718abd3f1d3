// The C functions of lamina/type_build.h.
#include "lamina/support/guard.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"
#include "tree/shape.hpp"

using namespace lamina;

namespace {

lam_error* new_struct(int32_t tag, const lam_member* members, int64_t count,
                      const lam_struct_options* options, lam_type** out) {
  return produce(out, [&] {
    return make_struct(tag, required_list(members, count, "members"), read_options(options));
  });
}

/// For the constructors that take a name and a type.
lam_error* new_named(NodeRef (*make)(std::string_view, const Node&), const char* name, size_t size,
                     const lam_type* inner, const char* role, lam_type** out) {
  return produce(out,
                 [&] { return make(required_text(name, size, "name"), required(inner, role)); });
}

}  // namespace

const lam_type* lam_type_primitive(int32_t tag, uint32_t flags) { return primitive(tag, flags); }

lam_error* lam_type_with_optional(const lam_type* type, lam_bool optional, lam_type** out) {
  return produce(out, [&] { return with_optional(required(type, "type"), optional != 0); });
}

lam_error* lam_type_new_char(int32_t encoding, lam_type** out) {
  return produce(out, [&] { return make_char(encoding); });
}

lam_error* lam_type_new_fixed_string(int64_t units, int32_t encoding, lam_type** out) {
  return produce(out, [&] { return make_fixed_string(units, encoding); });
}

lam_error* lam_type_new_fixed_bytes(int64_t size, int64_t align, lam_type** out) {
  return produce(out, [&] { return make_fixed_bytes(size, align); });
}

lam_error* lam_type_new_bytes(int64_t target_align, lam_type** out) {
  return produce(out, [&] { return make_bytes(target_align); });
}

lam_error* lam_type_new_categorical(const lam_level* levels, int64_t count, lam_type** out) {
  return produce(out, [&] { return make_categorical(required_list(levels, count, "levels")); });
}

lam_error* lam_type_new_tuple(const lam_member* members, int64_t count,
                              const lam_struct_options* options, lam_type** out) {
  return new_struct(LAM_TAG_TUPLE, members, count, options, out);
}

lam_error* lam_type_new_record(const lam_member* members, int64_t count,
                               const lam_struct_options* options, lam_type** out) {
  return new_struct(LAM_TAG_RECORD, members, count, options, out);
}

lam_error* lam_type_new_union(const lam_member* members, int64_t count, lam_type** out) {
  return produce(out, [&] { return make_union(required_list(members, count, "members")); });
}

lam_error* lam_type_new_ref(const lam_type* target, lam_type** out) {
  return produce(out, [&] { return make_ref(required(target, "target")); });
}

lam_error* lam_type_new_constructor(const char* name, size_t size, const lam_type* content,
                                    lam_type** out) {
  return new_named(make_constructor, name, size, content, "content", out);
}

lam_error* lam_type_new_fixed(int64_t extent, const int64_t* step, const lam_type* item,
                              lam_type** out) {
  return produce(out, [&] {
    const Node& inner = required(item, "item");
    return step != nullptr ? make_fixed(extent, *step, inner) : make_fixed(extent, inner);
  });
}

lam_error* lam_type_new_var(const int64_t* offsets, int64_t count, const lam_type* item,
                            lam_type** out) {
  return produce(out, [&] {
    const Node& inner = required(item, "item");
    return offsets != nullptr ? make_var(required_list(offsets, count, "offsets"), inner)
                              : make_var(inner);
  });
}

lam_error* lam_type_new_array(const lam_type* item, lam_type** out) {
  return produce(out, [&] { return make_array(required(item, "item")); });
}

lam_error* lam_type_new_fortran(const lam_type* type, lam_type** out) {
  return produce(out, [&] { return make_fortran(required(type, "type")); });
}

lam_error* lam_type_at(const lam_type* type, int64_t count, const lam_type* dtype, lam_type** out) {
  return produce(out, [&] {
    if (!required(type, "type").concrete()) {
      fail(LAM_ERROR_TYPE, "cannot drop dimensions of '{}': it is abstract", describe(*type));
    }
    if (count < 0 || count > type->ndim) {
      fail(LAM_ERROR_INDEX, "cannot drop {} dimensions of '{}'", count, describe(*type));
    }
    const Shape shape = shape_of(*type);
    return contiguous(std::span(shape).subspan(count), dtype != nullptr ? *dtype : type->dtype());
  });
}

lam_error* lam_type_new_variable(const char* name, size_t size, lam_type** out) {
  return produce(out, [&] { return make_variable(required_text(name, size, "name")); });
}

lam_error* lam_type_new_symbolic(const char* name, size_t size, const lam_type* item,
                                 lam_type** out) {
  return new_named(make_symbolic, name, size, item, "item", out);
}

lam_error* lam_type_new_ellipsis(int32_t tag, const char* name, size_t size, const lam_type* item,
                                 lam_type** out) {
  return produce(out, [&] {
    return make_ellipsis(tag, required_text(name, size, "name"), required(item, "item"));
  });
}

lam_error* lam_type_new_demand(uint32_t demand, const lam_type* type, lam_type** out) {
  return produce(out, [&] { return make_demand(demand, required(type, "type")); });
}

lam_error* lam_type_new_signature(const lam_type* const* inputs, int64_t input_count,
                                  const lam_type* const* outputs, int64_t output_count,
                                  lam_type** out) {
  return produce(out, [&] {
    Members arguments;
    for (const Node* input : required_list(inputs, input_count, "inputs")) {
      arguments.add(share(required(input, "an input")));
    }
    for (const Node* output : required_list(outputs, output_count, "outputs")) {
      arguments.add(share(required(output, "an output")));
    }
    return make_signature(arguments.all(), input_count);
  });
}

lam_error* lam_type_new_module(const char* name, size_t size, const lam_type* content,
                               lam_type** out) {
  return new_named(make_module, name, size, content, "content", out);
}

lam_error* lam_typedef(const char* name, size_t size, const lam_type* definition) {
  return guard([&] {
    register_typedef(required_text(name, size, "name"), required(definition, "definition"));
  });
}

lam_error* lam_type_instantiate(const char* name, size_t size, const lam_type* instance,
                                lam_type** out) {
  return produce(out, [&] {
    const Node& nominal = find_typedef(required_text(name, size, "name"));
    return instance != nullptr ? make_instance(nominal, *instance) : share(nominal);
  });
}
