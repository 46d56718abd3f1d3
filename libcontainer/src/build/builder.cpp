#include "lamina/builder.h"

#include "build/fill.hpp"
#include "build/infer.hpp"
#include "build/store.hpp"
#include "lamina/reader.hpp"
#include "lamina/support/utf8.hpp"
#include "tree/array.hpp"
#include "value/copy.hpp"
#include "view/edit.hpp"

using namespace lamina;
using namespace lamina::core;

struct lam_builder {
  Tape tape;
};

namespace {

Tape& tape_of(lam_builder* builder) { return required(builder, "builder").tape; }

lam_error* add_number(lam_builder* builder, Op op, const auto& value) {
  return guard([&] { tape_of(builder).add_number(op, &value); });
}

lam_error* add_numbers(lam_builder* builder, Op op, const auto* values, int64_t count) {
  return guard([&] {
    tape_of(builder).add_numbers(op, required_list(values, count, "values").data(), count);
  });
}

std::string_view required_utf8(const char* data, size_t size, const char* name) {
  const std::string_view text = required_text(data, size, name);
  // Most names and values are short and ASCII.
  if (text.size() <= 16 &&
      std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; }))
    return text;
  if (text.size() > INT32_MAX) return text;  // which the tape refuses unread
  if (const size_t bad = find_invalid_utf8(text); bad != std::string_view::npos) {
    fail(LAM_ERROR_VALUE, "byte {} of the {} is not UTF-8", bad, name);
  }
  return text;
}

/// Records what the reader gives next, and returns how many values that was.
int64_t record(Tape& tape, Reader& reader) {
  const lam_event event = reader.next();
  const std::string_view text(static_cast<const char*>(event.data), event.size);
  if (event.kind >= LAM_EVENT_BOOLS) {
    const auto op = static_cast<Op>(static_cast<int>(Op::kBool) + event.kind - LAM_EVENT_BOOLS);
    for (int64_t i = 0; i < event.count; ++i) {
      if (event.present != nullptr && event.present[i] == 0) {
        tape.add_missing();
      } else {
        tape.add_number(op, text.data() + i * number_size(op));
      }
    }
    return event.count;
  }
  if (event.kind == LAM_EVENT_MISSING) {
    tape.add_missing();
  } else if (event.kind > LAM_EVENT_MISSING) {
    tape.add_text(event.kind == LAM_EVENT_STRING ? Op::kString : Op::kBytes, text);
  } else {
    const bool named = event.kind == LAM_EVENT_RECORD;
    tape.begin(event.kind == LAM_EVENT_LIST ? Op::kList : named ? Op::kRecord : Op::kTuple);
    if (event.kind == LAM_EVENT_UNION) tape.add_text(Op::kString, text);
    for (int64_t i = 0; i < event.count; i += record(tape, reader)) {
      if (named) tape.add_name(Type::borrow(event.type).child_name(i));
    }
    tape.end();
  }
  return 1;
}

Node finish(Head value, const lam_build_options& options) {
  const bool lenient = options.lenient != 0;
  LayoutOptions layout = layout_options(LAM_ORDER_DEFAULT, options.storage, options.allocator);
  if (options.type != nullptr && options.dtype != nullptr) {
    fail(LAM_ERROR_VALUE, "give a type or a dtype, not both");
  }
  if (options.dtype != nullptr) {
    return build(plan_over(Type::borrow(options.dtype), value, lenient), value, lenient, layout);
  }
  if (options.type != nullptr) {
    const Type type = Type::borrow(options.type);
    layout.fortran = wants_fortran(type);
    return build(filled_plan(type, value, lenient), value, lenient, layout);
  }
  Inference inference(lenient);
  Head ahead = value;
  inference.add(ahead);
  if (options.max_values != 0 &&
      inference.leaf_count(1) > static_cast<double>(options.max_values)) {
    fail(LAM_ERROR_UNSUPPORTED,
         "the records have so many different fields that their array needs places for {:.0f} "
         "values, nearly all missing",
         inference.leaf_count(1));
  }
  return build(Plan::of(inference.type()), value, lenient, layout);
}

/// Whether what lies under this many levels of lists can be missing.
bool is_optional_at(const Plan& plan, int32_t level) {
  if (level == 0 && plan.optional) return true;
  if (kind_of(plan.tag) == Kind::kWrapper) return is_optional_at(plan.item(), level);
  return level > 0 && plan.is_dimension() && is_optional_at(plan.item(), level - 1);
}

/// How many of the target's leading dimensions a value leaves to broadcasting.
int32_t broadcast_dims(const Plan& target, int32_t depth, Head value) {
  const Form form = Form::of(value);
  if (form.leaf != Leaf::kUnknown) return std::max(depth - form.depth, 0);
  // Only empty lists and missing values. They are elements if the innermost lists hold any, unless
  // the target has optional lists at that level.
  Head ahead = value;
  const auto holds_missing = [&](const auto& self, int32_t level) -> bool {
    if (ahead.peek() == Op::kMissing) {
      ahead.skip();
      return level == form.depth;
    }
    for (int64_t count = ahead.open(); count > 0; --count) {
      if (self(self, level + 1)) return true;
    }
    return false;
  };
  const bool elements = !is_optional_at(target, form.depth) && holds_missing(holds_missing, 0);
  return elements ? std::max(depth - form.depth, 0) : 0;
}

/// Whether `length` is that of all the value's lists at this level.
bool all_have_length(Head& head, int32_t level, int64_t length) {
  if (head.peek() != Op::kList) return false;
  Head list = head;
  head.skip();
  int64_t count = list.open();
  if (level == 0) return count == length;
  while (count-- > 0) {
    if (!all_have_length(list, level - 1, length)) return false;
  }
  return true;
}

