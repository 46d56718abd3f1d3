#include "fuse/evaluate.hpp"

#include <algorithm>

#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "engine/plan.hpp"
#include "fuse/binding.hpp"
#include "fuse/build.hpp"
#include "fuse/compile.hpp"
#include "fuse/replay.hpp"
#include "fuse/saved_call.hpp"
#include "lamina/support/placement.hpp"
#include "reduce/computed.hpp"

namespace lamina::fuse {
namespace {

using Kind = Node::Kind;

[[noreturn]] void fail_in(const Blame& blame, const Error& error, const std::string& place = {}) {
  const std::string name = blame.function != nullptr ? blame.function->name + ": " : "";
  throw NodeError(Error(error.kind(), name + error.what() + place, error.code()), blame.serial);
}

Provenance provenance_of(const Operand& operand) {
  return operand.node && operand.value() != nullptr ? operand.node->provenance() : Provenance();
}

/// One run of a pass that has a recipe.
class Runner {
 public:
  explicit Runner(const Pass& pass)
      : pass_(pass),
        plan_(pass.is_lasting ? cached_plan(pass.recipe) : compile(pass.recipe)),
        binding_(bind(pass)),
        frame_(binding_.frame()),
        record_(std::make_shared<Record>()) {
    record_->shape = pass.shape;
    record_->steps = pass.steps();
    for (const Input& input : pass.inputs) record_->add_input(provenance_of(input.operand));
  }

  void map() {
    const Ints& shape = frame_.shape;
    std::vector<Array> results;
    results.reserve(pass_.outputs.size());
    for (const NodeRef& node : pass_.outputs) {
      const Array& values =
          results.emplace_back(new_array(node->dtype.get(), std::span(shape), pass_.device));
      frame_.views.push_back(View::of(values.get(), shape.size()));
    }
    run_program();
    for (size_t i = 0; i < results.size(); ++i) {
      // Unlike offsets, the bits of missing lists can be written, so each result has its own.
      for (Level& level : std::span(frame_.levels).first(i > 0 ? frame_.levels.size() : 0)) {
        level = level.detached();
      }
      results[i] = join(frame_.levels, std::move(results[i]));
      record_->add_output(results[i], element_count(shape));
    }
    for (size_t i = 0; i < results.size(); ++i) {
      pass_.outputs[i]->settle(std::move(results[i]), {record_, i});
    }
  }

  /// Null unless the one output can be written in place.
  NodeRef map_into(const Array& target) {
    const Node& node = *pass_.outputs[0];
    if (plan_->program.fallible() || processor_of(target) != pass_.device || !is_strided(target) ||
        Ints(target.shape()) != node.shape || !is_number(node.dtype.tag()) ||
        has_optional_dtype(target) != node.dtype.optional()) {
      return {};
    }
    View view = View::of(target.get(), node.shape.size());
    for (size_t i = 0; i < pass_.inputs.size(); ++i) {
      const lam_array* const input = pass_.inputs[i].operand.value();
      if (input != nullptr && !coincide(frame_.views[i], view, node.shape) &&
          lam_array_may_overlap(input, target.get()) != 0) {
        return {};
      }
    }
    frame_.views.push_back(std::move(view));
    record_->writes_target = true;
    record_->add_output(target);
    NodeRef written = Node::of(target, {record_});  // nothing may fail after the write
    run_program();
    return written;
  }

  void reduce() {
    Node& node = *pass_.outputs[0];
    const Lane lane = plan_->lanes[pass_.recipe.outputs[0]];
    const Computed elements{
        frame_.levels,
        {plan_->program, lane, frame_.shape, std::move(frame_.views), nullptr, pass_.device}};
    const Array model = stand_in(number_type(lam_type_tag(elements.type()), elements.optional()),
                                 pass_.shape.size());
    const Unshared unshared(plan_->program.serial());
    Array result;
    try {
      result = (*node.reduction)(model, [&](Call& call) { reduce_computed(call, elements); });
    } catch (const ElementError& error) {
      // Its position is one of the reduction's own order.
      explain_failure([&] { elements.values(); });
      fail_in(blame_for(error), error);
    } catch (const Error& error) {
      fail_in({node.function, node.serial}, error);
    }
    record_->closing = node.function;
    record_->add_output(result);
    node.settle(std::move(result), {record_});
  }

 private:
  static Binding bind(const Pass& pass) {
    try {
      return Binding(pass);
    } catch (const Error& error) {
      const Node& last = *pass.outputs.back();
      const Blame& step = pass.blames[pass.recipe.outputs.back()];
      fail_in(pass.meeting.serial != 0   ? pass.meeting
              : step.function != nullptr ? step
                                         : Blame{last.function, last.serial},
              error);
    }
  }

