#include "core/optimize/view.h"

#include <algorithm>
#include <cstdlib>

namespace flatrun {

View View::Dense(int count) {
  View view;
  view.AddAxis(count, 1);
  return view;
}

View View::Broadcasting(Dims dims, Dims target, int step) {
  View view;
  for (size_t left = target.size(); left > 0; --left) {
    const bool moves = left <= dims.size() && dims[dims.size() - left] != 1;
    view.AddAxis(target[target.size() - left], moves ? Count(dims.last(left - 1)) * step : 0);
  }
  return view;
}

View View::Transposing(int batch, int rows, int columns) {
  View view;
  view.AddAxis(batch, int64_t{rows} * columns);
  view.AddAxis(columns, 1);
  view.AddAxis(rows, columns);
  return view;
}

void View::AddAxis(int64_t extent, int64_t step) {
  if (extent == 1) return;
  if (axis_count_ > 0 && innermost().step == step * extent) extent *= axes_[--axis_count_].extent;
  // What does not fit an int belongs to a shape that is refused, or to an empty one.
  axes_[axis_count_++] = {static_cast<int>(extent), static_cast<int>(step)};
}

int View::count() const {
  int count = 1;
  for (const Axis& axis : axes()) count *= axis.extent;
  return count;
}

int View::At(int index) const {
  int at = static_cast<int>(start);
  for (size_t i = axis_count_; i-- > 0; index /= axes_[i].extent) {
    at += index % axes_[i].extent * axes_[i].step;
  }
  return at;
}

bool View::repeats_elements() const {
  return std::ranges::find(axes(), 0, &Axis::step) != axes().end();
}

// An index into `inner` is a number whose digits are the positions of its loops. Each of our loops
// has to move one digit, or be split into loops that do, and no digit may carry into the next.
std::optional<View> View::Through(const View& inner) const {
  struct Digit {
    int64_t place, least, greatest;
  };
  std::array<Digit, kMostAxes> digits;
  int64_t place = 1;
  for (size_t i = inner.axis_count_; i-- > 0; place *= inner.axes_[i].extent) {
    const int64_t first = start / place % inner.axes_[i].extent;
    digits[i] = {place, first, first};
  }

  std::array<Axis, kMostAxes> loops;  // The innermost first.
  size_t loop_count = 0;
  for (size_t axis = axis_count_; axis-- > 0;) {
    for (int64_t extent = axes_[axis].extent, step = axes_[axis].step; extent > 1;) {
      if (loop_count == kMostAxes) return std::nullopt;
      if (step == 0) {
        loops[loop_count++] = {static_cast<int>(extent), 0};
        break;
      }
      size_t i = 0;
      while (i < inner.axis_count_ && digits[i].place > std::abs(step)) ++i;
      if (i == inner.axis_count_ || step % digits[i].place != 0) return std::nullopt;
      const int64_t move = step / digits[i].place, base = inner.axes_[i].extent;
      const int64_t taken = std::min(extent, (base - 1) / std::abs(move) + 1);
      (move < 0 ? digits[i].least : digits[i].greatest) += (taken - 1) * move;
      if (taken == 1 || extent % taken != 0 || digits[i].least < 0 || digits[i].greatest >= base) {
        return std::nullopt;
      }
      loops[loop_count++] = {static_cast<int>(taken), static_cast<int>(move * inner.axes_[i].step)};
      extent /= taken;
      step *= taken;
    }
  }

  View composed;
  composed.start = inner.At(static_cast<int>(start));
  while (loop_count-- > 0) composed.AddAxis(loops[loop_count].extent, loops[loop_count].step);
  return composed;
}

// The loops of a permutation, sorted by step, are those of a dense tensor.
std::optional<View> View::Inverse() const {
  View inverse;
  for (int64_t span = count(); span > 1;) {
    int place = 1;
    size_t i = axis_count_;
    while (i > 0 && int64_t{axes_[i - 1].step} * axes_[i - 1].extent != span) {
      place *= axes_[--i].extent;
    }
    if (i == 0) return std::nullopt;
    inverse.AddAxis(axes_[i - 1].extent, place);
    span = axes_[i - 1].step;
  }
  return start == 0 ? std::optional(inverse) : std::nullopt;
}

bool View::operator==(const View& other) const {
  return start == other.start && std::ranges::equal(axes(), other.axes());
}

}  // namespace flatrun
