#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/base/status.h"
#include "core/graph/description.h"
#include "core/graph/type.h"

namespace flatrun {

class OpContext;

enum OperandRole : uint8_t {
  kOptional = 1,  // May be absent, or left off the end of the list.
  kRepeated = 2,  // The last operand stands for any number more.
  // Prepare reads its values. If they are only known in a run, that is when Prepare is called.
  kReadInPrepare = 4,
  kShapeOnly = 8,  // Its values are never read.
  // It is read through OpContext::ReadPart alone, so a delegate may still pack it in place.
  kReadInParts = 16,
};

struct Operand {
  const char* name = nullptr;
  TypeSet types;
  uint8_t roles = 0;
};

enum KernelTrait : uint8_t {
  // Reads or writes state, draws random numbers, or calls other code: it is never folded, and keeps
  // its place among the nodes that do likewise.
  kStateful = 1,
  // Only Run knows the output shapes, and gives each with Tensor::Resize or CopyFrom.
  kDynamicOutputs = 2,
  // Its one output is as large as its first input, and it is right even if they share their bytes.
  kMayRunInPlace = 4,
};

// What core checks before it calls Prepare, and how it may schedule the node.
struct Signature {
  static constexpr int kAnyCount = -1;

  std::array<Operand, 6> inputs;
  int8_t outputs = 1;
  uint8_t traits = 0;
};

// The code and the state of one node.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual Signature signature() const = 0;
  // Validates the node, gives each output its type and shape, and stores what Run needs. It is
  // called again whenever an input's shape changes, and reads no values but kReadInPrepare ones.
  virtual Status Prepare(OpContext& op) = 0;
  // What Prepare has worked out, for those who run the node in another way.
  virtual Description description() const { return {}; }
  // Fills the outputs. They have room already, unless they are strings or dynamic.
  virtual Status Run(OpContext& op) = 0;
  // Forgets what runs have left behind.
  virtual void Reset() {}
  // The same for the latest run alone, which has ended early. It may not have reached this node.
  virtual void Undo(const OpContext& /*op*/) {}
};

// Makes a Kernel of a plain struct that has `kSignature` or `signature()`, `Prepare`, `Run`, and
// perhaps `description`, `Reset` and `Undo`.
template <typename Struct>
class KernelOf final : public Kernel {
 public:
  explicit KernelOf(Struct&& fields) : fields_(std::move(fields)) {}

  Signature signature() const override {
    if constexpr (requires { fields_.signature(); }) {
      return fields_.signature();
    } else {
      return Struct::kSignature;
    }
  }
  Status Prepare(OpContext& op) override { return fields_.Prepare(op); }
  Description description() const override {
    if constexpr (requires { fields_.description(); }) return fields_.description();
    return {};
  }
  Status Run(OpContext& op) override { return fields_.Run(op); }
  void Reset() override {
    if constexpr (requires { fields_.Reset(); }) fields_.Reset();
  }
  void Undo(const OpContext& op) override {
    if constexpr (requires { fields_.Undo(op); }) fields_.Undo(op);
  }

 private:
  Struct fields_;
};

template <typename Struct>
std::unique_ptr<Kernel> MakeKernel(Struct fields) {
  return std::unique_ptr<Kernel>(new KernelOf<Struct>(std::move(fields)));
}

}  // namespace flatrun
