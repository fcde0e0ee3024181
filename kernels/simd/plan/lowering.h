#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/runtime/subgraph.h"
#include "kernels/simd/plan/coding.h"
#include "kernels/simd/plan/program.h"

namespace flatrun::simd {

// Turns a subset into a Program, through each node's Rule. A layer whose output nobody reads is
// dropped, so a rule may look through the node before it, and read that node's input instead.
// The first failure is kept for the end, so rules need not check.
class Lowering {
 public:
  // A tensor's numbers, as some value holds them.
  struct Held {
    int value = 0;
    Coding coding;
  };

  explicit Lowering(const Subset& subset);
  Result<Program> Run();

  Subgraph& subgraph() const { return *subset_.subgraph; }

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
  // Says that a value holds exactly the tensor's numbers. Several tensors may share one.
  void Define(const Tensor& tensor, const Held& held);
  // Defines the tensor as a value of floats, clamped, and rounded if the tensor is quantised.
  void DefineFromReals(const Tensor& tensor, int value, const Activation& activation = {});
  // The same, from numbers in any coding.
  void DefineFrom(const Tensor& tensor, const Held& held, const Activation& activation = {});

  // The node of the subset that writes the tensor, if that is an `op`.
  const OpContext* Producer(const Tensor& tensor, int op) const;
  // The one node that reads the tensor, if it is in the subset and still to be lowered.
  const OpContext* SoleReader(const Tensor& tensor) const;
  // Whether Find or Read may be asked for the tensor yet.
  bool IsReady(const Tensor& tensor) const;
  // The rule being applied takes over a later node's work.
  void Absorb(const OpContext& op);
  // Applies the current rule again just before a later node's, unless another waits there already.
  bool PostponeUntil(const OpContext& op);

  // A constant's data, kept as long as the model. Null after a failure.
  const std::byte* Constant(const Tensor& tensor);
  // What `fill` makes of constants, built once for the model. It is known by a tensor that it
  // depends on alone, and by a non-zero `variant`. Null after a failure.
  const std::byte* Packed(const Tensor& key, int64_t variant, uint64_t bytes,
                          FunctionRef<Status(std::byte*)> fill);
  int IndexOf(const Tensor& tensor) const;

 private:
  struct TensorUse {
    std::vector<Held> forms;
    int reads = 0;
    int first_reader = kAbsent;
    bool is_output = false;
  };
  struct NodeUse {
    bool is_lowered = false;
    int waiting = kAbsent;
  };

  void Apply(int node);
  void StoreOutput(int tensor);
  int AddValue(uint64_t bytes, int tensor);
  int IndexOf(const OpContext& op) const;

  const Subset& subset_;
  Program program_;
  // Maps, since a subset may be a tiny part of its subgraph.
  std::map<int, TensorUse> tensors_;
  std::map<int, NodeUse> nodes_;
  int current_ = 0;
  Status status_;
};

}  // namespace flatrun::simd
