// Running sums and products along an axis.

#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/lanes.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/accumulate.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

// The running sum of `count` neighbours, forwards or backwards as `step` is 1 or -1. Four are
// summed among themselves first, so that the total, which each addition waits for, takes only one.
template <typename T, typename Total>
[[gnu::flatten]] void SumAlong(const T* in, T* out, int count, int step) {
  const auto in_order = [step](Lanes<T> x) { return step > 0 ? x : Lanes<T>(x.wzyx); };
  const Lanes<Total> zeros = 0;
  Lanes<Total> total = 0;
  int at = 0;
  for (; count >= kLanes; count -= kLanes, at += kLanes * step) {
    const int lowest = step > 0 ? at : at - (kLanes - 1);
    Lanes<Total> sums = ConvertLanes<Total>(in_order(LoadLanes(in + lowest)));
    sums += __builtin_shufflevector(zeros, sums, 0, 4, 2, 6);
    sums += __builtin_shufflevector(zeros, sums, 0, 1, 5, 5);
    StoreLanes<T>(out + lowest, in_order(ConvertLanes<T>(total + sums)));
    total += sums.wwww;
  }
  for (Total last = total[0]; count > 0; --count, at += step) {
    out[at] = static_cast<T>(last += in[at]);
  }
}

// The same for `rows` of `columns` elements that start `step` apart. `totals` has room for a row.
template <typename T, typename Total>
void SumDown(const T* in, T* out, int rows, int columns, int step, Total* totals) {
  if (columns == 1) return SumAlong<T, Total>(in, out, rows, step);
  std::memset(totals, 0, columns * sizeof(Total));
  for (int at = 0; rows > 0; --rows, at += step) {
    for (int i = 0; i < columns; ++i) out[at + i] = static_cast<T>(totals[i] += in[at + i]);
  }
}

struct Scan {
  static constexpr Signature kSignature = {{{{"input", {kFloatTypes, kIntegerTypes, kComplexTypes}},
                                             {"axis", kIndexTypes, kReadInPrepare}}}};
  const Combiner* combiner;
  bool exclusive, reverse;
  bool sums_directly;  // From the input into the output, with no widened copy.
  AlongAxis along;

  Status Prepare(OpContext& op) {
    const auto [input, axis] = op.inputs<2>();
    exclusive = op.options<schema::CumsumOptions>().exclusive();
    reverse = op.options<schema::CumsumOptions>().reverse();
    FLATRUN_TRY(ExpectAlike(input, op.output(0)));
    FLATRUN_TRY_ASSIGN(along, AlongAxis::Of(input, axis));
    sums_directly = combiner == &kSum && TypeSet{Type::kFloat32, Type::kInt32}.Has(input.type());
    if (input.count() > 0) {
      const uint64_t rows = sums_directly ? 1 : along.extent + uint64_t{1};
      op.RequestScratch(rows * along.inner * SizeOf(AccumulatorFor(combiner, input)));
    }
    return op.SetOutput(0, input.type(), input.shape());
  }

  Status Run(OpContext& op) const {
    const int slab = along.extent * along.inner;
    Pacer pacer(op);
    for (int first = 0; first < op.input(0).count(); first += slab) {
      sums_directly ? SumSlab(op, first) : ScanWidenedSlab(op, first);
      FLATRUN_TRY(pacer.Spend(slab));
    }
    return Ok();
  }

  // An exclusive sum is a row of zeros, and then the inclusive sum of all rows but the last.
  void SumSlab(OpContext& op, int first) const {
    const Tensor& input = op.input(0);
    Tensor& output = op.output(0);
    const int step = reverse ? -along.inner : along.inner;
    const int from = first + (reverse ? (along.extent - 1) * along.inner : 0);
    const int rows = along.extent - (exclusive ? 1 : 0), to = from + (exclusive ? step : 0);
    if (exclusive) std::memset(output.data<float>() + from, 0, along.inner * sizeof(float));
    if (rows == 0) return;
    if (input.type() == Type::kFloat32) {
      SumDown(input.data<float>() + from, output.data<float>() + to, rows, along.inner, step,
              op.scratch<double>());
    } else {
      SumDown(input.data<uint32_t>() + from, output.data<uint32_t>() + to, rows, along.inner, step,
              op.scratch<uint32_t>());
    }
  }

  // Scratch has one more row than the axis: the identity, at the end where the scan starts. An
  // exclusive scan keeps that row and drops the last total.
  void ScanWidenedSlab(OpContext& op, int first) const {
    const Tensor& input = op.input(0);
    const Domain domain = AccumulatorFor(combiner, input);
    const BinaryLoop combine = combiner->loops.For(domain);
    const int slab = along.extent * along.inner;
    const size_t row_bytes = along.inner * SizeOf(domain);
    const auto row = [&](int index) { return op.scratch() + index * row_bytes; };
    combiner->Start(domain, input.type(), false, row(reverse ? along.extent : 0), along.inner);
    Widen(domain, input, first, slab, row(reverse ? 0 : 1));
    for (int done = 0; done < along.extent; ++done) {
      const int last = reverse ? along.extent - done : done;
      combine(row(reverse ? last - 1 : last + 1), row(last), along.inner);
    }
    Narrow(domain, op.output(0), first, slab, row(exclusive == reverse ? 1 : 0));
  }
};

}  // namespace

FLATRUN_OP(CUMSUM, Scan{&kSum});
FLATRUN_DEFINE_FACTORY(flex::RunningProduct, Scan{&kProduct});

}  // namespace flatrun
