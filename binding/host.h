// What the functions that JavaScript calls need from their host: the wasm binary, or the addon.
// Each host's own header defines:
//
//   FLATRUN_FUNCTION(name, Result, parameters...)   begins the definition of such a function
//   FLATRUN_IMPORT(name)   goes before the declaration of a function of JavaScript's
//   FLATRUN_PER_THREAD     goes before a variable of which each calling thread has its own
//   kSharesMemory          whether JavaScript sees all memory, and makes every call on one thread
//   Hand(object)           passes on a new object that JavaScript is to own, or null
//   Free(object)           deletes one
#pragma once

#include <cstdint>
#include <memory>

#include "core/base/status.h"
#include "core/base/thread_pool.h"

#ifdef __wasm__
#include "wasm/host.h"
#else
#include "native/host.h"
#endif

namespace flatrun {

// The pool that the models of one JavaScript thread share.
const std::shared_ptr<ThreadPool>& SharedPool();

// Gives a number for a custom node: four times its index, plus 1 if it has `prepare` and 2 for
// `reset`.
FLATRUN_IMPORT(op_create) int HostCreate(const uint32_t* description);
// After a failure, the argument is the message.
FLATRUN_IMPORT(op_call) Code HostCall(int index, bool is_run, const uint32_t* tensors);

}  // namespace flatrun
