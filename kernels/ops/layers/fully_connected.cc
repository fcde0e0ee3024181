// output[row, unit] = input[row, :] . weights[unit, :], with the input cut into rows of that
// length.

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layers/layer.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// Weights are widened about this many at a time: they stay in the cache, and large ones stay small.
constexpr int kBlockWeights = 8192;
// Shuffled weights are stored as tiles of this size, with their top bits flipped.
constexpr int kTileRows = 4, kTileColumns = 16;

struct FullyConnected {
  static constexpr Signature kSignature = {
      {{{"input", {Type::kFloat32, Type::kFloat16, kQuantizedTypes}},
        {"weights", kWeightTypes},
        {"bias", kBiasTypes, kOptional}}},
      Signature::kAnyCount};
  int rows, units, depth, block_units;
  bool is_shuffled;
  Layer layer;
  FullyConnectedGeometry geometry;

  Description description() const { return &geometry; }

  Status Prepare(OpContext& op) {
    const auto [input, weights] = op.inputs<2>();
    const auto& options = op.options<schema::FullyConnectedOptions>();
    if (!AsSpan(options.quant_spec()).empty()) {
      return Unsupported("it has a quant_spec, a way to quantize its input that flatrun lacks");
    }
    FLATRUN_TRY(ExpectRank(weights, 2));
    units = weights.dim(0);
    depth = weights.dim(1);
    const bool keeps_dims = options.keep_num_dims();
    const bool has_rows = input.rank() > 0 && input.dims().back() == depth;
    if (!has_rows && (keeps_dims || depth == 0 || input.count() % depth != 0)) {
      return Invalid("weights {} do not fit input {}", weights, input);
    }
    rows = has_rows ? Count(input.dims().first(input.rank() - 1)) : input.count() / depth;
    FLATRUN_TRY(PrepareFormat(op, options.weights_format()));
    block_units = std::min(RoundUp(DivideUp(kBlockWeights, std::max(depth, 1)), kTileRows), units);
    layer.weights_at_once = block_units * depth;
    layer.spare_count = is_shuffled ? layer.weights_at_once : 0;
    FLATRUN_TRY_ASSIGN(layer.activation, Activation::Of(options.fused_activation_function()));
    geometry = {{.rows = rows, .depth = depth, .columns = units, .right_is_transposed = true},
                layer.activation};
    return layer.Prepare(
        op, keeps_dims ? Shape{input.dims().first(input.rank() - 1), units} : Shape{rows, units});
  }

  Status PrepareFormat(OpContext& op, int format) {
    is_shuffled = format == schema::FullyConnectedOptionsWeightsFormat_SHUFFLED4x16INT8;
    if (format != 0 && !is_shuffled) return Invalid("weights format {} is unknown", format);
    const int outputs = is_shuffled ? 2 : 1;
    if (op.output_count() != outputs) {
      return Invalid("it has {} outputs, not {}", op.output_count(), outputs);
    }
    if (!is_shuffled) return Ok();
    if (op.input(0).type() != Type::kUInt8 || units % kTileRows != 0 || depth % kTileColumns != 0) {
      return Invalid("shuffled weights {} must be whole tiles, for a uint8 input", op.input(1));
    }
    // The second output is only LiteRT's scratch.
    return op.SetOutput(1, Type::kUInt8, op.output(1).info().shape);
  }

  Status Run(OpContext& op) const {
    if (is_shuffled) std::memset(op.output(1).bytes(), 0, op.output(1).byte_size());
    return layer.Run(op, [&](const auto& data) {
      for (int unit = 0, count = 0; unit < units; unit += count) {
        count = std::min(block_units, units - unit);
        const auto* weights = is_shuffled ? Unshuffle(data.weights, unit, count, data.spare)
                                          : data.Weights(unit * depth, count * depth);
        for (int row = 0; row < rows; ++row) {
          FLATRUN_TRY(op.Poll());
          AddMatrixTimesVector(weights, count, depth, data.input + row * depth,
                               data.sums + row * units + unit);
        }
      }
      return Ok();
    });
  }

  template <typename T>
  const T* Unshuffle(const Tensor& weights, int first_unit, int count, T* out) const {
    const int8_t* in = weights.data<int8_t>() + first_unit * depth;
    for (int unit = 0; unit < count; ++unit) {
      const T scale = weights.quantization().scale(first_unit + unit);
      const int8_t* row =
          in + unit / kTileRows * kTileRows * depth + unit % kTileRows * kTileColumns;
      for (int i = 0; i < depth; ++i) {
        out[unit * depth + i] = scale * row[(i - i % kTileColumns) * kTileRows + i % kTileColumns];
      }
    }
    return out;
  }
};

}  // namespace

FLATRUN_OP(FULLY_CONNECTED, FullyConnected{});

}  // namespace flatrun
