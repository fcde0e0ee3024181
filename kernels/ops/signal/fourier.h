#pragma once

namespace flatrun {

// A real FFT reads planes of [height, width], cut or padded with zeros to [rows, length], and
// writes planes of [rows, length / 2 + 1]. Over one axis, `height` and `rows` are 1.
struct RealFftGeometry {
  int bins() const { return length / 2 + 1; }

  int height = 0, width = 0, rows = 0, length = 0;
};

}  // namespace flatrun
