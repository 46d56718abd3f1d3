#include "build/infer.hpp"

#include "build/members.hpp"
#include "tree/array.hpp"
#include "tree/misfit.hpp"

namespace lamina::core {
namespace {

/// One level of lists.
struct Level {
  int64_t extent = -1;
  bool ragged = false;
  bool optional = false;
};

Type add_dimensions(std::span<const Level> levels, Type type) {
  check_ndim(std::ssize(levels));
  const bool ragged = std::any_of(levels.begin(), levels.end(), [](const Level& level) {
    return level.ragged || level.optional;
  });
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    type = ragged ? Type::var(type).with_optional(level->optional)
                  : Type::fixed(std::max<int64_t>(level->extent, 0), type);
  }
  return type;
}

[[noreturn]] void fail_depths() {
  fail(LAM_ERROR_VALUE, "lists and other values lie at the same depth");
}

void outline(Head& head, std::span<Level> levels, bool items_are_lists) {
  Level& level = levels[0];
  if (head.peek() == Op::kMissing) {
    level.optional = true;
    head.skip();
    return;
  }
  if (head.peek() != Op::kList) fail_depths();
  const int64_t count = head.open();
  level.ragged = level.ragged || (level.extent >= 0 && level.extent != count);
  level.extent = count;
  int64_t i = 0;
  under_index([&] { return i; },
              [&] {
                while (i < count) {
                  if (levels.size() > 1) {
                    outline(head, levels.subspan(1), items_are_lists);
                    ++i;
                  } else {
                    if (head.peek() == Op::kList && !items_are_lists) fail_depths();
                    i += head.skip_run();
                  }
                }
              });
}

bool rounds_exactly(uint64_t magnitude) {
  return magnitude == 0 || magnitude >> __builtin_ctzll(magnitude) >> 53 == 0;
}

}  // namespace

Type infer_dimensions(Head head, int32_t ndim, const Type& item) {
  std::vector<Level> levels(ndim);
  if (ndim != 0) outline(head, levels, list_depth(item) != 0 || item.tag() >= LAM_TAG_TUPLE);
  return add_dimensions(levels, item);
}

void Inference::add(Head& head) { add_run(head, 1); }

int64_t Inference::add_run(Head& head, int64_t limit) {
  const Op op = head.peek();
  if (op == Op::kMissing) {
    optional_ = true;
    head.skip();
    return 1;
  }
  if (op == Op::kBigInt) {
    fail_with_code(LAM_CODE_OVERFLOW, "no integer type holds {}; give a float type",
                   head.describe());
  }
  Inference& place = lenient_ ? place_for(head) : *this;
  const Shape shape = op == Op::kList ? Shape::kList : Shape::kLeaf;
  if (place.shape_ != Shape::kUnknown && (place.shape_ != shape || place.leaf_ != leaf_of(op))) {
    place.fail_mixture(head);
  }
  place.shape_ = shape;
  place.leaf_ = leaf_of(op);
  ++place.count_;
  if (is_number(op)) return place.add_numbers(head, limit);
  if (op == Op::kList) {
    place.add_list(head);
  } else if (op == Op::kTuple) {
    place.add_tuple(head);
  } else if (op == Op::kRecord) {
    place.add_record(head);
  } else {
    place.longest_ = std::max(place.longest_, std::ssize(head.scalar().text));
  }
  return 1;
}

/// This place, or the member of the union that it is or now becomes.
Inference& Inference::place_for(Head& head) {
  const Form form = head.peek() == Op::kList ? Form::of(head) : Form{0, leaf_of(head.peek())};
  if (shape_ != Shape::kUnion) {
    if (form_.agrees_with(form)) {
      form_.merge(form);
      return *this;
    }
    Inference whole(lenient_);
    whole.shape_ = Shape::kUnion;
    whole.optional_ = std::exchange(optional_, false);
    whole.mentions_ = mentions_;
    whole.last_seen_ = last_seen_;
    whole.children_.push_back(std::move(*this));
    *this = std::move(whole);
  }
  auto member = std::find_if(children_.begin(), children_.end(),
                             [&](const Inference& child) { return child.form_ == form; });
  if (member == children_.end() || form.leaf == Leaf::kUnknown) {
    member = std::find_if(children_.begin(), children_.end(),
                          [&](const Inference& child) { return child.form_.agrees_with(form); });
  }
  Inference& place = member != children_.end() ? *member : children_.emplace_back(lenient_);
  place.form_.merge(form);
  return place;
}

