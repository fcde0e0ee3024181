#include "core/graph/validate.h"

#include <algorithm>
#include <cmath>

#include "core/graph/graph_size.h"
#include "core/graph/strings.h"
#include "schema/codes_generated.h"

namespace flatrun {
namespace {

bool Exists(const Graph& graph, int tensor) {
  return tensor >= 0 && static_cast<size_t>(tensor) < graph.tensors.size();
}

Status CheckExists(const Graph& graph, int tensor) {
  return Exists(graph, tensor) ? Ok() : Invalid("tensor {} does not exist", tensor);
}

Status CheckScaleTensors(const Graph& graph, const Quantization& quantization) {
  for (const int index : {quantization.scales_tensor, quantization.zero_points_tensor}) {
    if (index == kAbsent) continue;
    if (!Exists(graph, index) || !graph.tensors[index].is_constant ||
        graph.tensors[index].sparsity != nullptr) {
      return Invalid("its scales or zero points are tensor {}, which is no dense constant", index);
    }
  }
  return Ok();
}

Status CheckQuantization(const TensorInfo& tensor) {
  const Quantization& quantization = tensor.quantization;
  const size_t scales = quantization.scales.size(), zero_points = quantization.zero_points.size();
  if (zero_points > 1 && zero_points != scales) {
    return Invalid("it has {} scales but {} zero points", scales, zero_points);
  }
  const int axis = quantization.axis;
  if (quantization.per_channel() && (axis < 0 || axis >= tensor.shape.rank() ||
                                     static_cast<size_t>(tensor.shape[axis]) != scales)) {
    return Invalid("its {} scales do not fit axis {} of {}", scales, axis, tensor.shape);
  }
  for (const float scale : quantization.scales) {
    if (!std::isfinite(scale) || scale < 0) return Invalid("its scale is {}", scale);
  }
  // Either sign is let through, since the oldest files keep signed weights in uint8 tensors.
  const int bits = std::clamp(BitsOf(tensor.type), 8, 31);
  for (const int64_t zero_point : quantization.zero_points) {
    if (zero_point < -(int64_t{1} << (bits - 1)) || zero_point >= int64_t{1} << bits) {
      return Invalid("its zero point {} is outside {}", zero_point, tensor.type);
    }
  }
  return Ok();
}

Status CheckSparse(const TensorInfo& tensor, uint64_t dense_bytes) {
  if (!kByteSizedTypes.Has(tensor.type)) return Unsupported("it is sparse {}", tensor.type);
  const uint64_t most = std::max(kSparseAllowanceBytes, kMaxSparseRatio * tensor.data.size());
  if (dense_bytes <= most) return Ok();
  return OverLimit("its {} stored bytes would expand to {}; the most is {}", tensor.data.size(),
                   dense_bytes, most);
}

Status CheckConstant(const TensorInfo& tensor) {
  FLATRUN_TRY(tensor.shape.Check());
  const int count = Count(tensor.shape);
  const uint64_t bytes = ByteSize(tensor.type, count);
  if (tensor.sparsity != nullptr) return CheckSparse(tensor, bytes);
  if (tensor.type == Type::kString) return CheckStrings(tensor.data, count);
  if (tensor.data.size() < bytes) {
    return Invalid("{}{} takes {} bytes, but it has {}", tensor.type, tensor.shape, bytes,
                   tensor.data.size());
  }
  return Ok();
}

class GraphChecker {
 public:
  GraphChecker(Graph& graph, bool has_all_data)
      : graph_(graph),
        has_all_data_(has_all_data),
        written_(graph.tensors.size()),
        last_reader_(graph.tensors.size(), kAbsent) {}

  Status Check(int index) {
    for (const int input : graph_.inputs) {
      FLATRUN_TRY(CheckExists(graph_, input).At("an input"));
      MarkWritten(input);
    }
    int position = 0;
    for (Node& node : graph_.nodes) {
      node.id = {index, position++};
      const Status status = CheckNode(node);
      if (!status.ok()) return status.At("node {} ({})", node.id.node, node.OpName());
    }
    for (const int output : graph_.outputs) FLATRUN_TRY(CheckRead(output).At("an output"));
    position = 0;
    for (const TensorInfo& tensor : graph_.tensors) {
      FLATRUN_TRY(CheckTensor(tensor).At("tensor {} \"{}\"", position++, tensor.name));
    }
    return Ok();
  }

 private:
  enum class State : uint8_t { kUnused, kReadAsConstant, kWritten };

