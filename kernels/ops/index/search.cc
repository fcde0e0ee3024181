// Operators that find indices, and whose outputs' sizes depend on what they find.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/base/sort.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/elements.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr TypeSet kSearchedTypes = {kIntegerTypes, kFloatTypes, Type::kBool};

// Bit i is set if byte i of the eight is not zero.
uint64_t PackFlags(const uint8_t* flags) {
  constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  uint64_t bytes;
  std::memcpy(&bytes, flags, sizeof bytes);
  const uint64_t top_bits = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits;
  // The product moves bit 8i + 7 to bit 56 + i, and none of its terms carries.
  return top_bits * 0x0002040810204081 >> 56;
}

// Gives the indices of the elements that are not zero, in order, some at a time.
[[gnu::flatten]] void FindNonZero(const Tensor& tensor,
                                  FunctionRef<void(const int* indices, int count)> visit) {
  std::array<double, kBlockSize> reals;
  std::array<uint8_t, kBlockSize> flags{};
  std::array<int, kBlockSize> indices;
  for (int first = 0, count = 0; first < tensor.count(); first += count) {
    count = std::min(kBlockSize, tensor.count() - first);
    if (tensor.type() == Type::kBool) {
      std::memcpy(flags.data(), tensor.bytes() + first, count);
    } else {
      ReadElements(tensor, first, std::span(reals.data(), count));
      for (int i = 0; i < count; ++i) flags[i] = reals[i] != 0 ? 1 : 0;
    }
    int found = 0;
    // A branch on each flag would often be mispredicted, so 64 are first packed into a word.
    for (int at = 0; at < count; at += 64) {
      uint64_t bits = 0;
      for (int i = 0; i < 64; i += 8) bits |= PackFlags(&flags[at + i]) << i;
      if (count - at < 64) bits &= (uint64_t{1} << (count - at)) - 1;
      for (; bits != 0; bits &= bits - 1) indices[found++] = first + at + std::countr_zero(bits);
    }
    if (found > 0) visit(indices.data(), found);
  }
}

// The coordinates of each element that is not zero.
struct Where {
  static constexpr Signature kSignature = {{{{"condition", kSearchedTypes, kReadInPrepare}}}};

  static Status Prepare(OpContext& op) {
    int found = 0;
    FindNonZero(op.input(0), [&](const int*, int count) { found += count; });
    return SetIndexOutput(op, 0, {found, op.input(0).rank()});
  }

  static Status Run(OpContext& op) {
    const int32_t* dims = op.input(0).dims().data();
    const int rank = op.input(0).rank();
    int written = 0;
    std::array<int64_t, kBlockSize * kMaxRank> block;
    FindNonZero(op.input(0), [&](const int* indices, int count) {
      for (int i = 0; i < count && rank > 0; ++i) {
        int64_t* coordinates = block.data() + i * rank;
        unsigned rest = indices[i];
        for (int axis = rank - 1; axis > 0; --axis) {
          const unsigned quotient = rest / dims[axis];
          coordinates[axis] = rest - quotient * dims[axis];
          rest = quotient;
        }
        coordinates[0] = rest;
      }
      WriteElements(op.output(0), written, std::span(block.data(), count * rank));
      written += count * rank;
    });
    return Ok();
  }
};

// The distinct values in the order of their first appearance, and each element's index among them.
struct Unique {
  static constexpr Signature kSignature = {
      {{{"input", {kSearchedTypes, Type::kString}}}}, 2, kDynamicOutputs};

  static Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    FLATRUN_TRY(ExpectRank(input, 1));
    FLATRUN_TRY(ExpectSameType(input, op.output(0)));
    op.RequestScratch(uint64_t{sizeof(int64_t) + 2 * sizeof(int)} * input.count());
    return SetIndexOutput(op, 1, input.shape());
  }

  // Keys are equal where values are: -0 is 0, and no NaN is another.
  static void ReadKeys(const Tensor& input, std::span<int64_t> keys) {
    if (!kFloatTypes.Has(input.type())) return ReadElements(input, 0, keys);
    std::array<double, kBlockSize> block;
    for (int first = 0, count = 0; first < input.count(); first += count) {
      count = std::min(kBlockSize, input.count() - first);
      ReadElements(input, first, std::span(block.data(), count));
      for (int i = 0; i < count; ++i) {
        keys[first + i] =
            std::isnan(block[i]) ? INT64_MAX - (first + i) : std::bit_cast<int64_t>(block[i] + 0.0);
      }
    }
  }

  static Status Run(OpContext& op) {
    const Tensor& input = op.input(0);
    const int count = input.count();
    int64_t* keys = op.scratch<int64_t>();
    int *order = reinterpret_cast<int*>(keys + count), *first_alike = order + count;
    const bool is_text = input.type() == Type::kString;
    if (!is_text) ReadKeys(input, {keys, keys + count});
    const auto before = [&](int a, int b) {
      return is_text ? input.StringAt(a) < input.StringAt(b) : keys[a] < keys[b];
    };
    std::iota(order, order + count, 0);
    SortIndices({order, order + count}, before);
    for (int i = 0; i < count; ++i) {
      const bool repeats = i > 0 && !before(order[i - 1], order[i]);
      first_alike[order[i]] = repeats ? first_alike[order[i - 1]] : order[i];
    }

    Tensor& places = op.output(1);
    FLATRUN_TRY(places.Allocate());
    int* firsts = order;
    int distinct = 0;
    for (int i = 0; i < count; ++i) {
      WriteIndex(places, i, first_alike[i] == i ? distinct : places.IndexAt(first_alike[i]));
      if (first_alike[i] == i) firsts[distinct++] = i;
    }
    FLATRUN_TRY(op.output(0).Resize({distinct}));
    Mover mover(op);
    mover.Copy(input, {0, 0, 1, distinct, 1, 1, firsts});
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(WHERE, Where{});
FLATRUN_OP(UNIQUE, Unique{});

}  // namespace flatrun
