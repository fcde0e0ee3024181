#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/allocator.h"
#include "core/graph/graph.h"
#include "core/graph/weight_store.h"

namespace flatrun {

struct NamedTensor {
  std::string_view name;
  int tensor = 0;
};

// A way into the model, with its own names for some tensors of one subgraph.
struct SignatureDef {
  std::string_view key;
  int subgraph = 0;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  // Why it cannot run, if it names a subgraph or a tensor that is not there. It then has no ends.
  std::string fault;
};

struct NamedBytes {
  std::string_view name;
  Bytes bytes;
};

// A model's graphs and the memory they point into. Once it has passed Validate it does not change,
// and any number of interpreters on any threads may share it.
class Model {
  // First, so that it outlives every buffer.
  mutable Allocator allocator_;

 public:
  explicit Model(uint64_t max_memory_bytes = UINT64_MAX) : allocator_(max_memory_bytes) {}

  // These keep bytes alive for as long as the model.
  Bytes Keep(Buffer buffer, size_t size);
  Result<Bytes> KeepCopy(Bytes bytes);

  Allocator& allocator() const { return allocator_; }
  WeightStore& weights() const { return weights_; }
  size_t kept_bytes() const;

  std::vector<Graph> graphs;
  std::vector<SignatureDef> signatures;
  std::vector<NamedBytes> metadata;
  // A file of weights that the model names and the host did not supply: it can be described, but
  // not run.
  std::optional<std::string_view> missing_file;

 private:
  std::vector<Buffer> kept_;
  mutable WeightStore weights_{allocator_};
};

}  // namespace flatrun
