#include "linalg/blas.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "lamina/interrupt.h"
#include "lamina/runtime.h"
#include "lamina/support/checked.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/module.hpp"

namespace lamina::linalg {
namespace {

constexpr double kFlopsANanosecond = 20;
constexpr double kFlopsWorthPolling = 1e8;

/// OpenBLAS takes two settings only from the environment, as it loads. Its idle threads would spin
/// for many milliseconds on the cores that Lamina's need. And on a processor newer than itself it
/// can fall back to kernels without AVX. So the first load sees defaults after the host's
/// variables.
///
/// `setenv` may free the list that another thread is reading, so they go in a copy. The copy stays
/// the environment afterwards, since other threads may have changed their variables in it.
class OpenBlasDefaults {
 public:
  OpenBlasDefaults() {
    static constinit std::atomic_flag taken;
    if (taken.test()) return;
    add("OPENBLAS_THREAD_TIMEOUT=19");  // 2^19 cycles
    const std::string_view best = lam_simd_available(0);
    if (best == "avx512") add("OPENBLAS_CORETYPE=SkylakeX");
    if (best == "avx2") add("OPENBLAS_CORETYPE=Haswell");
    if (added_.empty()) return;
    auto variables = std::make_unique<std::vector<const char*>>();
    for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
      variables->push_back(*next);
    }
    for (const Variable& variable : added_) variables->push_back(variable.entry);
    variables->push_back(nullptr);
    // Only now, so that a load that lacked memory leaves the defaults to the next.
    if (taken.test_and_set()) {
      added_.clear();
      return;
    }
    static auto* const kept = variables.release();  // never freed
    std::atomic_ref(environ).store(const_cast<char**>(kept->data()));
  }
  OpenBlasDefaults(const OpenBlasDefaults&) = delete;
  OpenBlasDefaults& operator=(const OpenBlasDefaults&) = delete;
  ~OpenBlasDefaults() {
    for (const auto& [name, entry] : added_) {
      // NOLINTNEXTLINE(*-mt-unsafe): it frees nothing, and takes the lock that setenv takes
      if (std::getenv(name.c_str()) == entry + name.size() + 1) unsetenv(name.c_str());
    }
  }

 private:
  struct Variable {
    std::string name;
    const char* entry;
  };

  void add(const char* entry) {
    std::string name(entry, std::strchr(entry, '='));
    // NOLINTNEXTLINE(*-mt-unsafe)
    if (std::getenv(name.c_str()) == nullptr) added_.push_back({std::move(name), entry});
  }

  std::vector<Variable> added_;
};

const blas::Module& load_module() {
  const std::string path = module_path("liblamina-blas.so");
  const OpenBlasDefaults defaults;
  void* const library = open_module(path);
  const void* const symbol = library != nullptr ? dlsym(library, blas::kModuleSymbol) : nullptr;
  if (symbol == nullptr) {
    fail(LAM_ERROR_UNSUPPORTED, "this needs OpenBLAS, which cannot be loaded: {}",
         static_cast<const char*>(dlerror()));  // NOLINT(*-mt-unsafe)
  }
  const auto& module = *static_cast<const blas::Module*>(symbol);
  if (std::string_view(module.version) != lam_version()) {
    fail(LAM_ERROR_UNSUPPORTED, "{} belongs to Lamina {}, not to {}", path, module.version,
         lam_version());
  }
  return module;
}

constinit std::mutex loading;
constinit std::atomic<const blas::Module*> loaded = nullptr;

const blas::Module& loaded_module() {
  if (loaded.load(std::memory_order_acquire) == nullptr) {
    const std::lock_guard lock(loading);
    if (loaded == nullptr) loaded = &load_module();
  }
  return *loaded.load(std::memory_order_acquire);
}

// A fork waits for the load, since its child would take a half-loaded OpenBLAS for a whole one.
void before_fork() {
  loading.lock();
  if (const blas::Module* module = loaded) module->before_fork();
}

template <bool kInChild>
void after_fork() {
  if (const blas::Module* module = loaded) module->after_fork(kInChild);
  loading.unlock();
}

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork(before_fork, after_fork<false>, after_fork<true>);

/// The calling thread's leave to call the routines. It has no interrupt check meanwhile, since one
/// that forked, or waited for a thread that did, would wait for this seat.
class Seat {
 public:
  Seat(const blas::Module& module, int32_t threads) : module_(module), threads_(threads) { take(); }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() { leave(); }

