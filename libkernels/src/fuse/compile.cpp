#include "fuse/compile.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "fuse/chain.hpp"
#include "lamina/support/fork.hpp"

namespace lamina::fuse {
namespace {

std::atomic<int64_t> compiled = 0;

uint64_t hash_of(const Recipe& recipe) {
  uint64_t hash = recipe.stores ? 1 : 0;
  const auto mix = [&](uint64_t word) { hash = (hash ^ (hash >> 29) ^ word) * 0x9E3779B97F4A7C15; };
  for (const Term& term : recipe.terms) {
    const auto address = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    const auto part = [&](size_t i) { return static_cast<uint64_t>(term.operands[i]) << (16 * i); };
    mix(address(term.type) + 3 * address(term.kernel) + term.kind);
    mix(part(0) ^ part(1) ^ part(2));
  }
  for (const int32_t output : recipe.outputs) mix(output);
  return hash;
}

size_t operand_count(const Term& term) {
  return term.is_input() ? 0 : term.kind == Term::kApply ? term.kernel->input_count : 1;
}

class Compiler {
 public:
  explicit Compiler(Plan& plan)
      : plan_(plan), terms_(plan.recipe.terms), program_(plan.program), facts_(terms_.size()) {
    plan.lanes.resize(terms_.size(), {Plan::kNoTile});
  }

  void run() {
    count_readers();
    const Summand summand = plan_.recipe.stores ? Summand::kNone : set_summand_apart();
    for (int32_t i = 0; i < std::ssize(terms_); ++i) find_chain(i);
    for (int32_t i = 0; i < std::ssize(terms_); ++i) {
      if (is_constant(i) && facts_[i].readers > 0) {
        plan_.lanes[i] = program_.load_constant(input_of(i).operands[0], terms_[i].type);
      }
    }
    for (int32_t i = 0; i < std::ssize(terms_); ++i) {
      if (is_load(i) || facts_[i].is_inside) continue;
      plan_.lanes[i] = compute(i, i == plan_.recipe.outputs[0] ? summand : Summand::kNone);
    }
    std::vector<Lane> outputs;
    for (const int32_t output : plan_.recipe.outputs) outputs.push_back(lane_of(output));
    auto operand = static_cast<int32_t>(
        std::count_if(terms_.begin(), terms_.end(), std::mem_fn(&Term::is_input)));
    for (const Lane& lane : outputs) {
      if (plan_.recipe.stores) program_.store(operand++, lane, lane.mask != kAllPresent);
    }
    program_.share_buffers(outputs);
  }

 private:
  struct Facts {
    int32_t readers = 0;
    std::optional<Link::Code> code;
    bool is_inside = false;  // of the chain of its one reader
    // Of the chain that ends here:
    size_t input_count = 0;
    size_t saved_count = 0;
  };

  struct Chain {
    SmallVector<int32_t, kMaxTiles> inputs;
    std::vector<Link> links;
  };

  /// An input can be converted as it is loaded. One with a mask is loaded only once, though.
  bool is_load(int32_t i) const {
    const Term& term = terms_[i];
    if (term.kind != Term::kConvert) return term.is_input();
    return input_of(i).kind == Term::kInput || input_of(i).kind == Term::kConstant;
  }
  const Term& input_of(int32_t i) const {
    return terms_[i].kind == Term::kConvert ? terms_[terms_[i].operands[0]] : terms_[i];
  }
  bool is_constant(int32_t i) const { return input_of(i).kind == Term::kConstant; }

  void count_readers() {
    for (int32_t i = 0; i < std::ssize(terms_); ++i) {
      for (size_t j = 0; j < operand_count(terms_[i]) && !is_load(i); ++j) {
        ++facts_[terms_[i].operands[j]].readers;
      }
    }
    // An output needs a tile, as what is read twice does.
    for (const int32_t output : plan_.recipe.outputs) facts_[output].readers += 2;
  }

