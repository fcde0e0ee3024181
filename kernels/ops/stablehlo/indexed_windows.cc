// StableHLO's gather and scatter. Both relate an operand to a tensor of windows: each vector of
// indices gives the corner of one window in the operand.

#include <algorithm>
#include <array>
#include <functional>

#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/index/combine.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

using List = const flatbuffers::Vector<int64_t>*;
using Corner = std::array<int64_t, kMaxRank>;

// Input 0 is the operand and input 1 the indices.
struct Geometry {
  Shape corner_axes;     // The operand's axis for each entry of a vector of indices.
  unsigned window_axes;  // Those of the windows tensor that run within a window.
  unsigned flat_axes;    // Those of the operand that the windows tensor leaves out.
  int vector_axis, entry_stride, windows_rank;
  Shape point_dims;  // Of the indices, less the vector's axis.

  Shape window;  // Its extent along each of the operand's axes.
  Strides window_steps;
  Walk points;  // Through the indices and the windows tensor.

  Status Read(const OpContext& op, List within, List flat, List corner, int64_t index_vector_dim) {
    const auto [operand, indices] = op.inputs<2>();
    if (!InRange(index_vector_dim, indices.rank() + 1)) {
      return Invalid("index_vector_dim {} does not fit {}", index_vector_dim, indices);
    }
    vector_axis = static_cast<int>(index_vector_dim);
    const Dims after = indices.dims().subspan(std::min(vector_axis + 1, indices.rank()));
    point_dims = {indices.dims().first(vector_axis), after};
    entry_stride = Count(after);

    FLATRUN_TRY_ASSIGN(const Shape window_list, ReadList(within, "the window's axes"));
    FLATRUN_TRY_ASSIGN(const Shape flat_list, ReadList(flat, "the omitted axes"));
    FLATRUN_TRY_ASSIGN(corner_axes, ReadList(corner, "the indexed axes"));
    windows_rank = point_dims.rank() + window_list.rank();
    FLATRUN_TRY_ASSIGN(window_axes, AxisMask(windows_rank, window_list));
    FLATRUN_TRY_ASSIGN(flat_axes, AxisMask(operand.rank(), flat_list));
    FLATRUN_TRY(AxisMask(operand.rank(), corner_axes).status);
    if (window_list.rank() + flat_list.rank() != operand.rank() ||
        corner_axes.rank() != (vector_axis < indices.rank() ? indices.dim(vector_axis) : 1)) {
      return Invalid("its lists of axes do not fit {} and {}", operand, indices);
    }
    return Ok();
  }

  // Fails unless `windows` has a window for each point, and they fit in the operand.
  Status Match(const OpContext& op, const Tensor& windows) {
    const auto [operand, indices] = op.inputs<2>();
    const Strides index_steps = StridesOf(indices.dims()), steps = StridesOf(windows.dims());
    Shape found;
    window = {};
    points = {};
    const auto add_flat_axes = [&] {
      while (HasAxis(flat_axes, window.rank())) window.Append(1);
    };
    add_flat_axes();
    for (int axis = 0; axis < windows.rank() && windows.rank() == windows_rank; ++axis) {
      if (HasAxis(window_axes, axis)) {
        window_steps[window.rank()] = steps[axis];
        window.Append(windows.dim(axis));
        add_flat_axes();
      } else {
        const int index_axis = found.rank() + (found.rank() < vector_axis ? 0 : 1);
        points.AddAxis(windows.dim(axis), {index_steps[index_axis], steps[axis]});
        found.Append(windows.dim(axis));
      }
    }
    const bool fits = std::ranges::equal(window.dims(), operand.dims(), std::less_equal());
    if (windows.rank() == windows_rank && found == point_dims && (fits || windows.count() == 0)) {
      return Ok();
    }
    return Invalid("{} does not hold windows of {} at {}", windows, operand, indices);
  }

  // Limited to where sums with a dimension cannot overflow.
  Corner CornerAt(const OpContext& op, int vector_start) const {
    Corner corner{};
    for (int i = 0; i < corner_axes.rank(); ++i) {
      const int axis = corner_axes[i] + (corner_axes[i] < 0 ? window.rank() : 0);
      corner[axis] = std::clamp(op.input(1).IndexAt(vector_start + i * entry_stride),
                                -kMaxTensorSize, kMaxTensorSize);
    }
    return corner;
  }

  // From the operand to the windows tensor, over the part of a window that is inside the operand.
  Walk WindowAt(const Tensor& operand, const Corner& corner) const {
    const Strides steps = StridesOf(operand.dims());
    Walk walk;
    for (int axis = 0; axis < operand.rank(); ++axis) {
      const int64_t size = operand.dim(axis), first = std::clamp<int64_t>(corner[axis], 0, size);
      const int64_t end = std::clamp<int64_t>(corner[axis] + window[axis], 0, size);
      walk.start[0] += static_cast<int>(first * steps[axis]);
      walk.start[1] += static_cast<int>((first - corner[axis]) * window_steps[axis]);
      walk.AddAxis(static_cast<int>(end - first), {steps[axis], window_steps[axis]});
    }
    return walk;
  }
};

