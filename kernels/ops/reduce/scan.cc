// Running sums and products along an axis.

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/accumulate.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

struct Scan {
  static constexpr Signature kSignature = {{{{"input", {kFloatTypes, kIntegerTypes, kComplexTypes}},
                                             {"axis", kIndexTypes, kReadInPrepare}}}};
  const Combiner* combiner;
  bool exclusive, reverse;
  AlongAxis along;

  Status Prepare(OpContext& op) {
    const auto [input, axis] = op.inputs<2>();
    exclusive = op.options<schema::CumsumOptions>().exclusive();
    reverse = op.options<schema::CumsumOptions>().reverse();
    FLATRUN_TRY(ExpectAlike(input, op.output(0)));
    FLATRUN_TRY_ASSIGN(along, AlongAxis::Of(input, axis));
    if (input.count() > 0) {
      op.RequestScratch((along.extent + uint64_t{1}) * along.inner *
                        SizeOf(AccumulatorFor(combiner, input)));
    }
    return op.SetOutput(0, input.type(), input.shape());
  }

  // Scratch has one more row than the axis: the identity, at the end where the scan starts. An
  // exclusive scan keeps that row and drops the last total.
  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    const Domain domain = AccumulatorFor(combiner, input);
    const BinaryLoop combine = combiner->loops.For(domain);
    const int slab = along.extent * along.inner;
    const size_t row_bytes = along.inner * SizeOf(domain);
    const auto row = [&](int index) { return op.scratch() + index * row_bytes; };
    Pacer pacer(op);
    for (int first = 0; first < input.count(); first += slab) {
      combiner->Start(domain, input.type(), false, row(reverse ? along.extent : 0), along.inner);
      Widen(domain, input, first, slab, row(reverse ? 0 : 1));
      for (int done = 0; done < along.extent; ++done) {
        const int last = reverse ? along.extent - done : done;
        combine(row(reverse ? last - 1 : last + 1), row(last), along.inner);
      }
      Narrow(domain, op.output(0), first, slab, row(exclusive == reverse ? 1 : 0));
      FLATRUN_TRY(pacer.Spend(slab));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(CUMSUM, Scan{&kSum});
FLATRUN_DEFINE_FACTORY(flex::RunningProduct, Scan{&kProduct});

}  // namespace flatrun
