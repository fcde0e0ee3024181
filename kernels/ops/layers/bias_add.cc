// Adds a vector along the axis of channels: the last, or with NCHW the second.

#include <cstring>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/combiners.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct BiasAdd {
  static constexpr TypeSet kTypes = {kOrderedTypes, kComplexTypes};
  static constexpr Signature kSignature = {{{{"value", kTypes}, {"bias", kTypes}}}};
  int run;  // So many elements in a row are of one channel.

  Status Prepare(OpContext& op) {
    const auto [value, bias] = op.inputs<2>();
    FLATRUN_TRY(ExpectAlike(value, bias));
    FLATRUN_TRY(ExpectAlike(value, op.output(0)));
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const int axis = attributes.Text("data_format") == "NCHW" ? 1 : value.rank() - 1;
    if (value.rank() < 2 || bias.shape() != Shape{value.dim(axis)}) {
      return Invalid("{} must have a value for each channel of {}", bias, value);
    }
    run = Count(value.dims().subspan(axis + 1));
    op.RequestScratch(uint64_t{SizeOf(DomainOf(bias))} * bias.count());
    return op.SetOutput(0, value.type(), value.shape());
  }

  Status Run(OpContext& op) const {
    const auto [value, bias] = op.inputs<2>();
    const Domain domain = DomainOf(value);
    const size_t size = SizeOf(domain);
    Widen(domain, bias, 0, bias.count(), op.scratch());
    Block sums, terms;
    return ForEachBlock(op, value.count(), [&](int first, int count) {
      for (int i = 0; i < count; ++i) {
        const int channel = (first + i) / run % bias.count();
        std::memcpy(reinterpret_cast<std::byte*>(&terms) + i * size, op.scratch() + channel * size,
                    size);
      }
      Widen(domain, value, first, count, &sums);
      kSum.loops.For(domain)(&sums, &terms, count);
      Narrow(domain, op.output(0), first, count, &sums);
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexBiasAdd, BiasAdd{});
FLATRUN_CUSTOM_OP(FlexBiasAddV1, BiasAdd{});

}  // namespace flatrun
