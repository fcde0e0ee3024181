#include "core/graph/verify.h"

#include <algorithm>

#include "schema/model_generated.h"

namespace flatrun {
namespace {

constexpr uint32_t kSchemaVersion = 3;
// Enough for the most tensors and nodes, each with the tables that it usually has.
constexpr uint32_t kMostTables = 4 * (kMaxTensors + kMaxNodes);

Status CheckIdentifier(Bytes file) {
  if (file.empty()) return Invalid("the file is empty");
  if (file.size() >= 8 && schema::ModelBufferHasIdentifier(file.data())) return Ok();
  // What a server sends in place of a file that it does not have.
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  const size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (first < text.size() && text[first] == '<') {
    return Invalid("not a .tflite file, but an HTML or XML page; is the address right?");
  }
  return Invalid("not a .tflite file: bytes 4 to 7 are not \"TFL3\"");
}

template <typename... Lists>
uint64_t TotalLength(const Lists*... lists) {
  return (uint64_t{flatbuffers::VectorLength(lists)} + ...);
}

GraphSize DeclaredSize(const schema::Model& root) {
  GraphSize size = {.subgraphs = TotalLength(root.subgraphs()),
                    .nodes = TotalLength(root.signature_defs()),
                    .operands = TotalLength(root.metadata())};
  for (uint32_t i = 0; i < size.subgraphs; ++i) {
    const schema::SubGraph& graph = *root.subgraphs()->Get(i);
    size.tensors += TotalLength(graph.tensors());
    size.operands += TotalLength(graph.inputs(), graph.outputs());
    if (graph.operators() == nullptr) continue;
    for (const schema::Operator* node : *graph.operators()) {
      ++size.nodes;
      size.operands += TotalLength(node->inputs(), node->outputs(), node->intermediates());
    }
  }
  if (root.signature_defs() == nullptr) return size;
  for (const schema::SignatureDef* signature : *root.signature_defs()) {
    size.operands += TotalLength(signature->inputs(), signature->outputs());
  }
  return size;
}

}  // namespace

Result<GraphSize> VerifyFile(Bytes file) {
  FLATRUN_TRY(CheckIdentifier(file));
  flatbuffers::Verifier::Options options;
  options.max_tables = kMostTables;
  // Weights may follow the flatbuffer and take the file past what one can address.
  const size_t size = std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), size, options);
  if (!schema::VerifyModelBuffer(verifier)) {
    // Counting one more table fails only if that is what stopped the verifier.
    if (!verifier.VerifyComplexity()) return OverLimit("the file has over {} tables", kMostTables);
    return Invalid("the .tflite file is damaged or cut short ({} bytes)", file.size());
  }
  const schema::Model& root = *schema::GetModel(file.data());
  if (root.version() != kSchemaVersion) {
    return Invalid("the file's schema version is {}, not {}", root.version(), kSchemaVersion);
  }
  return DeclaredSize(root);
}

}  // namespace flatrun
