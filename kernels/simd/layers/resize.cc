// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. A row is a line of pixels.

#include "kernels/simd/layers/resize.h"

#include "kernels/ops/image/resize_geometry.h"
#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A layer has a table with an entry for each column.
constexpr int kMostColumns = 1 << 14;

// Input lines are blended across first, once for all the output lines between them.
class BilinearLayer final : public Layer {
 public:
  BilinearLayer(const Lowering::Held& input, int batch, int channels, const ResizeGeometry& resize,
                const Finish& finish)
      : down_(resize.rows),
        coding_(input.coding),
        finish_(finish),
        channels_(channels),
        line_floats_(resize.columns.output * channels_),
        blends_(resize.columns.output) {
    const auto pixel_bytes = static_cast<uint32_t>(channels_ * coding_.element_size());
    for (int x = 0; x < resize.columns.output; ++x) {
      const auto [left, right, fraction] = resize.columns.Linear(x);
      blends_[x] = {left * pixel_bytes, right * pixel_bytes, 1 - fraction, fraction};
    }
    rows = batch * down_.output;
    row_bytes = line_floats_ * finish.element_size();
    inputs = {{input.value, size_t{pixel_bytes} * resize.columns.input}};
    cost = 3.0 * rows * static_cast<double>(line_floats_);
    scratch_bytes = 2 * RoundUp(uint64_t{sizeof(float)} * line_floats_ + kSpareBytes, kAlignment);
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    return {BlendOf(output_rows.begin).lower, BlendOf(output_rows.end - 1).upper + 1};
  }

  void Run(const Job& job) const override {
    // Two lines that are blended are neighbours, so each has the buffer of its parity.
    int held[2] = {kAbsent, kAbsent};
    const auto blended = [&](int line) {
      auto* buffer = reinterpret_cast<float*>(job.scratch + line % 2 * (scratch_bytes / 2));
      if (std::exchange(held[line % 2], line) == line) return buffer;
      const std::byte* in = job.input(0, line * inputs[0].row_bytes);
      if (coding_.element_size() == 1) {
        CurrentTarget().BlendBytesAcross(in, coding_, blends_, channels_, buffer);
      } else {
        CurrentTarget().BlendAcross(in, blends_, channels_, buffer);
      }
      return buffer;
    };
    for (int row = job.rows.begin; row < job.rows.end; ++row) {
      const auto [above, below, fraction] = BlendOf(row);
      CurrentTarget().BlendDown(blended(above), blended(below), fraction, line_floats_, finish_,
                                job.output(row * row_bytes));
    }
  }

 private:
  ResizeAxis::Blend BlendOf(int row) const {
    const auto [above, below, fraction] = down_.Linear(row % down_.output);
    const int image = row / down_.output * down_.input;
    return {image + above, image + below, fraction};
  }

  ResizeAxis down_;
  Coding coding_;  // Of the input: reals, or bytes.
  Finish finish_;
  size_t channels_, line_floats_;
  std::vector<PixelBlend> blends_;
};

class NearestLayer final : public Layer {
 public:
  NearestLayer(int value, int batch, const ResizeGeometry& resize, size_t pixel_bytes)
      : down_(resize.rows), pixel_bytes_(pixel_bytes), picks_(resize.columns.output) {
    for (int x = 0; x < resize.columns.output; ++x) picks_[x] = resize.columns.Nearest(x);
    rows = batch * down_.output;
    row_bytes = picks_.size() * pixel_bytes;
    inputs = {{value, resize.columns.input * pixel_bytes}};
    cost = 0.3 * rows * static_cast<double>(row_bytes);
  }

  Range InputRows(int /*input*/, Range output_rows) const override {
    return {LineOf(output_rows.begin), LineOf(output_rows.end - 1) + 1};
  }

  void Run(const Job& job) const override {
    for (int row = job.rows.begin, previous = kAbsent; row < job.rows.end; ++row) {
      const int line = LineOf(row);
      std::byte* out = job.output(row * row_bytes);
      if (std::exchange(previous, line) == line) {
        CurrentTarget().CopyRuns(out - row_bytes, 0, out, 0, 1, row_bytes);
      } else {
        CurrentTarget().PickRuns(job.input(0, line * inputs[0].row_bytes), picks_.data(), out,
                                 picks_.size(), pixel_bytes_);
      }
    }
  }

 private:
  int LineOf(int row) const {
    return row / down_.output * down_.input + down_.Nearest(row % down_.output);
  }

  ResizeAxis down_;
  size_t pixel_bytes_;
  std::vector<int32_t> picks_;
};

const char* DeclineResize(const OpContext& op, const Subgraph& subgraph) {
  return op.output(0).dim(2) > kMostColumns ? "it is too wide" : DeclineRescaled(op, subgraph);
}

void LowerBilinear(const OpContext& op, Lowering& lowering) {
  const Tensor &input = op.input(0), &output = op.output(0);
  const Coding coding = lowering.WantedCoding(output);
  // A picture that shrinks has pixels that nothing reads, so its bytes are not all made floats.
  Lowering::Held held = lowering.Find(input);
  if (!kEightBitTypes.Has(held.coding.type) || output.count() > input.count() / 4) {
    held = {lowering.Read(input), kReal};
  }
  const int value = AddBilinear(op, held, output.dim(3), FinishInto(output, coding), lowering);
  lowering.Define(output, {value, coding});
}

void LowerNearest(const OpContext& op, Lowering& lowering) {
  const Tensor &input = op.input(0), &output = op.output(0);
  const Coding coding = lowering.WantedCoding(output);
  lowering.Define(output, {lowering.Add<NearestLayer>(lowering.Read(input, coding), input.dim(0),
                                                      *op.description().As<ResizeGeometry>(),
                                                      input.dim(3) * coding.element_size()),
                           coding});
}

}  // namespace

int AddBilinear(const OpContext& resize, const Lowering::Held& input, int channels,
                const Finish& finish, Lowering& lowering) {
  return lowering.Add<BilinearLayer>(input, resize.input(0).dim(0), channels,
                                     *resize.description().As<ResizeGeometry>(), finish);
}

const Rule kBilinearRule = {DeclineResize, LowerBilinear};
const Rule kNearestRule = {DeclineResize, LowerNearest, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
