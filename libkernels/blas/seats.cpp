#include "seats.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string_view>

/// Takes the place of what OpenBLAS runs before a fork and at exit. A fork that began while
/// OpenBLAS was loading would run that ahead of any handler of ours, and end its threads under the
/// first call.
extern "C" [[gnu::visibility("default")]] int blas_thread_shutdown_() { return 0; }

namespace lamina::blas {
namespace {

/// OpenBLAS has two buffers for each thread that it was built for, and its own threads keep one
/// each. Past that it prints, or ends the process. A serial build may have no locks at all.
int32_t seat_count() {
  constexpr std::string_view kKey = "MAX_THREADS=";
  const std::string_view config = openblas_get_config();
  int32_t count = 1;
  if (const size_t at = config.find(kKey); at != std::string_view::npos) {
    std::from_chars(config.data() + at + kKey.size(), config.data() + config.size(), count);
  }
  return std::max(count, 1);
}

class Seats {
 public:
  void enter(int32_t threads) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closers_ == 0 && inside_ < capacity_; });
    if (inside_++ == 0) hosts_threads_ = openblas_get_num_threads();
    if (threads == 1) {
      ++alone_;
    } else {
      wanted_threads_ = threads;
    }
    set_threads();
  }

  void leave(int32_t threads) {
    const std::lock_guard lock(mutex_);
    --inside_;
    if (threads == 1) --alone_;
    set_threads();
    changed_.notify_all();
  }

  /// Waits for those inside, and admits nobody until `open`.
  void close() {
    std::unique_lock lock(mutex_);
    ++closers_;
    changed_.wait(lock, [&] { return inside_ == 0; });
  }

  void open() {
    const std::lock_guard lock(mutex_);
    --closers_;
    changed_.notify_all();
  }

 private:
  /// Callers that want one thread are mostly Lamina's workers, which fill the cores already. The
  /// host may use this very OpenBLAS too, so it gets its own setting back.
  void set_threads() const {
    const int threads = inside_ == 0 ? hosts_threads_ : alone_ > 0 ? 1 : wanted_threads_;
    if (threads != openblas_get_num_threads()) openblas_set_num_threads(threads);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int32_t capacity_ = seat_count();
  int32_t closers_ = 0;
  int32_t inside_ = 0;
  int32_t alone_ = 0;  // those inside that want one thread
  int wanted_threads_ = 1;
  int hosts_threads_ = 1;
};

/// Never destroyed, since threads may outlive main.
union Lasting {
  Lasting() : seats() {}
  ~Lasting() {}
  Seats seats;
} lasting;

/// OpenBLAS's own. A build without threads lacks it.
const auto kEndThreads = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "blas_thread_shutdown_"));

/// An OpenBLAS that the host had loaded stops its threads before a fork. This handler is registered
/// later, so it runs first.
const int kForkHandlers =
    pthread_atfork(before_fork, [] { after_fork(false); }, [] { after_fork(true); });

/// At exit, this runs just before OpenBLAS unmaps its buffers.
[[gnu::destructor]] void close_for_good() { before_fork(); }

}  // namespace

void enter(int32_t threads) noexcept { lasting.seats.enter(threads); }
void leave(int32_t threads) noexcept { lasting.seats.leave(threads); }

void before_fork() noexcept {
  lasting.seats.close();
  if (kEndThreads != nullptr) kEndThreads();
}

void after_fork(bool in_child) noexcept {
  if (in_child) {
    std::construct_at(&lasting.seats);
  } else {
    lasting.seats.open();
  }
}

}  // namespace lamina::blas
