#include "core/graph/reader.h"

#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "core/graph/validate.h"
#include "schema/model_generated.h"

namespace flatrun {
namespace {

constexpr uint32_t kSchemaVersion = 3;
constexpr size_t kLongestOperatorName = 1024;

std::string_view AsText(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

template <typename T>
uint32_t SizeOf(const flatbuffers::Vector<T>* list) {
  return list == nullptr ? 0 : list->size();
}

Result<Bytes> Slice(Bytes file, uint64_t offset, uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) {
    return Invalid("{} bytes at offset {} are past the end of a file of {} bytes; is it cut short?",
                   size, offset, file.size());
  }
  return file.subspan(offset, size);
}

Status Verify(Bytes file) {
  if (file.empty()) return Invalid("the file is empty");
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  if (file.size() < 8 || !schema::ModelBufferHasIdentifier(start)) {
    // What a server sends in place of a file that it does not have.
    const std::string_view text(reinterpret_cast<const char*>(start), file.size());
    const size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (first < text.size() && text[first] == '<') {
      return Invalid("not a .tflite file, but an HTML or XML page; is the address right?");
    }
    return Invalid("not a .tflite file: bytes 4 to 7 are not \"TFL3\"");
  }
  flatbuffers::Verifier::Options options;
  options.max_tables = kMaxGraphItems;
  // Weights may follow the flatbuffer and take the file past what one can address.
  const size_t size = std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(start, size, options);
  if (!schema::VerifyModelBuffer(verifier)) {
    return Invalid("the .tflite file is damaged or cut short ({} bytes)", file.size());
  }
  return Ok();
}

class Reader {
 public:
  Reader(const ModelFiles& files, Model& model)
      : files_(files), root_(*schema::GetModel(files.flatbuffer.data())), model_(model) {}

  Status Read() {
    if (root_.version() != kSchemaVersion) {
      return Invalid("the file's schema version is {}, not {}", root_.version(), kSchemaVersion);
    }
    const uint32_t graphs = SizeOf(root_.subgraphs());
    if (graphs > kMaxSubgraphs) return OverLimit("more than {} subgraphs", kMaxSubgraphs);
    model_.graphs.resize(graphs);
    for (uint32_t i = 0; i < graphs; ++i) {
      const Status status = ReadGraph(*root_.subgraphs()->Get(i), model_.graphs[i]);
      FLATRUN_TRY(i == 0 ? status : status.At("subgraph {}", i));
    }
    for (uint32_t i = 0; i < SizeOf(root_.signature_defs()); ++i) {
      const schema::SignatureDef& signature = *root_.signature_defs()->Get(i);
      model_.signatures.push_back({AsText(signature.signature_key()),
                                   static_cast<int>(signature.subgraph_index()),
                                   ReadNames(signature.inputs()), ReadNames(signature.outputs())});
    }
    for (uint32_t i = 0; i < SizeOf(root_.metadata()); ++i) {
      const schema::Metadata& entry = *root_.metadata()->Get(i);
      // A model runs without its metadata, so an entry that points nowhere is only left out.
      const Result<Bytes> bytes = BufferBytes(entry.buffer());
      if (bytes.status.ok()) model_.metadata.push_back({AsText(entry.name()), bytes.value});
    }
    return Ok();
  }

 private:
  Status CountItems(uint64_t count) {
    items_ += count;
    if (items_ <= kMaxGraphItems) return Ok();
    return OverLimit("the model has more than {} tensors, nodes and operands", kMaxGraphItems);
  }

  Status ReadIndices(const flatbuffers::Vector<int32_t>* list, std::vector<int>& indices) {
    FLATRUN_TRY(CountItems(SizeOf(list)));
    const Dims values = AsSpan(list);
    indices.assign(values.begin(), values.end());
    return Ok();
  }

  static std::vector<NamedTensor> ReadNames(
      const flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>* list) {
    std::vector<NamedTensor> names(SizeOf(list));
    for (uint32_t i = 0; i < names.size(); ++i) {
      names[i] = {AsText(list->Get(i)->name()), static_cast<int>(list->Get(i)->tensor_index())};
    }
    return names;
  }

  Status ReadGraph(const schema::SubGraph& source, Graph& graph) {
    graph.name = AsText(source.name());
    FLATRUN_TRY(CountItems(uint64_t{SizeOf(source.tensors())} + SizeOf(source.operators())));
    graph.tensors.resize(SizeOf(source.tensors()));
    graph.nodes.resize(SizeOf(source.operators()));
    for (uint32_t i = 0; i < graph.tensors.size(); ++i) {
      TensorInfo& tensor = graph.tensors[i];
      FLATRUN_TRY(
          ReadTensor(*source.tensors()->Get(i), tensor).At("tensor {} \"{}\"", i, tensor.name));
    }
    for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
      FLATRUN_TRY(ReadNode(*source.operators()->Get(i), graph.nodes[i]).At("node {}", i));
    }
    FLATRUN_TRY(ReadIndices(source.inputs(), graph.inputs));
    return ReadIndices(source.outputs(), graph.outputs);
  }

