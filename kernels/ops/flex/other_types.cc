#include "kernels/ops/flex/other_types.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "schema/codes_generated.h"

namespace flatrun::flex {
namespace {

struct SoftmaxOfDoubles {
  static constexpr Signature kSignature = {{{{"logits", Type::kFloat64}}}};

  static Status Prepare(OpContext& op) {
    const Tensor& logits = op.input(0);
    if (logits.rank() == 0) return Invalid("{} has no axis", logits);
    return op.SetOutput(0, Type::kFloat64, logits.shape());
  }

  static Status Run(OpContext& op) {
    const Tensor& logits = op.input(0);
    const bool takes_log = op.node().op == schema::BuiltinOperator_LOG_SOFTMAX;
    const int width = logits.dims().back();
    double* out = op.output(0).data<double>();
    Pacer pacer(op);
    for (int first = 0; first < logits.count(); first += width) {
      const std::span row(logits.data<double>() + first, width);
      const double peak = std::ranges::max(row);
      double sum = 0;
      for (const double x : row) sum += std::exp(x - peak);
      for (const double x : row)
        *out++ = takes_log ? x - peak - std::log(sum) : std::exp(x - peak) / sum;
      FLATRUN_TRY(pacer.Spend(width));
    }
    return Ok();
  }
};

// start + i * delta, where the builtin keeps a running sum.
struct RealRange {
  static constexpr Signature kSignature = {{{{"start", kFloatTypes, kReadInPrepare},
                                             {"limit", kFloatTypes, kReadInPrepare},
                                             {"delta", kFloatTypes, kReadInPrepare}}}};
  std::array<double, 3> operands;

  Status Prepare(OpContext& op) {
    const Tensor& first = op.input(0);
    for (int i = 0; i < 3; ++i) {
      FLATRUN_TRY(ExpectScalarLike(op.input(i), first));
      ReadElements(op.input(i), 0, std::span(&operands[i], 1));
    }
    const auto [start, limit, delta] = operands;
    // The count depends on rounding as the operands' own type does.
    const double steps = first.type() == Type::kFloat64
                             ? (limit - start) / delta
                             : static_cast<float>(limit - start) / static_cast<float>(delta);
    if (delta == 0 || !(steps >= 0))
      return Invalid("steps of {} do not lead from {} to {}", delta, start, limit);
    return op.SetOutput(
        0, first.type(),
        {static_cast<int64_t>(std::min<double>(std::ceil(steps), kMaxTensorSize + 1))});
  }

  Status Run(OpContext& op) const {
    std::array<double, kBlockSize> block;
    return ForEachBlock(op, op.output(0).count(), [&](int first, int count) {
      for (int i = 0; i < count; ++i) block[i] = operands[0] + (first + i) * operands[2];
      WriteElements(op.output(0), first, std::span(block.data(), count));
    });
  }
};

struct ComplexEquality {
  static constexpr Signature kSignature = {{{{"x", kComplexTypes}, {"y", kComplexTypes}}}};

  static Status Prepare(OpContext& op) {
    const auto [x, y] = op.inputs<2>();
    FLATRUN_TRY(ExpectSameType(x, y));
    FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(x.dims(), y.dims()));
    return op.SetOutput(0, Type::kBool, shape);
  }

  static Status Run(OpContext& op) {
    Tensor& output = op.output(0);
    const bool wants_equal = op.node().op == schema::BuiltinOperator_EQUAL;
    const Walk walk = Walk::Broadcasting(output.dims(), {op.input(0).dims(), op.input(1).dims()});
    return ForEachBlock(op, output.count(), [&](int first, int count) {
      for (int i = first; i < first + count; ++i) {
        std::array<Complex, 2> z;
        for (const int side : {0, 1})
          Widen(Domain::kComplex, op.input(side), walk.At(i)[side], 1, &z[side]);
        output.data<bool>()[i] = (z[0].x == z[1].x && z[0].y == z[1].y) == wants_equal;
      }
    });
  }
};

struct StringSelect {
  static constexpr Signature kSignature = {
      {{{"condition", Type::kBool}, {"x", Type::kString}, {"y", Type::kString}}}};
  Shape condition_shape;

  Status Prepare(OpContext& op) {
    const auto [condition, x, y] = op.inputs<3>();
    condition_shape = condition.shape();
    const bool picks_rows = op.node().op == schema::BuiltinOperator_SELECT && condition.rank() == 1;
    while (picks_rows && condition_shape.rank() < x.rank()) condition_shape.Append(1);
    FLATRUN_TRY_ASSIGN(const Shape values, BroadcastShapes(x.dims(), y.dims()));
    FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(condition_shape, values));
    return op.SetOutput(0, Type::kString, shape);
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    const Walk walk = Walk::Broadcasting(output.dims(),
                                         {condition_shape, op.input(1).dims(), op.input(2).dims()});
    return output.SetStrings([&](int i) {
      const Walk::Offsets at = walk.At(i);
      const int chosen = op.input(0).IndexAt(at[0]) != 0 ? 1 : 2;
      return op.input(chosen).StringAt(at[chosen]);
    });
  }
};

}  // namespace

FLATRUN_DEFINE_FACTORY(CompareComplex, ComplexEquality{});
FLATRUN_DEFINE_FACTORY(WideSoftmax, SoftmaxOfDoubles{});
FLATRUN_DEFINE_FACTORY(RangeOfReals, RealRange{});
FLATRUN_DEFINE_FACTORY(SelectStrings, StringSelect{});

}  // namespace flatrun::flex
