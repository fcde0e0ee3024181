// A transposed convolution in two layers: each input pixel times every tap, and then each output
// as the sum of the products that land on it. No product is with an inserted zero.

#include <algorithm>

#include "kernels/ops/layers/geometry.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/conv.h"
#include "kernels/simd/products/dense.h"

namespace flatrun::simd {
namespace {

// Of the convolution that is reversed: the `output`s whose tap `tap` is inside [begin, end).
Range Reaching(const Window& window, int tap_offset, int begin, int end) {
  const auto first_from = [&](int place) {
    return std::clamp(DivideUp(place + window.before - tap_offset, window.stride), 0,
                      window.output);
  };
  return {first_from(begin), first_from(end)};
}

class SpreadLayer final : public Layer {
 public:
  SpreadLayer(int products, const ConvGeometry& geometry, const float* bias, const Finish& finish)
      : rows_(geometry.sliding.rows()),
        columns_(geometry.sliding.columns()),
        channels_(geometry.output_channels),
        bias_(bias),
        finish_(finish) {
    rows = geometry.sliding.batch * rows_.input;
    row_bytes = size_t{1} * columns_.input * channels_ * finish.element_size();
    inputs = {{products, sizeof(float) * columns_.output * geometry.sliding.taps() * channels_}};
    scratch_bytes = uint64_t{sizeof(float)} * columns_.input * channels_;
    cost = 2.0 * geometry.sliding.batch * rows_.output * inputs[0].row_bytes / sizeof(float);
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    const auto sources = [&](int row) {
      const Range own = SourcesOf(row % rows_.input);
      const int first = row / rows_.input * rows_.output;
      return Range{first + own.begin, first + own.end};
    };
    return {sources(output_rows.begin).begin, sources(output_rows.end - 1).end};
  }

  void Run(const Job& job) const override {
    auto* const sums = reinterpret_cast<float*>(job.scratch);
    const size_t count = size_t{1} * columns_.input * channels_;
    const size_t pixel_floats = size_t{1} * rows_.taps * columns_.taps * channels_;
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      const int image = row / rows_.input, y = row % rows_.input;
      std::fill_n(sums, count, 0.0F);
      CurrentTarget().AddPixels(bias_, 0, sums, channels_, columns_.input, channels_);
      const Range sources = SourcesOf(y);
      for (int source = sources.begin; source < sources.end; ++source) {
        const float* products =
            job.input<float>(0, (image * rows_.output + source) * inputs[0].row_bytes) +
            (y - rows_.Start(source)) * columns_.taps * channels_;
        for (int tap = 0; tap < columns_.taps; ++tap) {
          const Range from = Reaching(columns_, tap, 0, columns_.input);
          if (from.empty()) continue;
          CurrentTarget().AddPixels(
              products + from.begin * pixel_floats + tap * channels_, pixel_floats,
              sums + (columns_.Start(from.begin) + tap) * channels_,
              size_t{1} * columns_.stride * channels_, from.size(), channels_);
        }
      }
      CurrentTarget().Recode(job.scratch, kReal, count, finish_, job.output(row * row_bytes));
    }
  }

 private:
  Range SourcesOf(int y) const { return Reaching(rows_, 0, y - rows_.taps + 1, y + 1); }

  Window rows_, columns_;
  int channels_;
  const float* bias_;
  Finish finish_;
};

// Whether each output has exactly one product, as in the usual 2 x 2 of stride 2.
bool IsTiling(const Window& window) {
  return window.taps == window.stride && window.before == 0 &&
         window.input == int64_t{window.output} * window.stride;
}

// Puts finished products that tile the output in their places.
class TilingLayer final : public Layer {
 public:
  TilingLayer(int products, const ConvGeometry& geometry, size_t element_size)
      : height_(geometry.sliding.rows().taps),
        tiles_(geometry.sliding.columns().output),
        run_bytes_(element_size * geometry.sliding.columns().taps * geometry.output_channels) {
    rows = geometry.sliding.batch * geometry.sliding.rows().output;
    row_bytes = run_bytes_ * tiles_ * height_;
    inputs = {{products, row_bytes}};
    cost = rows * (0.2 * static_cast<double>(row_bytes) + 5.0 * tiles_ * height_);
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      for (int y = 0; y < height_; ++y) {
        CurrentTarget().CopyRuns(
            job.input(0, row * row_bytes + y * run_bytes_), height_ * run_bytes_,
            job.output(row * row_bytes + y * tiles_ * run_bytes_), run_bytes_, tiles_, run_bytes_);
      }
    }
  }

 private:
  int height_, tiles_;
  size_t run_bytes_;
};

const char* Decline(const OpContext& op, const Subgraph& subgraph) {
  const ConvGeometry& geometry = ConvGeometryOf(op);
  if (!HasCoding(op.input(geometry.input))) return "its input's type is not tuned";
  if (const char* why = DeclineTypes(op, 0)) return why;
  return DeclineWeights(op, subgraph, geometry.filter, geometry.bias);
}

void Lower(const OpContext& op, Lowering& lowering) {
  const ConvGeometry& geometry = ConvGeometryOf(op);
  const Tensor &input = op.input(geometry.input), &weights = op.input(geometry.filter);
  MatrixSpec spec = {.input = &input,
                     .weights = &weights,
                     .shape = {.order = MatrixShape::kByTaps,
                               .columns = geometry.sliding.taps() * geometry.output_channels,
                               .segment_length = geometry.input_channels,
                               .channels = geometry.output_channels},
                     .rows = input.count() / geometry.input_channels};
  const Epilogue epilogue = *TakeEpilogue(op, geometry.activation, Fuse::kUniform, lowering);
  if (IsTiling(geometry.sliding.rows()) && IsTiling(geometry.sliding.columns())) {
    spec.bias = op.optional_input(geometry.bias);
    const int products = AddDense(op, spec, input.dim(2), epilogue, lowering);
    return epilogue.Define(
        lowering, lowering.Add<TilingLayer>(products, geometry, epilogue.finish.element_size()));
  }
  const int products = AddDense(op, spec, input.dim(2), Epilogue{}, lowering);
  const float* bias = PackBias(lowering, op, input, weights, op.optional_input(geometry.bias),
                               geometry.output_channels);
  epilogue.Define(lowering, lowering.Add<SpreadLayer>(products, geometry, bias, epilogue.finish));
}

}  // namespace

const Rule kTransposedConvRule = {Decline, Lower};

}  // namespace flatrun::simd
