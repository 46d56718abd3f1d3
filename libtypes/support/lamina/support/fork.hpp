// Shared state that the child of a fork can use, whatever other threads were doing. A bare mutex
// may stay locked there for ever, and so may the guard of a function's static.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

namespace lamina {

/// One of these, at namespace scope, makes every fork wait for a mutex. Whoever holds that must run
/// no callback, and take no other mutex of the same library.
template <auto& kMutex>
struct HeldAcrossFork {
  HeldAcrossFork() noexcept {
    const auto unlock = [] { kMutex.unlock(); };
    pthread_atfork([] { kMutex.lock(); }, unlock, unlock);
  }
};

/// An object that is made on first use, and never destroyed since threads may outlive main. Threads
/// that race for it may each make one, and all but the first are dropped.
template <class T>
class Lazy {
 public:
  /// `make()` gives a std::unique_ptr.
  T& get(const auto& make) {
    T* const object = object_.load(std::memory_order_acquire);
    return object != nullptr ? *object : publish(make);
  }

 private:
  [[gnu::cold, gnu::noinline]] T& publish(const auto& make) {
    std::unique_ptr<T> made = make();
    T* first = nullptr;
    return object_.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
  }

  std::atomic<T*> object_ = nullptr;
};

}  // namespace lamina
