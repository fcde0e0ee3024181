#include "kernels/simd/products/pack_layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/layers/view.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

Panels::Spec SpecFor(const Matrices& matrices, int rows, bool is_int16) {
  const Arithmetic arithmetic = is_int16 ? Arithmetic::kDotInt16 : Arithmetic::kFloat;
  const int steps = DivideUp(matrices.depth, ElementsPerStep(arithmetic));
  return {.arithmetic = arithmetic,
          .columns = matrices.columns,
          .steps = steps,
          .vectors = BestPanelVectors(arithmetic, matrices.columns, steps, rows),
          .is_packed_in_run = true};
}

}  // namespace

Matrices Matrices::Of(Lowering& lowering, const Tensor& tensor, const View& view, int columns,
                      int depth) {
  const int value = lowering.Read(tensor), origin = view.At(0);
  View dense;
  dense.AddAxis(view.count() / columns / depth, int64_t{columns} * depth);
  const int column_step = columns > 1 ? view.At(depth) - origin : depth;
  const int depth_step = depth > 1 ? view.At(1) - origin : 1;
  const std::optional<View> starts = dense.Through(view);
  if (starts && starts->axes().size() <= kMaxRank &&
      (depth_step == 1 ? column_step > 0 : column_step == 1 && depth_step >= columns)) {
    View strided = *starts;
    strided.AddAxis(columns, column_step);
    strided.AddAxis(depth, depth_step);
    if (strided == view) return {value, *starts, columns, depth, column_step, depth_step};
  }
  return {AddView(lowering, value, view, sizeof(float)), dense, columns, depth, depth, 1};
}

// A row is a matrix. If it is quantised, the scales of its columns follow its panels.
class PackedInRun::PackLayer final : public Layer {
 public:
  PackLayer(const PackedInRun& packed, const Matrices& matrices, int int16_level)
      : packed_(packed), matrices_(matrices), levels_{true, -int16_level, int16_level} {
    const uint64_t size = uint64_t{1} * matrices.columns * matrices.depth;
    rows = matrices.starts.count() / packed.repeats_;
    row_bytes = packed.matrix_bytes_;
    inputs = {{matrices.value}};
    if (packed.cut_.value != kAbsent) inputs.push_back({packed.cut_.value});
    cost = (int16_level > 0 ? 4.0 : 1.5) * rows * static_cast<double>(size);
    if (int16_level == 0) return;
    if (matrices.depth_step != 1) transposed_bytes_ = RoundUp(size * sizeof(float), kAlignment);
    scratch_bytes =
        transposed_bytes_ + uint64_t{QuantizedRowBytes(matrices.depth, true)} * matrices.columns;
  }

  void Run(const Job& job) const override {
    const Target& target = CurrentTarget();
    int columns = matrices_.columns, depth = matrices_.depth;
    int& length = packed_.cut_.is_of_depth ? depth : columns;
    if (inputs.size() > 1) length = *job.input<int32_t>(1);
    const Panels panels = packed_.PanelsUpTo(length);
    const bool is_int16 = levels_.greatest > 0, is_by_steps = matrices_.depth_step != 1;
    for (int i = job.rows.begin; i < job.rows.end; ++i) {
      std::byte* const out = job.output(i * row_bytes);
      const std::byte* in = job.input(0, sizeof(float) * matrices_.starts.At(i * packed_.repeats_));
      size_t column_bytes = sizeof(float) * matrices_.column_step;
      if (is_int16) {
        in = Quantize(in, columns, depth, job.scratch, out + panels.bytes());
        column_bytes = QuantizedRowBytes(depth, true);
      }
      panels.ForEach([&](int column, int vectors, size_t offset) {
        const std::byte* first = in + column * column_bytes;
        if (is_by_steps && !is_int16) {
          target.PackRows(first, sizeof(float) * matrices_.depth_step, depth, vectors,
                          out + offset);
        } else {
          target.PackColumns(first, column_bytes,
                             std::min(target.lanes * vectors, columns - column), panels.steps(),
                             vectors, out + offset);
        }
      });
    }
  }

 private:
  // Returns the quantised columns.
  const std::byte* Quantize(const std::byte* in, int columns, int depth, std::byte* scratch,
                            std::byte* scales) const {
    size_t stride = matrices_.column_step;
    if (matrices_.depth_step != 1) {
      CurrentTarget().Transpose32(in, sizeof(float) * matrices_.depth_step, depth, columns, scratch,
                                  sizeof(float) * depth);
      in = scratch;
      stride = depth;
    }
    std::byte* const quantized = scratch + transposed_bytes_;
    CurrentTarget().QuantizeRows(reinterpret_cast<const float*>(in), stride, columns, depth,
                                 levels_, quantized);
    std::byte* column = quantized;
    for (int c = 0; c < columns; ++c) {
      // Half a step may be left over, where a row has anything.
      if (depth % 2 == 1) reinterpret_cast<int16_t*>(column)[depth] = 0;
      column += QuantizedRowBytes(depth, true);
      std::memcpy(scales + c * sizeof(float), column - sizeof(RowTerms), sizeof(float));
    }
    return quantized;
  }

  PackedInRun packed_;
  Matrices matrices_;
  Levels levels_;
  uint64_t transposed_bytes_ = 0;  // They come first in scratch.
};

PackedInRun::PackedInRun(Lowering& lowering, const Matrices& matrices, int rows, int int16_level,
                         Cut cut)
    : spec_(SpecFor(matrices, rows, int16_level > 0)),
      panels_(spec_),
      cut_(cut),
      repeats_(matrices.repeats()) {
  const uint64_t scale_bytes =
      int16_level > 0 ? RoundUp(sizeof(float) * matrices.columns, kSpareBytes) : 0;
  // Lowering refuses what is too large for size_t.
  matrix_bytes_ = std::min<uint64_t>(panels_.bytes() + scale_bytes, UINT32_MAX);
  value_ = lowering.Add<PackLayer>(*this, matrices, int16_level);
}

Panels PackedInRun::PanelsUpTo(int length) const {
  Panels::Spec spec = spec_;
  if (cut_.is_of_depth) {
    spec.steps = DivideUp(length, ElementsPerStep(spec.arithmetic));
  } else {
    spec.columns = length;
  }
  return Panels(spec);
}

void PackedInRun::Multiply(GemmArgs args, const Panels& panels, const std::byte* packed, int matrix,
                           int rows, Panels::Share share) const {
  packed += matrix / repeats_ * matrix_bytes_;
  args.columns = panels.columns();
  args.scales = reinterpret_cast<const float*>(packed + panels.bytes());
  panels.Multiply(args, packed, rows, share);
}

}  // namespace flatrun::simd
