#include "tests/support/seeds.h"

#include <cstdlib>
#include <fstream>
#include <utility>

#include "core/base/format.h"
#include "flatbuffers/hash.h"

namespace flatrun::test {
namespace {

constexpr size_t kMostInputBytes = 1008;     // Whole elements of any type, and no power of two.
constexpr size_t kMostSeedBytes = 36 << 10;  // Enough weights for them to be kept as float16.

}  // namespace

void SaveSeed(const ModelBuilder& model) {
  static const char* folder = std::getenv("FLATRUN_SEEDS");
  if (folder == nullptr) return;
  ModelBuilder seed = model;
  for (GraphBuilder& graph : seed.graphs) {
    for (const size_t input : graph.inputs) {
      if (input >= graph.tensors.size()) return;
      Literal& tensor = graph.tensors[input];
      if (tensor.role == Literal::Role::kPlain) tensor.role = Literal::Role::kConstant;
      tensor.bytes.resize(std::min(tensor.bytes.size(), kMostInputBytes));
    }
  }
  const ModelFile file = seed.Write();
  if (file.size() > kMostSeedBytes) return;
  SaveFile(std::string(folder) + Format("/{}.tflite", Fingerprint(file)), file);
}

void SaveFile(const std::string& path, const ModelFile& file) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(file.data()), file.size());
}

uint32_t Fingerprint(Bytes file) {
  using Fnv = flatbuffers::FnvTraits<uint32_t>;
  uint32_t hash = Fnv::kOffsetBasis;
  for (const std::byte byte : file) hash = (hash ^ static_cast<uint8_t>(byte)) * Fnv::kFnvPrime;
  return hash;
}

}  // namespace flatrun::test
