#pragma once

// A converter writes the inputs' sizes into the operands of RESHAPE, SLICE and others. These are
// the changes that let some axes of the inputs be shorter all the same. core/plan/trace_axes.h
// works them out.

#include <array>
#include <vector>

#include "core/graph/graph.h"

namespace flatrun {

struct InputAxis {
  int subgraph, tensor, axis;
  int length;  // Until an input of another is given.
};

struct OpenAxes {
  // Dimension i is dims[i], times the length of axes[factors[i]] unless that is kAbsent.
  struct Formula {
    bool operator==(const Formula&) const = default;

    Shape dims;
    std::array<int, kMaxRank> factors{};
    bool is_last_index = false;  // Then each such product is one less.
  };
  // An operand that is replaced by the shape that a formula gives, or is cut down to that shape.
  struct Edit {
    int subgraph;
    int output;  // The node's first, since nodes have no lasting index.
    int operand;
    int formula;
    bool crops;
  };

  std::vector<InputAxis> axes;
  std::vector<Formula> formulas;
  std::vector<Edit> edits;  // In the order of their nodes.
};

// Marks a subgraph's open axes as dynamic, and adds the nodes that work out its formulas. Their
// constants point into `open`.
void ApplyOpenAxes(Graph& graph, int subgraph, const OpenAxes& open);

}  // namespace flatrun
