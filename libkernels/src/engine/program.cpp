#include "engine/program.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/numbers.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina {
namespace {

/// Asks for as many bytes as a tile has, after it. They need not exist.
void prefetch_next(const std::byte* tile, int64_t bytes) {
  const uintptr_t next = reinterpret_cast<uintptr_t>(tile) + bytes;
  for (int64_t at = 0; at < bytes; at += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(next + at), 0, 2);
  }
}

}  // namespace

Register Program::add_register(const lam_type* type) {
  registers_.push_back(type);
  return static_cast<Register>(registers_.size() - 1);
}

Register Program::add_step(Step::Kind kind, const lam_type* type, Register source, Register other) {
  const Register target = add_register(type);
  steps_.push_back({kind, 0, target, source, other, nullptr, nullptr});
  return target;
}

Lane Program::load(int32_t operand, const lam_type* type, bool optional) {
  Lane lane{add_step(Step::kLoad, type, 0)};
  steps_.back().operand = operand;
  if (optional) {
    lane.mask = add_step(Step::kLoadMask, nullptr, 0);
    steps_.back().operand = operand;
  }
  return lane;
}

Lane Program::load_constant(int32_t operand, const lam_type* type) {
  ++constant_count_;
  return load(operand, type, false);
}

Lane Program::convert(Lane lane, const lam_type* type) {
  const Tag from = lam_type_tag(registers_[lane.values]);
  if (!is_number(from) || from == lam_type_tag(type)) return lane;
  nanoseconds_ += 0.1F;
  return {add_step(Step::kConvert, type, lane.values), lane.mask};
}

void Program::apply(const Kernel& kernel, std::span<const Lane> inputs, std::span<Lane> outputs) {
  const lam_type* const bools = number_type(LAM_TAG_BOOL);
  const auto first = static_cast<Register>(arguments_.size());
  size_t optional_count = 0;
  for (const Lane& input : inputs) {
    arguments_.push_back(input.values);
    if (input.mask != kAllPresent) ++optional_count;
  }
  const bool aware = kernel.aware && (optional_count > 0 || !kernel.plain);
  Register mask = kAllPresent;
  for (const Lane& input : inputs) {
    if (aware) {
      arguments_.push_back(add_step(Step::kExpand, bools, input.mask));
    } else if (mask == kAllPresent) {
      mask = input.mask;
    } else if (input.mask != kAllPresent && input.mask != mask) {
      mask = add_step(Step::kBoth, nullptr, mask, input.mask);
    }
  }
  const auto first_output = static_cast<Register>(registers_.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].values = add_register(kernel.types[kernel.input_count + i]);
    arguments_.push_back(outputs[i].values);
  }
  if (aware) arguments_.push_back(add_register(bools));
  steps_.push_back({Step::kApply, static_cast<int32_t>(arguments_.size()) - first, first_output,
                    first, mask, &kernel, aware ? &kernel.aware : &kernel.plain});
  if (aware && is_optional(kernel, optional_count)) {
    mask = add_step(Step::kPack, nullptr, arguments_.back());
  }
  for (Lane& output : outputs) output.mask = mask;
  fallible_ = fallible_ || kernel.fallible;
  serial_ = serial_ || kernel.serial;
  calls_users_ = calls_users_ || kernel.is_users;
  nanoseconds_ += kernel.nanoseconds;
}

void Program::store(int32_t operand, Lane lane, bool optional) {
  steps_.push_back({Step::kStore, operand, 0, lane.values, 0, nullptr, nullptr});
  if (optional) steps_.push_back({Step::kStoreMask, operand, 0, lane.mask, 0, nullptr, nullptr});
}

