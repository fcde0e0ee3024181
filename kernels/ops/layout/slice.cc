// Operators that cut a box out of their input.

#include <algorithm>
#include <bit>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/layout/view.h"

namespace flatrun {
namespace {

constexpr Signature kSlice = {{kMovedInput, ShapingOperand("begin"), ShapingOperand("size")}};

Status Slice(const OpContext& op, const Tensor& input, const Strides& strides, ShapedView& view) {
  FLATRUN_TRY_ASSIGN(const Shape begin, ReadList(op.input(1), input.rank()));
  FLATRUN_TRY_ASSIGN(const Shape size, ReadList(op.input(2), input.rank()));
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t left = int64_t{input.dim(axis)} - begin[axis];
    const int64_t extent = size[axis] == -1 ? left : size[axis];
    if (begin[axis] < 0 || extent < 0 || extent > left) {
      return Invalid("begin {} and size {} reach outside {}", begin, size, input);
    }
    view.start += int64_t{begin[axis]} * strides[axis];
    view.AddDim(extent, strides[axis]);
  }
  return Ok();
}

Status HloSlice(const OpContext& op, const Tensor& input, const Strides& strides,
                ShapedView& view) {
  const auto& options = op.options<schema::StablehloSliceOptions>();
  FLATRUN_TRY_ASSIGN(const Shape start, ReadList(options.start_indices(), "start_indices"));
  FLATRUN_TRY_ASSIGN(const Shape limit, ReadList(options.limit_indices(), "limit_indices"));
  FLATRUN_TRY_ASSIGN(const Shape steps, ReadList(options.strides(), "strides"));
  const int rank = input.rank();
  bool fits = start.rank() == rank && limit.rank() == rank && steps.rank() == rank;
  for (int i = 0; fits && i < rank; ++i) {
    fits = start[i] >= 0 && start[i] <= limit[i] && limit[i] <= input.dim(i) && steps[i] > 0;
    view.start += int64_t{start[i]} * strides[i];
    if (fits) view.AddDim(DivideUp(limit[i] - start[i], steps[i]), int64_t{steps[i]} * strides[i]);
  }
  return fits ? Ok() : Invalid("{} to {} by {} does not fit {}", start, limit, steps, input);
}

// Bit i of a mask is about entry i of begin, end and strides.
struct SliceMasks {
  unsigned begin, end, ellipsis, new_axis, shrink;
  bool end_is_offset;  // Then `end` counts from `begin`, whatever its mask says.
};

// Past any dimension, and small enough to compute with.
int64_t BoundedAt(const Tensor& list, int i) {
  return std::clamp(list.IndexAt(i), -kMaxTensorSize - 1, kMaxTensorSize + 1);
}

// One entry, as Python's begin:end:step, or as an index.
Status SliceAxis(const OpContext& op, const SliceMasks& masks, int entry, int64_t size,
                 int64_t stride, ShapedView& view) {
  const int64_t step = BoundedAt(op.input(3), entry);
  if (step == 0) return Invalid("strides {} holds 0", op.input(3));
  const int64_t first = step > 0 ? 0 : size - 1, past_last = step > 0 ? size : -1;
  const auto from_front = [size](int64_t index) { return index < 0 ? index + size : index; };
  const auto clamped = [&](int64_t index) {
    return std::clamp(index, std::min(first, past_last), std::max(first, past_last));
  };
  const int64_t named = HasAxis(masks.begin, entry) ? first : BoundedAt(op.input(1), entry);
  if (HasAxis(masks.shrink, entry)) {
    if (!InRange(from_front(named), size)) {
      return Invalid("index {} is outside a dimension of {} in {}", named, size, op.input(0));
    }
    view.start += from_front(named) * stride;
    return Ok();
  }
  const int64_t begin = clamped(from_front(named));
  const int64_t limit = BoundedAt(op.input(2), entry);
  int64_t end = clamped(masks.end_is_offset ? begin + limit : from_front(limit));
  if (HasAxis(masks.end, entry) && !masks.end_is_offset) end = past_last;
  const int64_t distance = std::max<int64_t>(step > 0 ? end - begin : begin - end, 0);
  view.start += begin * stride;
  view.AddDim(DivideUp(distance, step > 0 ? step : -step), step * stride);
  return Ok();
}

Status SliceByMasks(const OpContext& op, const Strides& strides, const SliceMasks& masks,
                    ShapedView& view) {
  const auto [input, begin, end, steps] = op.inputs<4>();
  const int entries = begin.count();
  if (entries > 2 * kMaxRank || end.count() != entries || steps.count() != entries) {
    return Invalid("{}, {} and {} must be short lists of one length", begin, end, steps);
  }
  const unsigned all = (1U << entries) - 1, ellipsis = masks.ellipsis & all;
  const int unnamed = input.rank() - std::popcount(all & ~ellipsis & ~masks.new_axis);
  if (unnamed < 0 || std::popcount(ellipsis) > 1) {
    return Invalid("the slice has more indices than {}, or two ellipses", input);
  }
  int axis = 0;
  const auto take_whole_until = [&](int stop) {
    for (; axis < stop; ++axis) view.AddDim(input.dim(axis), strides[axis]);
  };
  for (int entry = 0; entry < entries; ++entry) {
    if (HasAxis(ellipsis, entry)) {
      take_whole_until(axis + unnamed);
    } else if (HasAxis(masks.new_axis, entry)) {
      view.shape.Append(1);
    } else {
      FLATRUN_TRY(SliceAxis(op, masks, entry, input.dim(axis), strides[axis], view));
      ++axis;
    }
  }
  take_whole_until(input.rank());
  return Ok();
}

constexpr Signature kStridedSlice = {
    {kMovedInput, ShapingOperand("begin"), ShapingOperand("end"), ShapingOperand("strides")}};

Status StridedSlice(const OpContext& op, const Tensor&, const Strides& strides, ShapedView& view) {
  const auto& options = op.options<schema::StridedSliceOptions>();
  const auto bits = [](int mask) { return static_cast<unsigned>(mask); };
  return SliceByMasks(
      op, strides,
      {bits(options.begin_mask()), bits(options.end_mask()), bits(options.ellipsis_mask()),
       bits(options.new_axis_mask()), bits(options.shrink_axis_mask()), options.offset()},
      view);
}

}  // namespace

FLATRUN_OP(SLICE, ViewOp(kSlice, Slice));
FLATRUN_OP(STABLEHLO_SLICE, ViewOp(kOneMovedInput, HloSlice));
FLATRUN_OP(STRIDED_SLICE, ViewOp(kStridedSlice, StridedSlice));

}  // namespace flatrun
