// MediaPipe's max pool that says which tap won, as the float tap + 0.1; and its reverse.

#include <algorithm>
#include <cfloat>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr float kMark = 0.1F;

struct RawPool {
  int padding;
  Shape strides, taps;
  int activation;

  // The file gives widths before heights.
  static Result<RawPool> Read(const OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto words, ReadRawOptions(op.node(), 6));
    return RawPool{words[0], {words[2], words[1]}, {words[4], words[3]}, words[5]};
  }
};

struct ArgmaxPool {
  static constexpr Signature kSignature = {{{{"input", Type::kFloat32}}}, 2};
  PoolGeometry pool;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const RawPool raw, RawPool::Read(op));
    FLATRUN_TRY_ASSIGN(pool.sliding,
                       MakeSliding(raw.padding, op.input(0).dims(), raw.taps, raw.strides));
    FLATRUN_TRY_ASSIGN(pool.activation, Activation::ClampOf(raw.activation));
    const Shape shape = pool.sliding.OutputShape(op.input(0).dim(3));
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, shape));
    return op.SetOutput(1, Type::kFloat32, shape);
  }

  Status Run(OpContext& op) const {
    const int count = op.output(0).count(), channels = op.input(0).dim(3);
    if (count == 0) return Ok();
    const float* input = op.input(0).data<float>();
    float *maxima = op.output(0).data<float>(), *winners = op.output(1).data<float>();
    std::fill_n(maxima, count, -FLT_MAX);
    std::fill_n(winners, count, kMark);
    FLATRUN_TRY(pool.sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      float *best = maxima + place.pixel * channels, *winner = winners + place.pixel * channels;
      pool.sliding.ForEachTap(place, [&](int tap, int pixel) {
        const float* in = input + pixel * channels;
        for (int c = 0, left = channels; left > 0; c += kLanes, left -= kLanes) {
          const Lanes<float> x = LoadLanes(in + c, left), so_far = LoadLanes(best + c, left);
          StoreLanes<float>(best + c, x > so_far ? x : so_far, left);
          StoreLanes<float>(winner + c, x > so_far ? tap + kMark : LoadLanes(winner + c, left),
                            left);
        }
      });
    }));
    Clamp(maxima, count, pool.activation.min, pool.activation.max);
    return Ok();
  }
};

// A value whose index names no tap inside the output is dropped.
struct MaxUnpool {
  static constexpr Signature kSignature = {
      {{{"input", Type::kFloat32}, {"indices", Type::kFloat32}}}};
  Sliding sliding;

  Status Prepare(OpContext& op) {
    const auto [input, indices] = op.inputs<2>();
    FLATRUN_TRY_ASSIGN(const RawPool raw, RawPool::Read(op));
    FLATRUN_TRY(ExpectRank(input, 4));
    if (indices.shape() != input.shape())
      return Invalid("indices {} do not fit {}", indices, input);
    const Shape shape{input.dim(0), int64_t{input.dim(1)} * raw.taps[0],
                      int64_t{input.dim(2)} * raw.taps[1], input.dim(3)};
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, shape));
    FLATRUN_TRY_ASSIGN(sliding, MakeSliding(schema::Padding_SAME, shape, raw.taps, raw.strides));
    FLATRUN_TRY(sliding.SetOutputSizes(input.dims()));
    for (Window& window : sliding.axes) {
      window.before =
          std::max((window.output - 1) * window.stride + window.taps - window.input, 0) / 2;
    }
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    const int channels = output.dim(3);
    std::memset(output.bytes(), 0, output.byte_size());
    return sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      const float* in = op.input(0).data<float>() + place.pixel * channels;
      const float* indices = op.input(1).data<float>() + place.pixel * channels;
      sliding.ForEachTap(place, [&](int tap, int pixel) {
        float* out = output.data<float>() + pixel * channels;
        for (int c = 0, left = channels; left > 0; c += kLanes, left -= kLanes) {
          const auto wins =
              __builtin_elementwise_trunc(LoadLanes(indices + c, left)) == static_cast<float>(tap);
          StoreLanes<float>(out + c, wins ? LoadLanes(in + c, left) : LoadLanes(out + c, left),
                            left);
        }
      });
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(MaxPoolingWithArgmax2D, ArgmaxPool{});
FLATRUN_CUSTOM_OP(MaxUnpooling2D, MaxUnpool{});

}  // namespace flatrun