void Program::share_buffers(std::span<const Lane> kept) {
  const auto count = static_cast<Register>(registers_.size());
  // The registers that a step reads and writes, apart from masks, which are small.
  const auto touched = [&](const Step& step) {
    using Registers = SmallVector<Register, kMaxTiles>;
    switch (step.kind) {
      case Step::kApply: return Registers(arguments(step));
      case Step::kConvert: return Registers{step.source, step.target};
      case Step::kExpand: return Registers{step.target};
      case Step::kPack:
      case Step::kStore: return Registers{step.source};
      default: return Registers();
    }
  };
  std::vector<const Step*> last(count);
  for (const Step& step : steps_) {
    for (const Register used : touched(step)) last[used] = &step;
  }
  // A load's buffer may hold a tile from one run to the next.
  for (const Step& step : steps_) {
    if (step.kind == Step::kLoad) last[step.target] = nullptr;
  }
  for (const Lane& lane : kept) last[lane.values] = nullptr;

  homes_.resize(count);
  std::iota(homes_.begin(), homes_.end(), 0);
  std::vector<Register> free;
  for (const Step& step : steps_) {
    const auto is_written = [&](Register used) {
      return step.kind != Step::kPack && step.kind != Step::kStore && used >= step.target;
    };
    const auto release = [&](bool written) {
      for (const Register used : touched(step)) {
        if (last[used] != &step || is_written(used) != written) continue;
        free.push_back(homes_[used]);
        last[used] = nullptr;
      }
    };
    const bool in_place = step.kind == Step::kApply && step.routine == &step.kernel->plain &&
                          !step.kernel->fallible && step.kernel->output_count() == 1;
    if (in_place) release(false);
    for (const Register used : touched(step)) {
      if (!is_written(used)) continue;
      const auto found = std::find_if(free.rbegin(), free.rend(), [&](Register home) {
        return lam_type_itemsize(registers_[home]) == lam_type_itemsize(registers_[used]);
      });
      if (found == free.rend()) continue;
      homes_[used] = *found;
      free.erase(std::next(found).base());
    }
    release(false);
    release(true);
  }
}

Machine::Machine(const Program& program, std::span<const int64_t> shape,
                 std::span<const View> views, int64_t tile, bool streaming)
    : program_(program),
      loops_(tile_loops()),
      target_(lam_simd_target_id()),
      streaming_(streaming),
      prefetches_(streaming &&
                  std::ranges::any_of(views, [](const View& view) { return !!view.spread; })),
      pacer_(program.calls_users() ? 0 : Pacer::kUsualPeriod),
      slots_(program.registers().size()),
      store_casts_(views.size()) {
  streams_.reserve(views.size());
  for (const View& view : views) streams_.emplace_back(shape, view);

  int64_t spare_size = 0;
  for (const Program::Step& step : program.steps()) {
    const bool loads = step.kind == Program::Step::kLoad;
    if (!loads && step.kind != Program::Step::kStore) continue;
    Stream& stream = streams_[step.operand];
    const Register used = loads ? step.target : step.source;
    if (const lam_type* type = program.registers()[used]; stream.needs_cast(type)) {
      (loads ? slots_[used].load_cast : store_casts_[step.operand]) = type;
      spare_size = std::max(spare_size, stream.item_size());
    } else if (!loads && !streaming) {
      slots_[used].sink = &stream;
    }
  }

  constexpr int64_t kAlign = 64;
  const auto bytes_for = [&](int64_t size) {
    return round_up(size > 0 ? checked_mul(size, tile) : ceil_div(tile, 8), kAlign) + kTileSlack;
  };
  int64_t total = kAlign + bytes_for(spare_size);
  const auto registers = static_cast<Register>(slots_.size());
  for (Register i = 0; i < registers; ++i) {
    slots_[i].size = lam_type_itemsize(program.registers()[i]);
    if (program.home(i) == i) total = checked_add(total, bytes_for(slots_[i].size));
  }
  memory_.reset(new std::byte[total]);
  spare_ = memory_.get() + -reinterpret_cast<uintptr_t>(memory_.get()) % kAlign;
  std::byte* next = spare_ + bytes_for(spare_size);
  for (Register i = 0; i < registers; ++i) {
    const Register home = program.home(i);
    slots_[i].data = slots_[i].buffer = home == i ? next : slots_[home].buffer;
    if (home == i) next += bytes_for(slots_[i].size);
  }
  for (const Program::Step& step : program.steps().first(program.constant_count())) {
    const Slot& slot = slots_[step.target];
    streams_[step.operand].read(0, tile, slot.buffer, slot.load_cast, spare_);
  }
}

Machine::~Machine() {
  if (streaming_) loops_.fence();
}

inline void Machine::load(const Program::Step& step, int64_t start, int64_t count) {
  Slot& slot = slots_[step.target];
  Stream& stream = streams_[step.operand];
  if (slot.load_cast == nullptr) {
    slot.data = stream.dense(start, count);
    if (slot.data != nullptr && prefetches_) prefetch_next(slot.data, count * slot.size);
    if (slot.data != nullptr) return;
    slot.data = slot.buffer;
  }
  const int64_t phase = stream.phase(start, count);
  if (phase == slot.phase && count <= slot.held) return;
  slot.phase = phase;
  slot.held = phase != Walk::kNoPhase ? count : 0;
  stream.read(start, count, slot.buffer, slot.load_cast, spare_);
}

