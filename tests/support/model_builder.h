#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/literal.h"
#include "tests/support/op_options.h"

namespace flatrun::test {

using ModelFile = std::vector<std::byte>;

struct NodeSpec {
  std::string op;  // "CONV_2D"; a name that is no builtin operator's is a custom one's.
  OpOptions options;
  Ints inputs, outputs, intermediates;
};

// One subgraph. Nothing is checked, so it can describe an invalid one too.
struct GraphBuilder {
  // These return the tensor's index, or -1 for Absent(). Only a constant's values are stored.
  int AddTensor(Literal tensor);
  int AddInput(Literal tensor);
  // Adds a node with one output, which is declared like `output`.
  int Apply(std::string op, OpOptions options, Ints operands, Literal output);

  std::vector<Literal> tensors;
  std::vector<NodeSpec> nodes;
  Ints inputs, outputs;
};

struct SignatureSpec {
  using NamedTensors = std::vector<std::pair<std::string, int>>;

  std::string key;
  int subgraph = 0;
  NamedTensors inputs, outputs;
};

// Writes a real .tflite file.
struct ModelBuilder {
  // The reference stays valid as more are added.
  GraphBuilder& AddGraph() { return graphs.emplace_back(); }
  ModelFile Write() const;
  // The same, and the model becomes a seed for the fuzzers.
  ModelFile Finish() const;

  std::deque<GraphBuilder> graphs;
  std::vector<SignatureSpec> signatures;
};

}  // namespace flatrun::test
