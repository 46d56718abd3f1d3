#include "build/tape.hpp"

#include <limits>

#include "lamina/support/checked.hpp"

namespace lamina::core {
namespace {

constexpr int64_t kLongestRun = std::numeric_limits<uint16_t>::max();
constexpr size_t kRunHeaderSize = 1 + sizeof(uint16_t);
constexpr int64_t kSmallestChunk = 2048;
constexpr int64_t kLargestChunk = int64_t{4} << 20;

void check_depth(size_t depth) {
  if (depth > LAM_MAX_NESTING) {
    fail(LAM_ERROR_VALUE, "a value is nested deeper than the limit of {}", int{LAM_MAX_NESTING});
  }
}

}  // namespace

std::string Head::describe() const {
  Head ahead = *this;
  switch (ahead.peek()) {
    case Op::kList: return "a list";
    case Op::kTuple: return "a tuple";
    case Op::kRecord: return "a record";
    default: return brief(ahead.scalar());
  }
}

void Tape::reset() noexcept {
  chunks_.clear();
  at_ = first_chunk_.data();
  limit_ = at_ + first_chunk_.size();
  run_ = nullptr;
  open_.clear();
  depth_ = 0;
  complete_ = false;
}

void Tape::expect_value() const {
  if (complete_) fail(LAM_ERROR_VALUE, "the builder already has its one value");
  if (!open_.empty() && open_.back().op == Op::kRecord && !open_.back().named) {
    fail(LAM_ERROR_VALUE, "a value in a record needs a field name first");
  }
}

void Tape::expect_item() const {
  if (open_.empty() || open_.back().op != Op::kList) {
    fail(LAM_ERROR_VALUE, "several values can only be added to an open list");
  }
}

void Tape::grow(size_t size) {
  const int64_t usual =
      chunks_.empty() ? kSmallestChunk : std::min(2 * chunks_.back()->size(), kLargestChunk);
  chunks_.push_back(lam_block::allocate(
      std::max(usual, checked_add(static_cast<int64_t>(size), kJumpSize)), false));
  put(Op::kJump);
  put(chunks_.back()->data());
  at_ = chunks_.back()->data();
  limit_ = at_ + chunks_.back()->size();
  run_ = nullptr;
}

void Tape::count_values(int64_t count) {
  if (open_.empty()) {
    complete_ = true;
  } else {
    open_.back().count += count;
    open_.back().named = false;
  }
}

void Tape::begin(Op op) {
  expect_value();
  check_depth(open_.size() + 1);
  reserve(Head::kCompoundSize);
  open_.push_back({at_, 0, op, false});
  depth_ = std::max(depth_, open_.size());
  store(at_, op);
  at_ += Head::kCompoundSize;
  run_ = nullptr;
}

void Tape::end() {
  if (open_.empty()) fail(LAM_ERROR_VALUE, "there is no list, tuple or record to end");
  const Open closed = open_.back();
  if (closed.named) fail(LAM_ERROR_VALUE, "the last field of a record has no value");
  store(closed.header + 1, closed.count);
  store(closed.header + Head::kEndOffset, at_);
  open_.pop_back();
  run_ = nullptr;
  count_values(1);
}

void Tape::put_text(Op op, std::string_view text) {
  if (text.size() > INT32_MAX) {
    fail(LAM_ERROR_VALUE, "a value of {} bytes is past the limit of 2^31 - 1", text.size());
  }
  reserve(Head::kTextHeaderSize + text.size());
  put(op);
  put(static_cast<uint32_t>(text.size()));
  at_ += text.copy(reinterpret_cast<char*>(at_), text.size());
  run_ = nullptr;
}

void Tape::add_name(std::string_view name) {
  if (open_.empty() || open_.back().op != Op::kRecord || open_.back().named) {
    fail(LAM_ERROR_VALUE, "a field name can only come before a value of an open record");
  }
  put_text(Op::kName, name);
  open_.back().named = true;
}

void Tape::add_missing() {
  expect_value();
  reserve(1);
  put(Op::kMissing);
  run_ = nullptr;
  count_values(1);
}

void Tape::add_text(Op op, std::string_view text) {
  expect_value();
  put_text(op, text);
  count_values(1);
}

void Tape::add_number(Op op, const void* value) {
  expect_value();
  const size_t size = number_size(op);
  reserve(kRunHeaderSize + size);
  if (run_ != nullptr && load<Op>(run_) == op && load<uint16_t>(run_ + 1) < kLongestRun) {
    store(run_ + 1, static_cast<uint16_t>(load<uint16_t>(run_ + 1) + 1));
  } else {
    run_ = !open_.empty() && open_.back().op == Op::kList ? at_ : nullptr;
    put(op);
    put(uint16_t{1});
  }
  if (size == sizeof(uint64_t)) {
    put(load<uint64_t>(value));
  } else {
    std::memcpy(at_, value, size);
    at_ += size;
  }
  count_values(1);
}

void Tape::add_numbers(Op op, const void* values, int64_t count) {
  expect_item();
  const auto size = static_cast<int64_t>(number_size(op));
  reserve(checked_add(checked_mul(count, size),
                      ceil_div(count, kLongestRun) * int64_t{kRunHeaderSize}));
  for (int64_t done = 0; done < count; done += kLongestRun) {
    const int64_t length = std::min(kLongestRun, count - done);
    run_ = at_;
    put(op);
    put(static_cast<uint16_t>(length));
    std::memcpy(at_, static_cast<const std::byte*>(values) + done * size, length * size);
    at_ += length * size;
  }
  count_values(count);
}

void Tape::splice(Tape& other) {
  expect_item();
  Head items = other.head();
  if (items.peek() != Op::kList) fail(LAM_ERROR_VALUE, "only the items of a list can be spliced");
  check_depth(open_.size() + other.depth_ - 1);
  const int64_t count = items.open();

  // The other's first chunk goes when it does, so the entries there move, and the pointers to them.
  const std::byte* old_chunk = other.first_chunk_.data();
  const size_t chunk_size = other.first_chunk_.size();
  chunks_.reserve(chunks_.size() + other.chunks_.size() + 1);
  BlockRef moved = lam_block::allocate(static_cast<int64_t>(chunk_size), false);
  std::byte* new_chunk = moved->data();
  const auto relocate = [&](std::byte* pointer) {
    const auto offset =
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(old_chunk);
    return offset <= chunk_size ? new_chunk + offset : pointer;
  };
  std::memcpy(new_chunk, old_chunk, chunk_size);
  const std::byte* end = relocate(other.at_);
  for (std::byte* entry = new_chunk; entry != end && load<Op>(entry) != Op::kJump;) {
    const auto op = load<Op>(entry);
    if (is_number(op)) {
      entry += kRunHeaderSize + load<uint16_t>(entry + 1) * number_size(op);
    } else if (is_compound(op) && op != Op::kName) {
      store(entry + Head::kEndOffset, relocate(load<std::byte*>(entry + Head::kEndOffset)));
      entry += Head::kCompoundSize;
    } else {
      entry += op == Op::kMissing ? 1 : Head::kTextHeaderSize + load<uint32_t>(entry + 1);
    }
  }

  put(Op::kJump);
  put(new_chunk + Head::kCompoundSize);
  at_ = relocate(other.at_);
  limit_ = relocate(other.limit_);
  run_ = nullptr;
  chunks_.push_back(std::move(moved));
  for (BlockRef& chunk : other.chunks_) chunks_.push_back(std::move(chunk));
  depth_ = std::max(depth_, open_.size() + other.depth_ - 1);
  count_values(count);
  other.reset();
}

Head Tape::head() const {
  if (!complete_) {
    fail(LAM_ERROR_VALUE, "the builder's value is not complete: {}",
         open_.empty() ? "nothing has been added" : "a list, tuple or record has not been ended");
  }
  return Head(first_chunk_.data());
}

}  // namespace lamina::core
