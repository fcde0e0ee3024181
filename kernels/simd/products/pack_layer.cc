#include "kernels/simd/products/pack_layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/micro/binary.h"
#include "kernels/simd/micro/target.h"
#include "kernels/xnnpack/microkernels.h"

namespace flatrun::simd {
namespace {

// A row is a matrix. If it is quantised, the scales of its columns follow its panels.
class PackLayer final : public Layer {
 public:
  PackLayer(int value, const View& view, int depth, int repeats, const Panels& panels,
            int int16_level, size_t matrix_bytes)
      : view_(view),
        panels_(panels),
        columns_(panels.columns()),
        depth_(depth),
        repeats_(repeats),
        levels_{true, -int16_level, int16_level} {
    const size_t size = size_t{1} * columns_ * depth;
    const int matrices = static_cast<int>(view.count() / size);
    // It is read along whichever axis is contiguous in memory.
    const auto by_steps = View::Transposing(matrices, columns_, depth).Through(view);
    is_by_steps_ = !view.has_runs() && by_steps && by_steps->has_runs();
    if (is_by_steps_) view_ = *by_steps;

    rows = matrices / repeats;
    row_bytes = matrix_bytes;
    inputs = {{value, view_.is_dense() ? size * sizeof(float) : 0}};
    cost = (int16_level > 0 ? 4.0 : 1.5) * rows * static_cast<double>(size);
    room_ = RoundUp((size + kGatherOvershoot) * sizeof(float), kAlignment);
    const uint64_t quantized_bytes = uint64_t{QuantizedRowBytes(depth, true)} * columns_;
    scratch_bytes = int16_level > 0 ? 2 * room_ + quantized_bytes : view_.is_dense() ? 0 : room_;
  }

  void Run(const Job& job) const override {
    const Target& target = CurrentTarget();
    const size_t size = size_t{1} * columns_ * depth_;
    for (int i = job.rows.begin; i < job.rows.end; ++i) {
      std::byte* const out = job.output(i * row_bytes);
      const std::byte* in = job.scratch;
      if (view_.is_dense()) {
        in = job.input(0, i * inputs[0].row_bytes);
      } else {
        Gather(view_, job.input<float>(0), size * i * repeats_, size,
               reinterpret_cast<float*>(job.scratch));
      }
      size_t column_bytes = sizeof(float) * depth_;
      if (levels_.greatest > 0) {
        in = Quantize(in, job.scratch + room_, out + panels_.bytes());
        column_bytes = QuantizedRowBytes(depth_, true);
      }
      panels_.ForEach([&](int column, int vectors, size_t offset) {
        if (is_by_steps_ && levels_.greatest == 0) {
          target.pack_rows(in + sizeof(float) * column, sizeof(float) * columns_, depth_, vectors,
                           out + offset);
        } else {
          target.pack_columns(in + column * column_bytes, column_bytes,
                              std::min(target.lanes * vectors, columns_), panels_.steps(), vectors,
                              out + offset);
        }
      });
    }
  }

 private:
  // Returns the quantised columns.
  const std::byte* Quantize(const std::byte* in, std::byte* scratch, std::byte* scales) const {
    if (is_by_steps_) {
      xnnpack::Transpose32(in, sizeof(float) * columns_, depth_, columns_, scratch,
                           sizeof(float) * depth_);
      in = scratch;
    }
    std::byte* const columns = scratch + room_;
    QuantizeRows(reinterpret_cast<const float*>(in), columns_, depth_, levels_, columns);
    std::byte* column = columns;
    for (int c = 0; c < columns_; ++c) {
      // Half a step may be left over, where a row has anything.
      if (depth_ % 2 == 1) reinterpret_cast<int16_t*>(column)[depth_] = 0;
      column += QuantizedRowBytes(depth_, true);
      std::memcpy(scales + c * sizeof(float), column - sizeof(RowTerms), sizeof(float));
    }
    return columns;
  }

  View view_;
  bool is_by_steps_;  // Whether view_ gives [matrices, depth, columns].
  Panels panels_;
  int columns_, depth_, repeats_;
  Levels levels_;
  uint64_t room_;  // For a matrix in scratch.
};

Panels PanelsFor(int columns, int depth, int rows, bool is_int16) {
  const Arithmetic arithmetic = is_int16 ? Arithmetic::kDotInt16 : Arithmetic::kFloat;
  const int steps = DivideUp(depth, ElementsPerStep(arithmetic));
  return Panels({.arithmetic = arithmetic,
                 .columns = columns,
                 .steps = steps,
                 .vectors = BestPanelVectors(arithmetic, columns, steps, rows)});
}

}  // namespace

PackedInRun::PackedInRun(Lowering& lowering, int value, const View& view, int columns, int depth,
                         int rows, int int16_level)
    : panels_(PanelsFor(columns, depth, rows, int16_level > 0)) {
  View starts;
  starts.AddAxis(view.count() / columns / depth, int64_t{columns} * depth);
  const std::optional<View> matrices = starts.Through(view);
  if (matrices && matrices->innermost().step == 0) repeats_ = matrices->innermost().extent;
  const uint64_t scale_bytes = int16_level > 0 ? RoundUp(sizeof(float) * columns, kSpareBytes) : 0;
  // Lowering refuses what is too large for size_t.
  matrix_bytes_ = std::min<uint64_t>(panels_.bytes() + scale_bytes, UINT32_MAX);
  value_ =
      lowering.Add<PackLayer>(value, view, depth, repeats_, panels_, int16_level, matrix_bytes_);
}

void PackedInRun::Multiply(GemmArgs args, const std::byte* packed, int matrix, int rows,
                           Panels::Share share) const {
  packed += matrix / repeats_ * matrix_bytes_;
  args.columns = panels_.columns();
  args.scales = reinterpret_cast<const float*>(packed + panels_.bytes());
  panels_.Multiply(args, packed, rows, share);
}

}  // namespace flatrun::simd
