#pragma once

#include <array>

#include "core/runtime/op_context.h"
#include "kernels/ops/common/window.h"

namespace flatrun {

// A window that slides over a batch of images or volumes, channels last. Pixels and taps are
// numbered in row-major order, and pixels on through the batch.
struct Sliding {
  // One output pixel, and which of its taps are inside the input.
  struct Place {
    int pixel = 0, image = 0;
    std::array<int, 3> start{}, first_tap{}, end_tap{};
  };

  const Window& rows() const { return axes[1]; }
  const Window& columns() const { return axes[2]; }
  int taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  Shape OutputShape(int channels) const;
  // For a transposed operator, whose own input says how many places there are.
  Status SetOutputSizes(Dims dims);

  // Polls, so a long run can be stopped.
  Status ForEachPlace(const OpContext& op, FunctionRef<void(const Place&)> visit) const;
  void ForEachTap(const Place& place, FunctionRef<void(int tap, int input_pixel)> visit) const;

  int batch = 0;
  int rank = 2;                // How many of the axes the tensors have.
  std::array<Window, 3> axes;  // Depth, rows and columns. An image has a depth of 1.
};

// Each list has a value for each spatial axis of `input`; no dilations stand for ones. `padding` is
// a schema::Padding.
Result<Sliding> MakeSliding(int padding, Dims input, Dims taps, Dims strides, Dims dilations = {});

// The same, with so much padding before and after each spatial axis.
Result<Sliding> MakePaddedSliding(Dims paddings, Dims input, Dims taps, Dims strides,
                                  Dims dilations);

// The same from a Flex node's "padding", "explicit_paddings", "strides" and "data_format". The
// last two arguments name attributes; the first of them is read only if there are no `taps`.
Result<Sliding> MakeFlexSliding(const Node& node, Dims input, Dims taps,
                                const char* taps_name = "ksize",
                                const char* dilations_name = "dilations");

}  // namespace flatrun
