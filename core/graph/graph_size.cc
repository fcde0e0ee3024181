#include "core/graph/graph_size.h"

#include <algorithm>

namespace flatrun {
namespace {

Status CheckCount(uint64_t count, uint64_t most, const char* what) {
  return count <= most ? Ok() : OverLimit("the model has {} {}; the most is {}", count, what, most);
}

// A host makes objects for each signature, and for each input and output that it can reach.
Status CheckEndCount(const Model& model) {
  constexpr uint64_t kMostEnds = 1 << 16;
  uint64_t ends = model.graphs[0].inputs.size() + model.graphs[0].outputs.size();
  for (const SignatureDef& signature : model.signatures) {
    ends += 1 + signature.inputs.size() + signature.outputs.size();
  }
  return CheckCount(ends, kMostEnds, "inputs, outputs and signatures");
}

uint64_t DescribedBytes(const TensorInfo& tensor) {
  constexpr uint64_t kPerTensor = 128, kPerScale = 16;
  return kPerTensor + tensor.name.size() + kPerScale * tensor.quantization.scales.size();
}

uint64_t DescribedBytes(const Graph& graph, const std::vector<int>& tensors) {
  uint64_t bytes = 0;
  for (const int tensor : tensors) {
    if (tensor != kAbsent) bytes += DescribedBytes(graph.tensors[tensor]);
  }
  return bytes;
}

}  // namespace

void GraphSize::Add(const Graph& graph) {
  ++subgraphs;
  nodes += graph.nodes.size();
  tensors += graph.tensors.size();
  operands += graph.inputs.size() + graph.outputs.size();
  for (const Node& node : graph.nodes) {
    operands += node.inputs.size() + node.outputs.size() + node.intermediates.size();
  }
}

uint64_t GraphSize::bookkeeping_bytes() const {
  return (subgraphs + nodes) * 4096 + tensors * 1024 + operands * 128;
}

Status GraphSize::CheckCounts() const {
  FLATRUN_TRY(CheckCount(subgraphs, kMaxSubgraphs, "subgraphs"));
  FLATRUN_TRY(CheckCount(nodes, kMaxNodes, "nodes"));
  FLATRUN_TRY(CheckCount(tensors, kMaxTensors, "tensors"));
  return CheckCount(operands, kMaxOperands, "operands");
}

Status GraphSize::CheckCap(const Model& model) const {
  const uint64_t cap = model.allocator().cap();
  if (bookkeeping_bytes() <= std::max(cap, kUncappedBookkeepingBytes)) return Ok();
  return OverLimit("{} nodes and {} tensors may take {} bytes, past the model's memory cap of {}",
                   nodes, tensors, bookkeeping_bytes(), cap);
}

GraphSize SizeOf(const Graph& graph) {
  GraphSize size;
  size.Add(graph);
  return size;
}

GraphSize SizeOf(const Model& model) {
  GraphSize size;
  for (const Graph& graph : model.graphs) size.Add(graph);
  return size;
}

Status CheckDescribedBytes(const Model& model) {
  FLATRUN_TRY(CheckEndCount(model));
  uint64_t bytes = 0;
  for (const Graph& graph : model.graphs) {
    bytes += DescribedBytes(graph, graph.inputs) + DescribedBytes(graph, graph.outputs);
    for (const Node& node : graph.nodes) {
      bytes += DescribedBytes(graph, node.outputs);
      if (!node.is_custom()) continue;
      // One operator's options may be a whole compiled model.
      bytes += std::min<uint64_t>(node.custom_options.size(), kMaxDescribedBytes / 16);
      bytes += node.custom_name.size() + DescribedBytes(graph, node.inputs);
    }
  }
  for (const SignatureDef& signature : model.signatures) {
    const Graph& graph = model.graphs[signature.subgraph];
    bytes +=
        signature.key.size() + sizeof(int) * uint64_t{graph.inputs.size() + graph.outputs.size()};
    for (const std::vector<NamedTensor>* ends : {&signature.inputs, &signature.outputs}) {
      for (const auto& [name, tensor] : *ends) {
        bytes += name.size() + DescribedBytes(graph.tensors[tensor]);
      }
    }
  }
  return CheckCount(bytes, kMaxDescribedBytes, "bytes of names, scales and custom options");
}

}  // namespace flatrun
