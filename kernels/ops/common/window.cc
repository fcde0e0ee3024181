#include "kernels/ops/common/window.h"

#include <algorithm>

#include "core/graph/options.h"

namespace flatrun {

int Window::FirstTap(int o) const { return std::clamp(DivideUp(-Start(o), dilation), 0, taps); }

int Window::EndTap(int o) const {
  return std::clamp(DivideUp(input - Start(o), dilation), FirstTap(o), taps);
}

Result<Window> MakeWindow(int padding, int input, int taps, int stride, int dilation) {
  if (taps < 1 || stride < 1 || dilation < 1) {
    return Invalid("the window's size {}, stride {} and dilation {} must be positive", taps, stride,
                   dilation);
  }
  const int64_t span = int64_t{taps - 1} * dilation + 1;
  if (span + input > kMaxTensorSize) return OverLimit("a window of {} is too large", span);
  Window window{input, taps, stride, dilation};
  if (padding == schema::Padding_SAME) {
    window.output = DivideUp(input, stride);
    window.before = std::max((window.output - 1) * stride + window.Span() - input, 0) / 2;
  } else if (padding == schema::Padding_VALID) {
    window.output = DivideUp(input - window.Span() + 1, stride);
    if (window.output < 0) return Invalid("a window of {} does not fit in {}", span, input);
  } else {
    return Invalid("padding {} is unknown", padding);
  }
  return window;
}

}  // namespace flatrun
