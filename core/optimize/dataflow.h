#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/graph/description.h"
#include "core/graph/graph.h"

namespace flatrun {

// A node of the file, or an internal operator (core/optimize/operators.h).
struct Operation {
  template <typename T>
  const T* As() const {
    return description.As<T>();
  }
  // Makes it an internal operator.
  template <typename T>
  void Become(T fields) {
    const auto owned = std::make_shared<T>(std::move(fields));
    description = owned.get();
    owner = owned;
    op = kAbsent;
  }

  int op = kAbsent;  // A schema::BuiltinOperator, or kAbsent for an internal operator.
  int node = 0;      // In the graph. An internal operator has the node that does most of its work.
  std::vector<int> inputs, outputs;
  Description description;
  std::shared_ptr<void> owner;
  // Of a convolution that reads past a PAD: the rows and the columns that were before its input.
  std::array<int, 2> padding{};
  bool is_removed = false;
};

// Nodes whose shapes have settled, and the tensors between them. Rewrites replace operations and
// never add a tensor, so a tensor has the same index here as in its graph.
class Dataflow {
 public:
  struct Value {
    int count() const { return Count(shape); }
    bool is_float32() const { return info->type == Type::kFloat32; }

    const TensorInfo* info = nullptr;
    Shape shape;
    std::optional<float> scalar;  // Of a constant that is one float.
    bool escapes = false;         // Something outside reads it.
    int producer = kAbsent;
    int readers = 0;
    int64_t reader_sum = 0;  // Of their indices, which finds the reader when there is one.
  };

  // A tensor is declared before the first operation that uses it is added.
  Value& Declare(int tensor) { return values_[tensor]; }
  void Add(Operation operation);
  // The new one has the same outputs. Whatever nobody reads any more is removed.
  void Replace(int index, Operation operation);

  int size() const { return static_cast<int>(operations_.size()); }
  const Operation& operation(int index) const { return operations_[index]; }
  const Value& value(int tensor) const { return values_.find(tensor)->second; }
  int IndexOf(const Operation& operation) const {
    return static_cast<int>(&operation - operations_.data());
  }

  // Null if the tensor comes from outside.
  const Operation* Producer(int tensor) const;
  // Null if it escapes, or unless one operation reads it.
  const Operation* SoleReader(int tensor) const;
  // Whether two tensors store the same numbers in the same way.
  bool StoreAlike(int a, int b) const;

 private:
  // Adds an operation to the readers of its inputs, or with -1 takes it off.
  void CountReads(int index, int change);

  std::vector<Operation> operations_;
  // A map, since a subset may be a tiny part of its graph.
  std::map<int, Value> values_;
};

}  // namespace flatrun
