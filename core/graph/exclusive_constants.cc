#include "core/graph/exclusive_constants.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "core/graph/options.h"

namespace flatrun {
namespace {

class Finder {
 public:
  Finder(const Model& model, Bytes file, size_t least_bytes)
      : model_(model), file_(file), least_bytes_(least_bytes) {}

  std::vector<Bytes> Find() {
    for (const Graph& graph : model_.graphs) {
      for (const TensorInfo& tensor : graph.tensors) {
        if (!IsCandidate(tensor)) continue;
        const size_t size = sizes_.emplace(tensor.data.data(), tensor.data.size()).first->second;
        is_tangled_ |= size != tensor.data.size();
      }
    }
    for (auto next = sizes_.begin(); next != sizes_.end();) {
      const std::byte* end = next->first + next->second;
      ++next;
      is_tangled_ |= next != sizes_.end() && next->first < end;
    }
    for (const Graph& graph : model_.graphs) CheckGraph(graph);
    for (const SignatureDef& signature : model_.signatures) {
      Check(signature.key);
      for (const NamedTensor& named : signature.inputs) Check(named.name);
      for (const NamedTensor& named : signature.outputs) Check(named.name);
    }
    for (const NamedBytes& entry : model_.metadata) {
      Check(entry.name);
      Check(entry.bytes);
    }
    if (is_tangled_ || model_.missing_file) return {};

    // Kernels read scales without asking for them.
    for (const Graph& graph : model_.graphs) {
      for (const TensorInfo& tensor : graph.tensors) {
        for (const int index :
             {tensor.quantization.scales_tensor, tensor.quantization.zero_points_tensor}) {
          if (index != kAbsent) sizes_.erase(graph.tensors[index].data.data());
        }
      }
    }
    std::vector<Bytes> constants;
    for (const auto& [first, size] : sizes_) constants.emplace_back(first, size);
    return constants;
  }

 private:
  bool IsCandidate(const TensorInfo& tensor) const {
    return tensor.data.size() >= least_bytes_ && BitsOf(tensor.type) > 0;
  }

  void CheckGraph(const Graph& graph) {
    Check(graph.name);
    for (const TensorInfo& tensor : graph.tensors) {
      const Quantization& quantization = tensor.quantization;
      // Its tables are too many to follow.
      is_tangled_ |= tensor.sparsity != nullptr;
      if (!IsCandidate(tensor)) Check(tensor.data);
      Check(tensor.name);
      Check(quantization.scales);
      Check(quantization.zero_points);
      Check(quantization.block_shape);
      Check(quantization.axes);
    }
    for (const Node& node : graph.nodes) {
      Check(node.custom_name);
      Check(node.custom_options);
      if (node.options.table != nullptr && !is_tangled_) CheckOptions(node.options);
    }
  }

  // How many bytes there are from `at` to the next candidate.
  size_t RoomAt(const std::byte* at) const {
    const auto next = sizes_.upper_bound(at);
    if (next != sizes_.begin() && at < std::prev(next)->first + std::prev(next)->second) return 0;
    return next == sizes_.end() ? SIZE_MAX : next->first - at;
  }

  template <typename Range>
  void Check(const Range& range) {
    const Bytes bytes = std::as_bytes(std::span(range));
    is_tangled_ |= RoomAt(bytes.data()) < bytes.size();
  }

  // A table's lists come after it, but its vtable may be anywhere. If a copy of the vtable and of
  // the bytes before the next candidate passes the verifier, the table reads nothing else.
  void CheckOptions(const Options& options) {
    constexpr size_t kVtableRoom = 64;
    alignas(8) std::array<uint8_t, 4096> copy;
    const auto* table = static_cast<const std::byte*>(options.table);
    const uint8_t* vtable = static_cast<const flatbuffers::Table*>(options.table)->GetVTable();
    const size_t vtable_size = flatbuffers::ReadScalar<flatbuffers::voffset_t>(vtable);
    const size_t size = std::min({RoomAt(table), copy.size() - kVtableRoom,
                                  static_cast<size_t>(file_.data() + file_.size() - table)});
    Check(std::span(vtable, std::max(vtable_size, sizeof(flatbuffers::voffset_t))));
    if (vtable_size < sizeof(flatbuffers::voffset_t) || vtable_size > kVtableRoom ||
        size < sizeof(flatbuffers::soffset_t)) {
      is_tangled_ = true;
      return;
    }
    std::memcpy(copy.data(), vtable, vtable_size);
    uint8_t* const moved = copy.data() + kVtableRoom;
    std::memcpy(moved, table, size);
    flatbuffers::WriteScalar<flatbuffers::soffset_t>(moved, kVtableRoom);
    flatbuffers::Verifier verifier(copy.data(), kVtableRoom + size, {.check_alignment = false});
    const int second = options.tag - Options::kSecondUnion;
    is_tangled_ |=
        second < 0
            ? !VerifyBuiltinOptions(verifier, moved,
                                    static_cast<schema::BuiltinOptions>(options.tag))
            : !VerifyBuiltinOptions2(verifier, moved, static_cast<schema::BuiltinOptions2>(second));
  }

  const Model& model_;
  Bytes file_;
  size_t least_bytes_;
  std::map<const std::byte*, size_t> sizes_;  // Of the candidates, by their first byte.
  bool is_tangled_ = false;
};

}  // namespace

std::vector<Bytes> FindExclusiveConstants(const Model& model, Bytes file, size_t least_bytes) {
  return Finder(model, file, least_bytes).Find();
}

}  // namespace flatrun
