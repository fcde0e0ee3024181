#include "tests/fuzz/unpack.h"

#include "core/graph/model.h"
#include "core/graph/options.h"
#include "core/graph/reader.h"
#include "schema/model_generated.h"
#include "tests/support/reflection.h"

namespace flatrun::test {
namespace {

template <typename T>
std::vector<T> ListOf(const flatbuffers::Vector<T>* list) {
  return list == nullptr ? std::vector<T>() : std::vector<T>(list->begin(), list->end());
}

Ints IndicesOf(schema::SparseIndexVector type, const void* table) {
  if (type != schema::SparseIndexVector_Int32Vector || table == nullptr) return {};
  return ListOf(static_cast<const schema::Int32Vector*>(table)->values());
}

void UnpackSparsity(const schema::SparsityParameters& sparsity, Literal& tensor) {
  tensor.traversal_order = ListOf(sparsity.traversal_order());
  tensor.block_map = ListOf(sparsity.block_map());
  if (sparsity.dim_metadata() == nullptr) return;
  for (const schema::DimensionMetadata* level : *sparsity.dim_metadata()) {
    tensor.sparse_levels.push_back(
        {level->dense_size(), IndicesOf(level->array_segments_type(), level->array_segments()),
         IndicesOf(level->array_indices_type(), level->array_indices())});
  }
}

Literal UnpackTensor(const TensorInfo& info, const schema::Tensor& source, Bytes data) {
  const Quantization& quantization = info.quantization;
  Literal tensor{info.type, ListOf(source.shape()), {data.begin(), data.end()}};
  if (!data.empty() || info.is_constant) tensor.role = Literal::Role::kConstant;
  if (info.is_variable) tensor.role = Literal::Role::kVariable;
  tensor.shape_signature = ListOf(source.shape_signature());
  tensor.scales.assign(quantization.scales.begin(), quantization.scales.end());
  tensor.zero_points.assign(quantization.zero_points.begin(), quantization.zero_points.end());
  tensor.axis = quantization.axis;
  // Only their number is written: they are the tensors just before this one.
  if (quantization.in_tensors()) {
    tensor.scale_tensors.resize(quantization.zero_points_tensor == kAbsent ? 1 : 2);
  }
  tensor.block_size = quantization.block_size;
  tensor.block_shape.assign(quantization.block_shape.begin(), quantization.block_shape.end());
  tensor.block_axes.assign(quantization.axes.begin(), quantization.axes.end());
  if (info.sparsity != nullptr) UnpackSparsity(*info.sparsity, tensor);
  return tensor;
}

FieldValue UnpackField(const flatbuffers::Table& table, const reflection::Field& field) {
  const reflection::Type& type = *field.type();
  if (type.base_type() == reflection::String) {
    return table.GetPointer<const flatbuffers::String*>(field.offset())->str();
  }
  if (type.base_type() == reflection::Vector) {
    return WithScalarType(type.element(), [&]<typename T>(T) -> FieldValue {
      return ListOf(table.GetPointer<const flatbuffers::Vector<T>*>(field.offset()));
    });
  }
  return WithScalarType(type.base_type(), [&]<typename T>(T) -> FieldValue {
    return table.GetField<T>(field.offset(), 0);
  });
}

OpOptions UnpackOptions(const Node& node) {
  const auto* custom = reinterpret_cast<const uint8_t*>(node.custom_options.data());
  OpOptions options = CustomBytes({custom, custom + node.custom_options.size()});
  const int second = node.options.tag - Options::kSecondUnion;
  const char* name =
      second < 0 ? EnumNameBuiltinOptions(static_cast<schema::BuiltinOptions>(node.options.tag))
                 : EnumNameBuiltinOptions2(static_cast<schema::BuiltinOptions2>(second));
  const reflection::Object* layout = TableNamed(name);
  if (layout == nullptr) return options;
  options.table = name;
  const auto& table = *static_cast<const flatbuffers::Table*>(node.options.table);
  for (const reflection::Field* field : *layout->fields()) {
    if (field->deprecated() || !table.CheckField(field->offset())) continue;
    options.fields.push_back({field->name()->str(), UnpackField(table, *field)});
  }
  return options;
}

}  // namespace

Bytes StoredValues(Bytes file, int subgraph, int tensor) {
  const schema::Model& root = *schema::GetModel(file.data());
  const uint32_t buffer = root.subgraphs()->Get(subgraph)->tensors()->Get(tensor)->buffer();
  return buffer == 0 ? Bytes() : std::as_bytes(AsSpan(root.buffers()->Get(buffer)->data()));
}

std::optional<ModelBuilder> Unpack(Bytes file) {
  Model model;
  if (!ReadModel({file}, model).ok()) return std::nullopt;
  ModelBuilder builder;
  for (int index = 0; index < std::ssize(model.graphs); ++index) {
    const Graph& source = model.graphs[index];
    const auto* tensors = schema::GetModel(file.data())->subgraphs()->Get(index)->tensors();
    GraphBuilder& graph = builder.AddGraph();
    for (int i = 0; i < std::ssize(source.tensors); ++i) {
      graph.tensors.push_back(
          UnpackTensor(source.tensors[i], *tensors->Get(i), StoredValues(file, index, i)));
    }
    for (const Node& node : source.nodes) {
      graph.nodes.push_back(
          {node.OpName(), UnpackOptions(node), node.inputs, node.outputs, node.intermediates});
    }
    graph.inputs = source.inputs;
    graph.outputs = source.outputs;
  }
  return builder;
}

}  // namespace flatrun::test
