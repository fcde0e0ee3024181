#include "tests/core/support/graphs.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "kernels/ops/builtin_ops.h"
#include "schema/codes_generated.h"

namespace flatrun::test {

Calls abs_calls;

namespace {

struct CountedAbs {
  static constexpr Signature kSignature = {{{{"x", Type::kFloat32}}}};

  static Status Prepare(OpContext& op) {
    ++abs_calls.prepares;
    if (op.input(0).count() == 13) return Invalid("13 is unlucky");
    return op.SetOutput(0, Type::kFloat32, op.input(0).shape());
  }

  static Status Run(OpContext& op) {
    ++abs_calls.runs;
    const float* x = op.input(0).data<float>();
    std::transform(x, x + op.input(0).count(), op.output(0).data<float>(), fabsf);
    return op.Poll();
  }
};

struct Accumulate {
  static constexpr Signature kSignature = {{{{"x", Type::kFloat32}, {"state", Type::kFloat32}}}};

  static Status Prepare(OpContext& op) {
    return op.SetOutput(0, Type::kFloat32, op.input(1).shape());
  }

  static Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(Tensor* const state, op.variable(1));
    float& sum = *state->data<float>();
    for (int i = 0; i < op.input(0).count(); ++i) sum += op.input(0).data<float>()[i];
    *op.output(0).data<float>() = sum;
    return Ok();
  }
};

}  // namespace

ModelBuilder Chain(const std::vector<std::string>& ops) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  int value = graph.AddInput(F32({2}).Dynamic({-1}).Named("x"));
  for (const std::string& op : ops) value = graph.Apply(op, {}, {value}, F32({2}));
  graph.outputs = {value};
  return model;
}

ModelBuilder CountingLoop(int step, int limit) {
  ModelBuilder model;
  GraphBuilder& main = model.AddGraph();
  const OpOptions loop = {"WhileOptions", {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}};
  main.outputs = {main.Apply("WHILE", loop, {main.AddInput(I32({}))}, I32({}))};
  const auto add_callee = [&](const char* op, int operand, const Literal& result) {
    GraphBuilder& graph = model.AddGraph();
    const Ints operands = {graph.AddInput(I32({})),
                           graph.AddTensor(I32({}, {1.0 * operand}).Constant())};
    graph.outputs = {graph.Apply(op, {}, operands, result)};
  };
  add_callee("LESS", limit, Bool({}));
  add_callee("ADD", step, I32({}));
  return model;
}

ModelBuilder RunningSum() {
  ModelBuilder model = Chain({});
  GraphBuilder& graph = model.graphs[0];
  graph.outputs = {
      graph.Apply("Accumulate", {}, {0, graph.AddTensor(F32({}).Variable())}, F32({}))};
  return model;
}

void AddAccumulator(OpResolver& resolver) {
  resolver.AddCustom("Accumulate", [](const Node&) { return MakeKernel(Accumulate{}); });
}

ModelFile FileOf(const flatbuffers::FlatBufferBuilder& out) {
  const Bytes bytes = std::as_bytes(std::span(out.GetBufferPointer(), out.GetSize()));
  return {bytes.begin(), bytes.end()};
}

InterpreterOptions PlainOptions() {
  static const std::vector<OpEntry> table = [] {
    std::vector<OpEntry> entries = {
        {schema::BuiltinOperator_ABS, nullptr, [] { return MakeKernel(CountedAbs{}); }}};
    entries.insert(entries.end(), BuiltinOps().begin(), BuiltinOps().end());
    return entries;
  }();
  abs_calls = {};
  InterpreterOptions options{.resolver = OpResolver(table), .poison_arena = true};
  AddAccumulator(options.resolver);
  return options;
}

std::shared_ptr<Interpreter> MustLoad(const ModelBuilder& model,
                                      const InterpreterOptions& options) {
  const auto [status, interpreter] = Load(model.Finish(), options);
  if (status.ok()) return interpreter;
  ADD_FAILURE() << Status::message();
  std::abort();
}

}  // namespace flatrun::test
