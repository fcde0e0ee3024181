#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/graph/shape.h"

namespace flatrun {

// An order in which to read a tensor's elements: nested loops from `start`, each with an extent and
// a step. Transposes, slices, reversals and broadcasts are all views.
class View {
 public:
  struct Axis {
    bool operator==(const Axis&) const = default;

    int extent, step;
  };

  // The first `count` elements, in order.
  static View Dense(int count);
  // A dense operand of `dims`, broadcast to `target`. Its elements are `step` apart.
  static View Broadcasting(Dims dims, Dims target, int step = 1);
  // Reads a batch of dense matrices of `rows` x `columns`, column by column.
  static View Transposing(int batch, int rows, int columns);

  // Adds a loop inside the others. One that continues the last is merged with it, so two views that
  // read the same elements are equal.
  void AddAxis(int64_t extent, int64_t step);

  std::span<const Axis> axes() const { return {axes_.data(), axis_count_}; }
  Axis innermost() const { return axis_count_ == 0 ? Axis{1, 1} : axes_[axis_count_ - 1]; }
  int count() const;
  // Where element `index` of the view is. It divides, so it is for outer loops.
  int At(int index) const;

  // Whether it reads one stretch of elements in order, which may start anywhere.
  bool is_contiguous() const { return axis_count_ <= 1 && innermost().step == 1; }
  bool is_dense() const { return start == 0 && is_contiguous(); }
  // Whether it is cheap to read in passing: its innermost loop copies a run, or repeats an element.
  bool has_runs() const { return innermost().step == 0 || innermost().step == 1; }
  bool repeats_elements() const;

  // This view of a tensor, as one of the tensor that `inner` makes it from. Not every pair has one.
  std::optional<View> Through(const View& inner) const;
  // The view that undoes it, if it reads each of the first count() elements once.
  std::optional<View> Inverse() const;

  bool operator==(const View& other) const;

  int64_t start = 0;

 private:
  static constexpr size_t kMostAxes = 2 * kMaxRank;

  std::array<Axis, kMostAxes> axes_{};
  size_t axis_count_ = 0;
};

}  // namespace flatrun
