#include "tests/fuzz/examine.h"

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "core/runtime/subgraph.h"
#include "kernels/simd/micro/target.h"
#include "tests/fuzz/attempt.h"
#include "tests/fuzz/rounding.h"

namespace flatrun::test {
namespace {

using Results = Attempt::Results;
constexpr int kThreads = 3;

bool DrawsAtRandom(const Model& model) {
  return std::ranges::any_of(model.graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Node& node) {
      return node.options.Holds<schema::RandomOptions>() ||
             node.op == schema::BuiltinOperator_RANDOM_UNIFORM ||
             node.op == schema::BuiltinOperator_RANDOM_STANDARD_NORMAL ||
             node.op == schema::BuiltinOperator_MULTINOMIAL ||
             node.custom_name.starts_with("FlexRandom") || node.custom_name == "FlexMultinomial";
    });
  });
}

// Resources are numbered as they are met, and folding meets them in another order.
bool ShowsAHandleAsANumber(const Model& model) {
  return std::ranges::any_of(model.graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
      const bool names_one = node.op == schema::BuiltinOperator_VAR_HANDLE ||
                             node.op == schema::BuiltinOperator_HASHTABLE;
      return names_one && std::ranges::any_of(node.outputs, [&](int tensor) {
               return tensor != kAbsent && graph.tensors[tensor].type == Type::kInt32;
             });
    });
  });
}

// A call is many nodes, so a tie that the backends round apart may grow in it, or leave it in a
// tensor that declares no scale.
bool CallsAQuantizedGraph(const Model& model) {
  return std::any_of(model.graphs.begin() + 1, model.graphs.end(), [](const Graph& graph) {
    return std::ranges::any_of(graph.tensors, [](const TensorInfo& tensor) {
      return !tensor.quantization.scales.empty();
    });
  });
}

// The four-way dot product takes a dynamic-range layer's input in 8 bits, as TensorFlow does. The
// plain kernels keep it in float.
bool RoundsFloatsToBytes(const Model& model) {
  if (simd::CurrentInt8Dot() == simd::Int8Dot::kUnusable) return false;
  return std::ranges::any_of(model.graphs, [](const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
      if (node.inputs.size() < 2 || node.inputs[0] == kAbsent || node.inputs[1] == kAbsent) {
        return false;
      }
      const Quantization& weights = graph.tensors[node.inputs[1]].quantization;
      return graph.tensors[node.inputs[0]].type == Type::kFloat32 &&
             (!weights.scales.empty() || weights.in_tensors());
    });
  });
}

// The first output whose bits differ, or null.
const Tensor* FirstUnequal(const Attempt& a, const Attempt& b) {
  for (int i = 0; i < a.graph().output_count(); ++i) {
    const Tensor &x = a.graph().output(i), &y = b.graph().output(i);
    if (x.shape() != y.shape() || x.byte_size() != y.byte_size() ||
        (x.byte_size() > 0 && std::memcmp(x.bytes(), y.bytes(), x.byte_size()) != 0)) {
      return &x;
    }
  }
  return nullptr;
}

int CountFolded(const Attempt& attempt) {
  int count = 0;
  for (int index = 0; index < attempt.interpreter().subgraph_count(); ++index) {
    if (attempt.interpreter().faults().Spoils(index)) continue;
    const Subgraph& graph = attempt.interpreter().subgraph(index);
    for (int i = 0; i < std::ssize(graph.graph().nodes); ++i) {
      count += graph.node(i).known != Known::kInRun ? 1 : 0;
    }
  }
  return count;
}

// Rounding grows without bound along a hostile graph. So each node is held to its plain kernel on
// the same operands, and the fused graph to the unfused one, which rounds at the same places.
std::string BeyondRounding(Bytes file, const Attempt& fused) {
  Attempt unfused(file, Backend::kCpu, 1, Results::kExposed);
  unfused.Run();
  if (!unfused.ok() || unfused.PlainNodes() != fused.PlainNodes()) return "";
  Attempt plain(file, Backend::kReference, 1, Results::kIsolated);
  plain.RunOn(unfused);
  if (!plain.ok()) return "";

  const Rounding rounding(unfused.graph());
  for (int i = 0; i < unfused.graph().output_count(); ++i) {
    const Tensor& result = unfused.graph().output(i);
    const bool is_original = i < fused.graph().output_count();
    if (is_original && !rounding.Explains(result, fused.graph().output(i))) {
      return Format("fusing changes {}", result);
    }
    if (!is_original && !rounding.Explains(result, plain.graph().output(i))) {
      return Format("the backends differ in {}", result);
    }
  }
  return "";
}

}  // namespace

bool Exercise(Bytes file) {
  bool is_model = false;
  for (const Backend backend : kBackends) {
    Attempt attempt(file, backend);
    if (!attempt.is_loaded()) break;
    is_model = true;
    attempt.Run();
    for (const SignatureDef& signature : attempt.model().signatures) {
      attempt.Run(signature.subgraph);
      if (attempt.met_a_limit()) break;
    }
  }
  return is_model;
}

std::string Disagreement(Bytes file) {
  Attempt reference(file, Backend::kReference), cpu(file, Backend::kCpu);
  reference.Run();
  cpu.Run();
  // Folding meets a fault in a subgraph even if no run enters it.
  if (!cpu.is_loaded() && (!reference.ok() || reference.model().graphs.size() > 1)) return "";
  if (cpu.met_a_limit()) return "";

  Attempt again(file, Backend::kCpu, kThreads);
  again.Run(0, true);
  again.Reset();
  again.Run();
  if (again.met_a_limit() || DrawsAtRandom(cpu.model())) return "";
  if (again.ok() != cpu.ok()) return "only one run fails: " + cpu.message() + again.message();
  // A load that is out of time leaves nodes unfolded, and so to the tuned kernels.
  const bool ran_alike =
      cpu.ok() && cpu.PlainNodes() == again.PlainNodes() && CountFolded(cpu) == CountFolded(again);
  if (const Tensor* output = ran_alike ? FirstUnequal(cpu, again) : nullptr) {
    return Format("a second run changes {}", *output);
  }

  if (reference.met_a_limit() || ShowsAHandleAsANumber(cpu.model())) return "";
  if (!cpu.ok()) return reference.ok() ? "only cpu fails: " + cpu.message() : "";
  // Folding skips what nobody reads, and with it that node's refusal.
  if (!reference.ok()) {
    return CountFolded(cpu) > 0 ? "" : "only reference fails: " + reference.message();
  }
  if (CallsAQuantizedGraph(cpu.model()) || RoundsFloatsToBytes(cpu.model())) return "";
  return FirstUnequal(reference, cpu) == nullptr ? "" : BeyondRounding(file, cpu);
}

}  // namespace flatrun::test
