#include "kernels/simd/micro/binary.h"

#include <algorithm>

#include "kernels/simd/micro/stream.h"

namespace flatrun::simd {

void Combine(BinaryOp op, const float* x, const float* y, size_t count, const Finish& finish,
             std::byte* out) {
  // The choice is made for each tile, so that all operators share one copy of FinishTile.
  Stream(count, finish, out, [&](auto& tile) {
    const auto each = [&](auto function) {
      tile.ForEach([&](F32x4& result, int, int c) { result = function(Load(x + c), Load(y + c)); });
    };
    switch (op) {
      case BinaryOp::kAdd:
        each([](F32x4 a, F32x4 b) { return a + b; });
        break;
      case BinaryOp::kSub:
        each([](F32x4 a, F32x4 b) { return a - b; });
        break;
      case BinaryOp::kMul:
        each([](F32x4 a, F32x4 b) { return a * b; });
        break;
      case BinaryOp::kDiv:
        each([](F32x4 a, F32x4 b) { return a / b; });
        ZeroNaNsToQuantize(tile, finish);
        break;
      case BinaryOp::kMax:
        each(Greater);
        break;
      case BinaryOp::kMin:
        each(Lesser);
        break;
      case BinaryOp::kSquaredDifference:
        each([](F32x4 a, F32x4 b) { return (a - b) * (a - b); });
        break;
      case BinaryOp::kPrelu:
        each([](F32x4 a, F32x4 b) { return a < 0 ? a * b : a; });
        break;
      default:
        __builtin_unreachable();  // Or the tile would be carried from turn to turn.
    }
    x += sizeof tile / sizeof(float);
    y += sizeof tile / sizeof(float);
  });
}

void Expand(const Walk& walk, const float* operand, size_t first, size_t count, float* out) {
  const size_t width = walk.row().extent, height = walk.rows().extent;
  const size_t row_step = walk.rows().steps[0];
  const bool repeats = walk.row().steps[0] == 0;
  const float* const end = out + count;
  size_t row = first / width, column = first % width;
  while (out < end) {
    const float* from = operand + walk.At(static_cast<int>(row * width))[0];
    for (const size_t plane_end = row - row % height + height; row < plane_end && out < end;
         ++row, from += row_step, column = 0) {
      float* const stop = out + std::min<size_t>(width - column, end - out);
      if (repeats) {
        const F32x4 x = LoadSplat(from);
        do {
          FLATRUN_UNROLL for (size_t i = 0; i < kExpandOvershoot; i += kLanes) Store(out + i, x);
        } while ((out += kExpandOvershoot) < stop);
      } else {
        for (const float* in = from + column; out < stop; in += kLanes, out += kLanes) {
          Store(out, Load(in));
        }
      }
      out = stop;
    }
  }
}

}  // namespace flatrun::simd
