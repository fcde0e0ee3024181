#include "kernels/simd/micro/binary.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "kernels/simd/micro/stream.h"

namespace flatrun::simd::FLATRUN_ISA {

namespace {

template <typename Apply>
FLATRUN_INLINE void MapPairs(const float* x, const float* y, size_t count, float* out,
                             Apply apply) {
  Sweep<2>(count, [&](size_t at, size_t slot, size_t lanes) {
    StoreSlot(out + at, slot, lanes,
              apply(LoadSlot(x + at, slot), LoadSlot(y + at, slot), at, slot));
  });
}

// Squares and cubes are nearly all the powers that models take.
VecF32 Power(VecF32 x, VecF32 y) {
  VecF32 powers = y == 2 ? x * x : x * x * x;
  for (unsigned others = LaneBits((y != 2) & (y != 3)); others != 0; others &= others - 1) {
    const int i = std::countr_zero(others);
    powers[i] = std::pow(x[i], y[i]);
  }
  return powers;
}

}  // namespace

void Combine(Function function, const float* x, const float* y, size_t count, const Finish& finish,
             std::byte* out) {
  // The choice is made for each tile, so that all operators share one copy of FinishTile.
  Stream(count, finish, out, [&](auto& tile) {
    const auto each = [&](auto apply) {
      tile.ForEach([&](VecF32& result, int, int c) { result = apply(Load(x + c), Load(y + c)); });
    };
    switch (function) {
      case Function::kAdd:
        each([](VecF32 a, VecF32 b) { return a + b; });
        break;
      case Function::kSubtract:
        each([](VecF32 a, VecF32 b) { return a - b; });
        break;
      case Function::kMultiply:
        each([](VecF32 a, VecF32 b) { return a * b; });
        break;
      case Function::kDivide:
        each([](VecF32 a, VecF32 b) { return a / b; });
        break;
      case Function::kMaximum:
        each(Greater);
        break;
      case Function::kMinimum:
        each(Lesser);
        break;
      case Function::kSquaredDifference:
        each([](VecF32 a, VecF32 b) { return (a - b) * (a - b); });
        break;
      case Function::kPrelu:
        each([](VecF32 a, VecF32 b) { return a < 0 ? a * b : a; });
        break;
      default:
        __builtin_unreachable();  // Or the tile would be carried from turn to turn.
    }
    ZeroNaNsToQuantize(tile, finish);
    x += sizeof tile / sizeof(float);
    y += sizeof tile / sizeof(float);
  });
}

void PowerOrCompare(Function function, const float* x, const float* y, size_t count, float* out) {
  if (function == Function::kPower) {
    return MapPairs(x, y, count, out,
                    [](VecF32 a, VecF32 b, size_t, size_t) { return Power(a, b); });
  }
  // What the result is for a that is less than b, equal to it, greater, or unordered.
  const auto truth = [&](std::initializer_list<Function> functions) {
    return Splat(std::ranges::count(functions, function) > 0 ? 1.0F : 0.0F);
  };
  using enum Function;
  const VecF32 less = truth({kLess, kLessEqual, kNotEqual}),
               equal = truth({kEqual, kLessEqual, kGreaterEqual});
  const VecF32 greater = truth({kGreater, kGreaterEqual, kNotEqual}),
               unordered = truth({kNotEqual});
  MapPairs(x, y, count, out, [&](VecF32 a, VecF32 b, size_t, size_t) {
    return a < b ? less : a == b ? equal : a > b ? greater : unordered;
  });
}

void CombineInt32(Function function, const float* x, const float* y, size_t count, float* out) {
  MapPairs(x, y, count, out, [&](VecF32 left, VecF32 right, size_t, size_t) {
    const auto a = As<VecI32>(left), b = As<VecI32>(right);
    return As<VecF32>(function == Function::kAdd        ? a + b
                      : function == Function::kSubtract ? a - b
                                                        : a * b);
  });
}

void Select(const float* condition, const float* x, const float* y, size_t count, float* out) {
  MapPairs(x, y, count, out, [&](VecF32 a, VecF32 b, size_t at, size_t slot) {
    return LoadSlot(condition + at, slot) != 0 ? a : b;
  });
}

void Gather(const View& view, const float* source, size_t first, size_t count, float* out) {
  const auto axes = view.axes();
  const auto [width, step] = view.innermost();
  const auto [height, row_step] = axes.size() > 1 ? axes[axes.size() - 2] : View::Axis{1, 0};
  const float* const end = out + count;
  int row = static_cast<int>(first / width), column = static_cast<int>(first % width);
  while (out < end) {
    const float* from = source + view.At(row * width);
    for (const int plane_end = row - row % height + height; row < plane_end && out < end;
         ++row, from += row_step, column = 0) {
      float* const stop = out + std::min<size_t>(width - column, end - out);
      const float* in = from + column * step;
      if (step == 0) {
        const VecF32 x = LoadSplat(from);
        do {
          FLATRUN_UNROLL for (size_t i = 0; i < kGatherOvershoot; i += kLanes) Store(out + i, x);
        } while ((out += kGatherOvershoot) < stop);
      } else if (step == 1) {
        for (; out < stop; in += kLanes, out += kLanes) Store(out, Load(in));
      } else {
        for (; out < stop; in += step) *out++ = *in;
      }
      out = stop;
    }
  }
}

void ScatterScaled(const float* in, float scale, const View& view, size_t first, size_t count,
                   float* target) {
  const auto [width, step] = view.innermost();
  for (size_t done = 0, run = 0; done < count; done += run) {
    run = std::min(width - (first + done) % width, count - done);
    float* out = target + view.At(static_cast<int>(first + done));
    if (step == 1) {
      Map<2>(in + done, run, out, [&](VecF32 x) { return x * scale; });
    } else {
      for (size_t i = 0; i < run; ++i, out += step) *out = in[done + i] * scale;
    }
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
