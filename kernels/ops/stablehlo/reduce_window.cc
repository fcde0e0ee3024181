// output[o] = initial value combined with padded[o * stride + w * dilation], for every w in a
// window.

#include <array>
#include <cstring>
#include <utility>

#include "core/graph/options.h"
#include "kernels/ops/common/held_tensor.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/index/combine.h"
#include "kernels/ops/layout/padding.h"
#include "kernels/ops/layout/view.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct Reduction {
  const Combiner* combiner = nullptr;
  Shape window, strides, dilations;  // An empty list stands for ones.
  Padding padding;                   // With the initial value.
  unsigned whole_axes = 0;           // The window spans these, and the output leaves them out.
};

int EntryOf(const Shape& list, int axis) { return list.rank() == 0 ? 1 : list[axis]; }

Status CheckPositive(const Shape& list, int rank) {
  bool fits = list.rank() == 0 || list.rank() == rank;
  for (const int32_t entry : list.dims()) fits &= entry > 0;
  return fits ? Ok() : Invalid("{} must be {} positive sizes, strides or dilations", list, rank);
}

Status ReadFromInputs(const OpContext& op, Reduction& reduction) {
  // In the order of ReduceWindowFunction. ALL and ANY are the extremes of bools.
  static constexpr std::array kCombiners = {&kSum,     &kProduct, &kMinimum,
                                            &kMaximum, &kMinimum, &kMaximum};
  const int function = op.options<schema::ReduceWindowOptions>().reduce_function();
  if (function < schema::ReduceWindowFunction_ADD || function > schema::ReduceWindowFunction_ANY) {
    return Invalid("reduce_function {} is unknown", function);
  }
  if (function >= schema::ReduceWindowFunction_ALL && op.input(0).type() != Type::kBool) {
    return Invalid("ALL and ANY take bools, not {}", op.input(0));
  }
  reduction.combiner = kCombiners[function - schema::ReduceWindowFunction_ADD];
  FLATRUN_TRY_ASSIGN(reduction.window, ReadList(op.input(2)));
  FLATRUN_TRY_ASSIGN(reduction.strides, ReadList(op.input(3)));
  FLATRUN_TRY_ASSIGN(reduction.dilations, ReadList(op.input(4)));
  return Ok();
}

Status ReadFromOptions(const OpContext& op, Reduction& reduction) {
  const auto& options = op.options<schema::StablehloReduceWindowOptions>();
  const int rank = op.input(0).rank();
  FLATRUN_TRY_ASSIGN(reduction.combiner, CombinerOf(op, options.body_subgraph_index()));
  FLATRUN_TRY_ASSIGN(reduction.window, ReadList(options.window_dimensions(), "window_dimensions"));
  FLATRUN_TRY_ASSIGN(reduction.strides, ReadList(options.window_strides(), "window_strides"));
  FLATRUN_TRY_ASSIGN(reduction.dilations, ReadList(options.window_dilations(), "window_dilations"));
  FLATRUN_TRY_ASSIGN(const Shape spread, ReadList(options.base_dilations(), "base_dilations"));
  FLATRUN_TRY(CheckPositive(spread, rank));
  for (int axis = 0; axis < rank; ++axis)
    reduction.padding.between[axis] = EntryOf(spread, axis) - 1;

  const auto* pairs = options.padding();
  if (pairs == nullptr || pairs->empty()) return Ok();
  if (pairs->size() != 2U * rank) return Invalid("padding must hold {} values", 2 * rank);
  for (int i = 0; i < 2 * rank; ++i) {
    int64_t edge = 0;
    std::memcpy(&edge, pairs->Data() + i * sizeof edge, sizeof edge);
    if (!std::in_range<int32_t>(edge)) return Invalid("padding holds {}, out of range", edge);
    reduction.padding.edge(i) = static_cast<int32_t>(edge);
  }
  return Ok();
}

