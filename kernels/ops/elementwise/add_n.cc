// The sum of any number of tensors of one shape.

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/combiners.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct AddN {
  static constexpr Signature kSignature = {{{{"term", {kOrderedTypes, kComplexTypes}, kRepeated}}}};

  Status Prepare(OpContext& op) {
    const Tensor& first = op.input(0);
    for (int i = 0; i < op.input_count(); ++i) {
      const Tensor& term = op.input(i);
      FLATRUN_TRY(ExpectAlike(term, op.output(0)));
      if (term.shape() != first.shape()) return Invalid("{} and {} differ in shape", first, term);
    }
    return op.SetOutput(0, first.type(), first.shape());
  }

  Status Run(OpContext& op) const {
    Tensor& output = op.output(0);
    const Domain domain = DomainOf(output);
    Block sum, term;
    Pacer pacer(op);
    for (int first = 0, count = 0; first < output.count(); first += count) {
      count = std::min(kBlockSize, output.count() - first);
      Widen(domain, op.input(0), first, count, &sum);
      for (int i = 1; i < op.input_count(); ++i) {
        Widen(domain, op.input(i), first, count, &term);
        kSum.loops.For(domain)(&sum, &term, count);
      }
      Narrow(domain, output, first, count, &sum);
      FLATRUN_TRY(pacer.Spend(int64_t{count} * op.input_count()));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(ADD_N, AddN{});

}  // namespace flatrun
