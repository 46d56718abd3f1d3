// Memory, streams, several devices, exchange and users' kernels. The test plays another CUDA
// library, through the driver's own interface.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "device/agree.hpp"
#include "emulator/emulator.h"
#include "lamina/dlpack_structs.h"
#include "lamina/exchange.hpp"
#include "lamina/kernel.hpp"
#include "lamina/values.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

void* from_driver(const char* name) {
  return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}
#define TEXT_OF(name) #name
#define FIND(name) reinterpret_cast<decltype(&(name))>(from_driver(TEXT_OF(name)))
#define DRIVER(name, ...) REQUIRE(FIND(name)(__VA_ARGS__) == CUDA_SUCCESS)

/// Another library's hold on cuda:0, and its stream.
struct Foreign {
  Foreign() {
    gpu().synchronize();
    CUcontext context = nullptr;
    DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    DRIVER(cuCtxPushCurrent, context);
    DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  }
  Foreign(const Foreign&) = delete;
  Foreign& operator=(const Foreign&) = delete;
  ~Foreign() {
    CUcontext context = nullptr;
    FIND(cuStreamDestroy)(stream);
    FIND(cuCtxPopCurrent)(&context);
  }

  CUstream stream = nullptr;
};

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

Array counting(int64_t count, Device device = gpu()) {
  return call("arange", {count}, {{"device", device.name()}});
}

}  // namespace

TEST_CASE("devices are found by name") {
  CHECK(Device("cuda") == gpu());
  CHECK(Device::gpus().at(0) == gpu());
  CHECK(!Device("cpu"));
  CHECK(Device("cuda:managed").processor() == gpu());
  CHECK(Device("cuda:0:managed").memory() == LAM_MEMORY_MANAGED);
  CHECK(!Device("cuda:pinned").processor());
  CHECK(std::string(gpu().description()).find("compute capability") != std::string::npos);
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda0", "cuda:1:pinned"}) {
    CHECK_FAILS(Device(name), VALUE, "not the name of a device");
  }
  CHECK_FAILS(Device("cuda:999"), DEVICE, "cannot use cuda:999: the last GPU is");
}

TEST_CASE("pinned and managed memory are the host's too") {
  const Array pinned = counting(5, Device("cuda:pinned"));
  CHECK(pinned.device() == Device("cuda:pinned"));
  CHECK(static_cast<int64_t*>(pinned.data())[4] == 4);
  CHECK(!call("add", {pinned, array("[1, 1, 1, 1, 1]")}).device());
  const Array there = pinned.to_device(gpu());
  pinned[0] = 9;
  CHECK(text(there.to_device(pinned.device())) == "[0, 1, 2, 3, 4]");

  const Array managed = counting(5, Device("cuda:managed"));
  CHECK(call("add", {managed, there}).device() == gpu());
  call("multiply", {managed, there}, {{"out", managed}});
  gpu().synchronize();
  CHECK(static_cast<int64_t*>(managed.data())[4] == 16);
  for (const Array& located : {pinned, there, managed}) {
    const lam_device* found = nullptr;
    check(lam_device_locate("cuda", 4, located.data(), &found));
    CHECK(found == located.device().get());
  }
  const lam_device* found = nullptr;
  CHECK_FAILS(check(lam_device_locate("cuda", 4, &found, &found)), VALUE,
              "no memory that CUDA knows");
}

TEST_CASE("the pool reuses memory without waiting, and gives it back") {
  const Array x = counting(20000);
  call("negative", {x});
  gpu().trim();
  const lam_device_usage before = gpu().usage();
  const int64_t waits = emulated("synchronizations");
  for (int i = 0; i < 20; ++i) call("negative", {x});
  if (is_emulated()) CHECK(emulated("synchronizations") <= waits + 2);  // those of the counter
  CHECK(gpu().usage().in_use == before.in_use);
  {
    const Block large = Block::allocate(gpu(), 256 << 20);
    CHECK(gpu().usage().in_use == before.in_use + large.size());
  }
  gpu().synchronize();
  CHECK(gpu().usage().reserved >= 256 << 20);
  gpu().trim();
  CHECK(gpu().usage().reserved < 128 << 20);
}

TEST_CASE("running out of memory is an error that a binding can act on") {
  lam_block* block = nullptr;
  lam_error* const error = lam_block_new_on(gpu().get(), int64_t{1} << 45, 0, &block);
  CHECK(lam_error_kind(error) == LAM_ERROR_MEMORY);
  CHECK(lam_error_code(error) == LAM_CODE_DEVICE_MEMORY);
  CHECK(std::string(lam_error_message(error))
            .starts_with("cuda:0 has no room for 35184372088832 bytes"));
  lam_error_release(error);
  CHECK_THROWS_AS(counting(int64_t{1} << 42), DeviceMemoryError);
  CHECK(text(counting(2)) == "[0, 1]");
}