Status ReadWholeAxes(const OpContext& op, Reduction& reduction) {
  const auto& options = op.options<schema::StablehloReduceOptions>();
  FLATRUN_TRY_ASSIGN(reduction.combiner, CombinerOf(op, options.body_subgraph_index()));
  FLATRUN_TRY_ASSIGN(const Shape axes, ReadList(options.dimensions(), "dimensions"));
  FLATRUN_TRY_ASSIGN(reduction.whole_axes, AxisMask(op.input(0).rank(), axes));
  return Ok();
}

constexpr Operand kInput = {"input", kCombinedTypes}, kInitial = {"initial value", kCombinedTypes};
constexpr Signature kValuesOnly = {{kInput, kInitial}};
constexpr Signature kValuesAndWindow = {{kInput, kInitial, ShapingOperand("window"),
                                         ShapingOperand("strides"), ShapingOperand("dilations")}};

// For each position in the window, copies that element of every window out, and combines them all.
struct ReduceWindow {
  const Signature* operands;
  Status (*read)(const OpContext& op, Reduction& reduction);
  const Combiner* combiner;
  PaddedLayout layout;
  Walk positions, corners;

  Signature signature() const { return *operands; }

  Status Prepare(OpContext& op) {
    const auto [input, initial] = op.inputs<2>();
    FLATRUN_TRY(ExpectScalarLike(initial, input));
    Reduction reduction;
    FLATRUN_TRY(read(op, reduction));
    for (const Shape* list : {&reduction.window, &reduction.strides, &reduction.dilations}) {
      FLATRUN_TRY(CheckPositive(*list, input.rank()));
    }
    combiner = reduction.combiner;
    FLATRUN_TRY_ASSIGN(layout, LayOutPadded(input.shape(), reduction.padding));

    const Strides steps = StridesOf(layout.shape);
    ShapedView view;
    positions = {};
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int size = layout.shape[axis], window = EntryOf(reduction.window, axis);
      if (HasAxis(reduction.whole_axes, axis)) {
        positions.AddAxis(size, {steps[axis]});
        continue;
      }
      const int64_t stride = EntryOf(reduction.strides, axis);
      const int64_t dilation = EntryOf(reduction.dilations, axis);
      const int64_t room = size - ((window - 1) * dilation + 1);
      view.AddDim(room < 0 ? 0 : room / stride + 1, stride * steps[axis]);
      positions.AddAxis(room < 0 ? 0 : window, {static_cast<int>(dilation * steps[axis])});
    }
    FLATRUN_TRY(op.SetOutput(0, input.type(), view.shape));
    corners = view.ToWalk();
    op.RequestScratch((uint64_t{1} * Count(layout.shape) + Count(view.shape)) *
                      input.element_size());
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [input, initial] = op.inputs<2>();
    Tensor& output = op.output(0);
    HeldTensor padded(input.type(), op.allocator()), layer(input.type(), op.allocator());
    FLATRUN_TRY(padded.SetShape(layout.shape));
    FLATRUN_TRY(layer.SetShape(output.shape()));
    padded.Borrow(op.scratch());
    layer.Borrow(op.scratch() + padded.byte_size());
    FLATRUN_TRY(WritePadded(op, input, &initial, layout.walk, padded));
    Mover(op).Fill(&initial);
    const int count = output.count() > 0 ? positions.count() : 0;
    return Accumulate(op, combiner, count, [&](Tensor& totals) {
      for (int position = 0; position < count; ++position) {
        FLATRUN_TRY(op.Poll());
        Mover(op, layer).Copy(padded, corners, positions.At(position)[0]);
        Combine(combiner, layer, 0, totals, 0, output.count());
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_OP(REDUCE_WINDOW, ReduceWindow{&kValuesAndWindow, ReadFromInputs});
FLATRUN_OP(STABLEHLO_REDUCE_WINDOW, ReduceWindow{&kValuesOnly, ReadFromOptions});
FLATRUN_OP(STABLEHLO_REDUCE, ReduceWindow{&kValuesOnly, ReadWholeAxes});

}  // namespace flatrun
