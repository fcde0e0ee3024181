// TensorFlow's pools, which take every type of number, volumes and explicit padding.

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/combiners.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// An alias of MAX_POOL_2D has that operator's options, in place of attributes.
Result<Sliding> ReadSliding(const OpContext& op) {
  if (op.node().is_custom()) return MakeFlexSliding(op.node(), op.input(0).dims(), {});
  FLATRUN_TRY_ASSIGN(const PoolGeometry pool, ReadPool2D(op));
  return pool.sliding;
}

// Sets output 0.
Result<Sliding> PreparePool(const OpContext& op, int rank) {
  const Tensor& input = op.input(0);
  FLATRUN_TRY(ExpectRank(input, rank));
  FLATRUN_TRY(ExpectAlike(input, op.output(0)));
  FLATRUN_TRY_ASSIGN(const Sliding sliding, ReadSliding(op));
  FLATRUN_TRY(op.SetOutput(0, input.type(), sliding.OutputShape(input.dims().back())));
  return sliding;
}

template <typename T>
void DivideEach(void* values, int count, int divisor) {
  for (T& value : std::span(static_cast<T*>(values), count)) value /= divisor;
}

struct FlexPool {
  int rank;
  bool averages;  // Over the taps that are inside the input.
  Sliding sliding;

  Signature signature() const { return {{{{"input", averages ? kFloatTypes : kOrderedTypes}}}}; }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(sliding, PreparePool(op, rank));
    return Ok();
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    if (op.output(0).count() == 0) return Ok();
    const Domain domain = DomainOf(input);
    const Combiner& combiner = averages ? kSum : kMaximum;
    const auto divide = domain == Domain::kFloat ? DivideEach<float> : DivideEach<double>;
    const int channels = input.dims().back();
    Block totals, values;
    return sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      for (int first = 0, count = 0; first < channels; first += count) {
        count = std::min(kBlockSize, channels - first);
        combiner.Start(domain, input.type(), /*finite=*/false, &totals, count);
        int taps = 0;
        sliding.ForEachTap(place, [&](int, int pixel) {
          Widen(domain, input, pixel * channels + first, count, &values);
          combiner.loops.For(domain)(&totals, &values, count);
          ++taps;
        });
        if (averages) divide(&totals, count, taps);
        Narrow(domain, op.output(0), place.pixel * channels + first, count, &totals);
      }
    });
  }
};

// Also gives the place of each maximum in its flattened image, or batch: the first, among equals.
struct PoolWithArgmax {
  static constexpr Signature kSignature = {{{{"input", kOrderedTypes}}}, 2};
  Sliding sliding;
  bool counts_batch;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    // With either, a window could miss the input.
    if (attributes.Text("padding") == "EXPLICIT" || attributes.Has("dilations")) {
      return Invalid("it takes no explicit padding and no dilations");
    }
    counts_batch = attributes.Bool("include_batch_in_index");
    FLATRUN_TRY_ASSIGN(sliding, PreparePool(op, 4));
    op.RequestScratch(uint64_t{sizeof(int64_t)} * op.input(0).count());
    return SetIndexOutput(op, 1, op.output(0).shape());
  }

  template <typename T>
  Status RunAs(const OpContext& op) const {
    const Tensor& input = op.input(0);
    const std::span values(op.scratch<T>(), input.count());
    ReadElements(input, 0, values);
    const int channels = input.dim(3), image_size = Count(input.dims().subspan(1));
    const size_t size = input.element_size();
    return sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      for (int channel = 0; channel < channels; ++channel) {
        int best = kAbsent;
        sliding.ForEachTap(place, [&](int, int pixel) {
          const int at = pixel * channels + channel;
          if (best == kAbsent || values[at] > values[best]) best = at;
        });
        const int to = place.pixel * channels + channel;
        std::memcpy(op.output(0).bytes() + to * size, input.bytes() + best * size, size);
        WriteIndex(op.output(1), to, counts_batch ? best : best % image_size);
      }
    });
  }

  Status Run(OpContext& op) const {
    if (op.output(0).count() == 0) return Ok();
    return kFloatTypes.Has(op.input(0).type()) ? RunAs<double>(op) : RunAs<int64_t>(op);
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexMaxPool, FlexPool{.rank = 4});
FLATRUN_DEFINE_FACTORY(flex::WideMaxPool, FlexPool{.rank = 4});
FLATRUN_CUSTOM_OP(FlexMaxPool3D, FlexPool{.rank = 5});
FLATRUN_CUSTOM_OP(FlexAvgPool, FlexPool{.rank = 4, .averages = true});
FLATRUN_CUSTOM_OP(FlexAvgPool3D, FlexPool{.rank = 5, .averages = true});
FLATRUN_CUSTOM_OP(FlexMaxPoolWithArgmax, PoolWithArgmax{});

}  // namespace flatrun
