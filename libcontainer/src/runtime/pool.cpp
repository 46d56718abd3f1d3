// The thread pool.
//
// It serves one job at a time. The caller publishes the job and starts on it at once; workers that
// arrive in time join in. So a caller never waits for a worker to wake or to be scheduled, only for
// a task that one has begun. A caller that finds the pool taken, by another thread or by the job it
// is part of, works alone until the pool is free.
//
// The caller alone asks its interrupt check: after each of its tasks, and while it waits for the
// workers. Their checks only tell them what it has heard.
//
// There are no locks, only atomics and futexes, so the child of a fork has nothing to recover: it
// forgets its parent's workers and starts its own when it needs them.
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <memory>

#include "lamina/interrupt.hpp"
#include "lamina/runtime.h"
#include "lamina/support/guard.hpp"
#include "lamina/support/prefetch.hpp"
#include "runtime/environment.hpp"
#include "runtime/interrupt.hpp"

namespace lamina {
namespace {

// Times are in nanoseconds.
/// The least work for each thread that repays waking a worker, or calling on one that is spinning.
constexpr int64_t kShareAsleep = 50'000;
constexpr int64_t kShareAwake = 3'750;
/// How long a thread with nothing to do spins before it sleeps.
constexpr int64_t kSpinTime = 100'000;
/// How long a worker spins before it offers its processor to others, which can take a microsecond.
constexpr int64_t kEagerTime = 10'000;
/// Shorter tasks are claimed several at a time, since each claim moves a cache line.
constexpr int64_t kClaimTime = 2'000;
/// How long to do without a thread that the system refused.
constexpr int64_t kRetryTime = 1'000'000'000;
/// How long a caller that has an interrupt check sleeps at a time.
constexpr timespec kNap{0, 10'000'000};

constexpr size_t kCacheLine = 64;
/// A task's context, and the closures in the same frame that it points to, lie within these bytes.
constexpr int64_t kContextBegin = -128;
constexpr int64_t kContextEnd = 256;

int64_t first_limit() noexcept {
  if (const auto given = threads_from_environment()) return *given;
  return std::min<int64_t>(usable_processors(), LAM_MAX_THREADS);
}
constinit Setting<first_limit> default_limit;

int64_t initial_limit() noexcept { return default_limit.get(); }
constinit Setting<initial_limit> thread_limit;

/// How many forks lie behind this process. A task that forks returns in the child too.
/// Every task reads it, so it shares its cache line with nothing.
constinit struct alignas(kCacheLine) : std::atomic<uint32_t> {
} generation{};

int64_t now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// Spins for about so long, or until `done()`.
bool poll(const auto& done, int microseconds = 1) noexcept {
  for (int i = 0; i < 32 * microseconds; ++i) {
    if (done()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
  return false;
}

/// Sleeps if `word` still holds `value`. May return early.
void sleep_on(std::atomic<uint32_t>& word, uint32_t value,
              const timespec* most = nullptr) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, most, nullptr, 0);
}

void wake(std::atomic<uint32_t>& word, int32_t threads) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

lam_error* run_task(lam_task task, void* context, int64_t index) noexcept {
  try {
    return task(context, index);
  } catch (...) {
    return current_error();
  }
}

/// The tasks of one call, in a run for each thread. A thread starts on its own, so that from call
/// to call it meets the data that its caches hold, and then helps with the others. All tasks before
/// a failed one still run, unless the caller is interrupted.
class Job {
 public:
  Job(lam_task task, void* context, int64_t first, int64_t count, int64_t grain,
      int32_t threads) noexcept
      : task_(task),
        context_(context),
        grain_(grain),
        first_(first),
        run_count_(std::min(threads, kMostRuns)),
        end_(count) {
    for (int32_t i = 0; i < run_count_; ++i) {
      const int64_t end = first + (count - first) / (run_count_ - i);
      std::construct_at(&runs_[i], i == 0 ? std::min(first + grain, end) : first, end);
      first = end;
    }
  }

  /// Runs tasks until none is left. The caller is thread 0. False in the child of a task that
  /// forked.
  bool work(int32_t thread, const void* gate) noexcept {
    if (thread == 0 && !work_on(first_, runs_[0].end, true)) return false;
    if (!work_on(runs_[thread % run_count_], thread == 0)) return false;
    prefetch_to_read(gate, 0, 1);
    for (int32_t i = 1; i < run_count_; ++i) {
      if (!work_on(runs_[(thread + i) % run_count_], thread == 0)) return false;
    }
    return true;
  }