TEST_CASE("a failed call of the driver is an error, and loses nothing") {
  if (!is_emulated()) return;
  const Array x = array("[[3, null], [1], []]").to_device(gpu());
  const auto work = [&] { return text(eval("sort(x, 0) + sum(x, axis=1)[:, None]", {{"x", x}})); };
  const std::string expected = work();
  const int64_t live = emulated("live_allocations");
  for (const char* name : {"cuMemAllocFromPoolAsync", "cuLaunchKernel", "cuMemcpyHtoDAsync",
                           "cuMemcpyDtoHAsync", "cuMemsetD8Async", "cuCtxPushCurrent"}) {
    INFO(name);
    int nth = 1;
    for (std::string result; result != expected; ++nth) {
      FIND(emulator_inject_failure)(name, nth, 1, CUDA_ERROR_UNKNOWN);
      const std::string message = message_of([&] { result = work(); });
      FIND(emulator_inject_failure)(name, 0, 0, 0);
      REQUIRE((result == expected || message.find("CUDA_ERROR_UNKNOWN") != std::string::npos));
    }
    CHECK(nth > 2);
    CHECK(emulated("live_allocations") == live);
  }
}

TEST_CASE("a user's memory is wrapped, and kept until the work on it has ended") {
  const Foreign foreign;
  CUdeviceptr memory = 0;
  DRIVER(cuMemAlloc, &memory, 4000);
  DRIVER(cuMemsetD32Async, memory, 3, 1000, foreign.stream);
  gpu().run_after(foreign.stream);
  bool is_released = false;
  const auto release = [](void* flag) { *static_cast<bool*>(flag) = true; };
  Array sum;
  {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const Block block = Block::from(lam_block_wrap_on, gpu().get(), reinterpret_cast<void*>(memory),
                                    4000, 0U, +release, &is_released);
    sum = call("sum", {Array::wrap(Type("1000 * int32"), block)});
  }
  CHECK(!is_released);
  gpu().synchronize();
  CHECK(is_released);
  DRIVER(cuMemFree, memory);
  CHECK(text(sum) == "3000");
}

TEST_CASE("DLPack shares a device's memory both ways, in the order of the streams") {
  const Foreign foreign;
  auto options = default_options<lam_dlpack_export_options>();
  options.stream = reinterpret_cast<intptr_t>(foreign.stream);
  DLManagedTensorVersioned* tensor = nullptr;
  check(lam_array_to_dlpack(counting(100).get(), &options, &tensor));
  CHECK(tensor->dl_tensor.device.device_type == kDLCUDA);
  int64_t seen[100] = {};
  DRIVER(cuMemcpyDtoHAsync, seen, address_of(tensor->dl_tensor.data), sizeof seen, foreign.stream);
  tensor->deleter(tensor);
  call("zeros", {100}, {{"device", "cuda"}});  // which may take the same memory
  DRIVER(cuStreamSynchronize, foreign.stream);
  CHECK(seen[99] == 99);

  const Array grid = counting(6).reshape({2, 3}).transpose();
  check(lam_array_to_dlpack(grid.get(), nullptr, &tensor));
  const Array back = Array::from(lam_array_from_dlpack, tensor);
  CHECK(back.data() == grid.data());
  CHECK(difference(back, grid) == "");
  CHECK_FAILS(
      check(lam_array_to_dlpack(array("[1, null]").to_device(gpu()).get(), nullptr, &tensor)),
      VALUE, "there is 1");
}

TEST_CASE("events time the queued work") {
  const Timestamp start(gpu());
  counting(50000);
  CHECK(Timestamp(gpu()).seconds_since(start) > 0);
  CHECK_FAILS(Timestamp(Device()).seconds_since(start), VALUE, "of cuda:0 and of cpu");
}

TEST_CASE("each device works on its own arrays") {
  if (Device::gpus().size() < 2) return;
  const Device second("cuda:1");
  const Array x = array("[[1, null], [2, 3, 4]]").to_device(gpu());
  const Array y = call("add", {x, 1}).to_device(second);
  CHECK(call("sum", {y}, {{"axis", 1}}).device() == second);
  CHECK(text(eval("len(y), sum(y * 2)", {{"y", y}})) == "(2, 28)");
  CHECK_FAILS(call("add", {x, y}), VALUE, "on cuda:0 and on cuda:1");
  x.assign(y);
  CHECK(text(x) == "[[2, null], [3, 4, 5]]");
}

