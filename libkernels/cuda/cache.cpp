#include "cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lamina/support/format.hpp"

namespace lamina::cuda {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Closer>;

std::string choose_folder() {
  if (const char* chosen = secure_getenv("LAMINA_CUDA_CACHE")) return chosen;
  const char* const caches = secure_getenv("XDG_CACHE_HOME");
  if (caches != nullptr && caches[0] == '/') return fmt::format("{}/lamina/cuda", caches);
  const char* const home = secure_getenv("HOME");
  return home != nullptr && home[0] == '/' ? fmt::format("{}/.cache/lamina/cuda", home) : "";
}

/// Empty if there is none. What it holds is run, so it must be the user's alone to write.
const std::string& folder() {
  static const std::string* const path = new std::string([] {
    std::string chosen = choose_folder();
    for (size_t end = 0; end != std::string::npos;) {
      end = chosen.find('/', end + 1);
      mkdir(chosen.substr(0, end).c_str(), S_IRWXU);
    }
    struct stat status{};
    const bool is_private = stat(chosen.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                            status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
    return is_private ? chosen : "";
  }());
  return *path;
}

/// Readers see the whole file or none.
void write_file(const std::string& path, std::string_view bytes) {
  std::string draft = path + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return;
  const bool is_whole = write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(descriptor) != 0 || !is_whole || std::rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
  }
}

}  // namespace

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// An entry is a hash and then the image: the driver takes no length, and cannot notice a short one.
std::optional<std::string> read_cached(const std::string& key) {
  if (folder().empty()) return {};
  const File file(std::fopen(fmt::format("{}/{}.bin", folder(), key).c_str(), "rbe"));
  if (!file) return {};
  std::string bytes;
  std::array<char, 16384> buffer;
  for (size_t count = buffer.size(); count == buffer.size();) {
    count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    bytes.append(buffer.data(), count);
  }
  if (bytes.size() <= key.size()) return {};
  std::string image = bytes.substr(key.size());
  if (!bytes.starts_with(hash_of(key + image))) return {};
  return image;
}

void write_cached(const std::string& key, std::string_view image, std::string_view notes) {
  if (folder().empty()) return;
  write_file(fmt::format("{}/{}.txt", folder(), key), notes);
  write_file(fmt::format("{}/{}.bin", folder(), key),
             hash_of(key + std::string(image)).append(image));
}

}  // namespace lamina::cuda
