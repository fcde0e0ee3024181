// output[s, ...] combines each data[i, ...] whose segment_ids[i] is s.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"
#include "kernels/ops/reduce/accumulate.h"

namespace flatrun {
namespace {

Result<int64_t> CountSortedSegments(const Tensor& ids) {
  FLATRUN_TRY(ExpectRank(ids, 1));
  int64_t last = 0;
  for (int i = 0; i < ids.count(); ++i) {
    if (ids.IndexAt(i) < last) return Invalid("segment_ids {} must rise from 0 or more", ids);
    last = ids.IndexAt(i);
  }
  return ids.count() == 0 ? 0 : std::min(last, kMaxTensorSize) + 1;
}

Result<int64_t> GivenSegments(const Tensor& count) {
  if (count.count() != 1) return Invalid("num_segments {} must hold one value", count);
  return count.IndexAt(0);
}

struct Segment {
  const Combiner* combiner;
  bool is_sorted;

  Signature signature() const {
    if (is_sorted) {
      return {{{{"data", kOrderedTypes}, {"segment_ids", kIndexTypes, kReadInPrepare}}}};
    }
    return {{{{"data", kOrderedTypes},
              {"segment_ids", kIndexTypes},
              {"num_segments", kIndexTypes, kReadInPrepare}}}};
  }

  Status Prepare(OpContext& op) {
    const auto [data, ids] = op.inputs<2>();
    FLATRUN_TRY(ExpectAlike(data, op.output(0)));
    if (ids.rank() > data.rank() || !SameDims(ids.dims(), data.dims().first(ids.rank()))) {
      return Invalid("segment_ids {} must have the leading dimensions of {}", ids, data);
    }
    FLATRUN_TRY_ASSIGN(const int64_t segments,
                       is_sorted ? CountSortedSegments(ids) : GivenSegments(op.input(2)));
    FLATRUN_TRY(op.SetOutput(0, data.type(), {segments, data.dims().subspan(ids.rank())}));
    op.RequestScratch(uint64_t{SizeOf(AccumulatorFor(combiner, data))} * op.output(0).count());
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [data, ids] = op.inputs<2>();
    Tensor& output = op.output(0);
    const Domain domain = AccumulatorFor(combiner, data);
    const size_t size = SizeOf(domain);
    const int width = Count(output.dims().subspan(1));
    combiner->Start(domain, data.type(), /*finite=*/true, op.scratch(), output.count());

    Walk walk;  // Over the data, keeping the index of the id and the column.
    walk.AddAxis(ids.count(), {1, 0});
    walk.AddAxis(width, {0, 1});
    Block block;
    FLATRUN_TRY(ForEachPiece(op, walk, data.count(), [&](const Piece& piece) {
      if (piece.starts_block()) Widen(domain, data, piece.block_first, piece.block_count, &block);
      // With one column, the walk's rows run along the ids.
      const int run = width == 1 ? 1 : piece.count;
      for (int i = 0; i < piece.count; i += run) {
        const int64_t id = ids.IndexAt(piece.at[0] + i);
        if (id >= output.dim(0)) {
          return Invalid("segment_ids {} holds {}, not below {}", ids, id, output.dim(0));
        }
        if (id < 0) continue;
        combiner->loops.For(domain)(
            op.scratch() + (id * width + piece.at[1]) * size,
            reinterpret_cast<std::byte*>(&block) + (piece.position + i) * size, run);
      }
      return Ok();
    }));
    Narrow(domain, output, 0, output.count(), op.scratch());
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(SEGMENT_SUM, Segment{.combiner = &kSum, .is_sorted = true});
FLATRUN_OP(UNSORTED_SEGMENT_SUM, Segment{&kSum});
FLATRUN_OP(UNSORTED_SEGMENT_PROD, Segment{&kProduct});
FLATRUN_OP(UNSORTED_SEGMENT_MAX, Segment{&kMaximum});
FLATRUN_OP(UNSORTED_SEGMENT_MIN, Segment{&kMinimum});

}  // namespace flatrun
