#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

Literal Matrix(double value) { return F32({1, 1}, {value}); }

const Literal kNoBias = F32({1}), kState = F32({1, 1}).Variable();
const Literal kSequence = F32({1, 3, 1}, {1, 2, 3});
// state = x + 10 * state, so the digits spell out what was seen.
const Literals kDigits = {Matrix(1), Matrix(10), kNoBias, kState};

Literals BothWays(const Literals& rest = {}) {
  Literals inputs = {kSequence};
  for (const Literals* part : {&kDigits, &kDigits, &rest}) {
    inputs.insert(inputs.end(), part->begin(), part->end());
  }
  return inputs;
}

const Literal kAux = F32({1, 3, 1}, {4, 5, 6});
const Literal kForward = F32({1, 3, 1}, {1, 12, 123});
const Literal kTwoStates = F32({2, 1}).Variable();

const OpCases kRnn(
    "Rnn",
    {
        {"Tanh",
         "RNN",
         {"RNNOptions", {{"fused_activation_function", "TANH"}}},
         {F32({2, 1}, {0.25, -90}), Matrix(2), Matrix(1), F32({1}, {0.1}), kTwoStates},
         F32({2, 1}, {std::tanh(0.6), -1})},
        {"BytesInSeveralChunks",
         "RNN",
         {},
         {F32({1, 515}, Numbers(515, -0.5)),
          I8({2, 515}, Numbers(1030, -128)).PerChannel({1, 0.25}), U8({2, 2}).Quantized(1),
          F32({2}), F32({1, 2}).Variable()},
         F32({1, 2}, {32960, 8240})},
        {"BytesKeepNaN",
         "RNN",
         {},
         {F32({1, 2}, {1, NAN}), I8({1, 2}, {1, 1}).Quantized(1), Matrix(0), kNoBias, kState},
         Matrix(NAN)},
        {"BatchMajor",
         "UNIDIRECTIONAL_SEQUENCE_RNN",
         {},
         {F32({2, 2, 1}, Iota(4)), Matrix(1), Matrix(10), kNoBias, kTwoStates},
         F32({2, 2, 1}, {1, 12, 3, 34})},
        {"TimeMajor",
         "UNIDIRECTIONAL_SEQUENCE_RNN",
         {"SequenceRNNOptions", {{"time_major", true}}},
         {F32({2, 2, 1}, Iota(4)), Matrix(1), Matrix(10), kNoBias, kTwoStates},
         F32({2, 2, 1}, {1, 2, 13, 24})},
        {"Merged",
         "BIDIRECTIONAL_SEQUENCE_RNN",
         {"BidirectionalSequenceRNNOptions", {{"merge_outputs", true}}},
         BothWays(),
         F32({1, 3, 2}, {1, 321, 12, 32, 123, 3})},
        {"AuxFeedsTheBackwardCell",
         "BIDIRECTIONAL_SEQUENCE_RNN",
         {},
         BothWays({kAux}),
         {kForward, F32({1, 3, 1}, {654, 65, 6})}},
        {"AuxWithWeights",
         "BIDIRECTIONAL_SEQUENCE_RNN",
         {},
         BothWays({kAux, Matrix(0), Matrix(1)}),
         {kForward, F32({1, 3, 1}, {975, 97, 9})}},
        {"WeightsWithoutAux",
         "BIDIRECTIONAL_SEQUENCE_RNN",
         {},
         BothWays({Absent(), Matrix(0), Matrix(1)}),
         Fails("auxiliary input is missing")},
        {"StateIsNoVariable",
         "RNN",
         {},
         {Matrix(1), Matrix(1), Matrix(1), kNoBias, Matrix(0)},
         Fails("must be a variable")},
        {"StateOfAnotherBatch",
         "RNN",
         {},
         {Matrix(1), Matrix(1), Matrix(1), kNoBias, kTwoStates},
         Fails("must hold 1 rows of 1")},
        {"WrongWeights",
         "RNN",
         {},
         {Matrix(1), F32({1, 2}), Matrix(1), kNoBias, kState},
         Fails("must have the shape [1,1]")},
    });

const OpOptions kRankTwo = {"SVDFOptions", {{"rank", 2}, {"fused_activation_function", "RELU"}}};
const Literal kHistory = F32({1, 4}).Variable();

const OpCases kSvdf("Svdf",
                    {
                        {"Integer",
                         "SVDF",
                         kRankTwo,
                         {I8({1, 1}, {5}).Quantized(0.5, 1), I8({2, 1}, {1, 3}).Quantized(1),
                          I16({2, 2}, {9, 2, 9, 4}).Quantized(0.5), I32({1}, {8}).Quantized(0.125),
                          I16({1, 4}).Quantized(0.25).Variable()},
                         I8({1, 1}, {-113}).Quantized(1, -128)},
                        {"RankDoesNotDivide",
                         "SVDF",
                         kRankTwo,
                         {Matrix(1), F32({3, 1}), F32({3, 2}), kNoBias, kHistory},
                         Fails("rank 2 does not fit")},
                        {"NoOptions",
                         "SVDF",
                         {},
                         {Matrix(1), F32({2, 1}), F32({2, 2}), kNoBias, kHistory},
                         Fails("rank 0")},
                    });

TEST(Svdf, RemembersAsManyRunsAsItHasTimeWeights) {
  const Literal features = F32({2, 1}, {1, 100}).Constant();
  const Literal time_weights = F32({2, 2}, {10, 1, 1, 10}).Constant();
  const ModelFile file = ModelOf(
      {"", "SVDF", kRankTwo, {Matrix(0), features, time_weights, Absent(), kHistory}, Matrix(0)});
  const auto [status, model] = Load(file, Backend::kCpu);
  ASSERT_TRUE(status.ok()) << Status::message();
  ExpectOutputs(Invoke(*model, {Matrix(1)}), {Matrix(1001)});
  ExpectOutputs(Invoke(*model, {Matrix(2)}), {Matrix(2112)});
  ExpectOutputs(Invoke(*model, {Matrix(3)}), {Matrix(3223)});
}

}  // namespace
}  // namespace flatrun::test
