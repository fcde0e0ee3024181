// Operators that find indices, and whose outputs' sizes depend on what they find.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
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

void ForEachValue(const Tensor& tensor, FunctionRef<void(int index, double value)> visit) {
  std::array<double, kBlockSize> block;
  for (int done = 0, count = 0; done < tensor.count(); done += count) {
    count = std::min(kBlockSize, tensor.count() - done);
    ReadElements(tensor, done, std::span(block.data(), count));
    for (int i = 0; i < count; ++i) visit(done + i, block[i]);
  }
}

// The coordinates of each element that is not zero.
struct Where {
  static constexpr Signature kSignature = {{{{"condition", kSearchedTypes, kReadInPrepare}}}};

  static Status Prepare(OpContext& op) {
    int found = 0;
    ForEachValue(op.input(0), [&](int, double value) { found += value != 0 ? 1 : 0; });
    return SetIndexOutput(op, 0, {found, op.input(0).rank()});
  }

  static Status Run(OpContext& op) {
    const Tensor& condition = op.input(0);
    int end = 0;
    ForEachValue(condition, [&](int index, double value) {
      if (value == 0) return;
      for (int axis = condition.rank() - 1; axis >= 0; index /= condition.dim(axis--)) {
        WriteIndex(op.output(0), end + axis, index % condition.dim(axis));
      }
      end += condition.rank();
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
    ForEachValue(input, [&](int i, double value) {
      keys[i] = std::isnan(value) ? INT64_MAX - i : std::bit_cast<int64_t>(value + 0.0);
    });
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
