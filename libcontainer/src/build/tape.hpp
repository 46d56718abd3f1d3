// The recording of a value that the builder makes.
//
// An array cannot be laid out until its whole value is known, so the value is first written to a
// tape, and then read as often as needed: to infer a type, to measure lists, and to store it.
// Each entry begins with an Op, and nothing is aligned:
//   list, tuple, record   int64 count, pointer past the last item; then the items
//   numbers and bools     uint16 count; then the values, in their wide type
//   string, bytes, name   uint32 size; then the text. A name comes before each value of a record
//   big integer           the same, with a double for its text
//   jump                  pointer to the next entry, in another chunk
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "value/scalar.hpp"

namespace lamina::core {

/// The first of these are the values of Sort.
enum class Op : uint8_t {
  kMissing,
  kBool,
  kInt,
  kUint,
  kFloat,
  kComplex,
  kString,
  kBytes,
  kBigInt,
  kList,
  kTuple,
  kRecord,
  kName,
  kJump
};
static_assert(static_cast<Sort>(Op::kBytes) == Sort::kBytes);

constexpr bool is_number(Op op) { return op >= Op::kBool && op <= Op::kComplex; }
constexpr bool is_compound(Op op) { return op >= Op::kList; }
constexpr size_t number_size(Op op) { return op == Op::kBool ? 1 : op == Op::kComplex ? 16 : 8; }

/// A position on a tape, before a value. It can be copied to look ahead.
class Head {
 public:
  explicit Head(const std::byte* start) : at_(start) {}

  /// What the next value is.
  Op peek() {
    if (left_ != 0) return run_;
    while (load<Op>(at_) == Op::kJump) at_ = load<const std::byte*>(at_ + 1);
    const auto op = load<Op>(at_);
    if (is_number(op)) {
      run_ = op;
      left_ = load<uint16_t>(at_ + 1);
      at_ += 3;
    }
    return op;
  }

  /// Steps into a list, tuple or record, and returns how many values it has.
  int64_t open() {
    peek();
    const auto count = load<int64_t>(at_ + 1);
    at_ += kCompoundSize;
    return count;
  }
  /// The name before a value of a record.
  std::string_view name() {
    peek();
    return text();
  }

  /// After `peek` has found a number: how many of its sort follow in a row, and where they are.
  /// A run never goes past the end of its list.
  int64_t run_length() const { return left_; }
  const std::byte* run() const { return at_; }
  void skip_numbers(int64_t count) {
    left_ -= count;
    at_ += count * number_size(run_);
  }

  /// Takes a value that is not compound.
  Scalar scalar() {
    const Op op = peek();
    Scalar value{static_cast<Sort>(op), {}, {}};
    if (is_number(op)) {
      std::memcpy(value.number.data(), at_, number_size(op));
      skip_numbers(1);
    } else if (op == Op::kMissing) {
      ++at_;
    } else if (op == Op::kBigInt) {
      value.sort = Sort::kFloat;
      value.is_big_int = true;
      std::memcpy(value.number.data(), text().data(), sizeof(double));
    } else {
      value.text = text();
    }
    return value;
  }

  /// Passes over a value in constant time.
  void skip() {
    const Op op = peek();
    if (is_compound(op)) {
      at_ = load<const std::byte*>(at_ + kEndOffset);
    } else if (is_number(op)) {
      skip_numbers(1);
    } else {
      scalar();
    }
  }
  /// Passes over a value, or a whole run of numbers. Returns how many values that was.
  int64_t skip_run() {
    const int64_t count = is_number(peek()) ? left_ : 1;
    if (count == 1) {
      skip();
    } else {
      skip_numbers(count);
    }
    return count;
  }

  /// The next value for a message.
  std::string describe() const;

  static constexpr size_t kEndOffset = 1 + sizeof(int64_t);
  static constexpr size_t kCompoundSize = kEndOffset + sizeof(void*);
  static constexpr size_t kTextHeaderSize = 1 + sizeof(uint32_t);

 private:
  std::string_view text() {
    const std::string_view result(reinterpret_cast<const char*>(at_ + kTextHeaderSize),
                                  load<uint32_t>(at_ + 1));
    at_ += kTextHeaderSize + result.size();
    return result;
  }

  const std::byte* at_;
  int64_t left_ = 0;
  Op run_ = Op::kMissing;
};

/// Records one value. A call that throws changes nothing.
class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  void reset() noexcept;

  void begin(Op op);
  void end();
  void add_name(std::string_view name);
  void add_missing();
  void add_text(Op op, std::string_view text);
  void add_number(Op op, const void* value);
  /// Items of the open list.
  void add_numbers(Op op, const void* values, int64_t count);
  void splice(Tape& other);

  /// Throws unless the value is complete.
  Head head() const;

 private:
  struct Open {
    std::byte* header;
    int64_t count;
    Op op;
    bool named;  // in a record: the next value has its name
  };

  static constexpr size_t kJumpSize = 1 + sizeof(void*);

  void expect_value() const;
  void expect_item() const;
  /// Makes room for `size` bytes in one piece.
  void reserve(size_t size) {
    if (size + kJumpSize > static_cast<size_t>(limit_ - at_)) grow(size);
  }
  void grow(size_t size);
  void put(const auto& value) {
    store(at_, value);
    at_ += sizeof value;
  }
  void put_text(Op op, std::string_view text);
  void count_values(int64_t count);

  std::array<std::byte, 192> first_chunk_;
  std::vector<BlockRef> chunks_;
  std::byte* at_ = first_chunk_.data();
  std::byte* limit_ = first_chunk_.data() + first_chunk_.size();
  std::byte* run_ = nullptr;  // the last entry, if it is numbers that more can join
  SmallVector<Open, 4> open_;
  size_t depth_ = 0;  // the most that have been open at once
  bool complete_ = false;
};

}  // namespace lamina::core
