// The rotation that AI Edge Quantizer puts before a layer to spread its outliers: each run of n
// values along the last axis becomes H x / sqrt(n), where H is Sylvester's Hadamard
// matrix.

#include <bit>
#include <cmath>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/lanes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// The fast Walsh-Hadamard transform, in place.
[[gnu::flatten]] void Transform(float* values, int size) {
  for (int half = 1; half < size; half *= 2) {
    for (float* low = values; low < values + size; low += 2 * half) {
      for (int i = 0; i < half; i += kLanes) {
        const Lanes<float> a = LoadLanes(low + i, half), b = LoadLanes(low + half + i, half);
        StoreLanes<float>(low + i, a + b, half);
        StoreLanes<float>(low + half + i, a - b, half);
      }
    }
  }
}

// As in LiteRT 2.4, the option random_binary_vector is not read.
struct HadamardRotation {
  static constexpr Signature kSignature = {{{{"input", Type::kFloat32}}}};
  int size;

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(op.node().custom_options));
    size = options["hadamard_size"].AsInt();
    if (size < 1 || !std::has_single_bit<unsigned>(size) || input.rank() == 0 ||
        input.dims().back() % size != 0) {
      return Invalid("hadamard_size {} must be a power of 2 that divides the rows of {}", size,
                     input);
    }
    return op.SetOutput(0, Type::kFloat32, input.shape());
  }

  Status Run(OpContext& op) const {
    const float scale = 1 / std::sqrt(static_cast<float>(size));
    Pacer pacer(op);
    for (int first = 0; first < op.input(0).count(); first += size) {
      const float* in = op.input(0).data<float>() + first;
      float* out = op.output(0).data<float>() + first;
      MapLanes(in, out, size, [scale](Lanes<float> x) { return x * scale; });
      Transform(out, size);
      FLATRUN_TRY(pacer.Spend(size));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(aeq_DOT_hadamard_rotation, HadamardRotation{});

}  // namespace flatrun
