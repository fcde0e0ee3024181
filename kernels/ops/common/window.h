#pragma once

#include "core/base/status.h"

namespace flatrun {

// How a filter slides along one axis: tap t of output o reads input o * stride - before +
// t * dilation, and what is outside the input is padding. All of that fits in an int.
struct Window {
  int input = 1, taps = 1, stride = 1, dilation = 1;
  int before = 0, output = 1;

  int Start(int o) const { return o * stride - before; }
  int Span() const { return (taps - 1) * dilation + 1; }
  // The taps [FirstTap, EndTap) of output o are inside the input.
  int FirstTap(int o) const;
  int EndTap(int o) const;
};

// `padding` is a schema::Padding.
Result<Window> MakeWindow(int padding, int input, int taps, int stride, int dilation = 1);

}  // namespace flatrun
