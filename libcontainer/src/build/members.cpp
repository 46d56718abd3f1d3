#include "build/members.hpp"

namespace lamina::core {
namespace {

size_t member_of_form(const Head& head, const Type& type) {
  const Form form = Form::of(head);
  for (const bool exact : {form.leaf != Leaf::kUnknown, false}) {
    for (int64_t i = 0; i < type.child_count(); ++i) {
      Form member = Form::of(type.child_name(i), type.child(i));
      // JSON has no tuples, so a list may stand for one.
      if (!exact && member.leaf == Leaf::kTuple && form.depth > member.depth) return i;
      if (exact ? member == form : member.agrees_with(form)) return i;
    }
  }
  fail_to_store(head.describe(), type);
}

}  // namespace

size_t open_union(Head& head, const Type& type, bool lenient) {
  Head pair = head;
  if (pair.peek() == Op::kTuple && pair.open() == 2 && pair.peek() == Op::kString) {
    const std::string_view tag = pair.scalar().text;
    if (const int64_t member = type.find_child(tag); member >= 0) {
      head = pair;
      return member;
    }
    if (!lenient) fail(LAM_ERROR_VALUE, "there is no tag {} in {}", brief(tag), brief(type));
  }
  if (lenient) return member_of_form(head, type);
  fail(head.peek() == Op::kTuple ? LAM_ERROR_VALUE : LAM_ERROR_TYPE,
       "{} takes a tuple of a tag and a value, not {}", brief(type), head.describe());
}

int64_t open_struct(Head& head, const Type& type, bool lenient) {
  const Op op = head.peek();
  if (type.tag() == LAM_TAG_RECORD) {
    if (op != Op::kRecord) fail_to_store(head.describe(), type);
    return head.open();
  }
  if (op != Op::kTuple && !(lenient && op == Op::kList)) fail_to_store(head.describe(), type);
  const int64_t count = head.open();
  if (count != type.child_count()) {
    fail(LAM_ERROR_VALUE, "cannot store a tuple of {} as {}", count, brief(type));
  }
  return count;
}

size_t find_field(const Type& record, std::string_view name, size_t expected) {
  const std::string_view likely = record.child_name(static_cast<int64_t>(expected));
  if (likely.data() != nullptr && likely == name) return expected;
  const int64_t position = record.find_child(name);
  if (position < 0) fail(LAM_ERROR_VALUE, "there is no field {} in {}", brief(name), brief(record));
  return position;
}

void check_may_lack(const Type& record, size_t position, bool lenient) {
  const auto field = static_cast<int64_t>(position);
  if (lenient && record.child(field).optional()) return;
  fail_with_code(LAM_CODE_MISSING_FIELD, "a record lacks the field {} of {}",
                 brief(record.child_name(field)), brief(record));
}

}  // namespace lamina::core
