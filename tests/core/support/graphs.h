#pragma once

// What the tests of core share: small models, and a kernel that counts its calls.

#include <flatbuffers/flatbuffers.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "core/runtime/interpreter.h"
#include "tests/support/runner.h"

#define ASSERT_OK(...) ASSERT_TRUE((__VA_ARGS__).ok()) << ::flatrun::Status::message()

namespace flatrun::test {

// y = ops[n - 1](... ops[0](x)), where x is float32 [2] and may be resized. Tensor i + 1 is the
// output of node i.
ModelBuilder Chain(const std::vector<std::string>& ops);
// Counts an int32 up by `step` while it is below `limit`, with WHILE.
ModelBuilder CountingLoop(int step, int limit);
// state += x, on a variable tensor, with the custom operator of AddAccumulator.
ModelBuilder RunningSum();
void AddAccumulator(OpResolver& resolver);

// For a file that a ModelBuilder cannot describe.
ModelFile FileOf(const flatbuffers::FlatBufferBuilder& out);

struct Calls {
  int prepares = 0, runs = 0;
};
// The builtin kernels, with folding and rewrites, and no delegate. ABS takes floats only, refuses
// exactly 13 elements, and counts its calls in `abs_calls`, which this resets.
InterpreterOptions PlainOptions();
extern Calls abs_calls;

// Aborts if the model does not load.
std::shared_ptr<Interpreter> MustLoad(const ModelBuilder& model,
                                      const InterpreterOptions& options = PlainOptions());

}  // namespace flatrun::test
