// Sums of products over labelled axes: output[kept labels] = sum of lhs[its labels] * rhs[its
// labels].

#include <algorithm>
#include <array>
#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/einsum/labels.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace einsum {
namespace {

template <typename T>
void AddRow(const std::array<std::byte*, 3>& data, const Walk::Offsets& at, const Walk::Axis& row) {
  const auto element = [&](int role, int i) -> T& {
    return reinterpret_cast<T*>(data[role])[at[role] + i * row.steps[role]];
  };
  for (int i = 0; i < row.extent; ++i) {
    if (data[kRhs] == nullptr) {
      element(kOutput, i) += element(kLhs, i);
    } else if constexpr (std::is_same_v<T, Complex>) {
      element(kOutput, i) += Multiply(element(kLhs, i), element(kRhs, i));
    } else {
      element(kOutput, i) += element(kLhs, i) * element(kRhs, i);
    }
  }
}

struct Einsum {
  static constexpr TypeSet kTypes = {kFloatTypes, kComplexTypes, Type::kInt32, Type::kInt64};
  static constexpr Signature kSignature = {{{{"lhs", kTypes}, {"rhs", kTypes, kOptional}}}};
  Result<Labels> (*read)(const OpContext&);
  bool takes_adjoints;  // An operand that BatchMatMulOptions transposes is conjugated too.
  Domain domain;
  Walk walk;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const Labels labels, read(op));
    std::array<int, kLabelCount> extents;
    extents.fill(kAbsent);
    for (int i = 0; i < op.input_count(); ++i) {
      FLATRUN_TRY(ExpectAlike(op.input(0), op.input(i)));
      FLATRUN_TRY(FindExtents(op.input(i), labels[i], extents));
    }
    Shape shape;
    for (const int label : labels[kOutput].dims()) {
      if (extents[label] == kAbsent) return Invalid("an output label is on no input");
      shape.Append(extents[label]);
    }
    FLATRUN_TRY(op.SetOutput(0, op.input(0).type(), shape));
    domain = DomainOf(op.input(0)) == Domain::kFloat ? Domain::kDouble : DomainOf(op.input(0));
    uint64_t count = op.output(0).count();
    for (int i = 0; i < op.input_count(); ++i) count += op.input(i).count();
    op.RequestScratch(count * SizeOf(domain));
    return BuildWalk(op, labels, extents);
  }

  // Only the axes of "..." broadcast.
  static Status FindExtents(const Tensor& input, Dims labels, std::span<int> extents) {
    for (int axis = 0; axis < input.rank(); ++axis) {
      int& extent = extents[labels[axis]];
      const int size = input.dim(axis);
      const bool broadcasts = labels[axis] < kMaxRank;
      if (extent == kAbsent || (broadcasts && extent == 1)) extent = size;
      if (size != extent && !(broadcasts && size == 1)) {
        return Invalid("axis {} of {} must have the size {}", axis, input, extent);
      }
    }
    return Ok();
  }

  Status BuildWalk(const OpContext& op, const Labels& labels, std::span<const int> extents) {
    walk = {};
    int64_t products = 1;
    for (int label = 0; label < kLabelCount; ++label) {
      if (extents[label] == kAbsent) continue;
      products *= extents[label];
      if (products > kMaxTensorSize)
        return OverLimit("it sums more than {} products", kMaxTensorSize);
      Walk::Offsets steps{};
      for (int role = 0; role < 3; ++role) {
        for (int axis = 0; axis < labels[role].rank(); ++axis) {
          const Dims dims = role == kOutput ? op.output(0).dims() : op.input(role).dims();
          if (labels[role][axis] == label && dims[axis] > 1) steps[role] += StridesOf(dims)[axis];
        }
      }
      walk.AddAxis(extents[label], steps);
    }
    return Ok();
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    std::array<std::byte*, 3> data{};
    data[kOutput] = op.scratch();
    std::byte* next = data[kOutput] + output.count() * SizeOf(domain);
    std::memset(data[kOutput], 0, next - data[kOutput]);
    for (int i = 0; i < op.input_count(); next += op.input(i++).count() * SizeOf(domain)) {
      Widen(domain, op.input(i), 0, op.input(i).count(), data[i] = next);
      const auto& options = op.options<schema::BatchMatMulOptions>();
      if (takes_adjoints && domain == Domain::kComplex &&
          (i == 0 ? options.adj_x() : options.adj_y())) {
        for (Complex& z : std::span(reinterpret_cast<Complex*>(next), op.input(i).count()))
          z.y = -z.y;
      }
    }
    const auto add_row =
        Loops<decltype(&AddRow<double>)>{nullptr, AddRow<double>, AddRow<int64_t>, AddRow<Complex>}
            .For(domain);
    Pacer pacer(op);
    FLATRUN_TRY(walk.ForEachRow([&](const Walk::Offsets& at) {
      add_row(data, at, walk.row());
      return pacer.Spend(walk.row().extent);
    }));
    Narrow(domain, output, 0, output.count(), data[kOutput]);
    return Ok();
  }
};

}  // namespace
}  // namespace einsum

FLATRUN_CUSTOM_OP(FlexEinsum, einsum::Einsum{einsum::ReadEquation});
FLATRUN_OP(STABLEHLO_DOT_GENERAL, einsum::Einsum{einsum::ReadDotGeneral});
FLATRUN_DEFINE_FACTORY(flex::ExactMatMul, einsum::Einsum{einsum::ReadBatchMatMul});
FLATRUN_DEFINE_FACTORY(flex::AdjointMatMul,
                       einsum::Einsum{einsum::ReadBatchMatMul, /*takes_adjoints=*/true});

}  // namespace flatrun
