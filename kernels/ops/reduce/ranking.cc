// Finds the greatest or least elements. Among equal ones the lower index comes first.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/domain.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/along_axis.h"

namespace flatrun {
namespace {

constexpr TypeSet kRankedTypes = {kOrderedTypes, Type::kBool};

// Integers in the order of the elements. The two zeros are equal, and NaN is above everything.
[[gnu::always_inline]] inline int64_t KeyOf(double real) {
  const auto size = std::bit_cast<int64_t>(std::fabs(real));
  return real < 0 ? -size : size;
}

[[gnu::flatten]] void ReadKeys(const Tensor& tensor, int first, std::span<int64_t> keys) {
  if (!kFloatTypes.Has(tensor.type())) return ReadElements(tensor, first, keys);
  std::array<double, kBlockSize> reals;
  for (size_t done = 0; done < keys.size(); done += kBlockSize) {
    const size_t count = std::min(reals.size(), keys.size() - done);
    ReadElements(tensor, first + done, std::span(reals.data(), count));
    for (size_t i = 0; i < count; ++i) keys[done + i] = KeyOf(reals[i]);
  }
}

Status CheckRankable(const Tensor& input, const Tensor& indices, int extent) {
  FLATRUN_TRY(ExpectPerTensor(input));
  if (!kIndexTypes.Has(indices.type()) || (indices.type() == Type::kInt16 && extent > 32768)) {
    return Invalid("{} cannot hold an index into {}", indices.type(), input);
  }
  return Ok();
}

template <typename T, bool kGreatest>
int Search(const std::byte* values, int count, int stride) {
  const auto* at = reinterpret_cast<const T*>(values);
  T best = *at;
  int best_index = 0;
  for (int i = 1; i < count; ++i) {
    const T value = at[i * stride];
    const bool wins = kGreatest ? value > best : value < best;
    best = wins ? value : best;
    best_index = wins ? i : best_index;
  }
  return best_index;
}

struct ArgExtreme {
  static constexpr Signature kSignature = {
      {{{"input", kRankedTypes}, {"axis", kIndexTypes, kReadInPrepare}}}};
  bool greatest;
  bool uses_keys;
  int (*search)(const std::byte* values, int count, int stride);
  AlongAxis along;

  Description description() const { return &along; }

  template <typename T>
  auto SearchFor() const {
    return greatest ? Search<T, true> : Search<T, false>;
  }