constexpr Operand kIndices = {"indices", kIntegerTypes};

// A corner is moved as far as it takes for its window to fit.
struct HloGather {
  static constexpr Signature kSignature = {{{{"operand", kValueTypes}, kIndices}}};
  Geometry geometry;

  Status Prepare(OpContext& op) {
    const Tensor& operand = op.input(0);
    const auto& options = op.options<schema::StablehloGatherOptions>();
    FLATRUN_TRY(geometry.Read(op, options.offset_dims(), options.collapsed_slice_dims(),
                              options.start_index_map(), options.index_vector_dim()));
    FLATRUN_TRY_ASSIGN(const Shape sizes, ReadList(options.slice_sizes(), "slice_sizes"));
    if (sizes.rank() != operand.rank())
      return Invalid("slice_sizes {} does not fit {}", sizes, operand);
    Shape shape;
    for (int axis = 0, sized = 0, point = 0; axis < geometry.windows_rank; ++axis) {
      while (HasAxis(geometry.flat_axes, sized)) ++sized;
      const bool is_within = HasAxis(geometry.window_axes, axis);
      shape.Append(is_within ? sizes[sized++] : geometry.point_dims[point++]);
    }
    FLATRUN_TRY(op.SetOutput(0, operand.type(), shape));
    FLATRUN_TRY(geometry.Match(op, op.output(0)));
    if (geometry.window == sizes) return Ok();
    return Invalid("slice_sizes {} must be 1 along each collapsed axis", sizes);
  }

  Status Run(OpContext& op) const {
    const Tensor& operand = op.input(0);
    if (op.output(0).count() == 0) return Ok();
    const Walk window = geometry.WindowAt(operand, {});
    Mover mover(op);
    for (int point = 0, count = geometry.points.count(); point < count; ++point) {
      const Walk::Offsets at = geometry.points.At(point);
      const Corner corner = geometry.CornerAt(op, at[0]);
      int from = 0;
      for (int axis = 0; axis < operand.rank(); ++axis) {
        const int64_t most = operand.dim(axis) - geometry.window[axis];
        from = from * operand.dim(axis) + std::clamp<int64_t>(corner[axis], 0, most);
      }
      mover.Copy(operand, window, from, at[1]);
    }
    return mover.Finish();
  }
};

// Updates that fall outside the operand are dropped.
struct HloScatter {
  static constexpr Signature kSignature = {
      {{{"operand", kCombinedTypes}, kIndices, {"updates", kCombinedTypes}}}};
  Geometry geometry;
  const Combiner* combiner;

  Status Prepare(OpContext& op) {
    const Tensor &operand = op.input(0), &updates = op.input(2);
    const auto& options = op.options<schema::StablehloScatterOptions>();
    FLATRUN_TRY(ExpectSameType(operand, updates));
    FLATRUN_TRY_ASSIGN(combiner, CombinerOf(op, options.update_computation_subgraph_index()));
    FLATRUN_TRY(geometry.Read(op, options.update_window_dims(), options.inserted_window_dims(),
                              options.scatter_dims_to_operand_dims(), options.index_vector_dim()));
    FLATRUN_TRY(geometry.Match(op, updates));
    return op.SetOutput(0, operand.type(), operand.shape());
  }

  Status Run(OpContext& op) const {
    const Tensor &operand = op.input(0), &updates = op.input(2);
    Combine(nullptr, operand, 0, op.output(0), 0, operand.count());
    const int count = updates.count() > 0 ? geometry.points.count() : 0;
    return Accumulate(op, combiner, count,
                      [&](Tensor& totals) { return Update(op, count, totals); });
  }

  Status Update(const OpContext& op, int count, Tensor& totals) const {
    const Tensor &operand = op.input(0), &updates = op.input(2);
    for (int point = 0; point < count; ++point) {
      FLATRUN_TRY(op.Poll());
      const Walk::Offsets start = geometry.points.At(point);
      const Walk window = geometry.WindowAt(operand, geometry.CornerAt(op, start[0]));
      const Walk::Axis& row = window.row();
      const int run = row.steps[0] == 1 && row.steps[1] == 1 ? row.extent : 1;
      FLATRUN_TRY(window.ForEachRow([&](const Walk::Offsets& at) {
        for (int i = 0; i < row.extent; i += run) {
          Combine(combiner, updates, start[1] + at[1] + i * row.steps[1], totals,
                  at[0] + i * row.steps[0], run);
        }
        return op.Poll();
      }));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(STABLEHLO_GATHER, HloGather{});
FLATRUN_OP(STABLEHLO_SCATTER, HloScatter{});

}  // namespace flatrun
