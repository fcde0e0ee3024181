#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/runtime/interpreter.h"
#include "tests/support/runner.h"

namespace flatrun::test {

// A file loaded on one backend, within limits of time and memory that keep fuzzing quick.
class Attempt {
 public:
  // As core/graph/intermediates.h describes them.
  enum class Results : uint8_t { kHidden, kExposed, kIsolated };

  Attempt(Bytes file, Backend backend, int threads = 1, Results results = Results::kHidden);

  // Runs a subgraph on the values that the file stores for its inputs. With `stretch`, every
  // dimension that equals the first input's largest is one larger.
  void Run(int subgraph = 0, bool stretch = false);
  // With kIsolated: each node reads what its producers gave in `exposed`.
  void RunOn(const Attempt& exposed);
  void Reset();

  bool is_loaded() const { return interpreter_ != nullptr; }
  // Of the latest step.
  bool ok() const { return code_ == Code::kOk; }
  bool met_a_limit() const { return code_ == Code::kLimit || code_ == Code::kTimeout; }
  const std::string& message() const { return message_; }
  // For each node, whether the latest run left it to its plain kernel. The memory cap can decide
  // that.
  std::vector<bool> PlainNodes() const;

  const Model& model() const { return *model_; }
  Interpreter& interpreter() const { return *interpreter_; }
  Subgraph& graph() const { return interpreter_->subgraph(0); }

 private:
  Status Load(Backend backend, int threads, Results results);
  Status Feed(int subgraph, bool stretch);
  void Record(Status status);

  Bytes file_;
  std::shared_ptr<Model> model_;
  std::vector<std::vector<std::byte>> custom_options_;
  std::unique_ptr<Interpreter> interpreter_;
  // Of the first subgraph, before any were added.
  int inputs_ = 0, outputs_ = 0;
  Code code_ = Code::kOk;
  std::string message_;
};

}  // namespace flatrun::test