inline void Machine::apply(const Program::Step& step, int64_t start, int64_t count) {
  void* tiles[kMaxTiles];
  void** tile = tiles;
  for (const Register argument : program_.arguments(step)) {
    Slot& slot = slots_[argument];
    if (slot.sink != nullptr && argument >= step.target) {
      std::byte* direct = slot.sink->dense(start, count);
      slot.data = direct != nullptr ? direct : slot.buffer;
    }
    *tile++ = slot.data;
  }
  if (lam_error* error = step.routine->loops[target_](step.routine->context.get(), tiles, count)) {
    drop_refusal(error);
    retry(step, start, count);
  }
}

/// Runs a kernel that failed again, on present elements alone, and finds the first that it refuses.
void Machine::retry(const Program::Step& step, int64_t start, int64_t count) {
  const std::span<const Register> arguments = program_.arguments(step);
  const auto attempt = [&](int64_t first, int64_t length) {
    void* tiles[kMaxTiles];
    for (size_t i = 0; i < arguments.size(); ++i) {
      tiles[i] = slots_[arguments[i]].data + first * slots_[arguments[i]].size;
    }
    return step.routine->loops[target_](step.routine->context.get(), tiles, length);
  };
  for (const Register argument : arguments) {
    const Slot& slot = slots_[argument];
    if (argument >= step.target) std::memset(slot.data, 0, count * slot.size);
  }
  const uint64_t* mask = mask_of(step.other);
  for (int64_t first = 0, last = 0; first < count; first = ++last) {
    while (last < count && (mask == nullptr || is_set(mask, last))) ++last;
    lam_error* error = last > first ? attempt(first, last - first) : nullptr;
    if (error == nullptr) continue;
    drop_refusal(error);
    for (int64_t i = first; i < last; ++i) {
      try {
        check(attempt(i, 1));
      } catch (const Error& refusal) {
        throw ElementError(refusal, start + i, step.target);
      }
    }
  }
}

inline void Machine::convert(const Program::Step& step, int64_t count) {
  const Slot& from = slots_[step.source];
  const Slot& to = slots_[step.target];
  const auto types = program_.registers();
  lam_convert(types[step.target], to.data, to.size, types[step.source], from.data, from.size,
              count);
}

inline void Machine::store(const Program::Step& step, int64_t start, int64_t count) {
  const Slot& slot = slots_[step.source];
  const Stream& stream = streams_[step.operand];
  const lam_type* cast = store_casts_[step.operand];
  if (std::byte* direct = cast == nullptr ? stream.dense(start, count) : nullptr) {
    if (direct == slot.data) return;
    if (streaming_) return loops_.stream(direct, slot.data, count * slot.size);
  }
  stream.write(start, count, slot.data, cast, spare_);
}

void Machine::run(int64_t start, int64_t count, size_t left_out) {
  pacer_.advance(count);
  const std::span<const Program::Step> steps = program_.steps().subspan(program_.constant_count());
  for (const Program::Step& step : steps.first(steps.size() - left_out)) {
    switch (step.kind) {
      case Program::Step::kLoad: load(step, start, count); break;
      case Program::Step::kApply: apply(step, start, count); break;
      case Program::Step::kConvert: convert(step, count); break;
      case Program::Step::kStore: store(step, start, count); break;
      case Program::Step::kLoadMask:
        streams_[step.operand].read_mask(start, count, mask_of(step.target));
        break;
      case Program::Step::kStoreMask:
        streams_[step.operand].write_mask(start, count, mask_of(step.source));
        break;
      case Program::Step::kBoth: {
        uint64_t* both = mask_of(step.target);
        const uint64_t* left = mask_of(step.source);
        const uint64_t* right = mask_of(step.other);
        for (int64_t i = 0; i * 64 < count; ++i) both[i] = left[i] & right[i];
        break;
      }
      case Program::Step::kExpand: {
        auto* bools = reinterpret_cast<uint8_t*>(slots_[step.target].buffer);
        if (step.source == kAllPresent) {
          std::memset(bools, 1, count);
        } else {
          loops_.expand(bools, mask_of(step.source), count);
        }
        break;
      }
      case Program::Step::kPack: {
        auto* bools = reinterpret_cast<uint8_t*>(slots_[step.source].buffer);
        std::memset(bools + count, 0, 64);
        loops_.pack(mask_of(step.target), bools, count);
        break;
      }
    }
  }
}

}  // namespace lamina
