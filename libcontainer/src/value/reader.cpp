#include "lamina/reader.h"

#include <array>

#include "lamina/strided.h"
#include "tree/array.hpp"
#include "value/scalar.hpp"

using namespace lamina;
using namespace lamina::core;

struct lam_reader {
 public:
  lam_reader(const lam_array& array, const lam_reader_options& options)
      : array_(ArrayRef::borrow(&array)),
        cursor_(array.root),
        head_(options.head),
        tail_(options.tail) {
    if (head_ < 0 || tail_ < 0) fail(LAM_ERROR_VALUE, "'head' and 'tail' cannot be negative");
  }

  /// It moves on only once an event is complete, so that a failure skips nothing.
  const lam_event& next() {
    event_ = {sizeof event_, LAM_EVENT_END, 0, nullptr, 0, nullptr, nullptr};
    if (!started_) {
      value({&array_->root});
      started_ = true;
      return event_;
    }
    while (!frames_.empty() && frames_.back().next == frames_.back().range.length) {
      frames_.pop_back();
    }
    if (frames_.empty()) return event_;
    Frame& frame = frames_.back();
    if (frame.spot.is_list()) {
      items(frame);
    } else {
      take(frame.spot.child(frame.range[frame.next]));
    }
    return event_;
  }

 private:
  static constexpr int64_t kRun = 256;

  /// An open list, or the members of an element: `range` is then their positions.
  struct Frame {
    Spot spot;
    Range range;
    int64_t next;
  };

  int64_t elided(int64_t length) const {
    if (head_ == 0 && tail_ == 0) return 0;
    return length > head_ ? std::max<int64_t>(length - head_ - tail_, 0) : 0;
  }

  void items(Frame& frame) {
    const int64_t gap = elided(frame.range.length);
    if (gap != 0 && frame.next == head_) {
      frame.next += gap;
      event_ = {sizeof event_, LAM_EVENT_ELIDED, 1, nullptr, static_cast<size_t>(gap),
                nullptr,       nullptr};
      return;
    }
    Lane lane = Lane::repeat(cursor_, frame.spot).items(frame.range).from(frame.next);
    lane.seek(0);
    while (lane.spot.is(Kind::kWrapper) && lane.node().masks.empty()) lane = lane.child();
    if (lane.spot.is(Kind::kNumber) && lane.node().masks.inherited() == 0) {
      const int64_t end = gap != 0 && frame.next < head_ ? head_ : frame.range.length;
      numbers(lane, std::min(end - frame.next, kRun));
      frame.next += event_.count;
    } else {
      take(lane.spot);
    }
  }

  /// The next item of the innermost frame.
  void take(const Spot& spot) {
    const size_t innermost = frames_.size() - 1;
    value(spot);
    ++frames_[innermost].next;
  }

  void numbers(const Lane& lane, int64_t count) {
    const Node& leaf = lane.node();
    const Sort sort = sort_of(leaf.tag);
    const lam_type* wide = wide_type(sort);
    if (lane.is_remote()) {
      fetch_numbers(lane, count, wide);
    } else {
      lam_convert(wide, numbers_.data(), lam_type_datasize(wide), leaf.dtype.get(), lane.address(),
                  lane.stride(leaf.data), count);
      if (!leaf.masks.empty()) read_presence(lane, count);
    }
    const uint8_t* const present = leaf.masks.empty() ? nullptr : present_.data();
    event_ = {sizeof event_, event_kind(sort), count, numbers_.data(), 0,
              present,       leaf.dtype.get()};
    if (sort == Sort::kBool) normalise_bools(count);
  }

  void read_presence(const Lane& lane, int64_t count) {
    std::array<uint64_t, kRun / 64> words;
    lane.read_bits(words.data(), count);
    for (int64_t i = 0; i < count; ++i) present_[i] = words[i / 64] >> (i % 64) & 1;
  }

  void fetch_numbers(const Lane& lane, int64_t count, const lam_type* wide) {
    const Node& leaf = lane.node();
    const int64_t size = leaf.dtype.datasize();
    decltype(numbers_) fetched;
    for (int64_t i = 0; i < count; ++i) {
      lane.seek(i);
      std::memcpy(&fetched[i * size], cursor_.readable(leaf.data, lane.spot), size);
      present_[i] = lane.present() ? 1 : 0;
    }
    lam_convert(wide, numbers_.data(), lam_type_datasize(wide), leaf.dtype.get(), fetched.data(),
                size, count);
  }

  void normalise_bools(int64_t count) {
    for (int64_t i = 0; i < count; ++i) numbers_[i] = std::byte{numbers_[i] != std::byte{0}};
  }

  void value(Spot spot) {
    spot = cursor_.settle(spot);
    while (cursor_.present(spot) && spot.is(Kind::kWrapper)) spot = spot.child();
    const Node& node = *spot.node;
    event_.count = 1;
    event_.type = spot.is_list() ? nullptr : node.dtype.get();
    if (!cursor_.present(spot)) {
      event_.kind = LAM_EVENT_MISSING;
    } else if (spot.is_list()) {
      const Range range = cursor_.enter(spot);
      const int64_t gap = elided(range.length);
      open(LAM_EVENT_LIST, spot, range);
      if (gap != 0) event_.count += 1 - gap;
    } else if (node.kind == Kind::kStruct) {
      open(node.tag == LAM_TAG_TUPLE ? LAM_EVENT_TUPLE : LAM_EVENT_RECORD, spot,
           {0, 1, std::ssize(node.children)});
    } else if (node.kind == Kind::kUnion) {
      const auto active = static_cast<int64_t>(cursor_.active_member(spot));
      open(LAM_EVENT_UNION, spot, {active, 1, 1});
      event_.data = lam_type_child_name(node.dtype.get(), active, &event_.size);
    } else {
      const Scalar scalar = load_scalar(cursor_, spot, text_);
      event_.kind = event_kind(scalar.sort);
      store(numbers_.data(), scalar.number);
      if (scalar.sort == Sort::kBool) normalise_bools(1);
      event_.data =
          scalar.is_number() ? static_cast<const void*>(numbers_.data()) : scalar.text.data();
      event_.size = scalar.text.size();
    }
  }

  void open(int32_t kind, const Spot& spot, const Range& range) {
    frames_.push_back({spot, range, 0});
    event_.kind = kind;
    event_.count = range.length;
  }

  static int32_t event_kind(Sort sort) {
    static constexpr std::array<int32_t, 8> kKinds{
        LAM_EVENT_MISSING, LAM_EVENT_BOOLS,     LAM_EVENT_INTS,   LAM_EVENT_UINTS,
        LAM_EVENT_FLOATS,  LAM_EVENT_COMPLEXES, LAM_EVENT_STRING, LAM_EVENT_BYTES};
    return kKinds[static_cast<size_t>(sort)];
  }

  ArrayRef array_;
  Cursor cursor_;
  int64_t head_;
  int64_t tail_;
  bool started_ = false;
  SmallVector<Frame, 4> frames_;
  lam_event event_{};
  std::string text_;
  alignas(16) std::array<std::byte, kRun * 16> numbers_;
  std::array<uint8_t, kRun> present_;
};

lam_error* lam_reader_new(const lam_array* array, const lam_reader_options* options,
                          lam_reader** out) {
  return produce(out, [&] {
    return std::make_unique<lam_reader>(required(array, "array"), read_options(options));
  });
}

void lam_reader_release(lam_reader* reader) { delete reader; }

lam_error* lam_reader_next(lam_reader* reader, const lam_event** event) {
  return guard([&] {
    const lam_event*& result = required(event, "event");
    result = &required(reader, "reader").next();
  });
}
