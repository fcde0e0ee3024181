#pragma once

// Holds the tuned path to the plain kernels, on graphs of seeded random shapes and values.

#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "core/runtime/interpreter.h"
#include "tests/support/runner.h"

namespace flatrun::test {

// A graph under construction. Each node runs on its plain kernel as it is added, so the shape and
// the expected value of every tensor are known. Tensors are named by their indices.
class Trial {
 public:
  Trial(int seed, const InterpreterOptions& options, bool is_large);

  int Between(int least, int most);
  double Real(double least, double most);
  bool OneIn(int cases) { return Between(1, cases) == 1; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int>(choices.size()) - 1)];
  }
  const char* Activation() { return OneOf({"NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"}); }

  // In a large trial these have enough elements for chains of bands, and for threads.
  Ints Dims(int rank);
  Ints ImageDims(int channels);

  // Without values, and for a quantised type with a scale that covers about [-range, range].
  Literal Declare(Type of, double range = 4);
  // `like` with these dimensions, and with real values in [least, most].
  Literal Fill(const Literal& like, const Ints& dims, double least = -2, double most = 2);
  // In a large trial an input passes through another layer first, so that the two form a chain.
  int Input(const Literal& value);
  int Input(const Ints& dims) { return Input(Fill(Declare(type), dims)); }
  int Constant(const Literal& value);
  int List(const Ints& values) { return List(values, {static_cast<int>(values.size())}); }
  int List(const Ints& values, const Ints& dims);

  // The outputs have the type and the scale of `like`.
  Ints Apply(const std::string& op, const OpOptions& options, const Ints& operands,
             const Literal& like, int outputs);
  // With a new scale, or with that of the first operand.
  int Compute(const std::string& op, const OpOptions& options, const Ints& operands,
              double range = 4);
  int Move(const std::string& op, const OpOptions& options, const Ints& operands);

  Literal operator[](int tensor) const { return values_[tensor]; }
  Ints DimsOf(int tensor) const { return values_[tensor].dims; }

  struct Tolerance {
    double real = 0;  // Times 1 + |expected|.
    int steps = 0;    // Of a quantised tensor. Most elements must be nearer.
  };
  // Expects that no node runs on a plain kernel, that the outputs are right, and that their bits
  // are the same on one, two and three threads.
  void Check(Ints outputs, Tolerance tolerance);

  // What the optimiser makes of the graph, as "Norm CONV_2D Map".
  std::string Optimized(const Ints& outputs);

  const bool is_large;
  Type type = Type::kFloat32;  // Of activations.

 private:
  int Add(const Literal& value);

  std::mt19937 random_;
  InterpreterOptions options_;
  ModelBuilder model_;
  GraphBuilder& graph_ = model_.AddGraph();
  Literals values_;
  std::string description_;
};

constexpr Trial::Tolerance kExact, kRounded = {1e-5, 1};

constexpr std::initializer_list<Type> kTunedTypes = {Type::kFloat32, Type::kInt8, Type::kFloat32,
                                                     Type::kUInt8, Type::kInt16};

struct Trials {
  int small, large;
  std::vector<Type> types = kTunedTypes;  // They take turns.
};

// Stops at the first that fails. Natively they take turns on the processor's instruction sets.
// FLATRUN_TRIALS in the environment multiplies their number.
void RunTrials(const Trials& trials, const std::function<void(Trial&)>& run);

}  // namespace flatrun::test