/// The plan in which a value is built before it is assigned: the target's element, under dimensions
/// that take any lengths, so that assignment alone judges them.
Plan staging_plan(Plan target, int32_t skipped, Head value, int32_t level = 0) {
  if (!target.is_dimension()) return target;
  if (skipped > 0) return staging_plan(std::move(target.item()), skipped - 1, value);
  Head ahead = value;
  const bool one = all_have_length(ahead, level, 1);
  ahead = value;
  const bool same = target.tag == LAM_TAG_FIXED_DIM && all_have_length(ahead, level, target.extent);
  return Plan::dimension(one || same ? LAM_TAG_FIXED_DIM : LAM_TAG_VAR_DIM, one ? 1 : target.extent,
                         target.optional && !one,
                         staging_plan(std::move(target.item()), 0, value, level + 1));
}

void assign_value(const Node& target, Head value) {
  const int32_t depth = list_depth(target);
  Plan plan = Plan::of(target);
  const int32_t skipped = broadcast_dims(plan, depth, value);
  if (skipped > depth - list_depth(target.dtype)) {
    Node content = target;
    unwrap_element(content);
    plan = Plan::of(content);
  }
  plan = staging_plan(std::move(plan), skipped, value);
  if (value.peek() == Op::kMissing && !plan.is_dimension()) {
    plan = Plan::of(Type::primitive(LAM_TAG_BOOL, LAM_TYPE_OPTIONAL));
  }
  Node staged = build(std::move(plan), value, false, {});
  settle_outer(staged);
  assign(target, staged);
}

}  // namespace

lam_error* lam_builder_new(lam_builder** out) {
  return produce(out, [] { return std::unique_ptr<lam_builder>(new lam_builder); });
}

void lam_builder_release(lam_builder* builder) { delete builder; }

void lam_builder_reset(lam_builder* builder) {
  if (builder != nullptr) builder->tape.reset();
}

lam_error* lam_builder_begin_list(lam_builder* builder) {
  return guard([&] { tape_of(builder).begin(Op::kList); });
}

lam_error* lam_builder_begin_tuple(lam_builder* builder) {
  return guard([&] { tape_of(builder).begin(Op::kTuple); });
}

lam_error* lam_builder_begin_record(lam_builder* builder) {
  return guard([&] { tape_of(builder).begin(Op::kRecord); });
}

lam_error* lam_builder_end(lam_builder* builder) {
  return guard([&] { tape_of(builder).end(); });
}

lam_error* lam_builder_field(lam_builder* builder, const char* name, size_t size) {
  return guard([&] { tape_of(builder).add_name(required_utf8(name, size, "name")); });
}

lam_error* lam_builder_add_missing(lam_builder* builder) {
  return guard([&] { tape_of(builder).add_missing(); });
}

lam_error* lam_builder_add_bool(lam_builder* builder, lam_bool value) {
  return add_number(builder, Op::kBool, static_cast<uint8_t>(value != 0));
}

lam_error* lam_builder_add_int(lam_builder* builder, int64_t value) {
  return add_number(builder, Op::kInt, value);
}

lam_error* lam_builder_add_uint(lam_builder* builder, uint64_t value) {
  return add_number(builder, value > INT64_MAX ? Op::kUint : Op::kInt, value);
}

lam_error* lam_builder_add_big_int(lam_builder* builder, double nearest) {
  return guard([&] {
    tape_of(builder).add_text(Op::kBigInt,
                              {reinterpret_cast<const char*>(&nearest), sizeof nearest});
  });
}

lam_error* lam_builder_add_float(lam_builder* builder, double value) {
  return add_number(builder, Op::kFloat, value);
}

lam_error* lam_builder_add_complex(lam_builder* builder, double real, double imaginary) {
  return add_number(builder, Op::kComplex, std::array{real, imaginary});
}

lam_error* lam_builder_add_string(lam_builder* builder, const char* text, size_t size) {
  return guard([&] { tape_of(builder).add_text(Op::kString, required_utf8(text, size, "text")); });
}

lam_error* lam_builder_add_bytes(lam_builder* builder, const void* data, size_t size) {
  return guard([&] {
    tape_of(builder).add_text(Op::kBytes,
                              required_text(static_cast<const char*>(data), size, "data"));
  });
}

lam_error* lam_builder_add_ints(lam_builder* builder, const int64_t* values, int64_t count) {
  return add_numbers(builder, Op::kInt, values, count);
}

lam_error* lam_builder_add_floats(lam_builder* builder, const double* values, int64_t count) {
  return add_numbers(builder, Op::kFloat, values, count);
}

lam_error* lam_builder_add_array(lam_builder* builder, const lam_array* array) {
  return guard([&] {
    Reader reader(Array::borrow(required_handle(array, "array")));
    record(tape_of(builder), reader);
  });
}

lam_error* lam_builder_splice(lam_builder* builder, lam_builder* other) {
  return guard([&] { tape_of(builder).splice(required(other, "other").tape); });
}

lam_error* lam_builder_finish(const lam_builder* builder, const lam_build_options* options,
                              lam_array** out) {
  return produce(out, [&] {
    return make_array(finish(required(builder, "builder").tape.head(), read_options(options)));
  });
}

lam_error* lam_builder_assign(const lam_builder* builder, const lam_array* target) {
  return guard(
      [&] { assign_value(root_of(target, "target"), required(builder, "builder").tape.head()); });
}
