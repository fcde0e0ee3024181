// Attention, a block of queries at a time. Their scores are computed, weighed and used while they
// are in cache.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "kernels/simd/layers/expression.h"
#include "kernels/simd/layers/rules.h"
#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/open_keys.h"
#include "kernels/simd/products/pack_layer.h"

namespace flatrun::simd {
namespace {

// In a dynamic-range model, both products are in int16: that is nearly twice as fast, and its
// rounding is a hundredth of that of the layers around it. No sum can pass 2^31, since
// - a query and a key each have sqrt(2^31 / depth) steps either side of 0;
// - a value has 2^12 - 1, and the weights of one query are scaled to add up to less than 2^19.
constexpr int kValueLevel = 4095;
constexpr int kMostInt16Keys = 8192;
constexpr float kMostWeightSum = (1 << 19) - kMostInt16Keys;
// For fewer, quantising the keys and values costs more than it saves.
constexpr int kLeastInt16Queries = 48;

// Up to this many read the keys and values where they are, since packing would be one more pass.
constexpr int kMostInPlaceQueries = 3 * kDotTile;

// The keys or the values, as the right-hand side of a product.
struct Side {
  Side(Lowering& lowering, const Matrices& where, int queries, int int16_level, Cut cut)
      : matrices(where) {
    if (queries > kMostInPlaceQueries || where.depth_step != 1) {
      packed.emplace(lowering, where, queries, int16_level, cut);
    }
  }

  int value() const { return packed ? packed->value() : matrices.value; }

  Matrices matrices;
  std::optional<PackedInRun> packed;
};

// A row is one query of one head.
class AttentionLayer final : public Layer {
 public:
  // `open_keys` is from AddOpenKeys.
  AttentionLayer(const Attention& attention, const Matrices& keys, const Matrices& values,
                 int open_keys, bool is_int16, Lowering& lowering)
      : sizes_(attention),
        key_level_(is_int16 ? std::min<int>(std::sqrt(INT32_MAX / attention.depth), INT16_MAX) : 0),
        block_rows_(std::clamp(kScoreBytes / 4 / attention.keys / kGemmGrain, 2, 4) * kGemmGrain),
        has_open_keys_(open_keys != kAbsent),
        keys_(lowering, keys, attention.queries, key_level_, {open_keys}),
        values_(lowering, values, attention.queries, is_int16 ? kValueLevel : 0,
                {open_keys, /*is_of_depth=*/true}) {
    block_rows_ = std::min(block_rows_, attention.queries);
    rows = attention.heads * attention.queries;
    row_bytes = attention.value_depth * sizeof(float);
    writes_in_order = attention.output.is_dense();
    inputs = {{lowering.Read(lowering.input(0))}, {keys_.value()}, {values_.value()}};
    if (has_open_keys_) inputs.push_back({open_keys});
    if (!attention.scores.instructions.empty()) {
      // The operands after the products are the inputs after the values.
      std::vector<int> tensors = lowering.operation().inputs;
      tensors[2] = kAbsent;
      scores_.emplace(attention.scores, std::span(tensors).subspan(2), 0, *this, lowering);
    }
    const double per_product = is_int16 ? 0.375 : 0.5;
    cost = (per_product * (attention.depth + attention.value_depth) + 9) * attention.keys * rows;
    grain = std::min(keys_.packed ? kGemmGrain : kDotTile, attention.queries);

    const auto reserve = [&](uint64_t bytes) {
      return std::exchange(
          scratch_bytes,
          scratch_bytes + RoundUp(bytes + kGatherOvershoot * sizeof(float), kAlignment));
    };
    const uint64_t row = sizeof(float) * block_rows_;
    if (keys_.packed || values_.packed) {
      zero_bytes_ = sizeof(float) * std::max(attention.keys, attention.value_depth);
    }
    reserve(zero_bytes_);
    at_ = {.narrow = reserve(row * std::max(attention.depth, attention.value_depth)),
           .scores = reserve(row * attention.keys),
           .quantized = reserve(
               is_int16 ? uint64_t{1} * block_rows_ *
                              QuantizedRowBytes(std::max(attention.keys, attention.depth), true)
                        : 0),
           .expression = reserve(scores_ ? scores_->scratch_bytes() : 0)};
  }

  void Run(const Job& job) const override {
    std::memset(job.scratch, 0, zero_bytes_);
    const int keys = has_open_keys_ ? *job.input<int32_t>(3) : sizes_.keys;
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      count = std::min({block_rows_, sizes_.queries - row % sizes_.queries, job.rows.end - row});
      RunBlock(job, row, count, keys);
    }
  }

 private:
  static constexpr int kScoreBytes = 96 << 10;
  static constexpr int kMostBlockRows = 4 * kGemmGrain;

