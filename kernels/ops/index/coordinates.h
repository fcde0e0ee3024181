#pragma once

#include <span>

#include "core/runtime/op_context.h"

namespace flatrun {

// Reads out.size() points of box.size() coordinates each, and gives their row-major positions in
// `box`. Fails if one is outside.
Status FlattenCoordinates(const Tensor& coordinates, Dims box, std::span<int> out);

// How the last axis of a tensor of indices names slices of another, by their leading coordinates.
struct Addressing {
  // The position of each slice, in the node's scratch memory.
  Result<const int*> Locate(const OpContext& op, const Tensor& indices) const;

  Shape box;     // The dimensions that the coordinates run over.
  Shape slices;  // Of all the named slices together.
  int count = 0, slice_length = 0;
};

// For Prepare. It requests the scratch memory.
Result<Addressing> Address(OpContext& op, const Shape& indexed, const Tensor& indices);

}  // namespace flatrun
