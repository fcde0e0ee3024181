// Operators that read rows of a table of embeddings.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

Status ExpectTable(const Tensor& table) {
  return table.rank() >= 2 ? Ok() : Invalid("the table {} must have rank 2 or more", table);
}

// output[i, ...] = table[ids[i], ...], dequantised if the table holds integers and the output
// floats.
struct EmbeddingLookup {
  static constexpr Signature kSignature = {
      {{{"ids", kIndexTypes}, {"table", kValueTypes, kReadInParts}}}};
  bool dequantizes;
  int row_length;

  Status Prepare(OpContext& op) {
    const auto [ids, table] = op.inputs<2>();
    FLATRUN_TRY(ExpectTable(table));
    FLATRUN_TRY(CheckScaleTensors(op, table));
    const Type declared = op.output(0).type();
    dequantizes =
        kFloatTypes.Has(declared) && TypeSet{kQuantizedTypes, kSubByteTypes}.Has(table.type());
    const Dims row = table.dims().subspan(1);
    row_length = Count(row);
    op.RequestScratch(ByteSize(table.type(), row_length) + OpContext::kPartSpareBytes);
    return op.SetOutput(0, dequantizes ? declared : table.type(), {ids.dims(), row});
  }

  Status Run(OpContext& op) const {
    const Tensor &ids = op.input(0), &table = op.input(1);
    Mover mover(op);
    for (int i = 0; i < ids.count(); ++i) {
      FLATRUN_TRY_ASSIGN(const int id, CheckedIndex(ids, i, table.dim(0)));
      op.ReadPart(1, id * row_length, row_length, [&] {
        if (dequantizes) return Dequantize(op, table, id * row_length, i * row_length);
        mover.Copy(table, {id * row_length, i * row_length, row_length});
      });
    }
    return mover.Finish();
  }

  void Dequantize(const OpContext& op, const Tensor& table, int from, int to) const {
    std::array<float, kBlockSize> block;
    for (int done = 0, count = 0; done < row_length; done += count) {
      count = std::min(kBlockSize, row_length - done);
      const std::span reals(block.data(), count);
      ReadHybridWeights(op, table, from + done, reals);
      WriteElements(op.output(0), to + done, reals);
    }
  }
};

// The ids and weights are the values of a sparse tensor. Each of its rows becomes the weighted sum
// of its ids' embeddings, divided by the sum of the weights (MEAN) or by their norm (SQRTN).
struct EmbeddingLookupSparse {
  static constexpr Signature kSignature = {{{{"ids", kIndexTypes},
                                             {"indices", kIndexTypes},
                                             ShapingOperand("dense_shape"),
                                             {"weights", Type::kFloat32},
                                             {"table", Type::kFloat32}}}};
  struct Totals {
    double weight, squares;
    bool has_ids;
  };
  Shape rows;
  int combiner;

  Status Prepare(OpContext& op) {
    const auto [ids, indices, dense_shape, weights, table] = op.inputs<5>();
    combiner = op.options<schema::EmbeddingLookupSparseOptions>().combiner();
    if (!InRange(combiner, schema::CombinerType_MAX + 1)) {
      return Invalid("combiner {} is unknown", combiner);
    }
    FLATRUN_TRY(ExpectTable(table));
    FLATRUN_TRY_ASSIGN(const Shape dense, ReadList(dense_shape));
    if (dense.rank() == 0 || indices.shape() != Shape{ids.count(), dense.rank()} ||
        weights.count() != ids.count()) {
      return Invalid("{}, {} and {} are no sparse tensor of shape {}", ids, indices, weights,
                     dense);
    }
    rows = dense.dims().first(dense.rank() - 1);
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, {rows, table.dims().subspan(1)}));
    const uint64_t count = op.output(0).count();
    op.RequestScratch(count == 0 ? 0
                                 : count * sizeof(double) + uint64_t{sizeof(Totals)} * Count(rows));
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [ids, indices, dense_shape, weights, table] = op.inputs<5>();
    if (op.output(0).count() == 0) return Ok();
    const int length = Count(table.dims().subspan(1));
    const std::span out(op.scratch<double>(), op.output(0).count());
    auto* totals = reinterpret_cast<Totals*>(out.data() + out.size());
    std::ranges::fill(out, 0);
    std::fill_n(totals, Count(rows), Totals{});
    for (int i = 0; i < ids.count(); ++i) {
      FLATRUN_TRY(op.Poll());
      FLATRUN_TRY_ASSIGN(const int id, CheckedIndex(ids, i, table.dim(0)));
      int row = 0;
      for (int axis = 0; axis < rows.rank(); ++axis) {
        FLATRUN_TRY_ASSIGN(const int index,
                           CheckedIndex(indices, i * indices.dim(1) + axis, rows[axis]));
        row = row * rows[axis] + index;
      }
      const double weight = weights.data<float>()[i];
      const float* embedding = table.data<float>() + id * length;
      totals[row] = {totals[row].weight + weight, totals[row].squares + weight * weight, true};
      for (int j = 0; j < length; ++j) out[row * length + j] += weight * embedding[j];
    }
    for (int row = 0; row < Count(rows) && combiner != schema::CombinerType_SUM; ++row) {
      const auto [weight, squares, has_ids] = totals[row];
      const double divisor = combiner == schema::CombinerType_MEAN ? weight : std::sqrt(squares);
      for (int j = 0; j < length && has_ids; ++j) out[row * length + j] /= divisor;
    }
    WriteElements(op.output(0), 0, out);
    return Ok();
  }
};

// The format has its options, but no runtime has ever said what it computes.
struct ConcatEmbeddings {
  static constexpr Signature kSignature = {{{{"inputs", kAllTypes, kOptional | kRepeated}}},
                                           Signature::kAnyCount};

  static Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::ConcatEmbeddingsOptions>();
    if (AsSpan(options.num_columns_per_channel()).size() > kMaxRank ||
        AsSpan(options.embedding_dim_per_channel()).size() > kMaxRank) {
      return OverLimit("it lists more than {} channels", kMaxRank);
    }
    return Unsupported("the format gives it no meaning ({} channels, columns {}, dimensions {})",
                       options.num_channels(), AsSpan(options.num_columns_per_channel()),
                       AsSpan(options.embedding_dim_per_channel()));
  }

  static Status Run(OpContext& op) { return Prepare(op); }
};

}  // namespace

FLATRUN_OP(EMBEDDING_LOOKUP, EmbeddingLookup{});
FLATRUN_OP(EMBEDDING_LOOKUP_SPARSE, EmbeddingLookupSparse{});
FLATRUN_OP(CONCAT_EMBEDDINGS, ConcatEmbeddings{});

}  // namespace flatrun
