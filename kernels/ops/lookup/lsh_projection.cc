// One bit for each seed: whether sum(weight[i] * fingerprint(seed, row i of the input)) is
// positive.

#include <farmhash.h>

#include <cstring>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

struct LshProjection {
  static constexpr Signature kSignature = {{{{"seeds", Type::kFloat32},
                                             {"input", {kByteSizedTypes, Type::kString}},
                                             {"weights", Type::kFloat32, kOptional}}}};
  static constexpr int kMostBits = 32;
  bool is_dense;
  Buffer key;

  Status Prepare(OpContext& op) {
    const auto [seeds, input] = op.inputs<2>();
    const int type = op.options<schema::LSHProjectionOptions>().type();
    is_dense = type == schema::LSHProjectionType_DENSE;
    if (!is_dense && type != schema::LSHProjectionType_SPARSE) {
      return Invalid("projection type {} is neither SPARSE nor DENSE", type);
    }
    FLATRUN_TRY(ExpectRank(seeds, 2));
    if (seeds.dim(1) > kMostBits) return Invalid("{} has more than {} columns", seeds, kMostBits);
    if (input.rank() == 0 || input.dim(0) == 0) return Invalid("{} has no rows", input);
    const Tensor* weights = op.optional_input(2);
    if (weights != nullptr && weights->shape() != Shape{input.dim(0)}) {
      return Invalid("{} must have a weight for each row of {}", *weights, input);
    }
    return op.SetOutput(0, Type::kInt32, {is_dense ? seeds.count() : seeds.dim(0)});
  }

  Result<bool> BitOf(const OpContext& op, float seed, size_t row_bytes, Pacer& pacer) const {
    const Tensor &input = op.input(1), *weights = op.optional_input(2);
    std::memcpy(key.data(), &seed, sizeof seed);
    double sum = 0;
    for (int row = 0; row < input.dim(0); ++row) {
      FLATRUN_TRY(pacer.Spend(sizeof seed + row_bytes));
      std::memcpy(key.data() + sizeof seed, input.bytes() + row * row_bytes, row_bytes);
      const auto hash =
          static_cast<int64_t>(util::Fingerprint64(key.data<char>(), sizeof seed + row_bytes));
      sum += static_cast<double>(hash) * (weights == nullptr ? 1 : weights->data<float>()[row]);
    }
    return sum > 0;
  }

  // The sparse form reads each row of bits as a number, below the row's own index.
  Status Run(OpContext& op) {
    const auto [seeds, input] = op.inputs<2>();
    const size_t row_bytes = input.byte_size() / input.dim(0);
    FLATRUN_TRY(key.Reserve(op.allocator(), sizeof(float) + row_bytes));
    int32_t* out = op.output(0).data<int32_t>();
    for (int i = 0; i < op.output(0).count(); ++i) out[i] = is_dense ? 0 : i;
    Pacer pacer(op);
    for (int i = 0; i < seeds.count(); ++i) {
      FLATRUN_TRY_ASSIGN(const bool bit, BitOf(op, seeds.data<float>()[i], row_bytes, pacer));
      int32_t& number = out[is_dense ? i : i / seeds.dim(1)];
      number = number << 1 | (bit ? 1 : 0);
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(LSH_PROJECTION, LshProjection{});

}  // namespace flatrun
