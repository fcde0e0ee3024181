#include "core/optimize/dataflow.h"

#include <algorithm>
#include <utility>

#include "core/base/sort.h"

namespace flatrun {

void Dataflow::CountReads(int index, int change) {
  std::vector<int> inputs = operations_[index].inputs;
  SortIndices(inputs, [](int, int) { return false; });
  int last = kAbsent;
  for (const int input : inputs) {
    if (input == std::exchange(last, input)) continue;
    values_[input].readers += change;
    values_[input].reader_sum += int64_t{change} * index;
  }
}

void Dataflow::Add(Operation operation) {
  for (const int output : operation.outputs) values_[output].producer = size();
  operations_.push_back(std::move(operation));
  CountReads(size() - 1, 1);
}

void Dataflow::Replace(int index, Operation operation) {
  CountReads(index, -1);
  std::vector<int> released = std::exchange(operations_[index], std::move(operation)).inputs;
  CountReads(index, 1);

  const auto is_needed = [&](int tensor) {
    return value(tensor).readers > 0 || value(tensor).escapes;
  };
  while (!released.empty()) {
    const int producer = released.back() == kAbsent ? kAbsent : value(released.back()).producer;
    released.pop_back();
    if (producer == kAbsent) continue;
    Operation& earlier = operations_[producer];
    if (earlier.is_removed || std::ranges::any_of(earlier.outputs, is_needed)) continue;
    CountReads(producer, -1);
    for (const int input : earlier.inputs) released.push_back(input);
    earlier = {.is_removed = true};
  }
}

const Operation* Dataflow::Producer(int tensor) const {
  const int producer = value(tensor).producer;
  return producer == kAbsent ? nullptr : &operations_[producer];
}

const Operation* Dataflow::SoleReader(int tensor) const {
  const Value& read = value(tensor);
  return read.readers == 1 && !read.escapes ? &operations_[read.reader_sum] : nullptr;
}

bool Dataflow::StoreAlike(int a, int b) const {
  const TensorInfo &x = *value(a).info, &y = *value(b).info;
  return x.type == y.type && !x.quantization.per_channel() &&
         std::ranges::equal(x.quantization.scales, y.quantization.scales) &&
         x.quantization.zero_point() == y.quantization.zero_point();
}

}  // namespace flatrun