  // Some converters leave a buffer on a tensor that is computed.
  void MarkWritten(int index) {
    written_[index] = State::kWritten;
    TensorInfo& tensor = graph_.tensors[index];
    tensor.is_constant = false;
    tensor.data = {};
    tensor.sparsity = nullptr;
  }

  bool HasValue(int index) {
    TensorInfo& tensor = graph_.tensors[index];
    if (written_[index] == State::kWritten || tensor.is_variable) return true;
    // An empty constant has an empty buffer, just like a tensor that has none.
    tensor.is_constant |= std::ranges::count(tensor.shape.dims(), 0) > 0;
    if (tensor.is_constant) written_[index] = State::kReadAsConstant;
    return tensor.is_constant;
  }

  Status CheckRead(int index) {
    FLATRUN_TRY(CheckExists(graph_, index));
    if (HasValue(index)) return Ok();
    return Invalid("tensor {} \"{}\" is read, but has no data and nothing has written it", index,
                   graph_.tensors[index].name);
  }

  Status CheckNode(Node& node) {
    if (node.op == schema::BuiltinOperator_DELEGATE) {
      return Invalid("a file may not hold a DELEGATE operator");
    }
    // Old converters give RESHAPE a shape tensor with no data, and the shape in its options.
    if (node.op == schema::BuiltinOperator_RESHAPE && node.inputs.size() == 2 &&
        Exists(graph_, node.inputs[1]) && !HasValue(node.inputs[1])) {
      node.inputs.pop_back();
    }
    for (const int input : node.inputs) {
      if (input == kAbsent) continue;
      FLATRUN_TRY(CheckRead(input));
      last_reader_[input] = node.id.node;
    }
    for (const int tensor : node.intermediates) FLATRUN_TRY(CheckExists(graph_, tensor));
    for (const int output : node.outputs) {
      FLATRUN_TRY(CheckExists(graph_, output));
      if (written_[output] != State::kUnused || last_reader_[output] == node.id.node) {
        return Invalid("it writes tensor {} \"{}\", which already has a value", output,
                       graph_.tensors[output].name);
      }
      MarkWritten(output);
    }
    return Ok();
  }

  Status CheckTensor(const TensorInfo& tensor) const {
    if (tensor.is_constant && tensor.is_variable) return Invalid("a variable may not have data");
    if (tensor.is_constant && has_all_data_) FLATRUN_TRY(CheckConstant(tensor));
    FLATRUN_TRY(CheckScaleTensors(graph_, tensor.quantization));
    return CheckQuantization(tensor);
  }

  Graph& graph_;
  bool has_all_data_;
  std::vector<State> written_;
  std::vector<int> last_reader_;
};

// By subgraph and by tensor: which kinds of end the tensor is.
using Ends = std::vector<std::vector<int>>;
constexpr int kInput = 1, kOutput = 2;

Ends EndsOf(const Model& model) {
  Ends ends;
  for (const Graph& graph : model.graphs) {
    std::vector<int>& kinds = ends.emplace_back(graph.tensors.size());
    for (const int input : graph.inputs) kinds[input] |= kInput;
    for (const int output : graph.outputs) kinds[output] |= kOutput;
  }
  return ends;
}

Status CheckSignature(const Ends& ends, const SignatureDef& signature) {
  if (static_cast<size_t>(signature.subgraph) >= ends.size()) {
    return Invalid("subgraph {} does not exist", signature.subgraph);
  }
  const std::vector<int>& kinds = ends[signature.subgraph];
  for (const int kind : {kInput, kOutput}) {
    for (const NamedTensor& named : kind == kInput ? signature.inputs : signature.outputs) {
      if (static_cast<size_t>(named.tensor) >= kinds.size() || (kinds[named.tensor] & kind) == 0) {
        return Invalid("\"{}\" is tensor {}, which is no {} of its subgraph", named.name,
                       named.tensor, kind == kInput ? "input" : "output");
      }
    }
  }
  return Ok();
}

}  // namespace

Status Validate(Model& model) {
  if (model.graphs.empty()) return Invalid("the model has no subgraph");
  int index = 0;
  for (Graph& graph : model.graphs) {
    const Status status = GraphChecker(graph, !model.missing_file).Check(index);
    FLATRUN_TRY(index == 0 ? status : status.At("subgraph {}", index));
    ++index;
  }
  const Ends ends = EndsOf(model);
  for (SignatureDef& signature : model.signatures) {
    // Tools that edit a graph often leave its signatures as they were.
    if (CheckSignature(ends, signature).At("signature \"{}\"", signature.key).ok()) continue;
    signature = {.key = signature.key, .fault = Status::message()};
  }
  return CheckDescribedBytes(model);
}

}  // namespace flatrun
