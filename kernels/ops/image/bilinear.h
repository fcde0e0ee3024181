#pragma once

#include "kernels/ops/common/lanes.h"

namespace flatrun {

// Blends the channels of four pixels: `down` of the way from the top two to the bottom two, and
// `across` of the way from left to right.
inline void BlendPixels(const float* top_left, const float* top_right, const float* bottom_left,
                        const float* bottom_right, float down, float across, int channels,
                        float* out) {
  for (int c = 0; c < channels; c += kLanes) {
    const int left = channels - c;
    const Lanes<float> top =
        LoadLanes(top_left + c, left) * (1 - across) + LoadLanes(top_right + c, left) * across;
    const Lanes<float> bottom = LoadLanes(bottom_left + c, left) * (1 - across) +
                                LoadLanes(bottom_right + c, left) * across;
    StoreLanes<float>(out + c, top * (1 - down) + bottom * down, left);
  }
}

}  // namespace flatrun
