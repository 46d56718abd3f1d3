#include "fourier/plan.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>
#include <numbers>

#include "fourier/lines.hpp"

namespace lamina::fourier {
namespace {

/// A group of longer lines would leave the second cache.
constexpr int64_t kLongestWhole = 4096;
/// Shorter lines are not worth splitting, even if they leave lanes empty.
constexpr int64_t kShortestSplit = 128;
constexpr size_t kKeptPlans = 8;
constexpr size_t kKeptBytes = size_t{64} << 20;

/// A T for each thread. The first use of a thread_local with a destructor would end the process if
/// there were no memory.
template <class T>
class PerThread {
 public:
  PerThread() {
    if (pthread_key_create(&key_, [](void* own) { delete static_cast<T*>(own); }) != 0) {
      throw std::bad_alloc();
    }
  }
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;

  T& get() const {
    if (void* const known = pthread_getspecific(key_)) return *static_cast<T*>(known);
    auto fresh = std::make_unique<T>();
    if (pthread_setspecific(key_, fresh.get()) != 0) throw std::bad_alloc();
    return *fresh.release();
  }

 private:
  pthread_key_t key_{};
};

/// Reduced to an eighth of a turn first, so that symmetric roots are exactly so.
Complex<long double> root_of_unity(int64_t power, int64_t order) {
  const int64_t quarters = 4 * power / order;
  const int64_t rest = 4 * power % order;
  const bool is_steep = 2 * rest > order;
  const long double angle = std::numbers::pi_v<long double> / 2 *
                            static_cast<long double>(is_steep ? order - rest : rest) /
                            static_cast<long double>(order);
  Complex<long double> root{std::cos(angle), std::sin(angle)};
  if (is_steep) std::swap(root.real, root.imag);
  root = conjugate(root);
  for (int64_t i = 0; i < quarters; ++i) root = clockwise(root);
  return root;
}

/// In ascending order; none if one is too large.
std::vector<int64_t> small_primes_of(int64_t length) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; prime <= kLargestRadix; ++prime) {
    for (; length % prime == 0; length /= prime) primes.push_back(prime);
  }
  if (length > 1) primes.clear();
  return primes;
}

int64_t smooth_length(int64_t core) {
  if (core == 1 || !small_primes_of(core).empty()) return core;
  const int64_t least = 2 * core - 1;
  int64_t best = 2 * least;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3) {
      int64_t length = odd;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

/// A divisor near the square root.
int64_t middle_divisor(int64_t length) {
  const std::vector<int64_t> primes = small_primes_of(length);
  int64_t parts[] = {1, 1};
  std::for_each(primes.rbegin(), primes.rend(),
                [&](int64_t prime) { parts[parts[1] < parts[0] ? 1 : 0] *= prime; });
  return std::min(parts[0], parts[1]);
}

template <class T>
Passes<T> passes_of(int64_t length, const Roots& roots, int64_t order) {
  Passes<T> passes{length, small_primes_of(length), {}};
  std::erase(passes.radices, 2);
  for (int twos = std::countr_zero(static_cast<uint64_t>(length)); twos > 0;) {
    const int taken = twos == 4 ? 2 : std::min(twos, 3);
    passes.radices.insert(passes.radices.begin(), int64_t{1} << taken);
    twos -= taken;
  }
  for (int64_t k = 0; k < length; ++k) passes.roots.push_back(roots.at<T>(k * (order / length)));
  return passes;
}

template <class T>
void add_convolution(Plan<T>& plan) {
  const Roots roots(2 * plan.core);
  plan.chirp.reserve(plan.core);
  std::vector<Complex<T>> mirrored(plan.smooth);
  for (int64_t k = 0, square = 0; k < plan.core; ++k) {
    plan.chirp.push_back(roots.at<T>(square));
    mirrored[k] = mirrored[k == 0 ? 0 : plan.smooth - k] = conjugate(plan.chirp.back());
    square += 2 * k + 1;
    if (square >= 2 * plan.core) square -= 2 * plan.core;
  }
  plan.filter.resize(plan.smooth);
  const Layout<T> dense = Layout<T>::dense(plan.smooth);
  Layout<T> shrunk = dense;
  shrunk.real_factor = shrunk.imag_factor = T{1} / static_cast<T>(plan.smooth);
  const Lines<T> line{Input::kComplexNumbers, bytes_of(mirrored.data()),
                      bytes_of(plan.filter.data()), dense, shrunk};
  transform_lines(Plan<T>(plan.smooth, false, plan.is_split), line);
}

template <class T>
size_t bytes_in(const Plan<T>& plan) {
  return (plan.halves.size() + plan.chirp.size() + plan.filter.size()) * sizeof(Complex<T>);
}

}  // namespace

