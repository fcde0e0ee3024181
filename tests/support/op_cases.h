#pragma once

// Tables of one-operator tests. A file of them needs no other header:
//
//   const OpCases kGather("Gather", {
//       {"Rows", "GATHER", {"GatherOptions", {{"axis", 0}}}, {kGrid, I32({1}, {1})}, kLastRow},
//       {"PastTheEnd", "GATHER", {}, {kGrid, I32({1}, {2})}, Fails("not in [0, 2)")},
//   });

#include <initializer_list>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/runner.h"

namespace flatrun::test {

// The outputs, which also give the file their types and quantisation; or an error, from Fails.
struct Outcome {
  Outcome(Literal output) : outputs{std::move(output)} {}
  Outcome(std::initializer_list<Literal> list) : outputs(list) {}
  Outcome(Literals list) : outputs(std::move(list)) {}

  Literals outputs;
  std::string error;
};

// Loading or running fails with this in its message. Unless `outputs` declares them, the node has
// one output like its first input.
Outcome Fails(std::string text, Literals outputs = {});

struct OpCase {
  std::string name;
  std::string op;
  OpOptions options;
  Literals inputs;  // Those that are not constant, variable or absent are the model's.
  Outcome expected;
  Literals intermediates;
};

// The case's model, and what a run of it takes.
ModelFile ModelOf(const OpCase& op_case);
Literals FedInputs(const OpCase& op_case);

// Runs the case on both backends, before and after a reset; and again with all inputs but the first
// made constant, which is how weights reach the tuned path.
void ExpectOp(const OpCase& op_case);

// Registers each case as the test `suite.name`.
struct OpCases {
  OpCases(const char* suite, const std::vector<OpCase>& cases,
          std::source_location where = std::source_location::current());
};

}  // namespace flatrun::test
