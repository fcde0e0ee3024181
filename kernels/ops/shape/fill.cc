// Operators that make a tensor from a shape and a rule.

#include <algorithm>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

Status FillOutput(const OpContext& op, const Tensor* value) {
  Mover mover(op);
  mover.Fill(value);
  return mover.Finish();
}

struct Fill {
  static constexpr Signature kSignature = {{ShapingOperand("shape"), {"value", kValueTypes}}};

  static Status Prepare(OpContext& op) {
    const auto [dims, value] = op.inputs<2>();
    FLATRUN_TRY(ExpectScalarLike(value, op.output(0)));
    FLATRUN_TRY_ASSIGN(const Shape shape, ReadList(dims));
    return op.SetOutput(0, value.type(), shape);
  }

  static Status Run(OpContext& op) { return FillOutput(op, &op.input(1)); }
};

struct ZerosLike {
  static constexpr Signature kSignature = {{{{"input", kValueTypes, kShapeOnly}}}};

  static Status Prepare(OpContext& op) {
    return op.SetOutput(0, op.input(0).type(), op.input(0).shape());
  }

  static Status Run(OpContext& op) { return FillOutput(op, nullptr); }
};

// start, start + delta, ... up to but without limit.
struct Range {
  static constexpr TypeSet kTypes = {Type::kFloat32, Type::kInt32, Type::kInt64};
  static constexpr Signature kSignature = {{{{"start", kTypes, kReadInPrepare},
                                             {"limit", kTypes, kReadInPrepare},
                                             {"delta", kTypes, kReadInPrepare}}}};

  // Negative if the steps never get to the limit.
  static int64_t StepCount(const Tensor& start, const Tensor& limit, const Tensor& delta) {
    constexpr int64_t kTooMany = kMaxTensorSize + 1;
    if (start.type() == Type::kFloat32) {
      const float step = *delta.data<float>();
      const float steps = step == 0 ? -1 : (*limit.data<float>() - *start.data<float>()) / step;
      return steps >= 0 ? static_cast<int64_t>(std::min<float>(std::ceil(steps), kTooMany)) : -1;
    }
    const int64_t from = start.IndexAt(0), to = limit.IndexAt(0), step = delta.IndexAt(0);
    if (step == 0 || (step > 0 ? from > to : from < to)) return -1;
    // As unsigned, a difference that wraps is still right.
    const uint64_t steps =
        DivideUp<uint64_t>(step > 0 ? to - from : from - to, std::max(step, -step));
    return static_cast<int64_t>(std::min<uint64_t>(steps, kTooMany));
  }

  static Status Prepare(OpContext& op) {
    const auto [start, limit, delta] = op.inputs<3>();
    for (int i = 0; i < 3; ++i) FLATRUN_TRY(ExpectScalarLike(op.input(i), start));
    const int64_t count = StepCount(start, limit, delta);
    if (count < 0) return Invalid("steps of {} do not lead from {} to {}", delta, start, limit);
    return op.SetOutput(0, start.type(), {count});
  }

  static Status Run(OpContext& op) {
    const Tensor &start = op.input(0), &delta = op.input(2);
    Tensor& output = op.output(0);
    if (output.type() == Type::kFloat32) {
      // A running sum, as in LiteRT, whose rounding models were tested with.
      float value = *start.data<float>();
      for (int i = 0; i < output.count(); ++i, value += *delta.data<float>()) {
        output.data<float>()[i] = value;
      }
    } else {
      const int64_t first = start.IndexAt(0), step = delta.IndexAt(0);
      for (int i = 0; i < output.count(); ++i) WriteIndex(output, i, first + i * step);
    }
    return Ok();
  }
};

// Each element is its own index along one axis of the shape that the file declares.
struct Iota {
  static constexpr Signature kSignature = {};
  int axis;

  Status Prepare(OpContext& op) {
    const TensorInfo& declared = op.output(0).info();
    if (!kByteSizedTypes.Has(declared.type))
      return Unsupported("it cannot count in {}", declared.type);
    const int64_t named = op.options<schema::StablehloIotaOptions>().iota_dimension();
    FLATRUN_TRY_ASSIGN(axis, ResolveAxis(declared.shape.rank(), named));
    return op.SetOutput(0, declared.type, declared.shape);
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    const int stride = StridesOf(output.dims())[axis];
    std::array<int64_t, kBlockSize> block;
    return ForEachBlock(op, output.count(), [&](int first, int count) {
      for (int i = 0; i < count; ++i) block[i] = (first + i) / stride % output.dim(axis);
      WriteElements(output, first, std::span(block.data(), count));
    });
  }
};

}  // namespace

FLATRUN_OP(FILL, Fill{});
FLATRUN_OP(ZEROS_LIKE, ZerosLike{});
FLATRUN_OP(RANGE, Range{});
FLATRUN_OP(STABLEHLO_IOTA, Iota{});

}  // namespace flatrun