  /// For a worker that is about to enter a job, which may have ended.
  static void prefetch_for(int32_t thread, const Job* job, const void* context) noexcept {
    prefetch_to_read(job, 0, 2 * kCacheLine);  // with the caller's run
    prefetch_to_write(job, (1 + thread) * kCacheLine, (1 + thread) * kCacheLine + 1);
    prefetch_to_read(context, kContextBegin, kContextEnd);
  }
  /// For the caller, whose stack will soon grow over all that the workers have read.
  void reclaim() const noexcept {
    prefetch_to_write(this, 0, (1 + run_count_) * kCacheLine);
    prefetch_to_write(context_, kContextBegin, kContextEnd);
  }

  /// Whether the caller has an interrupt check.
  bool is_watched() const noexcept { return is_watched_; }
  /// For the caller. If it is to stop, no more tasks start. False in the child of a check that
  /// forked.
  bool ask_check() noexcept {
    return !is_watched_ || is_interrupted() || conclude(kInterrupted, lam_interrupt_poll());
  }
  lam_interrupt workers_check() noexcept {
    const lam_interrupt_check goes_on = [](void* job) -> lam_bool {
      return static_cast<Job*>(job)->is_interrupted() ? 0 : 1;
    };
    return {is_watched_ ? goes_on : nullptr, this, 0};
  }

  /// For the caller, once the workers have left.
  lam_error* error() const noexcept { return error_; }

 private:
  static constexpr int32_t kMostRuns = 64;
  /// As an index that failed, it comes before all tasks.
  static constexpr int64_t kInterrupted = -1;

  struct alignas(kCacheLine) Run {
    Run(int64_t first, int64_t last) noexcept : next(first), end(last) {}

    std::atomic<int64_t> next;
    int64_t end;
  };

  bool is_interrupted() const noexcept {
    return end_.load(std::memory_order_relaxed) == kInterrupted;
  }

  bool work_on(Run& run, bool is_caller) noexcept {
    const auto is_left = [&](int64_t index) {
      return index >= 0 && index < std::min(run.end, end_.load(std::memory_order_relaxed));
    };
    while (is_left(run.next.load(std::memory_order_relaxed))) {
      const int64_t first = run.next.fetch_add(grain_, std::memory_order_relaxed);
      if (is_left(first) && !work_on(first, run.end, is_caller)) return false;
    }
    return true;
  }

  /// The tasks of one claim.
  bool work_on(int64_t first, int64_t run_end, bool is_caller) noexcept {
    for (int64_t i = 0; i < grain_; ++i) {
      if (first >= std::min(run_end, end_.load(std::memory_order_relaxed)) - i) break;
      if (!conclude(first + i, run_task(task_, context_, first + i))) return false;
      if (is_caller && !ask_check()) return false;
    }
    return true;
  }

  /// Takes over what a callback returned. False in the child if that forked.
  bool conclude(int64_t index, lam_error* error) noexcept {
    if (generation.load(std::memory_order_relaxed) != generation_) {
      lam_error_release(error);
      return false;
    }
    if (error != nullptr) record(index, error);
    return true;
  }

  void record(int64_t index, lam_error* error) noexcept {
    while (recording_.exchange(true, std::memory_order_acquire)) sched_yield();
    if (index < end_.load(std::memory_order_relaxed)) {
      end_.store(index, std::memory_order_relaxed);
      std::swap(error, error_);
    }
    recording_.store(false, std::memory_order_release);
    lam_error_release(error);
  }

  const lam_task task_;
  void* const context_;
  const int64_t grain_;
  const int64_t first_;  // the caller has claimed the tasks from here on in advance
  const int32_t run_count_;
  const uint32_t generation_ = generation.load(std::memory_order_relaxed);
  const bool is_watched_ = has_interrupt_check();
  std::atomic<int64_t> end_;  // the count, or the lowest index that failed
  std::atomic<bool> recording_ = false;
  lam_error* error_ = nullptr;
  union {
    Run runs_[kMostRuns];  // only those in use are constructed
  };
};

class Pool {
 public:
  /// Whoever succeeds is the only caller of `run` or `stop` until it returns.
  bool try_take() noexcept {
    return !taken_.load(std::memory_order_relaxed) &&
           !taken_.exchange(true, std::memory_order_acquire);
  }