  static void poll() {
    Seat& seat = *current;
    if (seat.interrupt_.check == nullptr) return;
    seat.leave();
    lam_error* const error = lam_interrupt_poll();
    seat.take();
    check(error);
  }

 private:
  void take() noexcept {
    module_.enter(threads_);
    lam_interrupt_swap(&interrupt_);
    current = this;
  }
  void leave() noexcept {
    current = nullptr;
    lam_interrupt_swap(&interrupt_);
    module_.leave(threads_);
  }

  static inline constinit thread_local Seat* current = nullptr;

  const blas::Module& module_;
  int32_t threads_;
  lam_interrupt interrupt_{};
};

}  // namespace

void for_each_blas_run(const MatrixBatch& batch, double flops_each,
                       const std::function<void(const blas::Routines&, int64_t, int64_t)>& body) {
  constexpr double kLeastThreaded = 20'000;  // nanoseconds
  if (batch.count() == 0) return;
  const blas::Module& module = loaded_module();
  const double nanoseconds = 100 + flops_each / kFlopsANanosecond;
  const int32_t limit = lam_thread_limit();
  const bool is_threaded = batch.count() <= limit / 2 && nanoseconds >= kLeastThreaded;
  batch.for_each_run(is_threaded ? 0 : nanoseconds, [&](int64_t first, int64_t count) {
    const Seat seat(module, is_threaded ? limit : 1);
    body(module.routines[loop_position(batch.tag())], first, count);
  });
}

void poll_between_routines() { Seat::poll(); }

void for_each_blas_strip(
    const MatrixBatch& batch, int64_t rows, double flops_a_row,
    const std::function<void(const blas::Routines&, const MatrixTile&)>& body) {
  // Taking a seat costs as much as a few thousand flops.
  const auto least = static_cast<int64_t>(1e5 / std::max(flops_a_row, 1.0));
  const Area strip{round_up(std::max<int64_t>(least, 1), 512), 1};
  const blas::Module& module = loaded_module();
  batch.for_each_tile({rows, 1}, strip, 2 + flops_a_row / kFlopsANanosecond,
                      [&](const MatrixTile& tile) {
                        const Seat seat(module, 1);
                        body(module.routines[loop_position(batch.tag())], tile);
                      });
}

void for_each_lapack_item(const MatrixBatch& batch, double flops_each,
                          const std::function<void(const LapackItem&)>& body) {
  for_each_blas_run(batch, flops_each, [&](const auto& lapack, int64_t first, int64_t count) {
    Scratch scratch;
    for (int64_t position = first; position < first + count; ++position) {
      if (position > first && flops_each > kFlopsWorthPolling) poll_between_routines();
      scratch.rewind();
      body({lapack, batch, position, scratch});
    }
  });
}

Matrix LapackItem::room(int64_t rows, int64_t columns) const {
  return scratch.matrix(rows, columns, size_of(batch.tag()));
}

Matrix LapackItem::copy_of(size_t input) const {
  return scratch.copy(operand(input), size_of(batch.tag()));
}

void LapackItem::store(size_t output, const Matrix& from) const {
  const Matrix to = operand(output);
  copy_matrix(to, from.some_rows(0, to.rows).some_columns(0, to.columns), size_of(batch.tag()));
}

void LapackItem::check(blas::Status status, const char* fault) const {
  switch (status) {
    case blas::Status::kDone: return;
    case blas::Status::kFailed: batch.fail_at(position, fault);
    case blas::Status::kNoMemory: throw std::bad_alloc();
    case blas::Status::kTooLarge:
      fail(LAM_ERROR_VALUE, "the workspace is past LAPACK's limit of 2^31 - 1 elements");
    case blas::Status::kNeedsCare:
    case blas::Status::kRefused: batch.fail_at(position, "has values that LAPACK refuses");
  }
}

blas::Int lapack_extent(int64_t extent) {
  if (extent > std::numeric_limits<blas::Int>::max()) {
    fail(LAM_ERROR_VALUE, "the extent {} is past LAPACK's limit of 2^31 - 1", extent);
  }
  return static_cast<blas::Int>(extent);
}

}  // namespace lamina::linalg
