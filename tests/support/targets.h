#pragma once

// Runs the tuned kernels on other instruction sets than the fastest. Wasm has only its own.

#include <cstdint>
#include <functional>

namespace flatrun::test {

// Takes the target that `number` picks, unless the environment has chosen one. No model may be
// loaded. Besides the processor's own there is one with an emulated int8 dot product.
void PickTarget(uint64_t number);

// Calls `run` with PickTarget, and then takes the target from before.
void OnPickedTarget(uint64_t number, const std::function<void()>& run);

}  // namespace flatrun::test
