// Evaluating a syntax tree, node by node, on a stack of objects. Calls build the graph of an
// expression, which is evaluated when something needs its values.
#include <iterator>
#include <limits>
#include <map>
#include <numbers>
#include <unordered_map>

#include "lamina/eval.h"
#include "lamina/support/caret.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/suggest.hpp"
#include "text/access.hpp"
#include "text/calls.hpp"
#include "text/object.hpp"
#include "text/placing.hpp"
#include "text/tree.hpp"

namespace lamina::text {
namespace {

using Names = std::unordered_map<std::string_view, Object>;

Names read_names(const lam_named* given, int64_t count) {
  Names names;
  for (const lam_named& named : required_list(given, count, "names")) {
    const std::string_view name = required_text(named.name, named.name_size, "name");
    if (!names.emplace(name, from_value(named.value)).second) {
      fail(LAM_ERROR_VALUE, "the name '{}' is given twice", name);
    }
  }
  return names;
}

/// With the plain dialect's words, so that a printed value can be pasted back.
std::optional<Object> constant(std::string_view name) {
  using Limits = std::numeric_limits<double>;
  if (name == "pi") return Object{Number::of_float(std::numbers::pi)};
  if (name == "e") return Object{Number::of_float(std::numbers::e)};
  if (name == "inf") return Object{Number::of_float(Limits::infinity())};
  if (name == "nan") return Object{Number::of_float(Limits::quiet_NaN())};
  if (name == "true" || name == "false") return Object{Number::of_bool(name == "true")};
  if (name == "null" || name == "newaxis") return Object{};
  return std::nullopt;
}

/// What `find` returns, unless it fails for another reason than lack of memory.
std::optional<Object> attempt(const auto& find) {
  try {
    return Object{find()};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Object> named_type(std::string_view name) {
  // In the type language any capitalised word is a variable; here it is more likely a slip.
  if (name.front() < 'a' || name.front() > 'z') return std::nullopt;
  return attempt([&] { return Type(name); });
}

class Evaluator {
 public:
  Evaluator(std::string_view source, Names names, const lam_eval_options& options)
      : source_(source),
        names_(std::move(names)),
        table_(options.table),
        gpu_(Device(options.device).processor() ? options.device : nullptr) {}

  /// The value, with all its nodes evaluated.
  Array run(const Tree& tree) {
    size_t offset = 0;
    try {
      for (const Node& node : tree) {
        offset = node.offset;
        const size_t first = stack_.size() - node.operand_count;
        Object result = evaluate(node, std::span(stack_).subspan(first));
        note_place(result, offset);
        stack_.resize(first);
        stack_.push_back(std::move(result));
      }
      Object* const result = &stack_.back();
      results_ = settle({&result, 1});
      if (gpu_ && !fits_gpu(*result)) fetch(*result);
      return to_result(*result);
    } catch (const fuse::NodeError& error) {
      // A call that is being made has no place yet.
      const auto place = places_.lower_bound(error.serial);
      fail_at(error, place != places_.end() ? place->second : offset);
    } catch (const Error& error) {
      fail_at(error, offset);
    }
  }

  std::string describe_passes() const { return fuse::describe_passes(results_, others_); }

 private:
  [[noreturn]] void fail_at(const Error& error, size_t offset) const {
    std::string cause = error.what();
    if (cause.find('\n') != std::string::npos) cause += "\nin the expression";
    throw Error(error.kind(), with_caret(cause, source_, offset), error.code(),
                static_cast<int64_t>(offset));
  }

  void note_place(const Object& result, size_t offset) {
    const auto* items = result.sequence();
    const Object& last = items != nullptr && !items->empty() ? items->back() : result;
    if (const auto* node = last.as<fuse::NodeRef>()) places_.emplace((*node)->serial, offset);
  }

  /// Evaluates the nodes in those of the objects that are `chosen`.
  void settle_where(std::span<Object> objects, const auto& chosen) {
    std::vector<Object*> wanted;
    for (Object& object : objects) {
      if (chosen(object)) wanted.push_back(&object);
    }
    for (fuse::Provenance& provenance : settle(wanted)) others_.push_back(std::move(provenance));
  }
  void settle_all(std::span<Object> objects) {
    settle_where(objects, [](const Object& /*object*/) { return true; });
  }

  Object evaluate(const Node& node, std::span<Object> operands) {
    const auto group = [&](Group::Kind kind) {
      return Object{
          Group{kind,
                {std::move_iterator(operands.begin()), std::move_iterator(operands.end())},
                node.labels}};
    };
    switch (node.kind) {
      case Node::Kind::kNone: break;
      case Node::Kind::kEllipsis: return {Ellipsis{}};
      case Node::Kind::kNumber: return {node.number};
      case Node::Kind::kString: return {node.text};
      case Node::Kind::kName: return look_up(node.text);
      case Node::Kind::kOperator: return operate(node.op, operands);
      case Node::Kind::kList: return group(Group::Kind::kList);
      case Node::Kind::kTuple: return group(Group::Kind::kTuple);
      case Node::Kind::kRecord: return group(Group::Kind::kRecord);
      case Node::Kind::kSlice:
        settle_all(operands);
        return {make_slice(operands[0], operands[1], operands[2])};
      case Node::Kind::kIndex:
      case Node::Kind::kAttribute: return access(node, operands);
      case Node::Kind::kCall: return call(node.text, operands, node.labels);
    }
    return {};
  }

  Object access(const Node& node, std::span<Object> operands) {
    const bool has_key = node.kind == Node::Kind::kIndex;
    settle_all(operands.subspan(1));
    if (const auto* subject = operands[0].as<fuse::NodeRef>()) {
      std::optional<Object> found =
          has_key ? index_later(*subject, operands[1]) : attribute_later(*subject, node.text);
      if (found) return std::move(*found);
    }
    settle_all(operands);
    if (const auto* subject = operands[0].as<Array>();
        gpu_ && has_key && subject != nullptr && !subject->device().processor()) {
      fetch(operands[1]);
    }
    return has_key ? index(operands[0], operands[1]) : attribute(operands[0], node.text);
  }

  Object call(const Function& function, std::span<Object> operands,
              std::span<const std::string> keywords = {}) {
    // What was computed before a write must not see it.
    if (std::find(keywords.begin(), keywords.end(), "out") != keywords.end()) {
      settle_all(std::span(stack_).first(stack_.size() - operands.size()));
    }
    const bool is_view = function.family() == "views";
    settle_where(operands, [&](const Object& operand) {
      return operand.as<Group>() != nullptr || (is_view && &operand != operands.data());
    });
    return call_function(function, arguments_of(operands, keywords), gpu_);
  }

  static Arguments arguments_of(std::span<const Object> operands,
                                std::span<const std::string> keywords) {
    return {operands.first(operands.size() - keywords.size()), keywords,
            operands.last(keywords.size())};
  }

  Object operate(Operator op, std::span<Object> operands) {
    const auto* first = operands.front().as<Number>();
    const auto* last = operands.back().as<Number>();
    if (first == nullptr || last == nullptr) {
      return call(Function(info(op).function, table_), operands);
    }
    return {is_unary(op) ? apply(op, *first) : apply(op, *first, *last)};
  }

  Object look_up(std::string_view name) const {
    if (const auto given = names_.find(name); given != names_.end()) return given->second;
    if (auto found = constant(name)) return std::move(*found);
    if (auto found = named_type(name)) return std::move(*found);
    if (auto found = attempt([&] { return Function(name, table_); })) return std::move(*found);
    fail(LAM_ERROR_VALUE, "unknown name '{}'{}", excerpt(name), hint_for_name(name));
  }

  Object call(std::string_view name, std::span<Object> operands,
              std::span<const std::string> keywords) {
    // A name that stands for data hides no function, so a file can be called `mean`.
    if (const auto given = names_.find(name); given != names_.end()) {
      if (const auto* function = given->second.as<Function>()) {
        return call(*function, operands, keywords);
      }
    }
    for (const Builtin& builtin : builtins()) {
      if (builtin.name != name) continue;
      settle_all(operands);
      return builtin.run(name, arguments_of(operands, keywords));
    }
    if (const auto found = attempt([&] { return Function(name, table_); })) {
      return call(*found->as<Function>(), operands, keywords);
    }
    Suggestion suggestion(name);
    for (const Builtin& builtin : builtins()) suggestion.consider(builtin.name);
    for (const Function& function : Function::all(table_)) suggestion.consider(function.name());
    fail(LAM_ERROR_VALUE, "unknown function '{}'{}", excerpt(name), suggestion.text());
  }

  std::string hint_for_name(std::string_view name) const {
    std::vector<std::string_view> given;
    given.reserve(names_.size());
    for (const auto& entry : names_) given.push_back(entry.first);
    std::sort(given.begin(), given.end());

    Suggestion suggestion(name);
    std::string list;
    for (const std::string_view other : given) {
      const auto* array = names_.at(other).as<Array>();
      if (array != nullptr && array->dtype().find_child(name) >= 0) {
        return fmt::format("; did you mean '{}.{}'?", other, name);
      }
      suggestion.consider(other);
      if (list.size() < 200) list.append(list.empty() ? "" : ", ").append(other);
    }
    for (const std::string_view word : {"None", "True", "False"}) suggestion.consider(word);
    for (int32_t tag = LAM_TAG_BOOL; tag <= LAM_TAG_COMPLEX128; ++tag) {
      suggestion.consider(Type::primitive(tag).str());
    }
    if (!suggestion.text().empty()) return suggestion.text();
    return given.empty() ? "; no names are given" : "; the names given are " + list;
  }

  std::string_view source_;
  Names names_;
  const lam_table* table_;
  Device gpu_;
  std::vector<Object> stack_;
  /// For the last node of each call, by its serial number, where the call is in the text.
  std::map<uint64_t, size_t> places_;
  std::vector<fuse::Provenance> results_;
  std::vector<fuse::Provenance> others_;
};

}  // namespace
}  // namespace lamina::text

lam_error* lam_eval(const char* text, size_t size, const lam_named* names, int64_t name_count,
                    const lam_eval_options* options, lam_array** out) {
  using namespace lamina::text;
  return lamina::produce(out, [&] {
    const std::string_view source = lamina::required_text(text, size, "text");
    Evaluator evaluator(source, read_names(names, name_count), lamina::read_options(options));
    return evaluator.run(parse(source));
  });
}

lam_error* lam_eval_explain(const char* text, size_t size, const lam_named* names,
                            int64_t name_count, const lam_eval_options* options, lam_string** out) {
  using namespace lamina::text;
  return lamina::produce_string(out, [&] {
    const std::string_view source = lamina::required_text(text, size, "text");
    Evaluator evaluator(source, read_names(names, name_count), lamina::read_options(options));
    evaluator.run(parse(source));
    return evaluator.describe_passes();
  });
}

lam_error* lam_eval_check(const char* text, size_t size) {
  return lamina::guard([&] { lamina::text::parse(lamina::required_text(text, size, "text")); });
}