  std::optional<Link::Code> code_at(int32_t i) const {
    // A GPU's compiler keeps a whole program in registers, without chains.
    const bool may_chain = plan_.recipe.is_for_cpu && terms_[i].kind == Term::kApply;
    return may_chain ? code_of(*terms_[i].kernel) : std::nullopt;
  }

  /// If what a reduction takes ends in a formula that a sum can compute as it goes, this makes that
  /// formula a chain of its own.
  Summand set_summand_apart() {
    int32_t i = plan_.recipe.outputs[0];
    const std::optional<Link::Code> last = code_at(i);
    const auto is_made_by = [&](Link::Code code) {
      const int32_t below = terms_[i].operands[0];
      return facts_[below].readers == 1 && code_at(below) == code;
    };
    Summand summand = Summand::kProduct;
    if (last == Link::kAbs || last == Link::kSquare) {
      if (is_made_by(Link::kAbs)) i = terms_[i].operands[0];
      summand = last == Link::kAbs ? Summand::kAbs : Summand::kSquare;
      if (is_made_by(Link::kSubtract)) {
        i = terms_[i].operands[0];
        summand = last == Link::kAbs ? Summand::kAbsDifference : Summand::kSquaredDifference;
      }
    } else if (last != Link::kMultiply) {
      return Summand::kNone;
    }
    for (size_t j = 0; j < operand_count(terms_[i]); ++j) ++facts_[terms_[i].operands[j]].readers;
    return summand;
  }

  /// Takes in the chains of those operands that nothing else reads, as far as there is room.
  void find_chain(int32_t i) {
    const Term& term = terms_[i];
    Facts& own = facts_[i];
    own.code = code_at(i);
    if (!own.code) return;
    own.input_count = operand_count(term);
    bool holds = false;
    for (size_t j = 0; j < operand_count(term); ++j) {
      Facts& other = facts_[term.operands[j]];
      const size_t saved_count = other.saved_count + (holds ? 1 : 0);
      other.is_inside = other.code && other.readers == 1 && saved_count <= kMostSaved &&
                        own.input_count + other.input_count <= kMaxTiles;
      if (!other.is_inside) continue;
      own.input_count += other.input_count - 1;
      own.saved_count = std::max(own.saved_count, saved_count);
      holds = true;
    }
  }

  Link::Operand operand_for(Chain& chain, int32_t input) const {
    const auto position =
        std::find(chain.inputs.begin(), chain.inputs.end(), input) - chain.inputs.begin();
    if (position == std::ssize(chain.inputs)) chain.inputs.push_back(input);
    return {is_constant(input) ? Link::kConstant : Link::kTile, static_cast<uint8_t>(position)};
  }

  /// Whether a link can multiply two inputs for this term as it takes them.
  bool is_plain_product(int32_t i) const {
    const int32_t left = terms_[i].operands[0];
    const int32_t right = terms_[i].operands[1];
    return facts_[i].is_inside && facts_[i].code == Link::kMultiply && !facts_[left].is_inside &&
           !facts_[right].is_inside && !(is_constant(left) && is_constant(right));
  }

  /// The term is an input of the chain, or a plain product.
  Link link_with(Chain& chain, Link::Code code, int32_t term, bool is_reversed = false) const {
    if (!facts_[term].is_inside) return {code, operand_for(chain, term), is_reversed};
    return {code, operand_for(chain, terms_[term].operands[0]), is_reversed,
            operand_for(chain, terms_[term].operands[1])};
  }

