#include "core/checker/checker.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/builtins.h"
#include "core/graph/intermediates.h"
#include "core/graph/reader.h"
#include "core/graph/strings.h"
#include "core/runtime/interpreter.h"

namespace flatrun::checker {
namespace {

enum class Intermediates : uint8_t { kHidden, kExposed, kIsolated };

struct Finished {
  const Subgraph& graph() const { return interpreter->subgraph(0); }

  std::unique_ptr<Interpreter> interpreter;
  std::vector<std::vector<int>> results;  // The tensors that were exposed, by node.
};

Status SetInput(Subgraph& graph, int i, const OwnedTensor& value) {
  Tensor& tensor = graph.input(i);
  if (value.type != tensor.type()) return Invalid("{} is given {}", tensor, value.type);
  FLATRUN_TRY(graph.ResizeInput(i, value.shape));
  if (value.type == Type::kString) {
    FLATRUN_TRY(CheckStrings(value.bytes, tensor.count()));
    FLATRUN_TRY(tensor.ReserveStrings(value.bytes.size()));
  }
  if (value.bytes.size() != tensor.byte_size()) {
    return Invalid("{} takes {} bytes, not {}", tensor, tensor.byte_size(), value.bytes.size());
  }
  std::ranges::copy(value.bytes, tensor.bytes());
  return Ok();
}

Status SetInputs(Subgraph& graph, const OwnedTensors& inputs) {
  if (std::ssize(inputs) != graph.input_count()) {
    return Invalid("the model takes {}, but was given {}", graph.input_count(), inputs.size());
  }
  for (int i = 0; i < graph.input_count(); ++i) FLATRUN_TRY(SetInput(graph, i, inputs[i]));
  return Ok();
}

Status RunWithoutFallback(Interpreter& interpreter) {
  FLATRUN_TRY(interpreter.Run(0));
  if (interpreter.delegate_failures().empty()) return Ok();
  Status::message() = interpreter.delegate_failures()[0].message;
  return Status(Code::kFailed);
}

Result<Finished> LoadAndRun(Bytes file, const OwnedTensors& inputs, const Backend& backend,
                            Intermediates intermediates) {
  Finished run;
  const auto model = std::make_shared<Model>();
  FLATRUN_TRY(ReadModel({file}, *model).At("reading the model"));
  if (intermediates != Intermediates::kHidden) {
    run.results = ExposeIntermediates(model->graphs[0], intermediates == Intermediates::kIsolated);
  }
  auto [status, interpreter] =
      Interpreter::Create(model, {.resolver = backend.resolver.value_or(BuiltinResolver()),
                                  .any_input_shape = true,
                                  .poison_arena = true});
  FLATRUN_TRY(status.At("creating the interpreter"));
  Subgraph& graph = interpreter->subgraph(0);
  FLATRUN_TRY(SetInputs(graph, inputs).At("setting the inputs"));
  FLATRUN_TRY(graph.Prepare().At("preparing"));
  if (backend.delegate != nullptr) {
    FLATRUN_TRY(interpreter->ApplyDelegate(backend.delegate).At("applying the delegate"));
  }
  FLATRUN_TRY(RunWithoutFallback(*interpreter).At("running"));
  for (int i = 0; i < graph.output_count(); ++i) {
    FLATRUN_TRY(interpreter->buffers().MakeReadable(graph.output(i)).At("reading the outputs"));
  }
  run.interpreter = std::move(interpreter);
  return run;
}

void AppendOutputs(const Subgraph& graph, int first, OwnedTensors& list) {
  for (int i = first; i < graph.output_count(); ++i) {
    const Tensor& output = graph.output(i);
    list.push_back({output.type(),
                    output.shape(),
                    {output.bytes(), output.bytes() + output.byte_size()},
                    std::string(output.info().name)});
  }
}

// The indices of the tensors that depart between two runs.
std::set<int> Departures(const Finished& a, const Finished& b, const Tolerance& tolerance) {
  std::set<int> departed;
  for (int i = 0; i < a.graph().output_count(); ++i) {
    if (!Departs(a.graph().output(i), b.graph().output(i), tolerance)) continue;
    departed.insert(a.graph().graph().outputs[i]);
  }
  return departed;
}

std::optional<Comparison::Departure> FirstWriter(const Finished& exposed,
                                                 const std::set<int>& tensors) {
  for (const Node& node : exposed.interpreter->model().graphs[0].nodes) {
    for (const int result : exposed.results[node.id.node]) {
      if (tensors.contains(result)) return Comparison::Departure{node.id, node.OpName()};
    }
  }
  return std::nullopt;
}

}  // namespace

Result<OwnedTensors> Run(Bytes file, const OwnedTensors& inputs, const Backend& backend) {
  FLATRUN_TRY_ASSIGN(const Finished run, LoadAndRun(file, inputs, backend, Intermediates::kHidden));
  OwnedTensors outputs;
  AppendOutputs(run.graph(), 0, outputs);
  return outputs;
}

Result<Comparison> Compare(Bytes file, const OwnedTensors& inputs, const Backend& a,
                           const Backend& b, const Tolerance& tolerance) {
  const auto run = [&](const Backend& backend, const OwnedTensors& feeds, Intermediates mode) {
    Result<Finished> result = LoadAndRun(file, feeds, backend, mode);
    result.status = result.status.At("the {} backend", &backend == &a ? "first" : "second");
    return result;
  };
  FLATRUN_TRY_ASSIGN(const Finished first, run(a, inputs, Intermediates::kHidden));
  FLATRUN_TRY_ASSIGN(const Finished second, run(b, inputs, Intermediates::kHidden));
  Comparison comparison;
  for (int i = 0; i < first.graph().output_count(); ++i) {
    const Tensor& output = first.graph().output(i);
    const Deviation deviation = DeviationOf(output, second.graph().output(i));
    comparison.outputs.push_back(
        {std::string(output.info().name), deviation.max_abs, deviation.max_rel});
  }

  FLATRUN_TRY_ASSIGN(const Finished exposed, run(a, inputs, Intermediates::kExposed));
  FLATRUN_TRY_ASSIGN(const Finished other, run(b, inputs, Intermediates::kExposed));
  if (Departures(exposed, other, tolerance).empty()) {
    // An error that only fused nodes make is laid on the node that writes the output.
    comparison.first_departure = FirstWriter(exposed, Departures(first, second, tolerance));
    return comparison;
  }
  // Rounding grows from node to node, so each is tried again on the first backend's values.
  OwnedTensors feeds = inputs;
  AppendOutputs(exposed.graph(), first.graph().output_count(), feeds);
  FLATRUN_TRY_ASSIGN(const Finished isolated, run(b, feeds, Intermediates::kIsolated));
  comparison.first_departure = FirstWriter(exposed, Departures(exposed, isolated, tolerance));
  return comparison;
}

}  // namespace flatrun::checker
