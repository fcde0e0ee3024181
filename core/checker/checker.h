#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/checker/deviation.h"
#include "core/checker/owned_tensor.h"
#include "core/runtime/op_resolver.h"
#include "core/runtime/subgraph.h"

namespace flatrun::checker {

using OwnedTensors = std::vector<OwnedTensor>;

// By default, the builtin plain kernels alone.
struct Backend {
  std::shared_ptr<Delegate> delegate{};
  std::optional<OpResolver> resolver{};
};

// Runs the first subgraph of a .tflite file, resized to the inputs. A failure's message starts with
// the step that failed. A delegate's failure is one too, though an interpreter would recover.
Result<OwnedTensors> Run(Bytes file, const OwnedTensors& inputs, const Backend& backend = {});

struct Comparison {
  struct Output {
    std::string name;
    double max_abs, max_rel;
  };
  struct Departure {
    NodeId id;
    std::string op;
  };

  std::vector<Output> outputs;
  std::optional<Departure> first_departure;
};

// Says how far the outputs are apart, and which node is the first to give another result from the
// same operands. docs/delegates.md has the method.
Result<Comparison> Compare(Bytes file, const OwnedTensors& inputs, const Backend& a,
                           const Backend& b, const Tolerance& tolerance = {});

}  // namespace flatrun::checker
