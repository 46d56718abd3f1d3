// Applying a signature: match, broadcast, then fill in the outputs.
#include <map>
#include <memory>

#include "lamina/support/guard.hpp"
#include "lamina/type_apply.h"
#include "match/compare.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"
#include "tree/shape.hpp"

struct lam_application {
  std::vector<lamina::NodeRef> borrowed;  // what the bindings point into
  lamina::Matcher matcher;
  std::vector<lamina::NodeRef> types;
  int64_t inputs = 0;
  int32_t outer_dims = 0;
  uint32_t loops = 0;
  std::string loops_text;
};

namespace lamina {
namespace {

constexpr std::array<std::string_view, 7> kLoopNames = {"Xnd",  "Strided", "Fortran", "C",
                                                        "OptS", "OptC",    "OptZ"};

uint32_t loops_of(const Node& type, int32_t outer_dims) {
  const Node& core = type.below(outer_dims);
  uint32_t loops = LAM_LOOP_GENERAL;
  if (core.has(kRagged)) return loops;
  loops |= LAM_LOOP_STRIDED;
  if (core.is(LAM_TYPE_F_CONTIGUOUS)) loops |= LAM_LOOP_FORTRAN;
  if (core.is(LAM_TYPE_C_CONTIGUOUS)) loops |= LAM_LOOP_C;
  if (outer_dims == 0) return loops;

  const Node& last = type.below(outer_dims - 1);
  if (last.has(kRagged)) return loops;
  loops |= LAM_LOOP_OUTER_STRIDED;
  if (!core.is(LAM_TYPE_C_CONTIGUOUS)) return loops;
  if (last.is(LAM_TYPE_C_CONTIGUOUS)) loops |= LAM_LOOP_OUTER_C | LAM_LOOP_OUTER_C_OR_ZERO;
  if (last.step == 0) loops |= LAM_LOOP_OUTER_C_OR_ZERO;
  return loops;
}

/// Widens `shape` to the broadcast of itself and `other`, if there is one.
bool broadcast_into(Shape& shape, std::span<const Dimension> other) {
  if (other.size() > shape.size()) {
    shape.insert(shape.begin(), other.size() - shape.size(), {.extent = 1});
  }
  const std::span<Dimension> aligned = std::span(shape).last(other.size());
  for (size_t i = 0; i < other.size(); ++i) {
    int64_t& extent = aligned[i].extent;
    if (extent == 1) extent = other[i].extent;
    if (other[i].extent != 1 && other[i].extent != extent) return false;
  }
  return true;
}

class Applier {
 public:
  Applier(const Node& signature, const lam_apply_options& options, lam_application& result)
      : signature_(signature), options_(options), result_(result) {}

  void run(std::span<const Node* const> inputs) {
    const auto outputs = required_list(options_.outputs, options_.output_count, "outputs");
    check_counts(inputs.size(), outputs.size());
    result_.inputs = signature_.number;
    result_.borrowed.push_back(share(signature_));
    for (const Node* input : inputs) add(required(input, "an input"));
    for (const Node* output : outputs) add(required(output, "an output"));

    for (size_t i = 0; i < arguments_.size(); ++i) match(i);
    result_.outer_dims = static_cast<int32_t>(outer_.size());
    for (size_t i = 0; i < arguments_.size(); ++i) result_.types.push_back(stretched(i));
    std::vector<NodeRef> inferred;
    for (output_ = arguments_.size(); output_ < signature_.children.size(); ++output_) {
      inferred.push_back(fill_run(pattern(output_), true));
    }
    result_.types.insert(result_.types.end(), inferred.begin(), inferred.end());
    find_loops();
  }

 private:
  struct Argument {
    const Node* type;
    Shape shape;
    size_t outer_dims = 0;
  };

  const Node& pattern(size_t position) const { return *signature_.children[position].type; }

  std::string role(size_t position) const {
    const auto inputs = static_cast<size_t>(signature_.number);
    return position < inputs ? fmt::format("input {}", position)
                             : fmt::format("output {}", position - inputs);
  }

  [[noreturn]] void refuse(int32_t kind, size_t position, std::string_view cause) const {
    const Node& type =
        position < arguments_.size() ? *arguments_[position].type : pattern(position);
    fail(kind, "cannot apply '{}': {}, '{}', {}", describe(signature_), role(position),
         describe(type), cause);
  }

  void check_counts(size_t inputs, size_t outputs) const {
    if (signature_.tag != LAM_TAG_SIGNATURE) {
      fail(LAM_ERROR_VALUE, "'{}' is not a signature", describe(signature_));
    }
    const auto wanted = static_cast<size_t>(signature_.number);
    if (inputs != wanted) {
      fail(LAM_ERROR_VALUE, "the number of inputs of '{}' is {}, not {}", describe(signature_),
           wanted, inputs);
    }
    if (outputs != 0 && wanted + outputs != signature_.children.size()) {
      fail(LAM_ERROR_VALUE, "the number of outputs of '{}' is {}, not {}", describe(signature_),
           signature_.children.size() - wanted, outputs);
    }
  }