  Status ReadNode(const schema::Operator& source, Node& node) {
    if (source.opcode_index() >= SizeOf(root_.operator_codes())) {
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
    } else if (source.builtin_options_2() != nullptr) {
      node.options.tag = Options::kSecondUnion + source.builtin_options_2_type();
      node.options.table = source.builtin_options_2();
    }
    node.custom_options = std::as_bytes(AsSpan(source.custom_options()));
    if (node.custom_options.empty() && source.large_custom_options_offset() > 1) {
      FLATRUN_TRY_ASSIGN(node.custom_options,
                         Slice(files_.flatbuffer, source.large_custom_options_offset(),
                               source.large_custom_options_size()));
    }
    FLATRUN_TRY(ReadIndices(source.inputs(), node.inputs));
    FLATRUN_TRY(ReadIndices(source.intermediates(), node.intermediates));
    return ReadIndices(source.outputs(), node.outputs);
  }

  Status ReadTensor(const schema::Tensor& source, TensorInfo& tensor) {
    tensor.name = AsText(source.name());
    const int type = source.type();
    if (type < 0 || type >= kTypeCount) return Unsupported("element type {} is unknown", type);
    tensor.type = static_cast<Type>(type);
    if (SizeOf(source.shape()) > kMaxRank) {
      return OverLimit("its rank is {}; the most is {}", SizeOf(source.shape()), kMaxRank);
    }
    const Dims shape = AsSpan(source.shape()), signature = AsSpan(source.shape_signature());
    for (size_t i = 0; i < shape.size(); ++i) {
      const bool dynamic = shape[i] == -1 || (i < signature.size() && signature[i] < 0);
      tensor.dynamic_axes |= (dynamic ? 1U : 0U) << i;
      tensor.shape.Append(shape[i] == -1 ? 1 : shape[i]);
    }
    tensor.unknown_rank = shape.empty() && !source.has_rank();
    tensor.is_variable = source.is_variable();
    if (source.quantization() != nullptr && !kFloatTypes.Has(tensor.type)) {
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
    // Any number of tensors may share a buffer, so the bytes that get copied or checked count too.
    if (must_copy || tensor.type == Type::kString) {
      FLATRUN_TRY(CountItems(tensor.data.size() / 1024));
    }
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
    if (const auto* blocks = source.details_as_BlockwiseQuantization()) {
      ReadScaleTensors(*blocks, quantization);
    } else if (const auto* grid = source.details_as_MultiAxisQuantization()) {
      ReadScaleTensors(*grid, quantization);
      quantization.axes = AsSpan(grid->quantized_dimensions());
    } else if (SizeOf(source.scale()) > 0) {
      quantization.scales = AsSpan(source.scale());
      // Some converters give a depthwise bias the axis of its weights.
      quantization.axis = tensor.shape.rank() == 1 ? 0 : source.quantized_dimension();
      const size_t count = SizeOf(source.zero_point());
      // Validation reads every scale, so they count too, but for far less than a tensor.
      FLATRUN_TRY(CountItems((quantization.scales.size() + count) / 64));
      if (count == 0) return Ok();
      Bytes bytes(reinterpret_cast<const std::byte*>(source.zero_point()->Data()), count * 8);
      if (!IsAligned(bytes, 8)) {
        FLATRUN_TRY_ASSIGN(bytes, model_.KeepCopy(bytes));
      }
      quantization.zero_points = {reinterpret_cast<const int64_t*>(bytes.data()), count};
    }
    return Ok();
  }

  template <typename Details>
  static void ReadScaleTensors(const Details& details, Quantization& quantization) {
    quantization.scales_tensor = details.scales();
    quantization.zero_points_tensor = details.zero_points();
    quantization.block_size = details.block_size();
  }

  Result<Bytes> BufferBytes(uint32_t index) const {
    if (index == 0) return Bytes();
    if (index >= SizeOf(root_.buffers())) return Invalid("buffer {} does not exist", index);
    const schema::Buffer& buffer = *root_.buffers()->Get(index);
    if (SizeOf(buffer.data()) > 0 || buffer.offset() <= 1) {
      return std::as_bytes(AsSpan(buffer.data()));
    }
    return Slice(files_.flatbuffer, buffer.offset(), buffer.size());
  }

  Result<Bytes> ExternalBytes(uint32_t id, Bytes& file) {
    // Buffers are usually in the order of their tensors, so each search starts at the last hit.
    const uint32_t count = SizeOf(root_.external_buffers());
    for (uint32_t i = 0; i < count; ++i, last_external_ = (last_external_ + 1) % count) {
      if (i % 64 == 63) FLATRUN_TRY(CountItems(1));
      const schema::ExternalBuffer& buffer = *root_.external_buffers()->Get(last_external_);
      if (buffer.id() != id) continue;
      if (buffer.group() >= SizeOf(root_.external_buffer_groups())) break;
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
  uint64_t items_ = 0;
  uint32_t last_external_ = 0;
};

}  // namespace

Status ReadModel(const ModelFiles& files, Model& model) {
  ModelFiles aligned = files;
  if (reinterpret_cast<uintptr_t>(files.flatbuffer.data()) % 8 != 0) {
    FLATRUN_TRY_ASSIGN(aligned.flatbuffer, model.KeepCopy(files.flatbuffer));
  }
  FLATRUN_TRY(Verify(aligned.flatbuffer));
  FLATRUN_TRY(Reader(aligned, model).Read());
  return Validate(model);
}

}  // namespace flatrun
