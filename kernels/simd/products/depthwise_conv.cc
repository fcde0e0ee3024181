// Quantised or not, a depthwise convolution runs in float: with no sum across channels, integer
// dot products would first need the taps shuffled together, which costs what they save.

#include <algorithm>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/conv.h"

namespace flatrun::simd {
namespace {

// Lays out the bias and the taps as DepthwiseArgs::weights says.
Status PackTaps(const OpContext& op, const Conv& conv, int taps, float* out, Lowering& lowering) {
  const int channels = conv.output_channels, lanes = CurrentTarget().lanes;
  const int count = lanes == 4 ? 4 : std::min(channels, lanes);
  if (count < lanes) std::fill_n(out, lanes * (taps + 1), 0.0F);
  Buffer room;
  FLATRUN_TRY(room.Reserve(op.allocator(), 4ULL * channels));
  const std::span values(room.data<float>(), channels);
  const auto scatter = [&](int vector) {
    for (int c = 0; c < channels; c += lanes) {
      std::copy_n(&values[std::min(c, channels - count)], count,
                  out + c * (taps + 1) + vector * lanes);
    }
  };
  FLATRUN_TRY(ReadBias(lowering, *conv.input, *conv.weights, conv.bias, values));
  scatter(0);
  const StoredWeights weights(op, *conv.weights, lowering.subgraph());
  return weights.With(lowering, [&] {
    for (int tap = 0; tap < taps; ++tap) {
      if (conv.has_outputs_last) {
        weights.Reals(tap * channels, 1, values);
      } else {
        weights.Reals(tap, taps, values);
      }
      scatter(1 + tap);
    }
  });
}

class DepthwiseLayer final : public Layer {
 public:
  DepthwiseLayer(const OpContext& op, const Conv& conv, const Finish& finish, Lowering& lowering)
      : rows_(conv.rows), kernel_(CurrentTarget().ChooseDepthwise(conv.columns)) {
    const int channels = conv.output_channels, taps = conv.rows.taps * conv.columns.taps;
    weight_bytes = 4ULL * RoundUp(channels, CurrentTarget().lanes) * (taps + 1);
    struct Taps {};
    const std::byte* weights =
        lowering.Packed({lowering.SourceOf(op), Taps{}}, weight_bytes, [&](std::byte* out) {
          return PackTaps(op, conv, taps, reinterpret_cast<float*>(out), lowering);
        });
    rows = conv.batch * rows_.output;
    row_bytes = size_t{1} * conv.columns.output * channels * finish.element_size();
    inputs = {{lowering.Read(*conv.input), sizeof(float) * conv.columns.input * channels}};
    cost = (2.2 * taps + 6) * rows * conv.columns.output * channels / CurrentTarget().lanes;
    args_ = {.in_step = inputs[0].row_bytes * rows_.dilation,
             .columns = conv.columns,
             .channels = channels,
             .weights = reinterpret_cast<const float*>(weights),
             .group_vectors = taps + 1,
             .finish = finish};
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    return RowsRead(rows_, output_rows);
  }

  void Run(const Job& job) const override {
    DepthwiseArgs args = args_;
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      const int image = row / rows_.output, y = row % rows_.output;
      args.first_tap_row = rows_.FirstTap(y);
      args.tap_rows = rows_.EndTap(y) - args.first_tap_row;
      const int top = image * rows_.input + rows_.Start(y) + args.first_tap_row * rows_.dilation;
      args.in = job.input(0, top * inputs[0].row_bytes);
      args.out = job.output(row * row_bytes);
      (args.tap_rows > 0 ? kernel_ : CurrentTarget().DepthwisePaddingRow)(args);
    }
  }

 private:
  Window rows_;
  DepthwiseKernel kernel_;
  DepthwiseArgs args_;
};

}  // namespace

int AddDepthwiseConv(const OpContext& op, Conv conv, const Epilogue& epilogue, Lowering& lowering) {
  // The kernels share loads along a row.
  if (conv.columns.input == 1 && conv.columns.output == 1 && conv.columns.taps == 1)
    conv.SwapAxes();
  return lowering.Add<DepthwiseLayer>(op, conv, epilogue.finish, lowering);
}

}  // namespace flatrun::simd
