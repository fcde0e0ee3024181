#pragma once

#include <memory>

#include "core/base/thread_pool.h"

namespace flatrun::wasm {

// The runtime's one pool. Its workers end when JavaScript terminates them.
const std::shared_ptr<ThreadPool>& SharedPool();

}  // namespace flatrun::wasm
