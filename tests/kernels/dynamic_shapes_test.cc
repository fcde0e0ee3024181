// One interpreter on the tuned path, whose input has another shape in every run.

#include <gtest/gtest.h>

#include <cmath>

#include "core/runtime/placement.h"
#include "tests/support/runner.h"

namespace flatrun::test {
namespace {

Literal Waves(const Ints& dims, double size = 1) {
  Numbers values = Iota(Count(dims));
  for (double& x : values) x = size * std::sin(x * x);
  return F32(dims, values);
}

// Its tensors are declared with no shapes, which a file only hints at.
struct Network {
  int Apply(const char* op, const OpOptions& options, const Ints& operands) {
    return graph.Apply(op, options, operands, F32({1}));
  }
  int Weights(const Ints& dims) { return graph.AddTensor(Waves(dims, 0.3).Constant()); }
  int List(const Numbers& values) {
    return graph.AddTensor(I32({static_cast<int>(values.size())}, values).Constant());
  }
  int Conv(const char* op, const char* table, int x, const Ints& filter, int stride) {
    const OpOptions options = {
        table,
        {{"stride_h", stride}, {"stride_w", stride}, {"fused_activation_function", "RELU6"}}};
    return Apply(op, options, {x, Weights(filter), Weights({16})});
  }

  void ExpectTunedAndRight(const std::vector<Ints>& shapes) const {
    const ModelFile file = model.Finish();
    const auto [loaded, tuned] = Load(file, Backend::kCpu, 2);
    ASSERT_TRUE(loaded.ok()) << Status::message();
    for (const Ints& shape : shapes) {
      SCOPED_TRACE(Format("{}", Dims(shape)));
      const Literal input = Waves(shape);
      const auto [ran, want] = RunModel(file, {input}, Backend::kReference);
      ASSERT_TRUE(ran.ok()) << Status::message();
      ExpectOutputs(Invoke(*tuned, {input}), {want[0].Within(1e-4, 1e-4)});
      const auto placements = PlacementOf(*tuned);
      for (const Placement& node : placements[0]) EXPECT_NE(node.delegate, nullptr) << node.reason;
    }
  }

  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
};

TEST(DynamicShapes, BatchHeightAndWidth) {
  Network net;
  const int image = net.graph.AddInput(F32({1, 1, 1, 3}).Dynamic({-1, -1, -1, 3}));
  const int stem = net.Conv("CONV_2D", "Conv2DOptions", image, {16, 3, 3, 3}, 2);
  const int spread =
      net.Conv("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", stem, {1, 3, 3, 16}, 1);
  const int mixed = net.Conv("CONV_2D", "Conv2DOptions", spread, {16, 3, 3, 16}, 1);
  const int means =
      net.Apply("MEAN", {"ReducerOptions", {{"keep_dims", true}}}, {mixed, net.List({1, 2})});
  net.graph.outputs = {net.Apply("MUL", {}, {net.Apply("ADD", {}, {stem, mixed}), means})};
  net.ExpectTunedAndRight(
      {{1, 9, 14, 3}, {3, 2, 5, 3}, {1, 90, 81, 3}, {1, 1, 1, 3}, {1, 9, 14, 3}});
}

TEST(DynamicShapes, SequenceLength) {
  Network net;
  const int tokens = net.graph.AddInput(F32({1, 1, 12}).Dynamic({-1, -1, 12}));
  const auto project = [&] {
    return net.Apply("FULLY_CONNECTED", {"FullyConnectedOptions", {{"keep_num_dims", true}}},
                     {tokens, net.Weights({20, 12})});
  };
  const int scores =
      net.Apply("BATCH_MATMUL", {"BatchMatMulOptions", {{"adj_y", true}}}, {project(), project()});
  const int shares = net.Apply("SOFTMAX", {"SoftmaxOptions", {{"beta", 1.0}}}, {scores});
  const int attended = net.Apply("BATCH_MATMUL", {}, {shares, project()});
  net.graph.outputs = {net.Apply("TRANSPOSE", {}, {attended, net.List({0, 2, 1})})};
  net.ExpectTunedAndRight({{1, 7, 12}, {2, 33, 12}, {1, 1, 12}, {1, 130, 12}, {1, 7, 12}});
}

}  // namespace
}  // namespace flatrun::test
