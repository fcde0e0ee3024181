#include "kernels/ops/index/coordinates.h"

#include "kernels/ops/common/lists.h"

namespace flatrun {

Status FlattenCoordinates(const Tensor& coordinates, Dims box, std::span<int> out) {
  const int32_t* narrow =
      coordinates.type() == Type::kInt32 ? coordinates.data<int32_t>() : nullptr;
  int next = 0;
  for (int& position : out) {
    position = 0;
    for (const int32_t extent : box) {
      int index = narrow == nullptr ? -1 : narrow[next];
      if (index < 0 || index >= extent) {
        FLATRUN_TRY_ASSIGN(index, CheckedIndex(coordinates, next, extent));
      }
      position = position * extent + index;
      ++next;
    }
  }
  return Ok();
}

Result<const int*> Addressing::Locate(const OpContext& op, const Tensor& indices) const {
  int* positions = op.scratch<int>();
  FLATRUN_TRY(FlattenCoordinates(indices, box, {positions, positions + count}));
  return positions;
}

Result<Addressing> Address(OpContext& op, const Shape& indexed, const Tensor& indices) {
  if (indices.rank() == 0 || indices.dims().back() > indexed.rank()) {
    return Invalid("the last axis of {} does not hold coordinates in {}", indices, indexed);
  }
  const int depth = indices.dims().back();
  const Dims points = indices.dims().first(indices.rank() - 1),
             slice = indexed.dims().subspan(depth);
  op.RequestScratch(uint64_t{sizeof(int)} * Count(points));
  return Addressing{indexed.dims().first(depth), {points, slice}, Count(points), Count(slice)};
}

}  // namespace flatrun
