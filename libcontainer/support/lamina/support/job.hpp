// Writing a program for a GPU, and running it.
#pragma once

#include <algorithm>
#include <cstring>
#include <forward_list>
#include <span>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/support/backend.hpp"

namespace lamina::backend {

inline Gpu& gpu_of(const lam_device* device) {
  return *static_cast<Gpu*>(lam_private_device_backend(device));
}

/// Where an operand's elements lie, in bytes or bits. Strides that are left out are 0.
struct Site {
  void* base = nullptr;
  int64_t offset = 0;
  std::span<const int64_t> strides{};
  int64_t jump = 0;
  Spread spread{};
};

/// Which elements a load or a store moves, and how many jumps away.
struct Choice {
  Register index = kNone;
  Register when = kNone;
};

/// Each method adds steps, in the terms of lamina/support/backend.hpp.
class Job {
 public:
  Job(const lam_device* device, List<int64_t> shape)
      : device_(device), shape_(shape.begin(), shape.end()) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const lam_device* device() const { return device_; }
  std::span<const int64_t> shape() const { return shape_; }
  int32_t tag(Register which) const { return tags_[which]; }

  /// A copy on the device that lives as long as the job; null if there are no numbers.
  const int64_t* upload(std::span<const int64_t> numbers) {
    if (numbers.empty()) return nullptr;
    const auto size = static_cast<int64_t>(numbers.size_bytes());
    const Block& block = blocks_.emplace_back(Block::allocate(Device(device_), size));
    check(gpu_of(device_).upload(block.data(), numbers.data(), size, false));
    return block.data<int64_t>();
  }
  /// The same for a contiguous array of int64, which need not be copied each time.
  const int64_t* upload(const Array& numbers) {
    return static_cast<int64_t*>(arrays_.emplace_back(numbers.to_device(Device(device_))).data());
  }

  Register load(const lam_type* type, const Site& site, Choice choice = {}) {
    return load(numbers(type, site), choice);
  }
  Register load_bits(const Site& site, Choice choice = {}) {
    return load(operand(Operand::kBits, LAM_TAG_BOOL, site), choice);
  }
  Register position(const Site& site) {
    return load(operand(Operand::kPositions, LAM_TAG_INT64, site), {});
  }
  /// The number is in the host's byte order.
  Register constant(int32_t tag, const void* number) {
    Operand value = operand(Operand::kConstant, tag, {});
    std::memcpy(value.value.data(), number, lam_type_datasize(lam_type_primitive(tag, 0)));
    return load(value, {});
  }
  Register constant(bool truth) { return constant(LAM_TAG_BOOL, &truth); }
  Register constant(int64_t integer) { return constant(LAM_TAG_INT64, &integer); }
  Register constant(double real) { return constant(LAM_TAG_FLOAT64, &real); }

  Register convert(Register value, int32_t to) {
    return tag(value) == to ? value : add({.kind = Step::kConvert}, {value}, {to});
  }
  /// Returns the first result. Any others follow it. A formula without a tag is foreign.
  Register call(const char* formula, int32_t formula_tag, List<Register> inputs,
                List<int32_t> results) {
    const Step::Kind kind = formula_tag != 0 ? Step::kCall : Step::kCallForeign;
    return add({.kind = kind, .formula = formula, .tag = formula_tag}, inputs, results);
  }
  /// The same for a formula whose one result is a T.
  Register call(const char* formula, int32_t result, List<Register> inputs) {
    return call(formula, result, inputs, {result});
  }
  /// kNone counts as true.
  Register both(Register left, Register right) {
    if (left == kNone || right == kNone) return left == kNone ? right : left;
    return call("T formula(T x, T y) { return x & y; }", LAM_TAG_BOOL, {left, right});
  }
  Register negation(Register truth) {
    return call("T formula(T x) { return !x; }", LAM_TAG_BOOL, {truth});
  }
  Register select(Register first, Register x, Register y) {
    if (first == kNone) return x;
    return call("T formula(bool first, T x, T y) { return first ? x : y; }", tag(x), {first, x, y});
  }

  /// Converts the value to the type.
  void store(const lam_type* type, const Site& site, Register value, Choice choice = {}) {
    store(numbers(type, site), convert(value, lam_type_tag(type)), choice);
  }
  /// kNone counts as true.
  void store_bits(const Site& site, Register truth, Choice choice = {}) {
    store(operand(Operand::kBits, LAM_TAG_BOOL, site), truth != kNone ? truth : constant(true),
          choice);
  }
  /// Returns the number of the step.
  int64_t refuse(Register when, List<Register> shown = {}) {
    add({.kind = Step::kRefuse, .when = when}, shown, {});
    return std::ssize(steps_) - 1;
  }

  /// Valid until the next step is added.
  Program program() {
    return {shape_.data(), shape_.size(), operands_.data(), operands_.size(),
            tags_.data(),  steps_.data(), steps_.size(),    &refusal_};
  }
  void run() {
    if (std::find(shape_.begin(), shape_.end(), 0) == shape_.end()) {
      check(gpu_of(device_).map(program()));
    }
  }
  /// Null unless the work has refused an element.
  const Refusal* refusal() const { return refusal_.position >= 0 ? &refusal_ : nullptr; }

 private:
  Operand operand(Operand::Sort sort, int32_t tag, const Site& site) {
    std::vector<int64_t>& strides =
        strides_.emplace_front(site.strides.begin(), site.strides.end());
    strides.resize(shape_.size());
    return {sort, false, tag, site.base, site.offset, strides.data(), site.jump, site.spread};
  }
  Operand numbers(const lam_type* type, const Site& site) {
    Operand result = operand(Operand::kNumbers, lam_type_tag(type), site);
    result.swapped = (lam_type_flags(type) & LAM_TYPE_BIG_ENDIAN) != 0;
    return result;
  }

  Step access(Step::Kind kind, const Operand& target, Choice choice) {
    operands_.push_back(target);
    return {kind, static_cast<int32_t>(operands_.size() - 1), choice.index, choice.when};
  }
  Register load(const Operand& source, Choice choice) {
    return add(access(Step::kLoad, source, choice), {}, {source.tag});
  }
  void store(const Operand& target, Register value, Choice choice) {
    add(access(Step::kStore, target, choice), {value}, {});
  }

  Register add(Step step, List<Register> inputs, List<int32_t> results) {
    const auto first = static_cast<Register>(tags_.size());
    for (const Register input : inputs) step.registers.at(step.input_count++) = input;
    for (const int32_t result : results) {
      step.registers.at(step.input_count + step.output_count++) =
          static_cast<Register>(tags_.size());
      tags_.push_back(result);
    }
    steps_.push_back(step);
    return first;
  }

  const lam_device* device_;
  std::vector<int64_t> shape_;
  std::vector<Operand> operands_;
  std::forward_list<std::vector<int64_t>> strides_;
  std::vector<int32_t> tags_;
  std::vector<Step> steps_;
  std::vector<Block> blocks_;
  std::vector<Array> arrays_;
  Refusal refusal_;
};

}  // namespace lamina::backend