  // The queries [row, row + count), which are of one head, with the first `keys` keys.
  void RunBlock(const Job& job, int row, int count, int keys) const {
    auto* const narrow = reinterpret_cast<float*>(job.scratch + at_.narrow);
    auto* const scores = reinterpret_cast<float*>(job.scratch + at_.scores);
    std::byte* const quantized = job.scratch + at_.quantized;
    const auto multiply = [&](const Side& right, int input, const float* left, int depth,
                              int columns, float* out) {
      const int head = row / sizes_.queries;
      if (!right.packed) {
        const float* first = job.input<float>(input) + right.matrices.starts.At(head);
        return CurrentTarget().DotRows({left, depth, count},
                                       {first, right.matrices.column_step, columns}, depth, out);
      }
      const Panels panels = right.packed->PanelsUpTo(keys);
      GemmArgs args = {.a = reinterpret_cast<const std::byte*>(left),
                       .a_stride = sizeof(float) * depth,
                       .segments = kOneSegment,
                       .steps = panels.steps(),
                       .bias = reinterpret_cast<const float*>(job.scratch),
                       .out = reinterpret_cast<std::byte*>(out),
                       .out_stride = sizeof(float) * columns};
      if (key_level_ > 0) {
        args.a = quantized;
        args.a_stride = args.row_terms_stride = QuantizedRowBytes(depth, true);
        args.row_terms = quantized + args.a_stride - sizeof(RowTerms);
      }
      right.packed->Multiply(args, panels, job.input(input), head, count);
    };

    CurrentTarget().Gather(sizes_.query, job.input<float>(0), size_t{1} * row * sizes_.depth,
                           size_t{1} * count * sizes_.depth, narrow);
    if (key_level_ > 0) {
      CurrentTarget().QuantizeRows(narrow, sizes_.depth, count, sizes_.depth,
                                   {true, -key_level_, key_level_}, quantized);
    }
    multiply(keys_, 1, narrow, sizes_.depth, keys, scores);
    // Whole rows follow one another in the expression's operands too.
    const int together = keys == sizes_.keys ? count : 1;
    for (int r = 0; scores_ && r < count; r += together) {
      const Map::Instruction& last = sizes_.scores.instructions.back();
      float* const line = scores + size_t{1} * r * keys;
      scores_->Evaluate(job, size_t{1} * (row + r) * sizes_.keys, size_t{1} * together * keys, line,
                        ClampTo(last.min, last.max), reinterpret_cast<std::byte*>(line),
                        job.scratch + at_.expression);
    }
    // The softmax's division waits for the result, which is much shorter.
    float sums[kMostBlockRows];
    for (int r = 0; r < count; ++r) {
      float* const weights = scores + size_t{1} * r * keys;
      sums[r] = CurrentTarget().Exponentiate(weights, keys, sizes_.beta, weights);
      if (key_level_ == 0) continue;
      const size_t stride = QuantizedRowBytes(keys, true);
      const RowTerms terms = {std::max(sums[r] / kMostWeightSum, 1.0F / INT16_MAX), 0};
      CurrentTarget().QuantizeRun(weights, keys, terms, {.is_int16 = true}, quantized + r * stride);
      std::memcpy(quantized + (r + 1) * stride - sizeof terms, &terms, sizeof terms);
    }
    multiply(values_, 2, scores, keys, sizes_.value_depth, narrow);
    for (int r = 0; r < count; ++r) {
      CurrentTarget().ScatterScaled(narrow + r * sizes_.value_depth, 1 / sums[r], sizes_.output,
                                    size_t{1} * (row + r) * sizes_.value_depth, sizes_.value_depth,
                                    job.output<float>());
    }
  }

  Attention sizes_;
  int key_level_;  // 0 if the products are in float.
  int block_rows_;
  bool has_open_keys_;
  Side keys_, values_;
  std::optional<Expression> scores_;
  // Scratch starts with zeros, as the packed products' bias. These are the offsets of the rest.
  size_t zero_bytes_ = 0;
  struct {
    uint64_t narrow, scores, quantized, expression;
  } at_;
};

// Heads that share their keys and values -> one head with all their queries, which reads those
// once.
void MergeGroupedHeads(Attention& attention, Matrices& keys, Matrices& values) {
  const int group = keys.repeats();
  View firsts;
  firsts.AddAxis(attention.heads / group, group);
  const auto key_starts = firsts.Through(keys.starts), value_starts = firsts.Through(values.starts);
  if (values.repeats() != group || !key_starts || !value_starts) return;
  attention.heads /= group;
  attention.queries *= group;
  keys.starts = *key_starts;
  values.starts = *value_starts;
}

void LowerAttention(const OpContext& /*op*/, Lowering& lowering) {
  Attention attention = *lowering.operation().As<Attention>();
  Matrices keys =
      Matrices::Of(lowering, lowering.input(1), attention.key, attention.keys, attention.depth);
  Matrices values = Matrices::Of(lowering, lowering.input(2), attention.value,
                                 attention.value_depth, attention.keys);
  MergeGroupedHeads(attention, keys, values);
  const bool is_int16 = lowering.rounds_to_bytes() && attention.keys <= kMostInt16Keys &&
                        attention.queries >= kLeastInt16Queries;
  const int open_keys = AddOpenKeys(lowering);
  const int output =
      lowering.Add<AttentionLayer>(attention, keys, values, open_keys, is_int16, lowering);
  lowering.Define(lowering.output(), {output, kReal});
}

}  // namespace

const Rule kAttentionRule = {.lower = LowerAttention};

}  // namespace flatrun::simd
