#include "kernels/ops/elementwise/binary.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"

namespace flatrun {
namespace {

// An operand that is repeated is widened once, into scratch.
uint64_t ScratchFor(const Tensor& operand, const Tensor& output, Domain domain) {
  if (operand.count() >= output.count()) return 0;
  return RoundUp(uint64_t{SizeOf(domain)} * operand.count() + sizeof(Complex), kAlignment);
}

// Copies `count` numbers, or repeats the first. It reads and writes whole vectors.
[[gnu::flatten]] void Expand(const std::byte* in, bool repeats, size_t size, std::byte* out,
                             int count) {
  const auto* from = reinterpret_cast<const uint32_t*>(in);
  auto* to = reinterpret_cast<uint32_t*>(out);
  const Lanes<uint32_t> first = LoadLanes(from);
  const Lanes<uint32_t> repeated = size == 4 ? first.xxxx : size == 8 ? first.xyxy : first;
  for (size_t i = 0; i < count * size / 4; i += kLanes) {
    StoreLanes(to + i, repeats ? repeated : LoadLanes(from + i));
  }
}

void Clamp(const Activation& range, Domain domain, Type type, void* values, int count) {
  const auto clamp = [min = range.min, max = range.max](auto x) {
    return x < min ? min : x > max ? max : x;
  };
  if (domain == Domain::kFloat) {
    MapLanes(static_cast<float*>(values), static_cast<float*>(values), count, clamp);
  } else if (domain == Domain::kDouble) {
    for (double& x : std::span(static_cast<double*>(values), count)) x = clamp(x);
  } else {
    // The result wraps to its type before it is clamped.
    const int unused = 64 - BitsOf(type);
    const bool is_signed = kSignedTypes.Has(type);
    const int64_t max = std::isinf(range.max) ? INT64_MAX : static_cast<int64_t>(range.max);
    for (int64_t& x : std::span(static_cast<int64_t*>(values), count)) {
      x = is_signed ? x << unused >> unused : x & static_cast<int64_t>(UINT64_MAX >> unused);
      x = std::clamp(x, static_cast<int64_t>(range.min), max);
    }
  }
}

}  // namespace

Signature Binary::signature() const {
  const TypeSet types = rule->only_types.value_or(TypeSet{rule->loops.types(), rule->more_types});
  return {{{{"x", types}, {"y", types}}}};
}

Status Binary::Prepare(OpContext& op) {
  const auto [x, y] = op.inputs<2>();
  const Tensor& output = op.output(0);
  const bool mixes = rule->mixes_widths && x.type() == Type::kInt16 && IsScaled(x);
  for (const Tensor* other : {&x, &y, rule->compares ? &x : &output}) {
    FLATRUN_TRY(mixes && IsScaled(*other) ? ExpectPerTensor(*other) : ExpectAlike(x, *other));
  }
  FLATRUN_TRY_ASSIGN(domain, rule->loops.Choose(x));
  if (rule->activation != nullptr) {
    FLATRUN_TRY_ASSIGN(activation, Activation::ClampOf(rule->activation(op)));
    if (domain == Domain::kComplex && !std::isinf(activation.min)) {
      return Invalid("{} cannot have an activation", x);
    }
  }
  elementwise = {.function = rule->function, .min = activation.min, .max = activation.max};
  FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(x.dims(), y.dims()));
  FLATRUN_TRY(op.SetOutput(0, rule->compares ? Type::kBool : output.type(), shape));
  op.RequestScratch(ScratchFor(x, output, domain) + ScratchFor(y, output, domain));
  return Ok();
}

Status Binary::Run(OpContext& op) const {
  const auto [x, y] = op.inputs<2>();
  Tensor& output = op.output(0);
  std::array<std::byte*, 2> widened{};
  for (int i = 0; i < 2; ++i) {
    if (op.input(i).count() >= output.count()) continue;
    widened[i] = op.scratch() + (i == 0 ? 0 : ScratchFor(x, output, domain));
    Widen(domain, op.input(i), 0, op.input(i).count(), widened[i]);
  }

  const bool is_unsigned = x.type() == Type::kUInt64 && rule->on_uint64 != nullptr;
  const BinaryLoop loop = is_unsigned ? rule->on_uint64 : rule->loops.For(domain);
  std::array<Block, 2> blocks;
  const auto finish_block = [&](int first, int count) {
    for (int i = 0; i < 2; ++i) {
      if (widened[i] == nullptr) Widen(domain, op.input(i), first, count, &blocks[i]);
    }
    if (domain == Domain::kInteger && rule->screen != nullptr) {
      FLATRUN_TRY(rule->screen(std::span(reinterpret_cast<int64_t*>(&blocks[1]), count), y));
    }
    loop(&blocks[0], &blocks[1], count);
    if (!std::isinf(activation.min)) Clamp(activation, domain, x.type(), &blocks[0], count);
    Narrow(domain, output, first, count, &blocks[0]);
    return Ok();
  };

  const size_t size = SizeOf(domain);
  const Walk walk = Walk::Broadcasting(output.dims(), {x.dims(), y.dims()});
  const Walk::Offsets& steps = walk.row().steps;
  return ForEachPiece(op, walk, output.count(), [&](const Piece& piece) {
    for (int i = 0; i < 2; ++i) {
      if (widened[i] == nullptr) continue;
      Expand(widened[i] + piece.at[i] * size, steps[i] == 0, size,
             reinterpret_cast<std::byte*>(&blocks[i]) + piece.position * size, piece.count);
    }
    return piece.ends_block() ? finish_block(piece.block_first, piece.block_count) : Ok();
  });
}

}  // namespace flatrun