  /// Adds the links after which term i is held. The places below `saved` are taken.
  void add_links(Chain& chain, int32_t i, uint8_t saved) const {
    const auto hold = [&](int32_t operand, uint8_t taken) {
      if (facts_[operand].is_inside && !is_plain_product(operand))
        return add_links(chain, operand, taken);
      chain.links.push_back(link_with(chain, Link::kTake, operand));
    };
    const Link::Code code = *facts_[i].code;
    const int32_t left = terms_[i].operands[0];
    const int32_t right = terms_[i].operands[1];
    const auto needs_holding = [&](int32_t operand) {
      const bool is_sum = code == Link::kAdd || code == Link::kSubtract;
      return facts_[operand].is_inside && !(is_sum && is_plain_product(operand));
    };
    if (operand_count(terms_[i]) == 1) {
      hold(left, saved);
      chain.links.push_back({code});
    } else if (needs_holding(left) && needs_holding(right)) {
      hold(left, saved);
      chain.links.push_back({Link::kSave, {Link::kSaved, saved}});
      hold(right, saved + 1);
      chain.links.push_back({code, {Link::kSaved, saved}, true});
    } else {
      const bool is_reversed = needs_holding(right) || (is_constant(left) && !is_constant(right));
      hold(is_reversed ? right : left, saved);
      chain.links.push_back(link_with(chain, code, is_reversed ? left : right, is_reversed));
    }
  }

  /// Inputs are loaded when they are first wanted.
  Lane lane_of(int32_t i) {
    Lane& lane = plan_.lanes[i];
    if (lane.values == Plan::kNoTile) {
      const Term& input = input_of(i);
      lane = program_.load(input.operands[0], terms_[i].type, input.kind == Term::kOptionalInput);
    }
    return lane;
  }

  Lane apply(const Kernel& kernel, std::span<const int32_t> operands) {
    SmallVector<Lane, kMaxTiles> inputs;
    for (const int32_t operand : operands) inputs.push_back(lane_of(operand));
    SmallVector<Lane, kMaxOperands> outputs(kernel.output_count());
    program_.apply(kernel, inputs, outputs);
    return outputs[0];
  }

  Lane compute(int32_t i, Summand summand) {
    const Term& term = terms_[i];
    const std::span<const int32_t> operands(term.operands.data(), operand_count(term));
    if (term.kind == Term::kConvert) return program_.convert(lane_of(operands[0]), term.type);
    if (term.kind == Term::kResult) {
      const Lane first = lane_of(operands[0]);
      return {first.values + term.operands[1], first.mask};
    }
    const auto is_inside = [&](int32_t j) { return facts_[j].is_inside; };
    if (summand == Summand::kNone && std::none_of(operands.begin(), operands.end(), is_inside)) {
      return apply(*term.kernel, operands);
    }
    Chain chain;
    add_links(chain, i, 0);
    plan_.chains.push_front(chain_kernel(term.type, chain.inputs.size(), chain.links));
    plan_.chains.front().summand = summand;
    return apply(plan_.chains.front(), chain.inputs);
  }

  Plan& plan_;
  std::span<const Term> terms_;
  Program& program_;
  std::vector<Facts> facts_;
};

}  // namespace

std::shared_ptr<const Plan> compile(const Recipe& recipe) {
  const auto plan = std::make_shared<Plan>();
  plan->recipe = recipe;
  Compiler(*plan).run();
  compiled.fetch_add(1, std::memory_order_relaxed);
  return plan;
}

std::shared_ptr<const Plan> cached_plan(const Recipe& recipe) {
  // Sets of a few plans, each with the latest first.
  constexpr int kSetBits = 6;
  using Set = std::array<std::shared_ptr<const Plan>, 4>;
  using Sets = std::array<Set, 1 << kSetBits>;
  static constinit Lazy<Sets> sets;
  Set& set = sets.get([] { return std::make_unique<Sets>(); })[hash_of(recipe) >> (64 - kSetBits)];
  {
    const std::lock_guard lock(graph_mutex());
    for (auto* plan = set.begin(); plan != set.end() && *plan; ++plan) {
      if ((*plan)->recipe != recipe) continue;
      std::rotate(set.begin(), plan, plan + 1);
      return set[0];
    }
  }
  std::shared_ptr<const Plan> plan = compile(recipe);
  const std::lock_guard lock(graph_mutex());
  set.back() = plan;
  std::rotate(set.begin(), set.end() - 1, set.end());
  return plan;
}

int64_t plan_count() noexcept { return compiled.load(std::memory_order_relaxed); }

}  // namespace lamina::fuse