  void add(const Node& type) {
    result_.borrowed.push_back(share(type));
    Argument& argument = arguments_.emplace_back(Argument{&type, {}});
    if (!type.concrete()) refuse(LAM_ERROR_VALUE, arguments_.size() - 1, "is abstract");
    argument.shape = shape_of(type);
  }

  // ---- Matching and broadcasting ----

  void match(size_t position) {
    Argument& argument = arguments_[position];
    const Node& wanted = pattern(position);
    if (!result_.matcher.match(wanted, *argument.type)) {
      refuse(LAM_ERROR_TYPE, position,
             fmt::format("does not match '{}'{}", describe(wanted),
                         Matcher().match(wanted, *argument.type) ? " as it is bound so far" : ""));
    }
    if (!is_ellipsis_tag(wanted.tag)) return;

    argument.outer_dims = argument.type->ndim - wanted.item().ndim;
    const auto outer = std::span(argument.shape).first(argument.outer_dims);
    if (position == 0) {
      outer_.assign(outer.begin(), outer.end());
    } else if (wanted.tag == LAM_TAG_ELLIPSIS_DIM && wanted.name.empty()) {
      if (!broadcast_into(outer_, outer)) {
        refuse(LAM_ERROR_TYPE, position, "does not broadcast with the arguments before it");
      }
    } else if (!std::equal(outer.begin(), outer.end(), outer_.begin(), outer_.end())) {
      refuse(LAM_ERROR_TYPE, position,
             fmt::format("has other outer lengths than '{}'", describe(*arguments_[0].type)));
    }
  }

  /// An argument with the whole outer shape.
  NodeRef stretched(size_t position) const {
    const Argument& argument = arguments_[position];
    const size_t added = outer_.size() - argument.outer_dims;
    if (added == 0 && std::equal(outer_.begin(), outer_.end(), argument.shape.begin())) {
      return share(*argument.type);
    }
    if (options_.exact_outputs != 0 && std::cmp_greater_equal(position, signature_.number)) {
      refuse(LAM_ERROR_TYPE, position, "is smaller than the broadcast of the arguments");
    }
    NodeRef type = share(argument.type->below(static_cast<int64_t>(argument.outer_dims)));
    for (size_t i = outer_.size(); i-- > 0;) {
      const int64_t extent = outer_[i].extent;
      const Node* own =
          i < added ? nullptr : &argument.type->below(static_cast<int64_t>(i - added));
      const bool repeated = extent != (own != nullptr ? own->number : 1);
      if (!type->has(kRagged)) {
        type = make_fixed(extent, own == nullptr || repeated ? 0 : own->step, *type);
      } else if (!repeated) {
        type = make_fixed(extent, *type);
      } else {
        refuse(LAM_ERROR_UNSUPPORTED, position, "would need its var or array dimension repeated");
      }
    }
    return type;
  }

  // ---- Outputs ----

  [[noreturn]] void undetermined(std::string_view what) const {
    refuse(LAM_ERROR_VALUE, output_, fmt::format("has {}, which no input determines", what));
  }

  int64_t extent_of(std::string_view name) {
    const Binding* known = result_.matcher.find(name);
    if (known != nullptr && known->sort == Binding::kExtent) return known->extent;
    if (known != nullptr || options_.find_extent == nullptr) {
      undetermined(fmt::format("the dimension {}", name));
    }
    int64_t extent = -1;
    check(options_.find_extent(options_.context, &result_, name.data(), &extent));
    if (extent < 0) {
      refuse(LAM_ERROR_VALUE, output_, fmt::format("was given {} for {}", extent, name));
    }
    result_.matcher.bind({name, Binding::kExtent, extent});
    return extent;
  }

  /// The list lengths of the first input that has a var under the same dimensions.
  const std::vector<int64_t>& offsets_under(const Shape& above) const {
    const auto same_lengths = [](const Dimension& left, const Dimension& right) {
      return left.tag == right.tag && left.extent == right.extent && left.offsets == right.offsets;
    };
    for (const Argument& argument : arguments_) {
      const Shape& shape = argument.shape;
      if (shape.size() > above.size() && shape[above.size()].tag == LAM_TAG_VAR_DIM &&
          std::equal(above.begin(), above.end(), shape.begin(), same_lengths)) {
        return shape[above.size()].offsets;
      }
    }
    undetermined("a var dimension");
  }

