#include "kernels/ops/common/blocks.h"

#include <algorithm>

namespace flatrun {

Status Pacer::Spend(int64_t work) {
  unpolled_ += work;
  if (unpolled_ < 65536) return Ok();
  unpolled_ = 0;
  return op_.Poll();
}

Status ForEachBlock(const OpContext& op, int total, FunctionRef<void(int first, int count)> visit) {
  Pacer pacer(op);
  for (int first = 0, count = 0; first < total; first += count) {
    count = std::min(kBlockSize, total - first);
    visit(first, count);
    FLATRUN_TRY(pacer.Spend(count));
  }
  return Ok();
}

Status ForEachPiece(const OpContext& op, const Walk& walk, int total,
                    FunctionRef<Status(const Piece&)> visit) {
  Pacer pacer(op);
  Piece piece{.block_count = std::min(kBlockSize, total)};
  return walk.ForEachPlane([&](const Walk::Offsets& plane) __attribute__((flatten)) {
    const Walk::Axis &rows = walk.rows(), &row = walk.row();
    for (int r = 0; r < rows.extent; ++r) {
      for (int done = 0; done < row.extent; done += piece.count) {
        for (int i = 0; i < Walk::kMaxOperands; ++i) {
          piece.at[i] = plane[i] + r * rows.steps[i] + done * row.steps[i];
        }
        piece.count = std::min(row.extent - done, piece.block_count - piece.position);
        FLATRUN_TRY(visit(piece));
        piece.position += piece.count;
        if (piece.position < piece.block_count) continue;
        piece.position = 0;
        piece.block_first += piece.block_count;
        piece.block_count = std::min(kBlockSize, total - piece.block_first);
        FLATRUN_TRY(pacer.Spend(kBlockSize));
      }
    }
    return Ok();
  });
}

}  // namespace flatrun
