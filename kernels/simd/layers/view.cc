// Reshapes, transposes, slices and broadcasts: operations whose output is a View of their input.

#include "kernels/simd/layers/view.h"

#include <algorithm>

#include "kernels/simd/layers/recode.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// A row is one turn of the view's innermost loop.
class ViewLayer final : public Layer {
 public:
  ViewLayer(int value, const View& view, size_t element_size) : view_(view), size_(element_size) {
    if (view.axes().size() > 1) plane_ = view.axes()[view.axes().size() - 2];
    rows = view.count() / view.innermost().extent;
    row_bytes = view.innermost().extent * element_size;
    inputs = {{value}};
    const bool copies_runs = view.innermost().step == 1;
    cost = 10.0 * rows + view.count() * (copies_runs ? 0.2 * static_cast<double>(size_) : 2);
    grain = copies_runs ? 1 : kTransposedRows;
  }

  void Run(const Job& job) const override {
    const int width = view_.innermost().extent, height = plane_.extent;
    const auto size = static_cast<ptrdiff_t>(size_);
    const ptrdiff_t step = view_.innermost().step * size, row_step = plane_.step * size;
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      count = std::min(height - row % height, job.rows.end - row);
      const std::byte* in = job.input(0, view_.At(row * width) * size_);
      std::byte* out = job.output(row * row_bytes);
      if (step == size) {
        CurrentTarget().CopyRuns(in, row_step, out, row_bytes, count, row_bytes);
      } else if (size == 4 && row_step == size && width == 3 && count >= 4) {
        CurrentTarget().InterleaveThree(in, step, count, out);
      } else if (size == 4 && row_step == size && step >= count * size) {
        CurrentTarget().Transpose32(in, step, width, count, out, row_bytes);
      } else if (size == 1 && row_step == 1 && std::min(width, count) >= kByteTile) {
        CurrentTarget().TransposeBytes(in, step, width, count, out, row_bytes);
      } else if (width < kTransposedRows && count > width) {
        count = std::min(count, kRowsInCache);
        for (int x = 0; x < width; ++x) {
          CurrentTarget().CopyRuns(in + x * step, row_step, out + x * size, row_bytes, count,
                                   size_);
        }
      } else {
        for (int y = 0; y < count; ++y) {
          CurrentTarget().CopyRuns(in + y * row_step, step, out + y * row_bytes, size_, width,
                                   size_);
        }
      }
    }
  }

 private:
  static constexpr int kTransposedRows = 16;
  // Short rows are copied column by column, so few enough at a time to stay in L1.
  static constexpr int kRowsInCache = 256;

  View view_;
  View::Axis plane_ = {1, 0};  // The loop around the innermost.
  size_t size_;
};

const char* DeclineView(const OpContext& op, const Subgraph& /*subgraph*/) {
  if (!kByteSizedTypes.Has(op.input(0).type())) return "its elements are not whole bytes";
  return DeclineFewIntegers(op.output(0));
}

void LowerView(const OpContext& /*op*/, Lowering& lowering) {
  const View& view = lowering.operation().As<Map>()->operands[0];
  const Tensor &input = lowering.input(0), &output = lowering.output();
  Lowering::Held held = FindStoredAs(input, output, lowering);
  if (view != View::Dense(input.count())) {
    held.value = AddView(lowering, held.value, view, held.coding.element_size());
  }
  lowering.Define(output, held);
}

}  // namespace

int AddView(Lowering& lowering, int value, const View& view, size_t element_size) {
  return lowering.Add<ViewLayer>(value, view, element_size);
}

const Rule kViewRule = {DeclineView, LowerView, nullptr, /*keeps_coding=*/true};

}  // namespace flatrun::simd
