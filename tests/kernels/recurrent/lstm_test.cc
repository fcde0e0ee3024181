#include <algorithm>
#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
Literal Matrix(double value) { return F32({1, 1}, {value}); }
Literal Vector(double value) { return F32({1}, {value}); }

// An LSTM of one cell, in double. The lists go by gate: input, forget, update, output.
struct Scalar {
  Numbers weights = {0.5, -0.25, 1, 0.75}, recurrent = {0.25, 0.5, -0.5, 1};
  Numbers biases = {0.125, 1, -0.25, 0.5}, peepholes = {0, 0, 0, 0};
  bool is_coupled = false;
  double cell_clip = INFINITY, projection = 1, projection_clip = INFINITY;

  Numbers Outputs(const Numbers& inputs) const {
    Numbers outputs;
    double cell = 0, output = 0;
    for (const double x : inputs) {
      const auto sum = [&](int gate) {
        return weights[gate] * x + recurrent[gate] * output + peepholes[gate] * cell + biases[gate];
      };
      const double forget = Logistic(sum(1)), input = is_coupled ? 1 - forget : Logistic(sum(0));
      cell = std::clamp(forget * cell + input * std::tanh(sum(2)), -cell_clip, cell_clip);
      output = Logistic(sum(3)) * std::tanh(cell) * projection;
      outputs.push_back(output = std::clamp(output, -projection_clip, projection_clip));
    }
    return outputs;
  }

  // The 17 inputs from the first weights to the projection's bias.
  Literals Parameters() const {
    Literals list;
    const auto add = [&](const Numbers& values, const Ints& gates, Literal (*make)(double)) {
      for (const int gate : gates) {
        list.push_back(values[gate] == 0 || (is_coupled && gate == 0) ? Absent()
                                                                      : make(values[gate]));
      }
    };
    add(weights, {0, 1, 2, 3}, Matrix);
    add(recurrent, {0, 1, 2, 3}, Matrix);
    add(peepholes, {0, 1, 3}, Vector);
    add(biases, {0, 1, 2, 3}, Vector);
    list.insert(list.end(), {projection == 1 ? Absent() : Matrix(projection), Absent()});
    return list;
  }
};

