// Each description goes as the name of its kind, and then its fields as doubles.
#include "wasm/gpu_operation.h"

#include "core/optimize/operators.h"
#include "core/runtime/subgraph.h"
#include "kernels/ops/image/resize_geometry.h"
#include "kernels/ops/index/gather.h"
#include "kernels/ops/layers/geometry.h"
#include "kernels/ops/layout/padding.h"
#include "kernels/ops/reduce/along_axis.h"
#include "schema/codes_generated.h"

namespace flatrun::wasm {
namespace {

static_assert(static_cast<int>(Function::kSelect) == 34, "See FUNCTIONS in descriptions.ts.");

template <typename... Numbers>
void Fields(Reply& out, Numbers... numbers) {
  (out.Real(static_cast<double>(numbers)), ...);
}

void Write(Reply& out, const Activation& it) { Fields(out, it.kind, it.min, it.max); }

void Write(Reply& out, const Sliding& sliding) {
  out.Word(sliding.rank);
  for (const Window& it : std::span(sliding.axes).last(sliding.rank)) {
    Fields(out, it.input, it.output, it.taps, it.stride, it.dilation, it.before);
  }
}

void Write(Reply& out, const View& view) {
  Fields(out, view.start);
  out.Word(view.axes().size());
  for (const View::Axis& it : view.axes()) Fields(out, it.extent, it.step);
}

void Write(Reply& out, const Elementwise& it) {
  Fields(out, it.function, it.parameter, it.min, it.max);
}

void Write(Reply& out, const Padding& padding) {
  out.View(padding.before.data(), kMaxRank);
  out.View(padding.after.data(), kMaxRank);
}

void Write(Reply& out, const Map& map) {
  Fields(out, map.is_int32);
  out.Word(map.operands.size());
  for (const View& operand : map.operands) Write(out, operand);
  out.Word(map.instructions.size());
  for (const Map::Instruction& instruction : map.instructions) {
    Write(out, instruction);
    out.View(instruction.arguments.data(), ArityOf(instruction.function));
  }
}

// Names the kind, if the operation is described by a T.
template <typename T>
const T* Begin(Reply& out, const Operation& operation, std::string_view kind) {
  const T* description = operation.As<T>();
  if (description != nullptr) out.Text(kind);
  return description;
}

void WriteDescription(Reply& out, const Operation& operation) {
  if (const auto* it = Begin<Elementwise>(out, operation, "elementwise")) return Write(out, *it);
  if (const auto* it = Begin<View>(out, operation, "view")) return Write(out, *it);
  if (const auto* it = Begin<Padding>(out, operation, "padding")) return Write(out, *it);
  if (const auto* it = Begin<Activation>(out, operation, "activation")) return Write(out, *it);
  if (const auto* it = Begin<Map>(out, operation, "map")) return Write(out, *it);
  if (const auto* it = Begin<ConvGeometry>(out, operation, "convolution")) {
    Write(out, it->sliding);
    Write(out, it->activation);
    return Fields(out, it->groups, it->input, it->filter, it->bias, it->unit_axis,
                  operation.padding[0], operation.padding[1]);
  }
  if (const auto* it = Begin<FullyConnectedGeometry>(out, operation, "activation")) {
    return Write(out, it->activation);
  }
  if (const auto* it = Begin<MatMul>(out, operation, "matMul")) {
    return Fields(out, it->left_is_transposed, it->right_is_transposed);
  }
  if (const auto* it = Begin<PoolGeometry>(out, operation, "pool")) {
    Write(out, it->sliding);
    return Write(out, it->activation);
  }
  if (const auto* it = Begin<ResizeGeometry>(out, operation, "resize")) {
    out.Address(&it->rows);
    return out.Address(&it->columns);
  }
  if (const auto* it = Begin<Reduction>(out, operation, "reduction")) return Fields(out, it->axes);
  if (const auto* it = Begin<Softmax>(out, operation, "softmax")) return Fields(out, it->beta);
  if (const auto* it = Begin<AlongAxis>(out, operation, "alongAxis")) {
    return Fields(out, it->axis, it->outer);
  }
  if (const auto* it = Begin<GatherGeometry>(out, operation, "gather")) {
    return Fields(out, it->rows, it->rows_per_batch, it->picks, it->extent);
  }
  if (const auto* it = Begin<Mirroring>(out, operation, "mirroring")) {
    Write(out, it->padding);
    return Fields(out, it->skipped);
  }
  if (const auto* it = Begin<SpaceBlocks>(out, operation, "spaceBlocks")) {
    Write(out, it->edges);
    return out.View(it->block.dims().data(), it->block.rank());
  }
  if (const auto* it = Begin<Norm>(out, operation, "norm")) {
    return Fields(out, it->rows, it->width, it->subtracts_mean, it->epsilon, it->scale);
  }
  if (const auto* it = Begin<Attention>(out, operation, "attention")) {
    Fields(out, it->heads, it->queries, it->keys, it->depth, it->value_depth, it->beta);
    for (const View* view : {&it->query, &it->key, &it->value, &it->output}) Write(out, *view);
    return Write(out, it->scores);
  }
  out.Text("none");
}

// How many neighbours in a row of a matrix share a scale, if that is all there is to its blocks.
int BlockSizeOf(const Tensor& tensor) {
  const Quantization& it = tensor.quantization();
  const bool is_simple = tensor.rank() == 2 && it.zero_points_tensor == kAbsent &&
                         it.block_shape.empty() && it.axes.empty();
  return is_simple ? it.block_size : 0;
}

// With the tensors that it refers to: its scales, and the constant that DEQUANTIZE made it from.
void WriteTensor(Reply& out, Subgraph& subgraph, int index, int depth = 0) {
  const bool is_there = index != kAbsent && depth <= 2;
  out.Word(is_there ? 1 : 0);
  if (!is_there) return;
  const Tensor& tensor = subgraph.tensor(index);
  const TensorState& state = subgraph.tensor_state(index);
  out.Describe(subgraph.graph(), index);
  out.View(tensor.dims().data(), tensor.rank());
  out.Address(&tensor);
  out.Word(static_cast<uint32_t>(state.known));
  out.Word(state.is_carried ? 1 : 0);
  // Signatures name the same weights by tensors of their own.
  const std::span data = tensor.info().data;
  out.Address(tensor.info().sparsity == nullptr && !data.empty() ? data.data() : nullptr);
  out.Word(tensor.quantization().in_tensors() ? BlockSizeOf(tensor) : -1);
  WriteTensor(out, subgraph, tensor.quantization().scales_tensor, depth + 1);
  const Node* producer = state.known == Known::kInRun || state.producer == kAbsent
                             ? nullptr
                             : &subgraph.graph().nodes[state.producer];
  const bool is_widened = producer != nullptr && producer->op == schema::BuiltinOperator_DEQUANTIZE;
  WriteTensor(out, subgraph, is_widened ? producer->inputs[0] : kAbsent, depth + 1);
}

void WriteOperation(Reply& out, Subgraph& subgraph, const Operation& operation) {
  const Node& node = subgraph.graph().nodes[operation.node];
  out.Word(1);
  out.Word(operation.op == kAbsent ? 1 : 0);
  out.Word(node.is_custom() ? 1 : 0);
  out.CopyText(node.OpName());
  out.Word(node.id.node);
  for (const std::vector<int>* tensors : {&operation.inputs, &operation.outputs}) {
    out.Word(tensors->size());
    for (const int tensor : *tensors) WriteTensor(out, subgraph, tensor);
  }
  if (node.replaces_whole_rows) return out.Text("rowUpdate");
  WriteDescription(out, operation);
}

}  // namespace

void WriteSubset(Reply& out, const Subset& subset, const Dataflow* flow) {
  Subgraph& subgraph = *subset.subgraph;
  out.Address(&subgraph);
  out.Word(subgraph.index());
  out.View(subset.outputs.data(), subset.outputs.size());
  if (flow != nullptr) {
    for (int i = 0; i < flow->size(); ++i) {
      if (!flow->operation(i).is_removed) WriteOperation(out, subgraph, flow->operation(i));
    }
  } else {
    for (const int index : subset.nodes) {
      const Node& node = subgraph.graph().nodes[index];
      const Description description = subgraph.node(index).op.description();
      WriteOperation(out, subgraph, {node.op, index, node.inputs, node.outputs, description});
    }
  }
  out.Word(0);
}

// Where an output of a resize lies in its input: at a pixel, or so far from one to the next.
FLATRUN_EXPORT(gpu_resize_source) double ResizeSource(const ResizeAxis* axis, bool blends, int o) {
  if (!blends) return axis->Nearest(o);
  const ResizeAxis::Blend blend = axis->Linear(o);
  return blend.lower + double{blend.fraction};
}

}  // namespace flatrun::wasm
