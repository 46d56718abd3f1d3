#include "engine/turn.hpp"

#include <pthread.h>

#include <memory>
#include <mutex>

namespace lamina {
namespace {

constinit std::mutex mutex;
constinit thread_local int depth = 0;

/// A fork cannot wait for users' code. The thread that had the turn does not exist in the child,
/// unless it is the one that forked.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  if (depth == 0) std::construct_at(&mutex);
});

}  // namespace

bool Turn::is_held() noexcept { return depth > 0; }

void Turn::take() {
  if (depth == 0) mutex.lock();
  ++depth;
  unchecked_.emplace();
}

void Turn::give_up() noexcept {
  if (--depth == 0) mutex.unlock();
}

}  // namespace lamina