Literals Joined(const std::vector<Literals>& parts) {
  Literals all;
  for (const Literals& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Literals With(Literals inputs, int first, const Literals& changed) {
  std::ranges::copy(changed, inputs.begin() + first);
  return inputs;
}

const Numbers kSteps = {1, -2, 3};
const Literal kSequence = F32({1, 3, 1}, kSteps);
const Literals kStates(2, Matrix(0).Variable());
const Scalar kPlain;
const Literals kOneStep = Joined({{Matrix(1)}, kPlain.Parameters(), kStates});
const Literals kThreeSteps = With(kOneStep, 0, {kSequence});

OpOptions WithTanh(const char* table, OptionFields fields = {}) {
  fields.push_back({"fused_activation_function", "TANH"});
  return {table, fields};
}

OpCase Sequence(const char* name, const Scalar& lstm, const OptionFields& fields = {}) {
  return {name, "UNIDIRECTIONAL_SEQUENCE_LSTM",
          WithTanh("UnidirectionalSequenceLSTMOptions", fields),
          Joined({{kSequence}, lstm.Parameters(), kStates}), F32({1, 3, 1}, lstm.Outputs(kSteps))};
}

OpCase Diagonal() {
  OpCase diagonal = Sequence("Diagonal", kPlain, {{"diagonal_recurrent_tensors", true}});
  for (int i = 5; i < 9; ++i) diagonal.inputs[i].dims = {1};
  return diagonal;
}

// kPlain's parameters are all multiples of 1/8.
OpCase Quantized(const char* name, bool is_integer) {
  OpCase result = Sequence(name, kPlain);
  const auto eighths = [&](int index, Type type) {
    Literal& input = result.inputs[index];
    Numbers values = input.values();
    for (double& value : values) value *= 8;
    input = Of(type, input.dims, values).Quantized(0.125);
  };
  for (int i = 1; i < 9; ++i) eighths(i, Type::kInt8);
  if (!is_integer) return result;
  eighths(0, Type::kInt8);
  for (int i = 12; i < 16; ++i) eighths(i, Type::kInt32);
  Numbers outputs = kPlain.Outputs(kSteps);
  for (double& value : outputs) value = std::round(value * 128) + 5;
  result.expected = I8({1, 3, 1}, outputs).Quantized(0x1p-7, 5).Within(1);
  result.inputs[18] = I8({1, 1}).Quantized(0x1p-7, 5).Variable();
  result.inputs[19] = I16({1, 1}).Quantized(0x1p-11).Variable();
  result.intermediates = Literals(5, I8({0}).Quantized(0x1p-7, 5));
  return result;
}

// Two cells whose sums differ normalise to -1 and 1, and so each gate is bias -+ 2.
OpCase LayerNorm() {
  const Literals inputs = Joined({{Matrix(1)},
                                  Literals(4, F32({2, 1}, {3, 7})),
                                  Literals(4, F32({2, 2})),
                                  Literals(3, Absent()),
                                  Literals(4, F32({2}, {1, 1})),
                                  Literals(2, Absent()),
                                  Literals(2, F32({1, 2}).Variable()),
                                  Literals(4, F32({2}, {2, 2}))});
  const auto output = [](double gate) {
    return Logistic(gate) * std::tanh(Logistic(gate) * std::tanh(gate));
  };
  return {"LayerNorm", "LSTM", WithTanh("LSTMOptions"), inputs,
          F32({1, 2}, {output(-1), output(3)})};
}

OpCase Bidirectional() {
  const Scalar backward = {.is_coupled = true};
  const Numbers ahead = kPlain.Outputs(kSteps), back = backward.Outputs({3, -2, 1});
  return {
      "Bidirectional", "BIDIRECTIONAL_SEQUENCE_LSTM",
      WithTanh("BidirectionalSequenceLSTMOptions", {{"merge_outputs", true}}),
      Joined(
          {{F32({3, 1, 1}, kSteps)}, kPlain.Parameters(), backward.Parameters(), kStates, kStates}),
      F32({3, 1, 2}, {ahead[0], back[2], ahead[1], back[1], ahead[2], back[0]})};
}

OpCase Basic() {
  const double cell = Logistic(1) * std::tanh(2) + Logistic(-1) * 0.5;
  return {"Basic",
          "LSTM",
          WithTanh("LSTMOptions", {{"kernel_type", "BASIC"}}),
          {Matrix(1), Matrix(2), F32({4, 2}, {1, 0, 0, 1, 1, -1, 0, 0}), F32({4}, {0, 0, 0, 3}),
           Matrix(0.5)},
          {Matrix(Logistic(3) * std::tanh(cell)), Matrix(cell), F32({1, 2}, {1, 2}),
           F32({1, 4}, {1, 2, -1, 3})}};
}

const OpCases kLstm(
    "Lstm",
    {
        {"OneStep", "LSTM", WithTanh("LSTMOptions"), kOneStep, F32({1, 1}, kPlain.Outputs({1}))},
        Sequence("Plain", kPlain),
        Sequence("Coupled", {.is_coupled = true}),
        Sequence("Peepholes", {.peepholes = {1, -2, 0, 3}}),
        Sequence("CellClip", {.cell_clip = 0.25}, {{"cell_clip", 0.25}}),
        Sequence("Projection", {.projection = 3, .projection_clip = 1.5}, {{"proj_clip", 1.5}}),
        Diagonal(),
        Quantized("DynamicRange", false),
        Quantized("Integer", true),
        LayerNorm(),
        Bidirectional(),
        Basic(),
        {"NoSteps",
         "UNIDIRECTIONAL_SEQUENCE_LSTM",
         {},
         With(kOneStep, 0, {F32({1, 0, 1})}),
         F32({1, 0, 1})},
        {"OnlyAnInput", "LSTM", {}, {Matrix(1)}, Fails("has no weights")},
        {"HalfAnInputGate",
         "LSTM",
         {},
         With(kOneStep, 1, {Absent()}),
         Fails("input 1 (input weights) is missing")},
        {"WrongPeephole", "LSTM", {}, With(kOneStep, 10, {F32({2})}), Fails("peephole")},
        {"BiasWithoutProjection",
         "LSTM",
         {},
         With(kOneStep, 17, {Vector(1)}),
         Fails("(projection) is missing")},
        {"WrongRank", "LSTM", {}, kThreeSteps, Fails("must have rank 2")},
        {"NegativeClip",
         "LSTM",
         {"LSTMOptions", {{"cell_clip", -1.0}}},
         kOneStep,
         Fails("clip is negative")},
        {"UnknownKernel",
         "LSTM",
         {"LSTMOptions", {{"kernel_type", 2}}},
         kOneStep,
         Fails("kernel type 2")},
    });

}  // namespace
}  // namespace flatrun::test
