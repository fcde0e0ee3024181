#include "kernels/ops/einsum/labels.h"

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/flex_attributes.h"

namespace flatrun::einsum {
namespace {

bool IsLetter(char c) { return static_cast<uint8_t>(c) > ' ' && c != '.'; }

int LettersIn(std::string_view term) { return std::ranges::count_if(term, IsLetter); }

Shape ParseTerm(std::string_view term, int ellipsis_rank) {
  Shape labels;
  for (; !term.empty(); term.remove_prefix(1)) {
    if (term.starts_with("...")) {
      while (ellipsis_rank > 0) labels.Append(--ellipsis_rank);
      term.remove_prefix(2);
    } else if (IsLetter(term[0])) {
      labels.Append(static_cast<uint8_t>(term[0]));
    }
  }
  return labels;
}

Result<Labels> ParseEquation(const OpContext& op, std::string_view equation) {
  const size_t arrow = equation.find("->"), comma = std::min(equation.find(','), arrow);
  if (arrow == std::string_view::npos || op.input_count() != (comma < arrow ? 2 : 1) ||
      op.optional_input(op.input_count() - 1) == nullptr) {
    return Invalid("the equation \"{}\" does not fit {} inputs", equation, op.input_count());
  }
  Labels labels;
  int widest_ellipsis = 0;
  for (int i = 0; i < op.input_count(); ++i) {
    const auto term =
        i == 0 ? equation.substr(0, comma) : equation.substr(0, arrow).substr(comma + 1);
    const int ellipsis = op.input(i).rank() - LettersIn(term);
    labels[i] = ParseTerm(term, ellipsis);
    if (labels[i].rank() != op.input(i).rank() || ellipsis < 0) {
      return Invalid("\"{}\" does not fit {}", term, op.input(i));
    }
    widest_ellipsis = std::max(widest_ellipsis, ellipsis);
  }
  const std::string_view result = equation.substr(arrow + 2);
  labels[kOutput] = ParseTerm(result, widest_ellipsis);
  if (LettersIn(result) + widest_ellipsis != labels[kOutput].rank()) {
    return Invalid("\"{}\" must keep the axes of \"...\", and have at most {}", result, kMaxRank);
  }
  return labels;
}

}  // namespace

Result<Labels> ReadEquation(const OpContext& op) {
  FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
  return ParseEquation(op, attributes.Text("equation"));
}

Result<Labels> ReadBatchMatMul(const OpContext& op) {
  const auto& options = op.options<schema::BatchMatMulOptions>();
  return ParseEquation(op, Format("...{},...{}->...ik", options.adj_x() ? "ji" : "ij",
                                  options.adj_y() ? "kj" : "jk"));
}

// The output has the batching axes, and then those of each operand that are not contracted.
Result<Labels> ReadDotGeneral(const OpContext& op) {
  const auto& options = op.options<schema::StablehloDotGeneralOptions>();
  const std::array lists = {options.lhs_batching_dimensions(), options.rhs_batching_dimensions(),
                            options.lhs_contracting_dimensions(),
                            options.rhs_contracting_dimensions()};
  std::array<Shape, 4> axes;
  for (int i = 0; i < 4; ++i) {
    FLATRUN_TRY_ASSIGN(axes[i], ReadList(lists[i], "a list of dimensions"));
  }
  if (op.optional_input(kRhs) == nullptr || axes[0].rank() != axes[1].rank() ||
      axes[2].rank() != axes[3].rank()) {
    return Invalid("it needs two inputs, whose lists of dimensions are equally long");
  }
  constexpr int kBatching = 'a', kContracting = 'i', kFree = 'A';
  Labels labels;
  for (int i = 0; i < axes[0].rank(); ++i) labels[kOutput].Append(kBatching + i);
  for (const int side : {kLhs, kRhs}) {
    const Dims batching = axes[side], contracting = axes[2 + side];
    size_t listed = batching.size() + contracting.size();
    for (int axis = 0; axis < op.input(side).rank(); ++axis) {
      const size_t batch = std::ranges::find(batching, axis) - batching.begin();
      const size_t sum = std::ranges::find(contracting, axis) - contracting.begin();
      if (batch == batching.size() && sum == contracting.size()) {
        labels[side].Append(kFree + side * kMaxRank + axis);
        labels[kOutput].Append(labels[side][axis]);
      } else {
        labels[side].Append(batch < batching.size() ? kBatching + batch : kContracting + sum);
        --listed;
      }
    }
    if (listed > 0)
      return Invalid("{} and {} are not distinct axes of {}", batching, contracting,
                     op.input(side));
  }
  const int rank =
      op.input(kLhs).rank() + op.input(kRhs).rank() - axes[0].rank() - 2 * axes[2].rank();
  if (rank > kMaxRank) return OverLimit("the output's rank is {}; the most is {}", rank, kMaxRank);
  return labels;
}

}  // namespace flatrun::einsum