  const Blame& blame_for(const ElementError& error) const {
    const std::vector<Lane>& lanes = plan_->lanes;
    const auto found = std::find_if(lanes.begin(), lanes.end(),
                                    [&](const Lane& lane) { return lane.values == error.target; });
    return pass_.blames[found != lanes.end() ? found - lanes.begin() : 0];
  }

  void explain_failure(const auto& work) const {
    try {
      work();
    } catch (const ElementError& error) {
      const char* const whose = pass_.scopes.empty() ? "" : " of the view in which it is used";
      fail_in(blame_for(error), error, frame_.describe_place(error.position) + whose);
    }
  }

  void run_program() {
    explain_failure(
        [&] { run_everywhere(plan_->program, frame_.shape, frame_.views, pass_.inputs.size()); });
  }

  const Pass& pass_;
  std::shared_ptr<const Plan> plan_;
  Binding binding_;
  Frame& frame_;
  std::shared_ptr<Record> record_;
};

/// A view or a reduction of an array that is there anyway.
void run_on_array(const Pass& pass) {
  Node& node = *pass.outputs[0];
  const Operand& operand = pass.inputs[0].operand;
  const Array array = Array::borrow(operand.value());
  try {
    if (pass.kind == Kind::kView) {
      return node.settle(node.reindexing->take(array), provenance_of(operand));
    }
    const auto record = std::make_shared<Record>();
    Array result = (*node.reduction)(array);
    record->shape = pass.shape;
    record->closing = node.function;
    record->add_input(provenance_of(operand));
    record->add_output(result);
    node.settle(std::move(result), {record});
  } catch (const Error& error) {
    fail_in({node.function, node.serial}, error);
  }
}

/// It takes the pass, whose inputs are then freed as early as they can be.
void run(const Pass pass) {
  if (pass.kind == Kind::kMap) return Runner(pass).map();
  const Input& first = pass.inputs[0];
  const bool has_array = pass.recipe.terms.size() == 1 && first.scope == kNoScope &&
                         !first.generates && Ints(first.operand.shape()) == pass.shape;
  if (has_array) return run_on_array(pass);
  Runner(pass).reduce();
}

}  // namespace

void evaluate(std::span<Node* const> roots) {
  if (std::all_of(roots.begin(), roots.end(), [](Node* root) { return root->value(); })) return;
  std::vector<Pass> passes;
  if (roots.size() == 1) {
    Replay replay(*roots[0]);
    if (replay.run()) return;
    passes = schedule(roots);
    replay.remember(passes);
  } else {
    passes = schedule(roots);
  }
  for (Pass& pass : passes) run(std::move(pass));
}

Array evaluate(const NodeRef& root) {
  Node* const node = root.get();
  evaluate({&node, 1});
  return Array::borrow(node->value());
}

NodeRef store(const NodeRef& root, const Array& target) {
  check_output(target, root->dtype.get(), false);  // whether any value is missing shows later
  if (const Device own = root->device.processor(); own || !root->shape.empty()) {
    require_one_processor(own.get(), processor_of(target).get());
  }
  Node* const node = root.get();
  std::vector<Pass> passes = schedule({&node, 1});
  for (Pass& pass : passes) {
    if (&pass == &passes.back() && pass.kind == Kind::kMap && pass.outputs.size() == 1) {
      Runner runner(pass);
      if (NodeRef written = runner.map_into(target)) return written;
      runner.map();
    } else {
      run(std::move(pass));
    }
  }
  const auto record = std::make_shared<Record>();
  record->writes_target = true;
  record->shape = root->shape;
  record->add_input(root->provenance());
  record->add_output(target);
  NodeRef written = Node::of(target, {record});
  deliver(Array::borrow(root->value()), target, true);
  return written;
}

void evaluate_readers(std::span<Node* const> roots, const Array& target) {
  std::vector<Node*> readers;
  {
    const PendingNodes pending(roots);
    std::vector<bool> reads;
    for (const Node* node : pending.nodes()) {
      const auto is_touched = [&](const Operand& operand) -> bool {
        if (const int32_t i = PendingNodes::position(operand); i >= 0) return reads[i];
        return !operand.is_constant() && lam_array_may_overlap(operand.value(), target.get()) != 0;
      };
      reads.push_back(std::any_of(node->operands.begin(), node->operands.end(), is_touched));
    }
    // Going through a graph that keeps growing, at each write, would take quadratic time.
    const bool is_long = pending.nodes().size() > kStretch;
    for (Node* root : roots) {
      if (root->mark >= 0 && (reads[root->mark] || is_long)) readers.push_back(root);
    }
  }
  evaluate(readers);
}

}  // namespace lamina::fuse
