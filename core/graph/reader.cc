#include "core/graph/reader.h"

#include <algorithm>

#include "core/base/headroom.h"
#include "core/graph/option_types.h"
#include "core/graph/options.h"
#include "core/graph/validate.h"
#include "core/graph/verify.h"
#include "schema/model_generated.h"

namespace flatrun {
namespace {

constexpr size_t kLongestOperatorName = 1024;

using flatbuffers::VectorLength;

std::string_view AsText(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

Result<Bytes> Slice(Bytes file, uint64_t offset, uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) {
    return Invalid("{} bytes at offset {} are past the end of a file of {} bytes; is it cut short?",
                   size, offset, file.size());
  }
  return file.subspan(offset, size);
}

class Reader {
 public:
  Reader(const ModelFiles& files, Model& model)
      : files_(files), root_(*schema::GetModel(files.flatbuffer.data())), model_(model) {
    most_work_bytes_ += uint64_t{8} * files.flatbuffer.size();
    for (const NamedBytes& file : files.external)
      most_work_bytes_ += uint64_t{8} * file.bytes.size();
  }

  Status Read() {
    const uint32_t graphs = VectorLength(root_.subgraphs());
    model_.graphs.resize(graphs);
    for (uint32_t i = 0; i < graphs; ++i) {
      const Status status = ReadGraph(*root_.subgraphs()->Get(i), model_.graphs[i]);
      FLATRUN_TRY(i == 0 ? status : status.At("subgraph {}", i));
    }
    for (uint32_t i = 0; i < VectorLength(root_.signature_defs()); ++i) {
      const schema::SignatureDef& signature = *root_.signature_defs()->Get(i);
      model_.signatures.push_back({AsText(signature.signature_key()),
                                   static_cast<int>(signature.subgraph_index()),
                                   ReadNames(signature.inputs()), ReadNames(signature.outputs())});
    }
    for (uint32_t i = 0; i < VectorLength(root_.metadata()); ++i) {
      const schema::Metadata& entry = *root_.metadata()->Get(i);
      // A model runs without its metadata, so an entry that points nowhere is only left out.
      const Result<Bytes> bytes = BufferBytes(entry.buffer());
      if (bytes.status.ok()) model_.metadata.push_back({AsText(entry.name()), bytes.value});
    }
    return Ok();
  }

 private:
  // Any number of tensors may share a buffer or a list, which is copied or checked for each.
  Status CountWork(uint64_t bytes) {
    work_bytes_ += bytes;
    if (work_bytes_ <= most_work_bytes_) return Ok();
    return OverLimit("the model's tensors share data that takes more than {} bytes to check",
                     most_work_bytes_);
  }

  static std::vector<int> ReadIndices(const flatbuffers::Vector<int32_t>* list) {
    const Dims values = AsSpan(list);
    return {values.begin(), values.end()};
  }

  static std::vector<NamedTensor> ReadNames(
      const flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>* list) {
    std::vector<NamedTensor> names(VectorLength(list));
    for (uint32_t i = 0; i < names.size(); ++i) {
      names[i] = {AsText(list->Get(i)->name()), static_cast<int>(list->Get(i)->tensor_index())};
    }
    return names;
  }

  Status ReadGraph(const schema::SubGraph& source, Graph& graph) {
    graph.name = AsText(source.name());
    graph.tensors.resize(VectorLength(source.tensors()));
    graph.nodes.resize(VectorLength(source.operators()));
    for (uint32_t i = 0; i < graph.tensors.size(); ++i) {
      TensorInfo& tensor = graph.tensors[i];
      FLATRUN_TRY(
          ReadTensor(*source.tensors()->Get(i), tensor).At("tensor {} \"{}\"", i, tensor.name));
    }
    for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
      FLATRUN_TRY(ReadNode(*source.operators()->Get(i), graph.nodes[i]).At("node {}", i));
    }
    graph.inputs = ReadIndices(source.inputs());
    graph.outputs = ReadIndices(source.outputs());
    return Ok();
  }

