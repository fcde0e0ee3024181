// Random bits as a pure function of a state: a key, a counter and, for Philox, perhaps a stream.

#include <algorithm>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"
#include "kernels/ops/random/counter_ciphers.h"

namespace flatrun {
namespace {

struct BitGenerator {
  static constexpr Signature kSignature = {.inputs = {{{"state", Type::kUInt64}}}, .outputs = 2};
  bool is_threefry;

  Status Prepare(OpContext& op) {
    const Tensor& state = op.input(0);
    const int algorithm = op.options<schema::StablehloRngBitGeneratorOptions>().algorithm();
    if (algorithm < 0 || algorithm > schema::RngAlgorithm_THREEFRY) {
      return Invalid("algorithm {} is unknown", algorithm);
    }
    is_threefry = algorithm == schema::RngAlgorithm_THREEFRY;
    if (state.rank() != 1 || state.count() < 2 || state.count() > (is_threefry ? 2 : 3)) {
      return Invalid("state {} must hold 2 values, or 3 for PHILOX", state);
    }
    // Nothing but the file says how many bits are wanted.
    const TensorInfo& bits = op.output(1).info();
    if (!kIntegerTypes.Has(bits.type) || BitsOf(bits.type) < 32) {
      return Unsupported("it gives integers of 32 or 64 bits, not {}", bits.type);
    }
    FLATRUN_TRY(op.SetOutput(0, Type::kUInt64, state.shape()));
    return op.SetOutput(1, bits.type, bits.shape);
  }

  Status Run(OpContext& op) const {
    const Tensor& state = op.input(0);
    auto* next = op.output(0).data<uint64_t>();
    std::copy_n(state.data<uint64_t>(), state.count(), next);
    const uint64_t key = next[0], stream = state.count() == 3 ? next[2] : key;
    Tensor& bits = op.output(1);
    return ForEachBlock(op, bits.byte_size() / 4, [&](int first, int count) {
      std::array<uint32_t, kBlockSize> words;
      for (int i = 0; i < count; i += is_threefry ? 2 : 4, ++next[1]) {
        if (is_threefry) {
          std::copy_n(Threefry(key, next[1]).data(), 2, &words[i]);
        } else {
          std::copy_n(Philox(key, next[1], stream).data(), 4, &words[i]);
        }
      }
      std::copy_n(words.data(), count, bits.data<uint32_t>() + first);
    });
  }
};

}  // namespace

FLATRUN_OP(STABLEHLO_RNG_BIT_GENERATOR, BitGenerator{});

}  // namespace flatrun
