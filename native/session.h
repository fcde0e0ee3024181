#pragma once

#include <node_api.h>

#include <initializer_list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/base/thread_pool.h"
#include "native/runner.h"

namespace flatrun {

// All that the addon holds for one js/native/runtime.ts. It is used on that Node thread alone, and
// ends with it.
struct Session {
  // That of the call from JavaScript that this thread is in.
  static inline thread_local Session* current = nullptr;

  // Calls one of the `imports`. It gives nothing if the thread is being terminated.
  std::optional<double> CallImport(const char* name, std::initializer_list<double> arguments) const;

  napi_env env = nullptr;
  // An object with the functions of `NativeImports`, in js/native/addon.ts.
  napi_ref imports = nullptr;
  // Calls the import `wake`, from any thread.
  napi_threadsafe_function wake = nullptr;
  std::shared_ptr<ThreadPool> pool = std::make_shared<ThreadPool>();
  // What JavaScript has been handed, by address.
  std::unordered_map<void*, std::shared_ptr<void>> objects;
  // Last, so that their runs are stopped before any interpreter goes.
  std::vector<std::unique_ptr<Runner>> runners;
};

}  // namespace flatrun