  Status ReadNode(const schema::Operator& source, Node& node) {
    if (source.opcode_index() >= VectorLength(root_.operator_codes())) {
      return Invalid("operator code {} does not exist", source.opcode_index());
    }
    const schema::OperatorCode& code = *root_.operator_codes()->Get(source.opcode_index());
    node.op = std::max<int>(code.deprecated_builtin_code(), code.builtin_code());
    node.version = code.version();
    node.custom_name = AsText(code.custom_code());
    if (node.custom_name.size() > kLongestOperatorName) {
      return OverLimit("its operator's name is longer than {} bytes", kLongestOperatorName);
    }
    if (source.builtin_options() != nullptr && source.builtin_options_type() != 0) {
      node.options.tag = source.builtin_options_type();
      node.options.table = source.builtin_options();
    } else if (source.builtin_options_2() != nullptr && source.builtin_options_2_type() != 0) {
      node.options.tag = Options::kSecondUnion + source.builtin_options_2_type();
      node.options.table = source.builtin_options_2();
    }
    FLATRUN_TRY(CheckOptionsType(node));
    node.custom_options = std::as_bytes(AsSpan(source.custom_options()));
    if (node.custom_options.empty() && source.large_custom_options_offset() > 1) {
      FLATRUN_TRY_ASSIGN(node.custom_options,
                         Slice(files_.flatbuffer, source.large_custom_options_offset(),
                               source.large_custom_options_size()));
    }
    node.inputs = ReadIndices(source.inputs());
    node.intermediates = ReadIndices(source.intermediates());
    node.outputs = ReadIndices(source.outputs());
    return Ok();
  }

  Status ReadTensor(const schema::Tensor& source, TensorInfo& tensor) {
    tensor.name = AsText(source.name());
    const int type = source.type();
    if (type < 0 || type >= kTypeCount) return Unsupported("element type {} is unknown", type);
    tensor.type = static_cast<Type>(type);
    if (VectorLength(source.shape()) > kMaxRank) {
      return OverLimit("its rank is {}; the most is {}", VectorLength(source.shape()), kMaxRank);
    }
    const Dims shape = AsSpan(source.shape()), signature = AsSpan(source.shape_signature());
    for (size_t i = 0; i < shape.size(); ++i) {
      const bool dynamic = shape[i] == -1 || (i < signature.size() && signature[i] < 0);
      tensor.dynamic_axes |= (dynamic ? 1U : 0U) << i;
      tensor.shape.Append(shape[i] == -1 ? 1 : shape[i]);
    }
    tensor.unknown_rank = shape.empty() && !source.has_rank();
    tensor.is_variable = source.is_variable();
    if (source.quantization() != nullptr) {
      FLATRUN_TRY(ReadQuantization(*source.quantization(), tensor));
    }
    return ReadData(source, tensor);
  }

  Status ReadData(const schema::Tensor& source, TensorInfo& tensor) {
    Bytes file = files_.flatbuffer;
    FLATRUN_TRY_ASSIGN(tensor.data, BufferBytes(source.buffer()));
    tensor.sparsity = source.sparsity();
    tensor.is_constant = !tensor.data.empty() || tensor.sparsity != nullptr;
    if (source.external_buffer() != 0) {
      if (!tensor.data.empty()) return Invalid("it has both inline and external data");
      tensor.is_constant = true;
      FLATRUN_TRY_ASSIGN(tensor.data, ExternalBytes(source.external_buffer(), file));
    }
    if (tensor.data.empty()) return Ok();
    const size_t after = file.data() + file.size() - (tensor.data.data() + tensor.data.size());
    const int alignment = tensor.type == Type::kString ? 4 : std::min(BitsOf(tensor.type) / 8, 8);
    const bool must_copy =
        !IsAligned(tensor.data, alignment) || (!files_.have_spare_bytes && after < kSpareBytes);
    if (must_copy || tensor.type == Type::kString) FLATRUN_TRY(CountWork(tensor.data.size()));
    if (must_copy) {
      FLATRUN_TRY_ASSIGN(tensor.data, model_.KeepCopy(tensor.data));
    }
    return Ok();
  }

  static bool IsAligned(Bytes bytes, int alignment) {
    return reinterpret_cast<uintptr_t>(bytes.data()) % std::max(alignment, 1) == 0;
  }

