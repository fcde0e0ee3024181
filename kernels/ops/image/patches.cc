// output[pixel, (tap, c)] = input[pixel + tap, c], with zeros for padding.

#include <cstring>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/layers/sliding.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct ExtractImagePatches {
  static constexpr Signature kSignature = {{{{"images", kByteSizedTypes}}}};
  Sliding sliding;

  Status Prepare(OpContext& op) {
    const Tensor& images = op.input(0);
    FLATRUN_TRY(ExpectRank(images, 4));
    FLATRUN_TRY_ASSIGN(sliding, MakeFlexSliding(op.node(), images.dims(), {}, "ksizes", "rates"));
    const Shape patch{sliding.rows().taps, sliding.columns().taps, images.dim(3)};
    FLATRUN_TRY(patch.Check());
    return op.SetOutput(0, images.type(), sliding.OutputShape(Count(patch)));
  }

  Status Run(OpContext& op) const {
    const Tensor& images = op.input(0);
    Tensor& output = op.output(0);
    if (output.count() == 0) return Ok();
    const size_t size = images.dim(3) * images.element_size();
    std::memset(output.bytes(), 0, output.byte_size());
    return sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
      std::byte* patch = output.bytes() + place.pixel * sliding.taps() * size;
      sliding.ForEachTap(place, [&](int tap, int pixel) {
        std::memcpy(patch + tap * size, images.bytes() + pixel * size, size);
      });
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexExtractImagePatches, ExtractImagePatches{});

}  // namespace flatrun
