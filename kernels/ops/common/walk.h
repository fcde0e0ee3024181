#pragma once

#include <array>
#include <initializer_list>

#include "core/base/function_ref.h"
#include "core/base/status.h"
#include "core/graph/shape.h"

namespace flatrun {

// How many elements apart the neighbours along each axis of a dense tensor are.
using Strides = std::array<int, kMaxRank>;
Strides StridesOf(Dims dims);

// Steps through a box of indices in row-major order, keeping an element offset into each of a few
// operands. Axes that can be walked as one are merged, so rows are as long as they can be.
class Walk {
 public:
  static constexpr int kMaxOperands = 4;
  using Offsets = std::array<int, kMaxOperands>;
  using Visit = FunctionRef<Status(const Offsets&)>;

  struct Axis {
    int extent = 1;
    Offsets steps{};
  };

  Walk();
  // Over `shape`, for dense operands that broadcast to it. Along a row, each steps by 1 or 0.
  static Walk Broadcasting(Dims shape, std::initializer_list<Dims> operands);

  // Adds an axis inside the others. The extents, up to 2 * kMaxRank of them, must multiply to no
  // more than a tensor's size.
  void AddAxis(int extent, const Offsets& steps);

  bool empty() const { return empty_; }
  // The innermost axis, and the one around it.
  const Axis& row() const { return axes_[innermost_]; }
  const Axis& rows() const { return axes_[innermost_ - 1]; }

  int count() const;
  // The offsets of one index, counted in row-major order. It divides, so it is for outer loops.
  Offsets At(int index) const;
  // Gives the offsets at which each row, or each group of rows(), starts, until a visit fails.
  Status ForEachRow(Visit visit) const { return ForEach(innermost_ - 1, visit); }
  Status ForEachPlane(Visit visit) const { return ForEach(innermost_ - 2, visit); }

  Offsets start{};

 private:
  static constexpr int kSlots = 2 * kMaxRank + 2;

  Status ForEach(int last_axis, Visit visit) const;

  // The first two have an extent of 1, so that row() and rows() always exist.
  std::array<Axis, kSlots> axes_;
  int innermost_ = 1;
  bool empty_ = false;
};

}  // namespace flatrun
