#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/status.h"
#include "core/runtime/profiler.h"

namespace flatrun {

class Subgraph;
class Tensor;

// A delegate's own name for memory of its own. See BufferHandles.
using BufferHandle = int;
constexpr BufferHandle kNoBuffer = -1;

// Nodes of one subgraph that run as one step. They have been prepared, so they are valid and all
// their shapes are known.
struct Subset {
  Subgraph* subgraph = nullptr;
  std::vector<int> nodes;    // In an order in which they can run.
  std::vector<int> inputs;   // Tensors that they read and do not write, constants left out.
  std::vector<int> outputs;  // Tensors that they write and someone else reads.
  int threads = 1;           // How many of the interpreter's pool it may use.
  // Where Compile fails because of some nodes, it lists them here. They alone go to the next
  // delegate, and the rest are compiled again.
  mutable std::vector<int> refused;
};

// A compiled subset, for the shapes that it was compiled with.
class DelegateKernel {
 public:
  virtual ~DelegateKernel() = default;

  // It gets this much of the arena during each run.
  virtual uint64_t scratch_bytes() const { return 0; }
  // Reads the subset's inputs and fills its outputs, which are dense, and may have moved since the
  // last run. It polls the interpreter's RunControl between layers. `profiler` may be null.
  // Returning Code::kPaused hands the work to the host, and Interpreter::Resume goes on after it.
  // kInvalid blames the input. Any other failure drops the delegate, and plain kernels take over.
  virtual Status Run(std::byte* scratch, Profiler* profiler) = 0;
};

// An accelerator. It is asked again whenever shapes change; what it makes of constants can outlive
// that in the model's WeightStore.
class Delegate {
 public:
  virtual ~Delegate() = default;

  virtual const char* name() const = 0;
  // Null if it takes the node, and else why not.
  virtual const char* Decline(Subgraph& subgraph, int node) = 0;
  // The same for nodes that it took one by one, now that it can weigh them together.
  virtual const char* DeclineSubset(const Subset& /*subset*/) { return nullptr; }
  // If this fails, the nodes run as they would without the delegate.
  virtual Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& subset) = 0;

  // If not, it is only asked about a subgraph that the host runs and whose shapes do not depend on
  // data; and once it has taken a node, that subgraph's inputs cannot be resized.
  virtual bool allow_dynamic_tensors() const { return false; }
  // Whether its kernels may be kept through a resize, and run again when their shapes come back.
  virtual bool allow_cached_kernels() const { return false; }
  // Whether it compiles OptimizeSubset(subset), and so wants subsets that leave patterns whole.
  virtual bool optimizes() const { return false; }

  // Fills the tensor's bytes from a buffer that holds its latest value.
  virtual Status CopyFromBuffer(BufferHandle /*handle*/, Tensor& /*tensor*/) {
    return Fail(Code::kFailed, "it does not implement CopyFromBuffer");
  }
  virtual void FreeBuffer(BufferHandle /*handle*/) {}
};

}  // namespace flatrun
