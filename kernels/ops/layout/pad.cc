// Operators that surround their input with a constant, or with its mirror image.

#include <algorithm>
#include <utility>

#include "core/graph/options.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/layout/padding.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Operand kInput = {"input", kValueTypes}, kValue = {"padding value", kValueTypes};
constexpr Operand kPaddings = {"paddings", {kIntegerTypes, Type::kBool}, kReadInPrepare};

// What tells the constant paddings apart.
struct PadForm {
  Signature operands;
  int value_input;
  Result<Padding> (*read)(const OpContext& op, int rank);
};

Result<Padding> ReadPaddings(const OpContext& op, int rank) { return ReadEdges(op.input(1), rank); }

Result<Padding> ReadDilations(const OpContext& op, int rank) {
  FLATRUN_TRY_ASSIGN(const Shape dilations, ReadList(op.input(1), rank));
  Padding padding;
  for (int axis = 0; axis < rank; ++axis) {
    if (dilations[axis] < 1) return Invalid("the dilations {} must be positive", dilations);
    padding.between[axis] = dilations[axis] - 1;
  }
  return padding;
}

Result<Padding> ReadHloPadding(const OpContext& op, int rank) {
  const auto& options = op.options<schema::StablehloPadOptions>();
  Padding padding;
  for (const auto& [list, amounts] : {std::pair{options.edge_padding_low(), &padding.before},
                                      std::pair{options.edge_padding_high(), &padding.after},
                                      std::pair{options.interior_padding(), &padding.between}}) {
    FLATRUN_TRY_ASSIGN(const Shape values, ReadList(list, "a padding"));
    if (values.rank() != rank) return Invalid("the padding {} must hold {} values", values, rank);
    std::ranges::copy(values.dims(), amounts->begin());
  }
  return padding;
}

constexpr PadForm kPad = {
    {{kInput, kPaddings, {kValue.name, kValue.types, kOptional}}}, 2, ReadPaddings};
constexpr PadForm kDilate = {{{kInput, ShapingOperand("dilations"), kValue}}, 2, ReadDilations};
constexpr PadForm kHloPad = {{{kInput, kValue}}, 1, ReadHloPadding};

struct Pad {
  const PadForm* form;
  Padding padding;
  Walk walk;

  Signature signature() const { return form->operands; }
  Description description() const { return &padding; }

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    if (const Tensor* value = op.optional_input(form->value_input)) {
      FLATRUN_TRY(ExpectScalarLike(*value, input));
    }
    FLATRUN_TRY_ASSIGN(padding, form->read(op, input.rank()));
    FLATRUN_TRY_ASSIGN(const PaddedLayout layout, LayOutPadded(input.shape(), padding));
    walk = layout.walk;
    return op.SetOutput(0, input.type(), layout.shape);
  }

  Status Run(OpContext& op) const {
    return WritePadded(op, op.input(0), op.optional_input(form->value_input), walk, op.output(0));
  }
};

struct MirrorPad : Mirroring {
  static constexpr Signature kSignature = {{{{"input", kByteSizedTypes}, kPaddings}}};
  Walk interior;

  const Mirroring* description() const { return this; }

  Status Prepare(OpContext& op) {
    const auto [input, paddings] = op.inputs<2>();
    const int mode = op.options<schema::MirrorPadOptions>().mode();
    if (mode != schema::MirrorPadMode_REFLECT && mode != schema::MirrorPadMode_SYMMETRIC) {
      return Invalid("mirror mode {} is unknown", mode);
    }
    skipped = mode == schema::MirrorPadMode_REFLECT ? 1 : 0;
    FLATRUN_TRY_ASSIGN(padding, ReadEdges(paddings, input.rank()));
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int edge = std::max(padding.before[axis], padding.after[axis]);
      if (edge > std::max(input.dim(axis) - skipped, 0)) {
        return Invalid("axis {} of {} is too short to mirror {} elements", axis, input, edge);
      }
    }
    FLATRUN_TRY_ASSIGN(const PaddedLayout layout, LayOutPadded(input.shape(), padding));
    interior = layout.walk;
    return op.SetOutput(0, input.type(), layout.shape);
  }

  // From the last axis to the first, each mirrors what the output holds by then.
  Status Run(OpContext& op) const {
    const Tensor &input = op.input(0), &output = op.output(0);
    const Strides strides = StridesOf(output.dims());
    Mover mover(op);
    mover.Copy(input, interior);
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      for (const int outwards : {-1, 1}) {
        Walk walk;
        int edge =
            (padding.before[axis] + (outwards > 0 ? input.dim(axis) - 1 : 0)) * strides[axis];
        for (int outer = 0; outer < axis; ++outer) {
          edge += padding.before[outer] * strides[outer];
          walk.AddAxis(input.dim(outer), {strides[outer], strides[outer]});
        }
        const int step = outwards * strides[axis];
        walk.AddAxis(outwards > 0 ? padding.after[axis] : padding.before[axis], {-step, step});
        walk.AddAxis(strides[axis], {1, 1});
        mover.Copy(output, walk, edge - skipped * step, edge + step);
      }
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(PAD, Pad{&kPad});
FLATRUN_OP(PADV2, Pad{&kPad});
FLATRUN_OP(DILATE, Pad{&kDilate});
FLATRUN_OP(STABLEHLO_PAD, Pad{&kHloPad});
FLATRUN_OP(MIRROR_PAD, MirrorPad{});

}  // namespace flatrun
