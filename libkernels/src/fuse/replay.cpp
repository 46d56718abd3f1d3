#include "fuse/replay.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/arrays.hpp"
#include "engine/one_loop.hpp"
#include "engine/plan.hpp"
#include "lamina/support/fork.hpp"

namespace lamina::fuse {
namespace {

/// Past so many elements, scheduling costs too little to matter.
constexpr int64_t kMostElements = 1 << 17;

/// What an operand is, in the low bits of its word.
enum Source : uintptr_t { kNode, kArray, kSingleValue, kHostNumber };

uintptr_t word_of(Source source, size_t position, Tag tag = 0) {
  return source | static_cast<uintptr_t>(tag) << 8 | position << 16;
}

/// The scheduler gives a graph of such nodes one pass, which stores the root alone.
bool is_plain_step(const Node& node, int64_t count) {
  return node.kernel != nullptr && node.count == count && node.is_lasting && !node.was_fused &&
         !node.device && !node.kernel->fallible && node.kernel->output_count() == 1;
}

}  // namespace

struct Replay::Memory {
  std::vector<uintptr_t> structure;
  std::shared_ptr<const Plan> plan;
  decltype(Record::steps) steps;
};

Replay::~Replay() {
  for (const Input& input : std::span(inputs_, input_count_)) lam_array_release(input.array);
}

/// The graph's mutex guards the places.
std::shared_ptr<const Replay::Memory>& Replay::place_of(const Structure& structure) {
  constexpr int kPlaceBits = 7;
  using Places = std::array<std::shared_ptr<const Memory>, 1 << kPlaceBits>;
  static constinit Lazy<Places> made;
  Places& places = made.get([] { return std::make_unique<Places>(); });
  uint64_t hash = 0;
  for (const uintptr_t word : structure) hash = std::rotl(hash, 5) + word;
  return places[hash * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits)];
}

bool Replay::add_input(const Operand& operand, const lam_type* wanted) {
  const lam_array* const array = operand.value();
  // Equal host numbers are told apart from others, since what is written twice is computed once.
  size_t same = 0;
  while (same < input_count_ &&
         (inputs_[same].array != array ||
          (array == nullptr &&
           std::memcmp(&inputs_[same].scalar, &operand.scalar, sizeof(Scalar)) != 0))) {
    ++same;
  }
  if (array != nullptr && same < input_count_) {
    structure_.push_back(word_of(kArray, same));
    return true;
  }
  if (input_count_ == kMostInputs) return false;
  Input& input = inputs_[input_count_];
  Line& line = add_line();
  if (array == nullptr) {
    input.scalar = operand.scalar;
    line = {{input.scalar.bytes, wanted, lam_type_tag(wanted)}, 0, 1};
    structure_.push_back(word_of(kHostNumber, same));
  } else {
    if (!line.take(array) || line.is_optional || (line.count != root_.count && !line.shape.empty()))
      return false;
    if (line.shape.empty()) line.stride = 0;
    structure_.push_back(word_of(line.shape.empty() ? kSingleValue : kArray, same, line.tag));
    if (operand.node) record_->add_input(operand.node->provenance());
  }
  lam_array_retain(array);
  input.array = array;
  ++input_count_;
  return true;
}

std::shared_ptr<const Replay::Memory> Replay::recall() {
  Node* const root = &root_;
  const PendingNodes pending({&root, 1});
  if (pending.nodes().empty() || pending.nodes().size() > kMostNodes) return nullptr;
  for (const Node* node : pending.nodes()) {
    if (!is_plain_step(*node, root_.count)) return nullptr;
    structure_.push_back(reinterpret_cast<uintptr_t>(node->function));
    structure_.push_back(reinterpret_cast<uintptr_t>(node->kernel));
    const lam_type* const* wanted = node->kernel->types.data();
    for (const Operand& operand : node->operands) {
      if (const int32_t position = PendingNodes::position(operand); position >= 0) {
        structure_.push_back(word_of(kNode, position));
      } else if (!add_input(operand, *wanted)) {
        return nullptr;
      }
      ++wanted;
    }
  }
  is_replayable_ = true;
  const std::shared_ptr<const Memory>& memory = place_of(structure_);
  if (!memory || !std::ranges::equal(memory->structure, structure_)) return nullptr;
  for (Node* node : pending.nodes()) node->was_fused = true;
  return memory;
}

void Replay::compute(const Program& program, const Array& result) {
  const int64_t count = root_.count;
  const Tag tag = root_.dtype.tag();
  add_line() = {{data_of<std::byte>(result), root_.dtype.get(), tag}, size_of(tag), count};
  const std::span<const Line> lines(lines_, input_count_ + 1);
  if (OneLoop loop; loop.take(program, lines)) {
    int64_t bytes_each = 0;
    for (const Line& line : lines) bytes_each += line.stride;
    return loop.run(count, estimate_nanoseconds(count, bytes_each, program));
  }
  std::vector<View> views;
  views.reserve(lines.size());
  for (const Line& line : lines) {
    views.emplace_back(View::constant(line.type, line.data, 1)).strides[0] = line.stride;
  }
  run_everywhere(program, {&count, 1}, views, input_count_);
}

bool Replay::run() {
  if (root_.kernel == nullptr || root_.count < 1 || root_.count > kMostElements ||
      root_.dtype.get() != number_type(root_.dtype.tag())) {
    return false;
  }
  record_ = std::make_shared<Record>();
  const std::shared_ptr<const Memory> memory = recall();
  if (!memory) return false;
  Array result = new_array(root_.dtype.get(), std::span<const int64_t>(root_.shape));
  compute(memory->plan->program, result);
  record_->shape = root_.shape;
  record_->steps = memory->steps;
  record_->outputs.reserve(1);
  record_->outputs.push_back({root_.dtype, root_.shape, root_.count});
  root_.settle(std::move(result), {std::move(record_)});
  return true;
}

void Replay::remember(std::span<const Pass> passes) const {
  if (!is_replayable_ || passes.size() != 1 || passes[0].outputs.size() != 1) return;
  // Another thread may have evaluated a part of the graph meanwhile.
  const Pass& pass = passes[0];
  const auto is_same = [](const fuse::Input& theirs, const Input& own) {
    return theirs.operand.value() == own.array;
  };
  if (!std::ranges::equal(pass.inputs, std::span(inputs_, input_count_), is_same)) return;
  std::shared_ptr<const Memory> memory = std::make_shared<Memory>(
      Memory{{structure_.begin(), structure_.end()}, cached_plan(pass.recipe), pass.steps()});
  const std::lock_guard lock(graph_mutex());
  place_of(structure_).swap(memory);
}

}  // namespace lamina::fuse
