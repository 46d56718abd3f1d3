// Finding the modules that are installed beside a library.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>

namespace lamina {

/// Found as the library loads, since the path may be relative to a folder that the host leaves.
inline const std::array<char, PATH_MAX> kOwnPath = [] {
  std::array<char, PATH_MAX> path{};
  Dl_info library{};
  if (dladdr(&kOwnPath, &library) == 0 || realpath(library.dli_fname, path.data()) == nullptr) {
    path[0] = '\0';
  }
  return path;
}();

inline std::string module_path(std::string_view file) {
  const std::string_view own = kOwnPath.data();
  return std::string(own.substr(0, own.rfind('/') + 1)).append(file);
}

/// Null if it cannot be loaded, and dlerror then says why. Lack of memory, which may pass, throws.
inline void* open_module(const std::string& path) {
  errno = 0;
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr || errno != ENOMEM) return library;
  dlerror();  // NOLINT(*-mt-unsafe): its message is not for the host to find
  throw std::bad_alloc();
}

}  // namespace lamina
