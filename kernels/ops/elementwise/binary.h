#pragma once

#include <optional>
#include <span>

#include "kernels/ops/common/activation.h"
#include "kernels/ops/common/combiners.h"
#include "kernels/ops/op.h"

namespace flatrun {

// One row of the table of binary operators.
struct BinaryRule {
  const Loops<BinaryLoop>& loops;
  TypeSet more_types;                 // Beyond those of its loops.
  std::optional<TypeSet> only_types;  // Instead of those of its loops.
  BinaryLoop on_uint64;               // Where a uint64 may not be taken for an int64.
  bool compares;                      // The loops give 1 or 0, and the output is bool.
  bool mixes_widths;                  // With a quantised int16 x, y or the output may have 8 bits.
  int (*activation)(const OpContext& op);
  // Sees each block of integer right operands first, and may refuse or change them.
  Status (*screen)(std::span<int64_t> values, const Tensor& y);
  Function function;
};

// output = rule(x, y), with broadcasting. Broadcasts are spelled out block by block, so that every
// loop is dense.
struct Binary {
  const BinaryRule* rule;
  Domain domain;
  Activation activation;
  Elementwise elementwise = {rule->function};

  Signature signature() const;
  Description description() const { return &elementwise; }
  Status Prepare(OpContext& op);
  Status Run(OpContext& op) const;
};

}  // namespace flatrun
