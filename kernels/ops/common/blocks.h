#pragma once

// Loops over long tensors in short stretches, which poll now and then.

#include "core/runtime/op_context.h"
#include "kernels/ops/common/elements.h"
#include "kernels/ops/common/walk.h"

namespace flatrun {

// Polls once for about every 65,536 units of work.
class Pacer {
 public:
  explicit Pacer(const OpContext& op) : op_(op) {}
  Status Spend(int64_t work);

 private:
  const OpContext& op_;
  int64_t unpolled_ = 0;
};

// Cuts [0, total) into blocks of kBlockSize.
Status ForEachBlock(const OpContext& op, int total, FunctionRef<void(int first, int count)> visit);

// The part of one row of a walk that lies in one block.
struct Piece {
  Walk::Offsets at{};
  int block_first = 0, block_count = 0;
  int position = 0, count = 0;  // Within the block.

  bool starts_block() const { return position == 0; }
  bool ends_block() const { return position + count == block_count; }
};

// Cuts a walk of `total` steps both into rows and into blocks, so that the cost of converting a
// block is shared by short rows.
Status ForEachPiece(const OpContext& op, const Walk& walk, int total,
                    FunctionRef<Status(const Piece&)> visit);

}  // namespace flatrun
