#pragma once

#include <array>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/optimize/dataflow.h"
#include "core/optimize/operators.h"
#include "core/runtime/subgraph.h"
#include "kernels/simd/plan/coding.h"
#include "kernels/simd/plan/program.h"

namespace flatrun::simd {

inline int IndexOf(Subgraph& subgraph, const Tensor& tensor) {
  return static_cast<int>(&tensor - &subgraph.tensor(0));
}

// Turns an optimised subset into a Program, through each operation's Rule. A layer whose output
// nobody reads is dropped, so a rule may look through the operation before it, and read that one's
// input instead. A failure is kept until the rule has returned, so rules need not check.
class Lowering {
 public:
  // A tensor's numbers, as some value holds them.
  struct Held {
    int value = 0;
    Coding coding;
  };

  Lowering(const Subset& subset, Dataflow flow);
  // Lists the nodes that are past a limit in the subset's `refused`.
  Result<Program> Run();

  Subgraph& subgraph() const { return *subset_.subgraph; }
  const Tensor& tensor(int index) const { return subgraph().tensor(index); }
  // The operation whose rule is being applied, and its tensors.
  const Operation& operation() const { return flow_.operation(current_); }
  const Tensor& input(int i) const { return tensor(operation().inputs[i]); }
  const Tensor& output() const { return tensor(operation().outputs[0]); }

  // The tensor in whichever coding it has already. One that fails HasCoding is only bytes.
  Held Find(const Tensor& tensor);
  // The value that holds the tensor in `coding`, through a layer that recodes it if need be.
  int Read(const Tensor& tensor, const Coding& coding = kReal);
  // The coding in which a tensor is best written: its first reader's.
  Coding WantedCoding(const Tensor& tensor, int depth = 0) const;

  // Adds a layer, and returns its output value.
  template <typename L, typename... Args>
  int Add(Args&&... args) {
    return Add(std::unique_ptr<Layer>(new L(std::forward<Args>(args)...)));
  }
  int Add(std::unique_ptr<Layer> layer);
  // What `add` returned the first time that it was given this key.
  int AddOnce(const std::array<int, 3>& key, FunctionRef<int()> add);

  // Says that a value holds exactly the tensor's numbers. Several tensors may share one.
  void Define(const Tensor& tensor, const Held& held);
  // Defines the tensor as a value of floats, clamped, and rounded if the tensor is quantised.
  void DefineFromReals(const Tensor& tensor, int value, const Activation& activation = {});
  // The same, from numbers in any coding.
  void DefineFrom(const Tensor& tensor, const Held& held, const Activation& activation = {});

  // The node of the subset that writes the tensor, if that is an `op`.
  const Operation* Producer(const Tensor& tensor, int op) const;
  // The one operation that reads the tensor, if it is in the subset.
  const Operation* SoleReader(const Tensor& tensor) const;
  // Whether Find or Read may be asked for the tensor yet.
  bool IsReady(const Tensor& tensor) const;
  // The rule being applied has taken over some of a later Map's work, and leaves it this.
  void Amend(const Operation& later, Map rest);
  // Applies the current rule again just before a later one, unless another waits there already.
  bool PostponeUntil(const Operation& later);

  // Whether a layer so far has had its weights or its input rounded to bytes in a float model.
  bool rounds_to_bytes() const { return rounds_to_bytes_; }
  void NoteRoundingToBytes() { rounds_to_bytes_ = true; }

  // A constant's data, kept as long as the model. Null after a failure.
  const std::byte* Constant(const Tensor& tensor);
  WeightStore& store() const;
  // For what depends on a node's constants and options together.
  WeightStore::Source SourceOf(const OpContext& op) const;
  // The store's entry, which `make` fills if there is none. The program holds it. Null after a
  // failure.
  const Buffer* Stored(const WeightStore::Key& key, FunctionRef<Status(Buffer&)> make);
  // The same for an entry of a known size.
  const std::byte* Packed(const WeightStore::Key& key, uint64_t bytes,
                          FunctionRef<Status(std::byte*)> fill);

 private:
  struct TensorUse {
    std::vector<Held> forms;
    int first_reader = kAbsent;
  };

  Status Apply(int index);
  void StoreOutput(int tensor);
  // Blames a failure on the current operation's node. Only a limit lets the lowering go on.
  Status TakeFailure();
  int AddValue(uint64_t bytes, int tensor);
  int IndexOf(const Tensor& tensor) const { return simd::IndexOf(subgraph(), tensor); }

  const Subset& subset_;
  Dataflow flow_;
  Program program_;
  // A map, since a subset may be a tiny part of its subgraph.
  std::map<int, TensorUse> tensors_;
  std::vector<int> waiting_;  // By operation: the one that is postponed until then, or kAbsent.
  std::map<std::array<int, 3>, int> added_once_;
  int current_ = 0;
  bool rounds_to_bytes_ = false;
  Status status_;
};

}  // namespace flatrun::simd