int64_t Inference::add_numbers(Head& head, int64_t limit) {
  const Op op = head.peek();
  const int64_t count = std::min(limit, head.run_length());
  if (op == Op::kFloat || op == Op::kComplex) numbers_.widest = std::max(numbers_.widest, op);
  for (int64_t i = 0; i < count && (op == Op::kInt || op == Op::kUint); ++i) {
    const auto bits = load<uint64_t>(head.run() + i * 8);
    if (bits >> 53 == 0) continue;
    const bool high = bits >> 63 != 0;
    const bool negative = high && op == Op::kInt;
    numbers_.negative = numbers_.negative || negative;
    numbers_.past_int64 = numbers_.past_int64 || (high && !negative);
    if (!rounds_exactly(negative ? -bits : bits)) {
      numbers_.unroundable = Scalar::of(static_cast<Sort>(op), bits);
    }
  }
  head.skip_numbers(count);
  return count;
}

void Inference::add_list(Head& head) {
  const int64_t count = head.open();
  if (children_.empty()) {
    children_.emplace_back(lenient_);
    extent_ = count;
  }
  ragged_ = ragged_ || count != extent_;
  items_ += count;
  for_items(count, [&](int64_t i) { return children_[0].add_run(head, count - i); });
}

void Inference::add_member(size_t position, Head& head) {
  Inference& member = children_[position];
  if (!lenient_ && head.peek() == Op::kList && Form::of(head).leaf == Leaf::kUnknown) {
    member.blank_ = true;
  }
  try {
    member.add(head);
  } catch (const Error&) {
    rethrow_under(names_.empty() ? std::to_string(position) : brief(names_[position]));
  }
}

void Inference::add_tuple(Head& head) {
  const auto count = static_cast<size_t>(head.open());
  while (count_ == 1 && children_.size() < count) children_.emplace_back(lenient_);
  if (count != children_.size()) {
    fail(LAM_ERROR_VALUE, "a tuple of {} follows tuples of {}", count, children_.size());
  }
  for (size_t i = 0; i < count; ++i) add_member(i, head);
}

size_t Inference::field_position(std::string_view name, size_t expected) {
  if (expected < names_.size() && names_[expected] == name) return expected;
  if (!lenient_ && count_ > 1) {
    fail(LAM_ERROR_VALUE, "a record has the field {} where the records before it have {}",
         brief(name), expected < names_.size() ? brief(names_[expected]) : "no more");
  }
  if (!positions_) positions_ = std::make_unique<Positions>();
  if (const auto found = positions_->find(name); found != positions_->end()) return found->second;
  positions_->emplace(name, names_.size());
  names_.emplace_back(name);
  children_.emplace_back(lenient_);
  return names_.size() - 1;
}

void Inference::add_record(Head& head) {
  const auto count = static_cast<size_t>(head.open());
  for (size_t i = 0, expected = 0; i < count; ++i) {
    const std::string_view name = head.name();
    const size_t position = field_position(name, expected);
    if (std::exchange(children_[position].last_seen_, count_) == count_) {
      fail(LAM_ERROR_VALUE, "a record has the field {} twice", brief(name));
    }
    ++children_[position].mentions_;
    add_member(position, head);
    expected = position + 1;
  }
  if (!lenient_ && count != names_.size()) {
    fail_with_code(LAM_CODE_MISSING_FIELD, "a record lacks the field {} of the records before it",
                   brief(names_[count]));
  }
}

