#include "files/input.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>

#include "files/descriptor.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files {
namespace {

constexpr int64_t kPiece = int64_t{4} << 20;
/// Of a load's progress; parsing has the rest.
constexpr double kReadingShare = 0.25;

Input padded(Block block, int64_t size) {
  std::memset(block.data() + size, 0, kPadding);
  return {std::move(block), size, Input::Origin::kRead};
}

Input read_stream(int fd, Progress& progress) {
  progress.set_total(-1);
  int64_t capacity = int64_t{32} << 10;
  Block block = Block::allocate(capacity + kPadding);
  int64_t size = 0;
  while (true) {
    if (size == capacity) {
      capacity = checked_mul(capacity, 2);
      Block larger = Block::allocate(capacity + kPadding);
      std::memcpy(larger.data(), block.data(), static_cast<size_t>(size));
      block = std::move(larger);
    }
    const auto wanted = static_cast<size_t>(std::min(capacity - size, kPiece));
    const ssize_t count = ::read(fd, block.data() + size, wanted);
    if (count == 0) break;
    if (count < 0) {
      await_retry(fd, POLLIN, "read", progress);
    } else {
      size += count;
      progress.advance(count);
    }
  }
  progress.set_total(size);
  return padded(std::move(block), size);
}

/// Gives no block if the file is shorter than it claimed to be.
Input read_pieces(int fd, int64_t start, int64_t size, Progress& progress) {
  Block block = Block::allocate(checked_add(size, kPadding));
  std::atomic<bool> complete = true;
  progress.begin_stage(size, kReadingShare);
  parallel_for(ceil_div(size, kPiece), size / 4, [&](int64_t piece) {
    const int64_t end = std::min(size, (piece + 1) * kPiece);
    for (int64_t done = piece * kPiece; done < end && complete;) {
      const ssize_t count =
          ::pread(fd, block.data() + done, static_cast<size_t>(end - done), start + done);
      if (count < 0) {
        await_retry(fd, POLLIN, "read", progress);
      } else {
        if (count == 0) complete = false;
        done += count;
        progress.advance(count);
      }
    }
  });
  return complete ? padded(std::move(block), size) : Input{};
}

Input map_file(int fd, int64_t start, int64_t size) {
  const int64_t skipped = start % ::sysconf(_SC_PAGESIZE);
  const auto length = static_cast<size_t>(skipped + size);
  // Without a reservation, a file larger than memory can be mapped although it is writable.
  void* address = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd,
                         start - skipped);
  if (address == MAP_FAILED) fail_io("map");
  const auto unmap = [length](void* mapped) { ::munmap(mapped, length); };
  std::unique_ptr<void, decltype(unmap)> mapping(address, unmap);
  return {Block::wrap(static_cast<char*>(address) + skipped, size, 0, std::move(mapping)), size,
          Input::Origin::kMapped};
}

}  // namespace

Input read_input(int fd, bool map, Progress& progress) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) fail_io("read");
  const int64_t start = S_ISREG(status.st_mode) ? ::lseek(fd, 0, SEEK_CUR) : -1;
  if (start >= 0 && status.st_size > start) {
    const int64_t size = status.st_size - start;
    progress.set_total(size);
    Input input = map ? map_file(fd, start, size) : read_pieces(fd, start, size, progress);
    if (input.block) {
      ::lseek(fd, status.st_size, SEEK_SET);
      return input;
    }
  }
  return read_stream(fd, progress);
}

Input read_input(const char* path, bool map, Progress& progress) {
  const Descriptor file(::open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) fail_io("open");
  return read_input(file.get(), map, progress);
}

}  // namespace lamina::files
