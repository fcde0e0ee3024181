#include "tests/support/model_builder.h"

#include <algorithm>

#include "core/graph/graph.h"
#include "schema/model_generated.h"
#include "tests/support/options_writer.h"
#include "tests/support/seeds.h"

namespace flatrun::test {
namespace {

using flatbuffers::Offset;

class Writer {
 public:
  ModelFile Write(const ModelBuilder& model) {
    buffers_.push_back(schema::CreateBuffer(out_));
    std::vector<Offset<schema::SubGraph>> graphs;
    for (const GraphBuilder& graph : model.graphs) graphs.push_back(WriteGraph(graph));
    std::vector<Offset<schema::SignatureDef>> signatures;
    for (const SignatureSpec& signature : model.signatures) {
      const auto inputs = WriteNames(signature.inputs), outputs = WriteNames(signature.outputs);
      signatures.push_back(schema::CreateSignatureDefDirect(
          out_, &inputs, &outputs, signature.key.c_str(), signature.subgraph));
    }
    schema::FinishModelBuffer(
        out_, schema::CreateModelDirect(out_, 3, &codes_, &graphs, nullptr, &buffers_, nullptr,
                                        nullptr, &signatures));
    const auto* first = reinterpret_cast<const std::byte*>(out_.GetBufferPointer());
    return {first, first + out_.GetSize()};
  }

 private:
  std::vector<Offset<schema::TensorMap>> WriteNames(const SignatureSpec::NamedTensors& names) {
    std::vector<Offset<schema::TensorMap>> maps;
    for (const auto& [name, tensor] : names) {
      maps.push_back(schema::CreateTensorMapDirect(out_, name.c_str(), tensor));
    }
    return maps;
  }

  Offset<schema::SubGraph> WriteGraph(const GraphBuilder& graph) {
    std::vector<Offset<schema::Tensor>> tensors;
    for (const Literal& tensor : graph.tensors) {
      tensors.push_back(WriteTensor(tensor, static_cast<int>(tensors.size())));
    }
    std::vector<Offset<schema::Operator>> nodes;
    for (const NodeSpec& node : graph.nodes) nodes.push_back(WriteNode(node));
    return schema::CreateSubGraphDirect(out_, &tensors, &graph.inputs, &graph.outputs, &nodes);
  }

  Offset<schema::Operator> WriteNode(const NodeSpec& node) {
    const auto code = static_cast<schema::BuiltinOperator>(OperatorCodeOf(node.op));
    const char* custom_name = code == schema::BuiltinOperator_CUSTOM ? node.op.c_str() : nullptr;
    codes_.push_back(
        schema::CreateOperatorCodeDirect(out_, std::min<int>(code, 127), custom_name, 1, code));
    const WrittenOptions options = WriteOptions(out_, node.options);
    return schema::CreateOperatorDirect(
        out_, codes_.size() - 1, &node.inputs, &node.outputs,
        static_cast<schema::BuiltinOptions>(options.first_tag), options.first, &node.options.custom,
        schema::CustomOptionsFormat_FLEXBUFFERS, nullptr, &node.intermediates, 0, 0,
        static_cast<schema::BuiltinOptions2>(options.second_tag), options.second);
  }

  Offset<schema::Tensor> WriteTensor(const Literal& tensor, int index) {
    const std::string name = tensor.name.empty() ? Format("t{}", index) : tensor.name;
    const uint32_t buffer = tensor.role == Literal::Role::kConstant ? WriteBuffer(tensor) : 0;
    const auto quantization = WriteQuantization(tensor, index);
    return schema::CreateTensorDirect(
        out_, &tensor.dims, static_cast<schema::TensorType>(tensor.type), buffer, name.c_str(),
        quantization, tensor.role == Literal::Role::kVariable, WriteSparsity(tensor),
        &tensor.shape_signature, true);
  }

  uint32_t WriteBuffer(const Literal& tensor) {
    out_.ForceVectorAlignment(tensor.bytes.size(), 1, 16);
    const auto* data = reinterpret_cast<const uint8_t*>(tensor.bytes.data());
    buffers_.push_back(schema::CreateBuffer(out_, out_.CreateVector(data, tensor.bytes.size())));
    return buffers_.size() - 1;
  }

  Offset<schema::QuantizationParameters> WriteQuantization(const Literal& tensor, int index) {
    auto kind = schema::QuantizationDetails_NONE;
    Offset<void> details;
    // AddTensor puts them just before the tensor.
    const int scales = index - static_cast<int>(tensor.scale_tensors.size());
    const int zero_points = tensor.scale_tensors.size() > 1 ? scales + 1 : kAbsent;
    if (!tensor.block_axes.empty()) {
      kind = schema::QuantizationDetails_MultiAxisQuantization;
      details = schema::CreateMultiAxisQuantizationDirect(out_, scales, zero_points,
                                                          tensor.block_size, &tensor.block_axes)
                    .Union();
    } else if (!tensor.scale_tensors.empty()) {
      kind = schema::QuantizationDetails_BlockwiseQuantization;
      details = schema::CreateBlockwiseQuantizationDirect(out_, scales, zero_points,
                                                          tensor.block_size, &tensor.block_shape)
                    .Union();
    } else if (tensor.scales.empty()) {
      return {};
    }
    return schema::CreateQuantizationParametersDirect(
        out_, nullptr, nullptr, &tensor.scales, &tensor.zero_points, kind, details, tensor.axis);
  }

  Offset<schema::SparsityParameters> WriteSparsity(const Literal& tensor) {
    if (tensor.sparse_levels.empty()) return {};
    constexpr auto kInt32 = schema::SparseIndexVector_Int32Vector;
    std::vector<Offset<schema::DimensionMetadata>> levels;
    for (const SparseLevel& level : tensor.sparse_levels) {
      const auto segments = schema::CreateInt32VectorDirect(out_, &level.segments).Union();
      const auto indices = schema::CreateInt32VectorDirect(out_, &level.indices).Union();
      const auto format =
          level.segments.empty() ? schema::DimensionType_DENSE : schema::DimensionType_SPARSE_CSR;
      levels.push_back(schema::CreateDimensionMetadata(out_, format, level.dense_size, kInt32,
                                                       segments, kInt32, indices));
    }
    return schema::CreateSparsityParametersDirect(out_, &tensor.traversal_order, &tensor.block_map,
                                                  &levels);
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::vector<Offset<schema::OperatorCode>> codes_;
};

}  // namespace

int GraphBuilder::AddTensor(Literal tensor) {
  if (tensor.role == Literal::Role::kAbsent) return kAbsent;
  for (const Literal& part : tensor.scale_tensors) tensors.push_back(part.Constant());
  tensors.push_back(std::move(tensor));
  return static_cast<int>(tensors.size()) - 1;
}

int GraphBuilder::AddInput(Literal tensor) {
  return inputs.emplace_back(AddTensor(std::move(tensor)));
}

int GraphBuilder::Apply(std::string op, OpOptions options, Ints operands, Literal output) {
  const int result = AddTensor(std::move(output));
  nodes.push_back({std::move(op), std::move(options), std::move(operands), {result}});
  return result;
}

ModelFile ModelBuilder::Write() const { return Writer().Write(*this); }

ModelFile ModelBuilder::Finish() const {
  SaveSeed(*this);
  return Write();
}

}  // namespace flatrun::test
