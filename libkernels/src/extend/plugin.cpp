// Loading plug-ins.
#include "lamina/plugin.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "engine/turn.hpp"
#include "extend/user_kernel.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/module.hpp"
#include "registry/table.hpp"

namespace lamina {
namespace {

#define LAMINA_ADDRESS_OF(name) name,
constexpr lam_api kApi{sizeof(lam_api), LAM_API_FUNCTIONS(LAMINA_ADDRESS_OF)};
#undef LAMINA_ADDRESS_OF

constinit thread_local Load loading;
constinit int64_t load_count = 0;  // needs the Turn

void load_plugin(Table& table, const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    const int code = errno;
    throw Error(LAM_ERROR_IO, std::generic_category().message(code), code);
  }
  // Without a slash, dlopen would search the system's folders.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = open_module(file);
  if (library == nullptr) throw Error(LAM_ERROR_IO, dlerror(), ENOEXEC);  // NOLINT(*-mt-unsafe)
  const auto entry = reinterpret_cast<lam_plugin_entry>(dlsym(library, "lam_plugin_init"));
  if (entry == nullptr) {
    dlclose(library);
    fail(LAM_ERROR_VALUE, "it does not export lam_plugin_init");
  }
  const Turn turn;
  if (std::find(table.plugins.begin(), table.plugins.end(), library) != table.plugins.end()) return;
  table.plugins.push_back(library);
  const Load outer = std::exchange(loading, {library, ++load_count});
  lam_error* const error = entry(&kApi, &table);
  loading = outer;
  if (error != nullptr) {
    std::erase(table.plugins, library);
    check(error);
  }
}

}  // namespace

Load current_load() noexcept { return loading; }

}  // namespace lamina

using namespace lamina;

lam_error* lam_table_load_plugin(lam_table* table, const char* path) {
  return guard([&] {
    required_handle(path, "path");
    try {
      load_plugin(table != nullptr ? *table : default_table(), path);
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("cannot load the plug-in {}: {}", path, error.what()),
                  error.code());
    }
  });
}