  /// A pattern with the bindings filled in, without gaps.
  NodeRef fill_run(const Node& wanted, bool outermost) {
    Shape shape;
    size_t fortran_from = SIZE_MAX;
    const Node* node = &wanted;
    for (; node->ndim != 0 && !node->concrete(); node = &node->item()) {
      if (node->is(LAM_TYPE_DEMANDS_F)) fortran_from = std::min(fortran_from, shape.size());
      if (is_ellipsis_tag(node->tag)) {
        shape = outer_;
      } else if (node->tag == LAM_TAG_SYMBOLIC_DIM) {
        shape.push_back({.extent = extent_of(node->name)});
      } else if (node->tag == LAM_TAG_VAR_DIM) {
        if (!outermost) undetermined("a var dimension");
        shape.push_back({node->tag, node->optional(), 0, offsets_under(shape)});
      } else {
        shape.push_back({node->tag, node->optional(), node->number});
      }
    }
    const NodeRef rest = fill_element(*node);
    for (Dimension& dimension : shape_of(*rest)) shape.push_back(std::move(dimension));
    return contiguous(shape, rest->dtype(), fortran_from);
  }

  NodeRef fill_element(const Node& wanted) {
    if (wanted.concrete()) return share(wanted);
    NodeRef& filled = filled_[&wanted];
    if (!filled) filled = with_optional(*fill_content(wanted), wanted.optional());
    return filled;
  }

  NodeRef fill_content(const Node& wanted) {
    switch (wanted.tag) {
      case LAM_TAG_VARIABLE: {
        const Binding* known = result_.matcher.find(wanted.name);
        if (known == nullptr || known->sort != Binding::kType) break;
        return share(*known->type);
      }
      case LAM_TAG_REF: return make_ref(*fill_run(wanted.item(), false));
      case LAM_TAG_CONSTRUCTOR:
        return make_constructor(wanted.name, *fill_run(wanted.item(), false));
      case LAM_TAG_TUPLE:
      case LAM_TAG_RECORD:
      case LAM_TAG_UNION: {
        if (wanted.is(LAM_TYPE_VARIADIC)) break;
        Members members;
        for (const Child& child : wanted.children) {
          members.add(child.type->concrete() ? share(*child.type) : fill_run(*child.type, false),
                      child.name);
        }
        return make_like(wanted, members.all());
      }
      default: break;
    }
    undetermined(fmt::format("'{}'", describe(wanted)));
  }

  void find_loops() {
    result_.loops = result_.types.empty() ? LAM_LOOP_OUTER_STRIDED - 1 : UINT32_MAX;
    for (const NodeRef& type : result_.types) result_.loops &= loops_of(*type, result_.outer_dims);
    for (size_t bit = kLoopNames.size(); bit-- > 0;) {
      if ((result_.loops >> bit & 1) == 0) continue;
      result_.loops_text += kLoopNames[bit];
      if (bit != 0) result_.loops_text += '|';
    }
  }

  const Node& signature_;
  const lam_apply_options& options_;
  lam_application& result_;
  std::vector<Argument> arguments_;
  Shape outer_;
  size_t output_ = 0;                      // the one being filled in
  std::map<const Node*, NodeRef> filled_;  // so that shared parts stay shared
};

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_apply(const lam_type* signature, const lam_type* const* inputs, int64_t count,
                          const lam_apply_options* options, lam_application** out) {
  return produce(out, [&] {
    const lam_apply_options given = read_options(options);
    auto result = std::make_unique<lam_application>();
    Applier(required(signature, "signature"), given, *result)
        .run(required_list(inputs, count, "inputs"));
    return result;
  });
}

void lam_application_release(lam_application* application) { delete application; }

int32_t lam_application_outer_dims(const lam_application* application) {
  return application != nullptr ? application->outer_dims : 0;
}

int64_t lam_application_input_count(const lam_application* application) {
  return application != nullptr ? application->inputs : 0;
}

int64_t lam_application_output_count(const lam_application* application) {
  return application != nullptr ? std::ssize(application->types) - application->inputs : 0;
}

const lam_type* lam_application_type(const lam_application* application, int64_t position) {
  if (application == nullptr || static_cast<size_t>(position) >= application->types.size()) {
    return nullptr;
  }
  return application->types[position].get();
}

int64_t lam_application_extent(const lam_application* application, const char* name, size_t size) {
  if (application == nullptr || name == nullptr || size > INT32_MAX) return -1;
  const Binding* known = application->matcher.find({name, size});
  return known != nullptr && known->sort == Binding::kExtent ? known->extent : -1;
}

uint32_t lam_application_loops(const lam_application* application) {
  return application != nullptr ? application->loops : 0;
}

const char* lam_application_loops_text(const lam_application* application) {
  return application != nullptr ? application->loops_text.c_str() : nullptr;
}
