#pragma once

#include <span>
#include <vector>

#include "core/optimize/operators.h"
#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// Computes a Map a block of elements at a time. Each instruction is a loop over dense floats, and
// what lies between two of them stays in L1.
class Expression {
 public:
  // Appends the operands that it reads to the layer's inputs. `tensors` has one for each operand;
  // for kAbsent, Evaluate is given the floats. With a `row_length`, row r of the layer evaluates
  // the r-th run of that many elements.
  Expression(const Map& map, std::span<const int> tensors, int row_length, Layer& layer,
             Lowering& lowering);

  uint64_t scratch_bytes() const;
  // About how many instructions a vector of results takes.
  double cost() const { return cost_; }

  // Finishes the elements [first, first + count). `given` holds those of an operand that is no
  // tensor, and may be `out`.
  void Evaluate(const Job& job, size_t first, size_t count, const float* given,
                const Finish& finish, std::byte* out, std::byte* scratch) const;

 private:
  struct Operand {
    enum Kind : uint8_t {
      kUnused,
      kGiven,
      kInRuns,    // It is read where it is, and a block ends where a run does.
      kGathered,  // It is written out in scratch, again unless its pattern repeats.
    };

    Kind kind = kUnused;
    View view;
    int input = 0, slot = 0;
    size_t period = 0;  // After this many elements it repeats.
  };

  void AddOperand(const View& view, int tensor, int row_length, Layer& layer, Lowering& lowering);
  void AssignSlots();
  void Apply(const Map::Instruction& instruction, const float* const (&arguments)[3], size_t count,
             const Finish& finish, float* spare, std::byte* out) const;

  std::vector<Map::Instruction> instructions_;
  bool is_int32_;
  std::vector<Operand> operands_;
  std::vector<int> result_slots_;  // Where in scratch each instruction writes.
  int slots_ = 0;
  size_t block_;
  double cost_ = 0;
};

// Whether a Function has a loop here, for floats or for int32.
bool HasLoop(Function function, bool is_int32);

}  // namespace flatrun::simd