Roots::Roots(int64_t order)
    : shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(order))) / 2) {
  const auto entry = [order](int64_t power) -> Entry {
    const Complex<long double> root = root_of_unity(power, order);
    return {root, {static_cast<double>(root.real), static_cast<double>(root.imag)}};
  };
  const int64_t step = int64_t{1} << shift_;
  for (int64_t power = 0; power < order; power += step) high_.push_back(entry(power));
  for (int64_t power = 0; power < step; ++power) low_.push_back(entry(power));
}

template <class T>
Plan<T>::Plan(int64_t whole, bool real, bool split)
    : length(whole),
      is_real(real),
      is_split(split),
      core(real && whole % 2 == 0 ? whole / 2 : whole),
      smooth(smooth_length(core)),
      roots(smooth) {
  if (is_split) {
    columns = passes_of<T>(middle_divisor(smooth), roots, smooth);
    twist.resize(columns.length * 2 * kGroup);
    for (int64_t k = 0; k < columns.length; ++k) {
      for (int64_t j = 0; j < kGroup; ++j) {
        const Complex<T> root = roots.at<T>(k * j % smooth);
        twist[2 * k * kGroup + j] = root.real;
        twist[(2 * k + 1) * kGroup + j] = root.imag;
      }
    }
  }
  rows = passes_of<T>(smooth / columns.length, roots, smooth);
  if (is_packed()) {
    const Roots finer(length);
    halves.reserve(core / 2 + 1);
    for (int64_t k = 0; k <= core / 2; ++k) halves.push_back(finer.at<T>(k));
  }
  if (is_convolution()) add_convolution(*this);
}

template <class T>
std::shared_ptr<const Plan<T>> plan_for(int64_t length, bool is_real, int64_t lines) {
  // No lock, since a process may fork at any time. The last one used comes first.
  static const PerThread<std::vector<std::shared_ptr<const Plan<T>>>> plans;
  auto& kept = plans.get();
  const int64_t core = is_real && length % 2 == 0 ? length / 2 : length;
  const bool is_split = core > kLongestWhole || (core >= kShortestSplit && lines < kGroup / 2);
  const auto found = std::ranges::find_if(kept, [&](const auto& plan) {
    return plan->length == length && plan->is_real == is_real && plan->is_split == is_split;
  });
  if (found != kept.end()) {
    std::rotate(kept.begin(), found, found + 1);
    return kept.front();
  }
  auto plan = std::make_shared<const Plan<T>>(length, is_real, is_split);
  kept.insert(kept.begin(), plan);
  size_t count = 0;
  size_t bytes = 0;
  std::erase_if(kept, [&](const auto& other) {
    if (count == kKeptPlans || bytes + bytes_in(*other) > kKeptBytes) return true;
    ++count;
    bytes += bytes_in(*other);
    return false;
  });
  return plan;
}

template std::shared_ptr<const Plan<float>> plan_for(int64_t, bool, int64_t);
template std::shared_ptr<const Plan<double>> plan_for(int64_t, bool, int64_t);

}  // namespace lamina::fourier
