// Exports that take in a model's files, and say what it declares.
#include "binding/model.h"

#include <string>
#include <utility>

#include "binding/boundary.h"
#include "binding/custom_op.h"
#include "core/base/headroom.h"
#include "core/graph/exclusive_constants.h"
#include "core/graph/graph_size.h"
#include "core/graph/intermediates.h"
#include "core/graph/reader.h"
#include "core/graph/state_use.h"
#include "kernels/ops/builtin_ops.h"

namespace flatrun {
namespace {

void DescribeAll(Reply& out, const Graph& graph, std::span<const int> tensors) {
  out.Word(tensors.size());
  for (const int tensor : tensors) out.Describe(graph, tensor);
}

void DescribeOrder(Reply& out, const Graph& graph) {
  out.View(graph.inputs.data(), graph.inputs.size());
  out.View(graph.outputs.data(), graph.outputs.size());
}

void DescribeNamed(Reply& out, const Graph& graph, const std::vector<NamedTensor>& tensors) {
  out.Word(tensors.size());
  for (const NamedTensor& named : tensors) {
    out.Describe(graph, named.tensor);
    out.Text(named.name);
  }
}

}  // namespace

// Null if there is no room.
FLATRUN_FUNCTION(model_new, ModelHandle*, double max_memory_bytes) {
  if (!Headroom::Check().ok()) return nullptr;
  return Hand(new ModelHandle{std::make_shared<Model>(static_cast<uint64_t>(max_memory_bytes)),
                              {},
                              {},
                              OpResolver(BuiltinOps())});
}

FLATRUN_FUNCTION(model_free, void, ModelHandle* handle) { Free(handle); }

// Makes room in the open file, keeping what it holds. Null if there is none.
FLATRUN_FUNCTION(model_reserve_file, void*, ModelHandle* handle, double bytes) {
  Buffer& file = handle->open_file;
  const Status status = file.Grow(handle->model->allocator(), static_cast<uint64_t>(bytes));
  return status.ok() ? file.data() : nullptr;
}

FLATRUN_FUNCTION(model_drop_file, void, ModelHandle* handle) { handle->open_file = {}; }

Status ModelHandle::AddFile(Bytes bytes) {
  FLATRUN_TRY_ASSIGN(const Bytes name, model->KeepCopy(std::as_bytes(std::span(Argument()))));
  files.push_back({{reinterpret_cast<const char*>(name.data()), name.size()}, bytes});
  return Ok();
}

FLATRUN_FUNCTION(model_close_file, Status, ModelHandle* handle, size_t size) {
  return handle->AddFile(handle->model->Keep(std::move(handle->open_file), size));
}

// The argument is the operator's name.
FLATRUN_FUNCTION(model_add_custom_op, void, ModelHandle* handle) {
  handle->resolver.AddCustom(std::string(Argument()),
                             [model = handle->model.get()](const Node& node) {
                               return MakeJavaScriptKernel(*model, node.id);
                             });
}

FLATRUN_FUNCTION(model_read, Status, ModelHandle* handle) {
  const std::span files(handle->files);
  Model& model = *handle->model;
  FLATRUN_TRY(ReadModel({files[0].bytes, files.subspan(1), true}, model));
  // Elsewhere forks run on threads of their own, and so nothing may be packed in place.
  if (!kSharesMemory) return Ok();
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(SizeOf(model).bookkeeping_bytes()));
  for (const Bytes constant : FindExclusiveConstants(model, files[0].bytes)) {
    model.weights().AllowOverwriting(constant);
  }
  return Ok();
}

FLATRUN_FUNCTION(model_describe, const uint32_t*, const ModelHandle* handle) {
  const Model& model = *handle->model;
  Headroom headroom;
  if (!headroom.Reserve(SizeOf(model).bookkeeping_bytes()).ok()) return nullptr;
  Reply out;
  DescribeAll(out, model.graphs[0], model.graphs[0].inputs);
  DescribeAll(out, model.graphs[0], model.graphs[0].outputs);
  DescribeOrder(out, model.graphs[0]);
  out.Word(model.signatures.size());
  for (const SignatureDef& signature : model.signatures) {
    out.Text(signature.key);
    out.Word(signature.subgraph);
    DescribeNamed(out, model.graphs[signature.subgraph], signature.inputs);
    DescribeNamed(out, model.graphs[signature.subgraph], signature.outputs);
    DescribeOrder(out, model.graphs[signature.subgraph]);
    out.Text(signature.fault);
  }
  const StateUse state = FindStateUse(model);
  out.Word(state.is_streaming ? 1 : 0);
  out.Word(state.has_state ? 1 : 0);
  Bytes metadata;
  for (const NamedBytes& entry : model.metadata) {
    if (entry.name == "TFLITE_METADATA") metadata = entry.bytes;
  }
  out.Word(model.missing_file ? 1 : 0);
  if (model.missing_file) out.Text(*model.missing_file);
  out.View(metadata.data(), metadata.size());
  return out.words();
}

FLATRUN_FUNCTION(model_nodes, const uint32_t*, const ModelHandle* handle) {
  Reply out;
  out.Word(handle->model->graphs.size());
  for (const Graph& graph : handle->model->graphs) {
    out.Word(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      // Not a copy, since any number of nodes may share one long name.
      if (node.is_custom() && !node.custom_name.empty()) {
        out.Text(node.custom_name);
      } else {
        out.CopyText(node.OpName());
      }
      out.Word(handle->resolver.Has(node) ? 1 : 0);
    }
  }
  return out.words();
}

// Describes the first subgraph's new outputs, node by node, and then its new inputs.
FLATRUN_FUNCTION(model_expose_intermediates, const uint32_t*, ModelHandle* handle, bool isolate) {
  Graph& graph = handle->model->graphs[0];
  Headroom headroom;
  if (!headroom.Reserve(SizeOf(graph).bookkeeping_bytes()).ok()) return nullptr;
  Reply out;
  const size_t own_inputs = graph.inputs.size();
  out.Word(graph.nodes.size());
  for (const std::vector<int>& results : ExposeIntermediates(graph, isolate)) {
    DescribeAll(out, graph, results);
  }
  DescribeAll(out, graph, std::span(graph.inputs).subspan(own_inputs));
  return out.words();
}

}  // namespace flatrun
