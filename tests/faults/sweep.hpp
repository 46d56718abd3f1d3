// Sweeps: a trial runs again and again, with its first allocation refused, then its second, and so
// on. Each is refused once alone, and once with all that follow it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "faults/child.hpp"
#include "lamina/array.hpp"

namespace lamina::test {

/// The part of a trial whose allocations are refused. It may only succeed or throw std::bad_alloc.
/// In that case `target` must be as it was, and `body` runs again with all the memory it wants.
void attempt(Callback<void> body, const Array& target = {});

/// A trial makes what it needs, calls `attempt`, and describes what came out. That, or the Error
/// that it throws, must be the same as with nothing refused, and no memory or descriptor may leak.
/// Whatever Lamina keeps from a first use is made beforehand. Unless `tries_all()`, it takes only
/// every `step`th allocation, and fewer still in a slow build.
void sweep(std::string_view name, Callback<std::string> trial, int64_t step = 1);

/// Whose memory stays after a first use. The C library's loaders keep more or less after a failure.
enum class Keeper : uint8_t { kLamina, kSystem };
/// The same with each trial in a new process, for what happens on a first use alone.
void sweep_first_use(std::string_view name, Callback<std::string> trial, int64_t step = 1,
                     Keeper keeper = Keeper::kLamina);

/// Trials that are one attempt, which must not throw an Error.
void sweep_array(std::string_view name, Callback<Array> body, int64_t step = 1);
void sweep_text(std::string_view name, Callback<std::string> body);
/// A trial that is one attempt, which must.
void sweep_refusal(std::string_view name, Callback<void> body);

/// The type and the value.
std::string describe(const Array& array);

/// Arrays of every sort, which must be the same when this goes.
class Samples {
 public:
  struct Sample {
    std::string name;
    Array array;
    std::string description;
  };

  Samples();
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;
  ~Samples();

  const Array& operator[](std::string_view name) const;
  const Sample* begin() const { return samples_.data(); }
  const Sample* end() const { return begin() + samples_.size(); }
  Array add(std::string_view name, const Array& array);

 private:
  std::vector<Sample> samples_;
};

}  // namespace lamina::test