  /// Runs the tasks from `first` up to `count`, which cost `cost` together.
  lam_error* run(lam_task task, void* context, int64_t first, int64_t count,
                 int64_t cost) noexcept {
    const int64_t tasks = count - first;
    const int64_t start = now();
    const int32_t helpers = recruit(tasks, cost, start);
    const int64_t claims = std::max<int64_t>(cost / kClaimTime, int64_t{8} * (helpers + 1));
    Job job(task, context, first, count, std::max<int64_t>(tasks / claims, 1), helpers + 1);
    if (helpers > 0) open(job, context, helpers);
    if (!job.work(0, &gate_) || (helpers > 0 && !close(job))) {
      return guard([] {
        fail(LAM_ERROR_UNSUPPORTED, "a task forked, and the child lacks the other threads' work");
      });
    }
    job.reclaim();
    last_end_ = cost < kEagerTime * 2 ? start + cost : now();  // the clock would slow a short job
    taken_.store(false, std::memory_order_release);
    return job.error();
  }

  /// Ends the workers. The pool stays taken, so later calls work alone.
  void stop() noexcept {
    stopping_.store(true);
    epoch_.fetch_add(1);
    if (started_ > 0) wake(epoch_, started_);
    for (int32_t i = 0; i < started_; ++i) pthread_join(threads_[i], nullptr);
  }

 private:
  // The gate holds the number of workers inside the job, the seats still free, and a flag.
  static constexpr uint32_t kInside = 1;
  static constexpr uint32_t kSeat = 1U << 12;
  static constexpr uint32_t kCallerAsleep = 1U << 24;
  static constexpr uint32_t kInsideMask = kSeat - kInside;
  static constexpr uint32_t kSeatMask = kCallerAsleep - kSeat;
  static_assert(LAM_MAX_THREADS <= kInsideMask);

  /// How many workers a job should have, after starting any that are lacking.
  int32_t recruit(int64_t tasks, int64_t cost, int64_t time) noexcept {
    // Calls that follow each other within a worker's spin count as one long call: together they
    // repay one waking, after which the workers stay awake.
    if (time - last_end_ > kSpinTime) streak_ = 0;
    const int64_t share = streak_ >= 2 * kShareAsleep ? kShareAwake : kShareAsleep;
    streak_ += std::min(cost, 2 * kShareAsleep);

    const int64_t wanted = std::min({thread_limit.get(), tasks, cost / share}) - 1;
    if (started_ < wanted && time >= next_start_) {
      start(wanted);
      if (started_ < wanted) next_start_ = time + kRetryTime;
    }
    return static_cast<int32_t>(std::clamp<int64_t>(wanted, 0, started_));
  }

