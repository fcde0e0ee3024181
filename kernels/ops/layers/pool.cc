// Pools work on stored values: as in LiteRT, the output is taken to have the input's scale.

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/lanes.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr TypeSet kRealTypes = {Type::kFloat32, Type::kFloat16, Type::kBFloat16};
constexpr TypeSet kStoredTypes = {kRealTypes, kQuantizedTypes};

// A bound of an activation, as a value of `output`.
float Stored(float bound, const Tensor& output) {
  if (!output.is_quantized() || std::isinf(bound)) return bound;
  const Quantization& scaling = output.quantization();
  return scaling.zero_point() + (bound == 0 ? 0 : std::round(bound / scaling.scale()));
}

struct Pool {
  enum Kind : uint8_t { kMax, kAverage, kL2 };

  Kind kind;
  TypeSet types;
  PoolGeometry pool;

  Signature signature() const { return {{{{"input", types}}}}; }
  Description description() const { return &pool; }

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    FLATRUN_TRY_ASSIGN(pool, ReadPool2D(op));
    FLATRUN_TRY(op.SetOutput(0, input.type(), pool.sliding.OutputShape(input.dims().back())));
    // Room for a pixel's totals, in double.
    RequestWorkspace(op, Type::kFloat32, {&input, &op.output(0)}, int64_t{2} * input.dims().back());
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    Workspace<float> workspace(op);
    const int channels = output.dims().back();
    auto* totals = reinterpret_cast<double*>(workspace.Take(size_t{2} * channels).data());
    const float* input = workspace.Elements(op.input(0));
    const std::span<float> results = workspace.RoomFor(output);
    FLATRUN_TRY(pool.sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      std::fill_n(totals, channels, kind == kMax ? -INFINITY : 0);
      int taps = 0;
      pool.sliding.ForEachTap(place, [&](int, int pixel) {
        Absorb(input + pixel * channels, channels, totals);
        ++taps;
      });
      MapLanes(totals, &results[place.pixel * channels], channels, [&](Lanes<double> total) {
        if (kind != kMax) total /= static_cast<double>(taps);
        return ConvertLanes<float>(kind == kL2 ? __builtin_elementwise_sqrt(total) : total);
      });
    }));
    Clamp(results.data(), results.size(), Stored(pool.activation.min, output),
          Stored(pool.activation.max, output));
    StoreRounded(results, output);
    return Ok();
  }

  void Absorb(const float* in, int count, double* totals) const {
    for (int i = 0; i < count; i += kLanes) {
      const Lanes<double> x = ConvertLanes<double>(LoadLanes(in + i, count - i));
      const Lanes<double> so_far = LoadLanes(totals + i, count - i);
      const Lanes<double> greater = so_far < x ? x : so_far;
      StoreLanes<double>(totals + i, kind == kMax ? greater : so_far + (kind == kL2 ? x * x : x),
                         count - i);
    }
  }
};

}  // namespace

FLATRUN_OP(MAX_POOL_2D, Pool{Pool::kMax, kStoredTypes});
FLATRUN_OP(AVERAGE_POOL_2D, Pool{Pool::kAverage, kStoredTypes});
FLATRUN_OP(L2_POOL_2D, Pool{Pool::kL2, kRealTypes});

}  // namespace flatrun