TEST_CASE("threads share a device, and may release arrays anywhere") {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int64_t count = 100; count < 104; ++count) {
    threads.emplace_back([&right, count] {
      for (int i = 0; i < 10; ++i) {
        const Array x = counting(count, {}).to_device(gpu());
        if (call("sum", {x}).as<int64_t>() == count * (count - 1) / 2) ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 40);
}

TEST_CASE("a forked child gets an error, and can still free") {
  Array x = counting(4);
  const pid_t child = fork();
  if (child == 0) {
    const bool is_refused =
        unless_fails([&] { call("sum", {x}); }, LAM_ERROR_DEVICE, "forked").empty();
    x = Array();
    _exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(text(call("sum", {x})) == "6");
}

TEST_CASE("a user's source is lifted and fused, and a launcher is given the device") {
  lam_table* table = nullptr;
  check(lam_table_new(LAM_TABLE_BUILTINS, &table));
  const std::unique_ptr<lam_table, Releaser<lam_table_release>> owner(table);
  const auto add = [&](const char* name, const char* signature, const char* source,
                       lam_launcher launcher = nullptr) {
    auto kernel = default_options<lam_kernel>();
    kernel.name = name;
    kernel.signature = signature;
    kernel.backend = "cuda";
    kernel.source = source;
    kernel.launcher = launcher;
    check(lam_table_add_kernel(table, &kernel));
  };
  add("mix", "... * float64, ... * int32 -> ... * float32",
      "__device__ double element(double x, long long n) { return fma(x, 2.0, (double)n); }");
  add("split", "... * float64 -> ... * float64, ... * int32",
      "__device__ void element(double x, double& f, int& e) { f = frexp(x, &e); }");
  add("broken", "... * float64 -> ... * float64",
      "__device__ double element(double x) {\n  return y;\n}");
  add("head", "C[... * N * int64] -> ... * int64", nullptr,
      [](void*, const lam_core_operand* operands, int64_t count,
         const lam_device* device) -> lam_error* {
        for (int64_t i = 0; i < count; ++i) {
          FIND(cuMemcpyDtoDAsync)(address_of(operands[1].data) + i * operands[1].step,
                                  address_of(operands[0].data) + i * operands[0].step, 8,
                                  static_cast<CUstream>(lam_device_stream(device)));
        }
        return nullptr;
      });
  auto options = default_options<lam_eval_options>();
  options.table = table;
  const Array v = array("[[1.5, null], [], [12]]").to_device(gpu());
  const Array m = counting(6).reshape({2, 3});
  const auto run = [&](const char* expression) {
    return text(eval(expression, {{"v", v}, {"m", m}}, &options));
  };

  const int64_t before = emulated("launches");
  CHECK(run("mix(v + 1, 10) * 2") == "[[30.0, null], [], [72.0]]");
  if (is_emulated()) CHECK(emulated("launches") == before + 1);
  CHECK(run("split(v)[1]") == "[[1, null], [], [4]]");
  CHECK(run("head(m.T)") == "[0, 1, 2]");
  CHECK_FAILS(run("broken(v)"), DEVICE, "broken(2): error: identifier \"y\" is undefined");
  CHECK_FAILS(run("mix([1.0], 2)"), UNSUPPORTED, "runs only on cuda");
  const lam_function* mix = nullptr;
  check(lam_table_find(table, "mix", 3, &mix));
  CHECK(std::string(lam_function_device(mix, 0)) == "cuda");
  CHECK(lam_function_device(mix, 1) == nullptr);
}

TEST_CASE("a kernel in C++ takes source or a launcher") {
  const FunctionTable table = FunctionTable::make();
  const Function twice =
      table.add_element("twice", [](double x) { return 2 * x; },
                        {.source = "__device__ double element(double x) { return 2 * x; }"});
  const Array v = array("[1.5, null]");
  CHECK(text(twice({v})) == "[3.0, null]");
  CHECK(text(twice({v.to_device(gpu())})) == "[3.0, null]");

  const auto fill = [](std::span<const lam_core_operand> operands, int64_t count, Device device) {
    if (operands[0].shape[0] == 2) throw std::runtime_error("two are too few");
    FIND(cuMemsetD8Async)(address_of(operands[1].data), 7, count,
                          static_cast<CUstream>(device.stream()));
  };
  const Function seven = table.add_for_device("seven", "N * int64 -> int8", {.launcher = fill});
  CHECK(text(seven({counting(3)})) == "7");
  CHECK_FAILS(seven({counting(2)}), VALUE, "two are too few");
}
