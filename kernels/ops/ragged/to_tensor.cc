// Pads or crops a ragged tensor to a dense one.

#include <algorithm>
#include <array>
#include <ranges>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"

namespace flatrun {
namespace {

// How one ragged axis groups its items into rows: by row splits, or by each item's row.
struct Partition {
  // The first index whose value is above this one.
  int FirstAbove(int64_t value) const {
    const auto all = std::views::iota(0, tensor->count());
    const auto is_within = [&](int i) { return tensor->IndexAt(i) <= value; };
    return static_cast<int>(std::ranges::partition_point(all, is_within) - all.begin());
  }
  int64_t RowOf(int item) const {
    return has_splits ? FirstAbove(item) - 1 : tensor->IndexAt(item);
  }
  int64_t StartOf(int row) const { return has_splits ? tensor->IndexAt(row) : FirstAbove(row - 1); }
  int64_t items() const {
    return has_splits ? tensor->IndexAt(tensor->count() - 1) : tensor->count();
  }

  // Checks it, and gives the length of its longest row.
  Result<int64_t> Widest(int64_t rows) const {
    FLATRUN_TRY(ExpectRank(*tensor, 1));
    int64_t widest = 0;
    if (has_splits) {
      if (tensor->count() - 1 != rows || rows < 0)
        return Invalid("the row splits {} must have {} rows", *tensor, std::max<int64_t>(rows, 0));
      FLATRUN_TRY(CheckRowSplits(*tensor, items()));
      for (int row = 0; row < rows; ++row)
        widest = std::max(widest, StartOf(row + 1) - StartOf(row));
      return widest;
    }
    for (int item = 0, start = 0; item < tensor->count(); ++item) {
      if (!InRange(RowOf(item), rows) || RowOf(item) < RowOf(start))
        return Invalid("the row ids {} must rise within [0, {})", *tensor, rows);
      if (RowOf(item) > RowOf(start)) start = item;
      widest = std::max<int64_t>(widest, item + 1 - start);
    }
    return widest;
  }

  const Tensor* tensor;
  bool has_splits;
};

struct RaggedToTensor {
  static constexpr int kFirstPartition = 3;
  static constexpr Signature kSignature = {{ShapingOperand("shape"),
                                            {"values", kValueTypes},
                                            {"default_value", kValueTypes},
                                            ShapingOperand("row_partitions", kRepeated)}};
  std::array<Partition, kMaxRank> partitions;
  int ragged_rank;

  // Returns how many rows the first partition has.
  Result<int> ReadPartitions(const OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const Tensor* row_count = nullptr;
    int input = kFirstPartition;
    bool fits = true;
    ragged_rank = 0;
    attributes.ForEachText("row_partition_types", [&](std::string_view type) {
      const Tensor* tensor = op.optional_input(input++);
      if (type == "FIRST_DIM_SIZE" && input == kFirstPartition + 1) {
        row_count = tensor;
        return;
      }
      fits &= (type == "ROW_SPLITS" || type == "VALUE_ROWIDS") && ragged_rank < kMaxRank;
      if (fits) partitions[ragged_rank++] = {tensor, type == "ROW_SPLITS"};
    });
    if (!fits || input != op.input_count() || ragged_rank == 0 ||
        (row_count == nullptr && !partitions[0].has_splits)) {
      return Invalid("its row_partition_types do not describe its {} partitions",
                     op.input_count() - kFirstPartition);
    }
    return row_count == nullptr ? partitions[0].tensor->count() - 1 : ReadInteger(*row_count);
  }

  Status Prepare(OpContext& op) {
    const auto [wanted, values, fallback] = op.inputs<3>();
    FLATRUN_TRY(ExpectSameType(values, fallback));
    FLATRUN_TRY_ASSIGN(int64_t rows, ReadPartitions(op));
    Shape shape{rows};
    for (const Partition& partition : std::span(partitions).first(ragged_rank)) {
      FLATRUN_TRY_ASSIGN(const int64_t widest, partition.Widest(rows));
      shape.Append(widest);
      rows = partition.items();
      if (rows > kMaxTensorSize) return OverLimit("{} has {} items", *partition.tensor, rows);
    }
    if (values.rank() == 0 || values.dim(0) != rows)
      return Invalid("{} must have {} rows", values, rows);
    const Shape item = values.dims().subspan(1);
    if (const auto both = BroadcastShapes(fallback.dims(), item);
        !both.status.ok() || both.value != item) {
      return Invalid("{} does not broadcast to {}", fallback, item);
    }
    shape.Append(item);
    // A scalar leaves the whole shape open, and -1 one dimension.
    if (wanted.rank() > 0) {
      FLATRUN_TRY_ASSIGN(const Shape dims, ReadList(wanted, ragged_rank + values.rank()));
      Shape fitted;
      for (int axis = 0; axis < dims.rank(); ++axis)
        fitted.Append(dims[axis] == -1 ? shape[axis] : dims[axis]);
      if (!SameDims(fitted.dims().subspan(ragged_rank + 1), item))
        return Invalid("the shape {} must end with {}", dims, item);
      shape = fitted;
    }
    return op.SetOutput(0, values.type(), shape);
  }

  // Where an item of the values starts in the output, or kAbsent if it is cropped.
  int PlaceOf(int item, const Tensor& output, const Strides& strides) const {
    int place = 0;
    for (int axis = ragged_rank; axis > 0; --axis) {
      const auto row = static_cast<int>(partitions[axis - 1].RowOf(item));
      const auto position = static_cast<int>(item - partitions[axis - 1].StartOf(row));
      if (position >= output.dim(axis)) return kAbsent;
      place += position * strides[axis];
      item = row;
    }
    return item < output.dim(0) ? place + item * strides[0] : kAbsent;
  }

  Status Run(OpContext& op) const {
    const Tensor &values = op.input(1), &fallback = op.input(2), &output = op.output(0);
    if (output.count() == 0) return Ok();
    Mover mover(op);
    mover.Copy(fallback, Walk::Broadcasting(output.dims(), {fallback.dims(), output.dims()}));
    const Strides strides = StridesOf(output.dims());
    const int length = strides[ragged_rank];
    FLATRUN_TRY(ForEachBlock(op, values.dim(0), [&](int first, int count) {
      for (int item = first; item < first + count; ++item) {
        const int place = PlaceOf(item, output, strides);
        if (place != kAbsent) mover.Copy(values, {item * length, place, length});
      }
    }));
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexRaggedTensorToTensor, RaggedToTensor{});

}  // namespace flatrun