  void start(int64_t workers) noexcept {
    // Signals are for the host's threads. Faults stay open, as blocking them skips its handlers.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
      sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const auto entry = [](void* pool) -> void* {
      pthread_setname_np(pthread_self(), "lamina");
      static_cast<Pool*>(pool)->serve();
      return nullptr;
    };
    while (started_ < workers && pthread_create(&threads_[started_], nullptr, entry, this) == 0) {
      ++started_;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void open(Job& job, const void* context, int32_t helpers) noexcept {
    job_.store(&job, std::memory_order_relaxed);
    context_.store(context, std::memory_order_relaxed);
    gate_.store(static_cast<uint32_t>(helpers) * kSeat, std::memory_order_release);
    // A fence would make the caller wait for this line. See `rest` for what takes its place.
    epoch_.store(++published_, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const int32_t awake = started_ - sleepers_.load(std::memory_order_relaxed);
    if (awake < helpers) wake(epoch_, helpers - awake);
  }

  /// Admits no more workers, and waits for those inside. False in the child of a fork.
  bool close(Job& job) noexcept {
    if ((gate_.load(std::memory_order_relaxed) & kSeatMask) != 0) {
      gate_.fetch_and(~kSeatMask, std::memory_order_acq_rel);
    }
    const auto empty = [&] { return gate_.load(std::memory_order_acquire) == 0; };
    if (empty()) return true;
    for (const int64_t deadline = now() + kSpinTime; now() < deadline;) {
      if (poll(empty)) return true;
    }
    uint32_t gate = 0;
    while (((gate = gate_.fetch_or(kCallerAsleep, std::memory_order_acq_rel)) & kInsideMask) != 0) {
      if (!job.ask_check()) return false;
      sleep_on(gate_, gate | kCallerAsleep, job.is_watched() ? &kNap : nullptr);
    }
    return true;
  }

  void serve() noexcept {
    const int32_t thread = ++arrived_;
    int64_t deadline = now() + kSpinTime;
    while (true) {
      const uint32_t epoch = epoch_.load();
      if (stopping_.load()) return;
      if (enter(thread)) {
        Job& job = *job_.load(std::memory_order_relaxed);
        if (const InterruptScope scope(job.workers_check()); !job.work(thread, &gate_)) return;
        leave();
        deadline = now() + kSpinTime;
      }
      // Jobs that have no seat for this worker do not keep it awake.
      if (!spin(epoch, deadline)) {
        rest(epoch);
        deadline = now() + kSpinTime;
      }
    }
  }

  /// Sleeps until there is a new job. A caller that did not see this sleeper had already stored its
  /// epoch, and the polling gives that the time to arrive. If it took longer still, the caller
  /// would only do one job alone.
  void rest(uint32_t epoch) noexcept {
    sleepers_.fetch_add(1);
    const auto is_new = [&] { return epoch_.load(std::memory_order_relaxed) != epoch; };
    if (!poll(is_new, 2)) sleep_on(epoch_, epoch);
    sleepers_.fetch_sub(1);
  }

  /// Whether a new job came before the deadline.
  bool spin(uint32_t epoch, int64_t deadline) noexcept {
    for (int64_t time = now(); time < deadline; time = now()) {
      if (poll([&] { return epoch_.load(std::memory_order_relaxed) != epoch; })) return true;
      // The caller, or another process, may be waiting for this processor.
      if (time > deadline - kSpinTime + kEagerTime) sched_yield();
    }
    return false;
  }

  bool enter(int32_t thread) noexcept {
    uint32_t gate = gate_.load(std::memory_order_relaxed);
    while ((gate & kSeatMask) != 0) {
      Job::prefetch_for(thread, job_.load(std::memory_order_relaxed),
                        context_.load(std::memory_order_relaxed));
      if (gate_.compare_exchange_weak(gate, gate - kSeat + kInside, std::memory_order_acquire)) {
        return true;
      }
    }
    return false;
  }

  void leave() noexcept {
    if (gate_.fetch_sub(kInside, std::memory_order_release) == (kCallerAsleep | kInside)) {
      wake(gate_, 1);
    }
  }

  // What workers watch.
  alignas(kCacheLine) std::atomic<uint32_t> epoch_ = 0;  // changes with each job
  std::atomic<uint32_t> gate_ = 0;
  std::atomic<int32_t> sleepers_ = 0;
  std::atomic<int32_t> arrived_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<Job*> job_ = nullptr;
  std::atomic<const void*> context_ = nullptr;

  // What belongs to the thread that has taken the pool.
  alignas(kCacheLine) std::atomic<bool> taken_ = false;
  int32_t started_ = 0;
  uint32_t published_ = 0;  // the epoch
  int64_t next_start_ = 0;
  int64_t last_end_ = 0;
  int64_t streak_ = 0;
  pthread_t threads_[LAM_MAX_THREADS] = {};
};

constinit Pool pool;

const struct PoolLifetime {
  PoolLifetime() noexcept {
    pthread_atfork(nullptr, nullptr, [] {
      generation.fetch_add(1, std::memory_order_relaxed);
      std::construct_at(&pool);
    });
  }
  /// If a job is running at exit, its workers are left to end with the process.
  ~PoolLifetime() {
    if (pool.try_take()) pool.stop();
  }
} kPoolLifetime;

}  // namespace
}  // namespace lamina

using namespace lamina;

int32_t lam_thread_limit() { return static_cast<int32_t>(thread_limit.get()); }

lam_error* lam_set_thread_limit(int32_t limit) {
  return guard([&] {
    if (limit < 0 || limit > LAM_MAX_THREADS) {
      fail(LAM_ERROR_VALUE, "a thread limit of {} is not between 0 and {}", limit,
           int{LAM_MAX_THREADS});
    }
    thread_limit.set(limit == 0 ? default_limit.get() : limit);
  });
}

lam_error* lam_parallel_for(int64_t count, int64_t nanoseconds, lam_task task, void* context) {
  if (task == nullptr || count < 0) {
    return guard([&] {
      required_handle(task, "task");
      fail(LAM_ERROR_VALUE, "the count of tasks is negative: {}", count);
    });
  }
  const bool worth_sharing = nanoseconds >= 2 * kShareAwake && thread_limit.get() > 1;
  for (int64_t index = 0; index < count; ++index) {
    if (worth_sharing && count - index > 1 && pool.try_take()) {
      return pool.run(task, context, index, count, nanoseconds - nanoseconds / count * index);
    }
    if (lam_error* error = index > 0 ? lam_interrupt_poll() : nullptr) return error;
    if (lam_error* error = run_task(task, context, index)) return error;
  }
  return nullptr;
}
