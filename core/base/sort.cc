#include "core/base/sort.h"

#include <algorithm>

namespace flatrun {

// A heap sort: a fifth of std::sort's code, and it stays in bounds if `before` meets a NaN.
void SortIndices(std::span<int> indices, FunctionRef<bool(int, int)> before) {
  const auto less = [before](int a, int b) { return a < b ? !before(b, a) : before(a, b); };
  std::ranges::make_heap(indices, less);
  std::ranges::sort_heap(indices, less);
}

}  // namespace flatrun
