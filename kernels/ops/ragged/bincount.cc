// output[row, v] is how often the row holds v, or the sum of the weights there.

#include <algorithm>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"

namespace flatrun {
namespace {

struct Bincount {
  enum Rows : uint8_t { kOne, kOfMatrix, kRagged };
  Rows rows;
  bool is_binary;  // It only says whether the row holds v.

  // The index of the values, which the size and the weights follow.
  int first() const { return rows == kRagged ? 1 : 0; }

  Signature signature() const {
    constexpr Operand kValues = {"values", kIndexTypes}, kSize = ShapingOperand("size");
    constexpr Operand kWeights = {"weights", {kFloatTypes, kIndexTypes}};
    if (rows == kRagged) return {{{{"splits", kIndexTypes}, kValues, kSize, kWeights}}};
    return {{kValues, kSize, kWeights}};
  }

  Status Prepare(OpContext& op) {
    const Tensor &values = op.input(first()), &weights = op.input(first() + 2);
    FLATRUN_TRY_ASSIGN(const int size, ReadInteger(op.input(first() + 1)));
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    is_binary = attributes.Bool("binary_output");
    if (weights.count() > 0 && weights.shape() != values.shape()) {
      return Invalid("the weights {} must be empty, or match {}", weights, values);
    }
    if (rows == kOfMatrix && values.rank() > 2)
      return Invalid("{} must have rank 2 or less", values);
    const Shape shape = rows == kRagged ? Shape{op.input(0).count() - 1, size}
                        : rows == kOfMatrix && values.rank() == 2 ? Shape{values.dim(0), size}
                                                                  : Shape{size};
    FLATRUN_TRY(op.SetOutput(0, weights.type(), shape));
    op.RequestScratch(uint64_t{sizeof(int64_t)} * op.output(0).count());
    return Ok();
  }

  template <typename T>
  Status RunAs(const OpContext& op) const {
    const Tensor &values = op.input(first()), &weights = op.input(first() + 2);
    Tensor& output = op.output(0);
    const std::span totals(op.scratch<T>(), output.count());
    std::ranges::fill(totals, 0);
    const int size = output.dims().back();
    const int width = output.rank() == 2 && rows == kOfMatrix ? values.dim(1) : values.count();
    Pacer pacer(op);
    for (int i = 0, row = 0; i < values.count(); ++i) {
      while (i >= (rows == kRagged ? op.input(0).IndexAt(row + 1) : (row + 1) * width)) ++row;
      const int64_t bin = values.IndexAt(i);
      if (bin < 0) return Invalid("{} holds {}, below 0", values, bin);
      FLATRUN_TRY(pacer.Spend(1));
      if (bin >= size) continue;
      T weight = 1;
      if (weights.count() > 0) ReadElements(weights, i, std::span(&weight, 1));
      T& total = totals[row * size + static_cast<int>(bin)];
      total = is_binary ? 1 : total + weight;
    }
    WriteElements(output, 0, totals);
    return Ok();
  }

  Status Run(OpContext& op) const {
    if (rows == kRagged) FLATRUN_TRY(CheckRowSplits(op.input(0), op.input(1).count()));
    return kFloatTypes.Has(op.output(0).type()) ? RunAs<double>(op) : RunAs<int64_t>(op);
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexBincount, Bincount{Bincount::kOne});
FLATRUN_CUSTOM_OP(FlexDenseBincount, Bincount{Bincount::kOfMatrix});
FLATRUN_CUSTOM_OP(FlexRaggedBincount, Bincount{Bincount::kRagged});

}  // namespace flatrun
