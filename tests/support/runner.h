#pragma once

#include <memory>
#include <vector>

#include "core/base/status.h"
#include "tests/support/model_builder.h"

namespace flatrun {
class Interpreter;
class Model;
struct InterpreterOptions;
}  // namespace flatrun

namespace flatrun::test {

using Literals = std::vector<Literal>;

// kReference runs each node as the file has it, on its plain kernel; kCpu is what users get.
enum class Backend : uint8_t { kReference, kCpu };
constexpr Backend kBackends[] = {Backend::kReference, Backend::kCpu};
const char* NameOf(Backend backend);

// Every builtin kernel, and an arena filled with NaN.
InterpreterOptions OptionsFor(Backend backend, int threads = 1);

// Weights of this size may be packed in place, so that small tests and fuzzers reach that too.
constexpr size_t kLeastOverwrittenBytes = 256;

Result<std::shared_ptr<const Model>> Read(const ModelFile& file);
Result<std::shared_ptr<Interpreter>> Load(const ModelFile& file, const InterpreterOptions& options);
Result<std::shared_ptr<Interpreter>> Load(const ModelFile& file, Backend backend, int threads = 1);

// Gives the subgraph's inputs these shapes and values, runs it, and copies its outputs.
Result<Literals> Invoke(Interpreter& interpreter, const Literals& inputs, int subgraph = 0);
// Load, then Invoke.
Result<Literals> RunModel(const ModelFile& file, const Literals& inputs, Backend backend,
                          int threads = 1);

// Fails the test unless the run succeeded with these outputs.
void ExpectOutputs(const Result<Literals>& got, const Literals& want);
// Fails the test unless `status` is a failure whose message holds `text`.
void ExpectFailure(Status status, const std::string& text);

}  // namespace flatrun::test