  Status Prepare(OpContext& op) {
    const auto [input, axis] = op.inputs<2>();
    FLATRUN_TRY_ASSIGN(along, AlongAxis::Of(input, axis));
    FLATRUN_TRY(CheckRankable(input, op.output(0), along.extent));
    if (along.extent == 0 && along.outer > 0 && along.inner > 0) {
      return Invalid("axis {} of {} is empty", along.axis, input);
    }
    const Type type = input.type();
    uses_keys = !TypeSet{Type::kFloat32, kEightBitTypes}.Has(type);
    search = uses_keys              ? SearchFor<int64_t>()
             : type == Type::kInt8  ? SearchFor<int8_t>()
             : type == Type::kUInt8 ? SearchFor<uint8_t>()
                                    : SearchFor<float>();
    if (uses_keys) op.RequestScratch(uint64_t{sizeof(int64_t)} * input.count());
    const Dims dims = input.dims();
    return op.SetOutput(0, op.output(0).type(),
                        {dims.first(along.axis), dims.subspan(along.axis + 1)});
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    if (uses_keys) ReadKeys(input, 0, std::span(op.scratch<int64_t>(), input.count()));
    const std::byte* slab = uses_keys ? op.scratch() : input.bytes();
    const size_t size = uses_keys ? sizeof(int64_t) : input.element_size();
    int column = 0;
    std::array<int64_t, kBlockSize> indices;
    return ForEachBlock(op, op.output(0).count(), [&](int first, int count) {
      for (int i = 0; i < count; ++i) {
        indices[i] = search(slab + column * size, along.extent, along.inner);
        if (++column < along.inner) continue;
        column = 0;
        slab += along.extent * along.inner * size;
      }
      WriteElements(op.output(0), first, std::span(indices.data(), count));
    });
  }
};

// Puts `index` into the heap at the hole, or below it, so that no parent is better than its child.
[[gnu::flatten]] void SiftDown(const int64_t* keys, int* heap, int size, int hole, int index) {
  const auto is_worse = [keys](int a, int b) {
    return keys[a] < keys[b] || (keys[a] == keys[b] && a > b);
  };
  while (hole < size / 2) {
    int child = 2 * hole + 1;
    if (child + 1 < size) child += is_worse(heap[child + 1], heap[child]) ? 1 : 0;
    if (!is_worse(heap[child], index)) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = index;
}

// The first index from `at` whose value is not at most `bound`, or `end`.
template <typename T>
[[gnu::noinline]] int SkipAtMost(T bound, const T* values, int at, int end) {
  while (at < end && values[at] <= bound) ++at;
  return at;
}

struct TopK {
  static constexpr Signature kSignature = {
      .inputs = {{{"input", kRankedTypes}, {"k", kIndexTypes, kReadInPrepare}}}, .outputs = 2};
  int width, k;

  Status Prepare(OpContext& op) {
    const auto [input, wanted] = op.inputs<2>();
    if (input.rank() == 0) return Invalid("{} has no axis", input);
    width = input.dims().back();
    if (wanted.count() != 1 || !InRange(wanted.IndexAt(0), width + int64_t{1})) {
      return Invalid("k {} must hold one value in [0, {}]", wanted, width);
    }
    k = static_cast<int>(wanted.IndexAt(0));
    FLATRUN_TRY(CheckRankable(input, op.output(1), width));
    if (input.count() > 0) op.RequestScratch(uint64_t{sizeof(int64_t) + sizeof(int)} * width);
    const Shape shape{input.dims().first(input.rank() - 1), k};
    FLATRUN_TRY(op.SetOutput(0, input.type(), shape));
    return op.SetOutput(1, op.output(1).type(), shape);
  }

  // Leaves the best k of the row at `first` in order. Until the end they are a heap with the worst
  // on top, which a newcomer must beat. Few do, so only those floats are given keys.
  void Choose(const Tensor& input, int first, int64_t* keys, int* heap) const {
    const float* floats = input.type() == Type::kFloat32 ? input.data<float>() + first : nullptr;
    ReadKeys(input, first, std::span(keys, floats == nullptr ? width : k));
    for (int i = k - 1; i >= 0; --i) SiftDown(keys, heap, k, i, i);
    for (int i = k;; ++i) {
      i = floats == nullptr ? SkipAtMost(keys[heap[0]], keys, i, width)
                            : SkipAtMost(floats[heap[0]], floats, i, width);
      if (i == width) break;
      if (floats != nullptr) keys[i] = KeyOf(floats[i]);
      // A NaN on top lets every float come this far.
      if (keys[i] > keys[heap[0]]) SiftDown(keys, heap, k, 0, i);
    }
    for (int size = k - 1; size > 0; --size) {
      SiftDown(keys, heap, size, 0, std::exchange(heap[size], heap[0]));
    }
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    Tensor& values = op.output(0);
    const size_t size = input.element_size();
    Pacer pacer(op);
    for (int first = 0, written = 0; written < values.count(); first += width, written += k) {
      int64_t* keys = op.scratch<int64_t>();
      int* chosen = reinterpret_cast<int*>(keys + width);
      Choose(input, first, keys, chosen);
      for (int i = 0; i < k; ++i) {
        std::memcpy(values.bytes() + (written + i) * size,
                    input.bytes() + (first + chosen[i]) * size, size);
        keys[i] = chosen[i];
      }
      WriteElements(op.output(1), written, std::span(keys, k));
      FLATRUN_TRY(pacer.Spend(width));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(ARG_MAX, ArgExtreme{.greatest = true});
FLATRUN_OP(ARG_MIN, ArgExtreme{.greatest = false});
FLATRUN_OP(TOPK_V2, TopK{});

}  // namespace flatrun
