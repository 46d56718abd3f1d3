#include "engine/one_loop.hpp"

#include <algorithm>
#include <cstring>

namespace lamina {
namespace {

/// Whole blocks of a chain, on most targets.
constexpr int64_t kUnit = 192;

}  // namespace

bool OneLoop::take(const Program& program, std::span<const Line> lines) {
  using Step = Program::Step;
  const std::span<const Step> steps = program.steps();
  if (steps.size() < 2 || program.fallible() || program.calls_users()) return false;
  const std::span<const Step> loads = steps.first(steps.size() - 2);
  const Step& apply = steps[loads.size()];
  const Step& store = steps.back();
  const auto is_load = [](const Step& step) { return step.kind == Step::kLoad; };
  if (!std::all_of(loads.begin(), loads.end(), is_load) || apply.kind != Step::kApply ||
      apply.routine != &apply.kernel->plain || apply.kernel->output_count() != 1 ||
      store.kind != Step::kStore || store.source != apply.target) {
    return false;
  }
  for (const Register argument : program.arguments(apply)) {
    // Each load makes the register of its own position.
    const Line& line = lines[argument == apply.target ? store.operand : loads[argument].operand];
    const lam_type* const type = program.registers()[argument];
    if (!line || line.type != type) return false;
    if (size_t(argument) < program.constant_count() && apply.kernel->takes_short_constants) {
      // Such kernels are of floats.
      Operand& operand = operands_[count_];
      std::memcpy(operand.constant, line.data, sizeof(float));
      if (line.tag == LAM_TAG_FLOAT64) std::memcpy(operand.constant, line.data, sizeof(double));
      operand.data = operand.constant;
      operand.stride = 0;
    } else if (line.is_dense(type)) {
      operands_[count_] = {line.data, line.stride, {}};
    } else {
      return false;
    }
    ++count_;
  }
  loop_ = apply.routine->current();
  context_ = apply.routine->context.get();
  return true;
}

bool OneLoop::take(const Program& program, std::span<const View> views) {
  SmallVector<Line, 8> lines;
  for (const View& view : views) {
    const Tag tag = lam_type_tag(view.type);
    if (!is_number(tag) || view.spread || view.maker != nullptr) return false;
    lines.push_back({{view.data, view.type, tag}, view.strides[0], 1});
  }
  return take(program, lines);
}

lam_error* OneLoop::run_range(int64_t start, int64_t end) const {
  void* tiles[kMaxTiles + 1];
  for (size_t i = 0; i < count_; ++i) tiles[i] = operands_[i].data + start * operands_[i].stride;
  return loop_(context_, tiles, end - start);
}

void OneLoop::run(int64_t count, int64_t nanoseconds) {
  if (nanoseconds < kLeastShared) return check(run_range(0, count));
  shares_ = Shares(count, kUnit, nanoseconds);
  const lam_task task = [](void* context, int64_t index) {
    const auto& self = *static_cast<const OneLoop*>(context);
    return self.run_range(self.shares_.start(index), self.shares_.start(index + 1));
  };
  check(lam_parallel_for(shares_.tasks(), nanoseconds, task, this));
}

}  // namespace lamina