void Inference::fail_mixture(const Head& head) const {
  if (shape_ == Shape::kList || Head(head).peek() == Op::kList) fail_depths();
  fail(LAM_ERROR_VALUE, "no type holds both {} and the {} values before it", head.describe(),
       Form{0, leaf_}.tag());
}

Type Inference::type(bool absent, bool in_union) const {
  std::vector<Level> levels;
  const Inference* element = this;
  bool fixed = true;
  for (; element->shape_ == Shape::kList; element = &element->children_[0]) {
    const bool optional = std::exchange(absent, false) || element->optional_;
    const bool ragged = in_union || element->ragged_;
    levels.push_back({element->extent_, ragged, optional});
    fixed = fixed && !ragged && !optional;
  }
  const bool optional = absent || element->optional_;
  return add_dimensions(levels, element->element_type(blank_ && fixed).with_optional(optional));
}

double Inference::leaf_count(double count) const {
  if (shape_ == Shape::kList) {
    // Under a missing record, lists of one length keep their places.
    const bool fixed = !ragged_ && !optional_;
    return children_[0].leaf_count(fixed ? count * static_cast<double>(extent_)
                                         : static_cast<double>(items_));
  }
  double sum = children_.empty() ? count : 0;
  for (const Inference& child : children_) {
    const bool is_var = child.shape_ == Shape::kList && child.mentions_ != count_;
    sum += is_var ? count + child.leaf_count(static_cast<double>(child.count_))
                  : child.leaf_count(count);
  }
  return sum;
}

/// `blank` says that a list of them has already been inferred as float64.
Type Inference::element_type(bool blank) const {
  if (shape_ == Shape::kUnknown || leaf_ == Leaf::kNumber) return number_type(blank);
  if (blank) {
    fail(LAM_ERROR_VALUE, "a list of missing values is of float64, and so cannot be one of {} too",
         Form{0, leaf_}.tag());
  }
  if (leaf_ == Leaf::kBool) return Type::primitive(LAM_TAG_BOOL);
  if (leaf_ == Leaf::kText) return Type::primitive(LAM_TAG_STRING);
  if (leaf_ == Leaf::kBytes) return Type::primitive(LAM_TAG_BYTES);

  std::vector<std::string> names = names_;
  std::vector<Type> types;
  std::vector<lam_member> members;
  for (const Inference& child : children_) {
    if (shape_ == Shape::kUnion) names.push_back(child.form_.tag());
    if (leaf_ == Leaf::kTuple) names.push_back(std::to_string(names.size()));
  }
  for (const Inference& child : children_) {
    const std::string& name = names[types.size()];
    try {
      const bool absent = leaf_ == Leaf::kRecord && child.mentions_ != count_;
      types.push_back(child.type(absent, shape_ == Shape::kUnion));
    } catch (const Error&) {
      rethrow_under(brief(name));
    }
    members.push_back({types.back().get(), name.data(), name.size(), 0, 0});
  }
  if (shape_ == Shape::kUnion) return Type::union_of(members);
  return leaf_ == Leaf::kTuple ? Type::tuple(members) : Type::record(members);
}

Type Inference::number_type(bool blank) const {
  if (shape_ == Shape::kUnknown || blank || numbers_.widest != Op::kInt) {
    if (numbers_.unroundable.sort != Sort::kMissing) {
      fail(LAM_ERROR_VALUE, "the integer {} lies among floats, which would round it; give a type",
           brief(numbers_.unroundable));
    }
    return Type::primitive(numbers_.widest == Op::kComplex ? LAM_TAG_COMPLEX128 : LAM_TAG_FLOAT64);
  }
  if (numbers_.past_int64 && numbers_.negative) {
    fail_with_code(LAM_CODE_OVERFLOW,
                   "no integer type holds both negative numbers and 2^63 or more");
  }
  return Type::primitive(numbers_.past_int64 ? LAM_TAG_UINT64 : LAM_TAG_INT64);
}

}  // namespace lamina::core
