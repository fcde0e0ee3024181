#include "tests/support/op_cases.h"

#include <gtest/gtest.h>

#include "core/runtime/interpreter.h"

namespace flatrun::test {
namespace {

bool IsFed(const Literal& input) { return input.role == Literal::Role::kPlain; }

Literals DeclaredOutputs(const OpCase& op_case) {
  if (op_case.expected.error.empty() || !op_case.expected.outputs.empty()) {
    return op_case.expected.outputs;
  }
  Literal output = op_case.inputs.at(0);
  output.role = Literal::Role::kPlain;
  return {output};
}

void ExpectOn(Backend backend, const OpCase& op_case) {
  SCOPED_TRACE(NameOf(backend));
  const ModelFile file = ModelOf(op_case);
  const Literals inputs = FedInputs(op_case);
  if (!op_case.expected.error.empty()) {
    return ExpectFailure(RunModel(file, inputs, backend).status, op_case.expected.error);
  }
  const auto [loaded, interpreter] = Load(file, backend);
  ASSERT_TRUE(loaded.ok()) << Status::message();
  ExpectOutputs(Invoke(*interpreter, inputs), op_case.expected.outputs);
  if (testing::Test::HasFailure()) return;
  SCOPED_TRACE("after a reset");
  ASSERT_TRUE(interpreter->Reset().ok()) << Status::message();
  ExpectOutputs(Invoke(*interpreter, inputs), op_case.expected.outputs);
}

class OpTest : public testing::Test {
 public:
  explicit OpTest(OpCase op_case) : case_(std::move(op_case)) {}
  void TestBody() override { ExpectOp(case_); }

 private:
  OpCase case_;
};

}  // namespace

Outcome Fails(std::string text, Literals outputs) {
  Outcome outcome(std::move(outputs));
  outcome.error = std::move(text);
  return outcome;
}

ModelFile ModelOf(const OpCase& op_case) {
  ModelBuilder model;
  GraphBuilder& graph = model.AddGraph();
  NodeSpec& node = graph.nodes.emplace_back(NodeSpec{op_case.op, op_case.options});
  for (const Literal& input : op_case.inputs) {
    node.inputs.push_back(IsFed(input) ? graph.AddInput(input) : graph.AddTensor(input));
  }
  for (const Literal& output : DeclaredOutputs(op_case)) {
    node.outputs.push_back(graph.AddTensor(output));
  }
  for (const Literal& tensor : op_case.intermediates) {
    node.intermediates.push_back(graph.AddTensor(tensor));
  }
  graph.outputs = node.outputs;
  return model.Finish();
}

Literals FedInputs(const OpCase& op_case) {
  Literals inputs = op_case.inputs;
  std::erase_if(inputs, [](const Literal& input) { return !IsFed(input); });
  return inputs;
}

void ExpectOp(const OpCase& op_case) {
  for (const Backend backend : kBackends) ExpectOn(backend, op_case);
  OpCase frozen = op_case;
  bool changed = false;
  for (size_t i = 1; i < frozen.inputs.size(); ++i) {
    Literal& input = frozen.inputs[i];
    if (!IsFed(input) || !kValueTypes.Has(input.type)) continue;
    input = input.Constant();
    changed = true;
  }
  if (!changed || testing::Test::HasFailure()) return;
  SCOPED_TRACE("with constant operands");
  for (const Backend backend : kBackends) ExpectOn(backend, frozen);
}

OpCases::OpCases(const char* suite, const std::vector<OpCase>& cases, std::source_location where) {
  for (const OpCase& op_case : cases) {
    testing::RegisterTest(suite, op_case.name.c_str(), nullptr, nullptr, where.file_name(),
                          static_cast<int>(where.line()),
                          [op_case]() -> testing::Test* { return new OpTest(op_case); });
  }
}

}  // namespace flatrun::test