  Status ReadQuantization(const schema::QuantizationParameters& source, TensorInfo& tensor) {
    Quantization& quantization = tensor.quantization;
    if (source.details_type() > schema::QuantizationDetails_MAX) {
      return Unsupported("its kind of quantization, {}, is unknown", source.details_type());
    }
    if (source.details_type() == schema::QuantizationDetails_CustomQuantization) {
      return Unsupported("it has a CustomQuantization, whose meaning the file does not give");
    }
    if (kFloatTypes.Has(tensor.type)) return Ok();
    if (const auto* blocks = source.details_as_BlockwiseQuantization()) {
      quantization.block_shape = AsSpan(blocks->block_shape());
      if (quantization.block_shape.size() > kMaxRank) {
        return OverLimit("its block_shape has more than {} values", kMaxRank);
      }
      return ReadScaleTensors(*blocks, quantization);
    }
    if (const auto* grid = source.details_as_MultiAxisQuantization()) {
      quantization.axes = AsSpan(grid->quantized_dimensions());
      if (quantization.axes.size() > kMaxRank)
        return Invalid("it is quantized along {}", quantization.axes);
      return ReadScaleTensors(*grid, quantization);
    }
    if (VectorLength(source.scale()) == 0) return Ok();
    quantization.scales = AsSpan(source.scale());
    // Some converters give a depthwise bias the axis of its weights.
    quantization.axis = tensor.shape.rank() == 1 ? 0 : source.quantized_dimension();
    const size_t count = VectorLength(source.zero_point());
    FLATRUN_TRY(CountWork(quantization.scales.size_bytes() + uint64_t{8} * count));
    if (count == 0) return Ok();
    Bytes bytes(reinterpret_cast<const std::byte*>(source.zero_point()->Data()), count * 8);
    if (!IsAligned(bytes, 8)) {
      FLATRUN_TRY_ASSIGN(bytes, model_.KeepCopy(bytes));
    }
    quantization.zero_points = {reinterpret_cast<const int64_t*>(bytes.data()), count};
    return Ok();
  }

  template <typename Details>
  static Status ReadScaleTensors(const Details& details, Quantization& quantization) {
    quantization.scales_tensor = details.scales();
    quantization.zero_points_tensor = details.zero_points();
    quantization.block_size = details.block_size();
    return quantization.in_tensors() ? Ok() : Invalid("its quantization names no scales");
  }

  Result<Bytes> BufferBytes(uint32_t index) const {
    if (index == 0) return Bytes();
    if (index >= VectorLength(root_.buffers())) return Invalid("buffer {} does not exist", index);
    const schema::Buffer& buffer = *root_.buffers()->Get(index);
    if (VectorLength(buffer.data()) > 0 || buffer.offset() <= 1) {
      return std::as_bytes(AsSpan(buffer.data()));
    }
    return Slice(files_.flatbuffer, buffer.offset(), buffer.size());
  }

  Result<Bytes> ExternalBytes(uint32_t id, Bytes& file) {
    // Buffers are usually in the order of their tensors, so each search starts at the last hit.
    const uint32_t count = VectorLength(root_.external_buffers());
    for (uint32_t i = 0; i < count; ++i, last_external_ = (last_external_ + 1) % count) {
      FLATRUN_TRY(CountWork(sizeof id));
      const schema::ExternalBuffer& buffer = *root_.external_buffers()->Get(last_external_);
      if (buffer.id() != id) continue;
      if (const auto packing = AsText(buffer.packing());
          !packing.empty() && packing != "unpacked") {
        return Unsupported("external buffer {} has the packing \"{}\", which flatrun cannot read",
                           id, packing);
      }
      if (buffer.group() >= VectorLength(root_.external_buffer_groups())) break;
      const auto name = AsText(root_.external_buffer_groups()->Get(buffer.group())->name());
      const auto supplied = std::ranges::find(files_.external, name, &NamedBytes::name);
      if (supplied == files_.external.end()) {
        model_.missing_file = name;
        return Bytes();
      }
      file = supplied->bytes;
      return Slice(file, buffer.offset(), buffer.length());
    }
    return Invalid("external buffer {} does not exist", id);
  }

  const ModelFiles& files_;
  const schema::Model& root_;
  Model& model_;
  uint64_t work_bytes_ = 0;
  uint64_t most_work_bytes_ = 256 << 20;
  uint32_t last_external_ = 0;
};

}  // namespace

Status ReadModel(const ModelFiles& files, Model& model) {
  ModelFiles aligned = files;
  if (reinterpret_cast<uintptr_t>(files.flatbuffer.data()) % 8 != 0) {
    FLATRUN_TRY_ASSIGN(aligned.flatbuffer, model.KeepCopy(files.flatbuffer));
  }
  FLATRUN_TRY_ASSIGN(const GraphSize size, VerifyFile(aligned.flatbuffer));
  FLATRUN_TRY(size.CheckCounts());
  FLATRUN_TRY(size.CheckCap(model));
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(size.bookkeeping_bytes()));
  FLATRUN_TRY(Reader(aligned, model).Read());
  return Validate(model);
}

}  // namespace flatrun
