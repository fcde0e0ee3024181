#pragma once

#include <span>
#include <vector>

#include "core/runtime/delegate.h"

namespace flatrun {

class Interpreter;

// The tensors of one interpreter that also live in a delegate's memory. Such a tensor is stale
// while only the buffer holds its latest value, and is copied back when another party reads it.
class BufferHandles {
 public:
  explicit BufferHandles(Interpreter& interpreter) : interpreter_(interpreter) {}
  BufferHandles(const BufferHandles&) = delete;
  ~BufferHandles();

  // Gives the tensor to one of the interpreter's delegates; kNoBuffer takes it back. A handle is
  // freed when its last tensor lets go of it, and the tensor is not stale afterwards.
  Status Set(const Tensor& tensor, Delegate& delegate, BufferHandle handle);
  // kNoBuffer unless the tensor belongs to this delegate.
  BufferHandle Get(const Tensor& tensor, const Delegate& delegate) const;

  // For whoever has written only the buffer (true) or only the bytes (false). A step's outputs
  // start as not stale. A tensor with no buffer never is.
  void SetStale(const Tensor& tensor, bool is_stale);
  bool IsStale(const Tensor& tensor) const;
  // The host calls this before it reads a tensor that may be stale.
  Status MakeReadable(const Tensor& tensor);

  bool empty() const { return entries_.empty(); }
  // The executor calls this before a step of `runner`, which is null for a plain kernel.
  Status Sync(Subgraph& subgraph, const Delegate* runner, std::span<const int> inputs,
              std::span<const int> outputs);

 private:
  struct Entry {
    const Tensor* tensor;
    Delegate* delegate;
    BufferHandle handle;
    bool is_stale;
  };

  // -1 if the tensor has no buffer.
  int Find(const Tensor& tensor) const;
  void Remove(int index);

  Interpreter& interpreter_;
  std::vector<Entry> entries_;
};

}  // namespace flatrun
