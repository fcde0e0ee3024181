#include <gtest/gtest.h>

#include <cmath>

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

const OpOptions kKeepDims = {"ReducerOptions", {{"keep_dims", true}}};

TEST(TunedReduce, OverAnyAxes) {
  RunTrials({160, 20}, [](Trial& trial) {
    const int rank = trial.Between(0, 5), x = trial.Input(trial.Dims(rank));
    Ints axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (trial.OneIn(2)) axes.push_back(trial.OneIn(2) ? axis : axis - rank);
    }
    const std::string op = trial.OneOf({"MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"});
    const OpOptions options = trial.OneIn(2) ? kKeepDims : OpOptions{};
    trial.Check({trial.Compute(op, options, {x, trial.List(axes)}, op == "SUM" ? 40 : 2)},
                {op == "SUM" ? 1e-4 : 1e-6, 1});
  });
}

TEST(TunedReduce, TreatsEdgeValuesAsThePlainKernelsDo) {
  RunTrials({1, 0}, [](Trial& trial) {
    constexpr double kInf = INFINITY;
    const int x = trial.Input(
        F32({5, 3}, {NAN, 1, 2, 1, NAN, 2, -kInf, -kInf, -kInf, kInf, 0, -kInf, -kInf, 0, -200}));
    Ints results = {trial.Compute("SOFTMAX", {"SoftmaxOptions", {{"beta", 1.0}}}, {x})};
    results.push_back(trial.Compute("LOG_SOFTMAX", {}, {x}));
    for (const char* op : {"SUM", "REDUCE_MAX", "REDUCE_MIN"}) {
      results.push_back(trial.Compute(op, {}, {x, trial.List({1})}));
    }
    for (const char* op : {"ARG_MAX", "ARG_MIN"}) {
      for (const int axis : {0, 1}) {
        results.push_back(trial.Apply(op, {}, {x, trial.List({axis})}, I32({}), 1)[0]);
      }
    }
    trial.Check(results, {1e-6});
  });
}

TEST(TunedSoftmax, OverRowsOfAnyWidth) {
  RunTrials({60, 5}, [](Trial& trial) {
    const OpOptions options = {"SoftmaxOptions", {{"beta", trial.OneOf({1.0, 0.3, 60.0, 0.0})}}};
    const int x = trial.Input(trial.Dims(trial.Between(1, 3)));
    trial.Check({trial.Compute("SOFTMAX", options, {x}, 1.3)}, {1e-6, 1});
  });
}

TEST(TunedSoftmax, AndItsLogarithm) {
  RunTrials({40, 5}, [](Trial& trial) {
    const int x = trial.Input(trial.Dims(trial.Between(1, 3)));
    trial.Check({trial.Compute("LOG_SOFTMAX", {}, {x}, 12)}, {1e-6, 1});
  });
}

TEST(TunedArgMax, FindsTheFirstExtremeAlongAnyAxis) {
  RunTrials({100, 10}, [](Trial& trial) {
    const int rank = trial.Between(1, 3), x = trial.Input(trial.Dims(rank));
    const Ints operands = {x, trial.List({trial.Between(-rank, rank - 1)})};
    const char* op = trial.OneOf({"ARG_MAX", "ARG_MIN"});
    trial.Check(trial.Apply(op, {}, operands, trial.OneIn(2) ? I32({}) : I64({}), 1), kExact);
  });
}

// One in two has a flaw, which makes it no layer norm and must not be overlooked.
TEST(TunedLayerNorm, AndGraphsThatNearlyAreOne) {
  RunTrials({80, 4, {Type::kFloat32}}, [](Trial& trial) {
    const int flaw = trial.Between(0, 15);
    const Ints dims = trial.Dims(trial.Between(2, 3));
    const auto parameter = [&](const Ints& shape) {
      return trial.Constant(trial.Fill(F32({}), shape, 0.5, 2));
    };
    const auto node = [&](const char* op, const Ints& operands) {
      return trial.Compute(op, {}, operands);
    };
    const int x = trial.Input(dims), other = trial.Input(dims);
    const int axes = trial.List({flaw == 0 ? 0 : -1});
    const int mean = trial.Compute("MEAN", kKeepDims, {x, axes});
    const int squares = node("SQUARED_DIFFERENCE", {flaw == 1 ? other : x, mean});
    const int variance = trial.Compute("MEAN", kKeepDims, {squares, axes});
    const int epsilon = parameter(flaw == 2 ? Ints{dims.back()} : Ints{});
    const int inverse = node("RSQRT", {node("ADD", {variance, epsilon})});
    const int scale = node("MUL", {inverse, parameter(flaw == 3 ? dims : Ints{dims.back()})});
    const int centre = flaw == 4 ? variance : mean, factor = flaw == 5 ? inverse : scale;
    const int shift = trial.OneIn(2) ? node("MUL", {node("NEG", {centre}), factor})
                                     : node("SUB", {parameter({flaw == 6 ? 1 : dims.back()}),
                                                    node("MUL", {centre, factor})});
    const OpOptions last = {"AddOptions",
                            {{"fused_activation_function", flaw == 7 ? "RELU" : "NONE"}}};
    const int y = trial.Compute("ADD", last, {node("MUL", {x, scale}), shift});
    trial.Check(trial.OneIn(4) ? Ints{y, variance} : Ints{y}, kRounded);
  });
}

}  // namespace
}  // namespace flatrun::test
