#include "core/runtime/buffer_handles.h"

#include <algorithm>

#include "core/runtime/interpreter.h"

namespace flatrun {

BufferHandles::~BufferHandles() {
  while (!entries_.empty()) Remove(static_cast<int>(entries_.size()) - 1);
}

int BufferHandles::Find(const Tensor& tensor) const {
  const auto entry = std::ranges::find(entries_, &tensor, &Entry::tensor);
  return entry == entries_.end() ? -1 : static_cast<int>(entry - entries_.begin());
}

void BufferHandles::Remove(int index) {
  const Entry removed = entries_[index];
  entries_[index] = entries_.back();
  entries_.pop_back();
  const auto shares_it = [&](const Entry& entry) {
    return entry.delegate == removed.delegate && entry.handle == removed.handle;
  };
  if (std::ranges::none_of(entries_, shares_it)) removed.delegate->FreeBuffer(removed.handle);
}

Status BufferHandles::Set(const Tensor& tensor, Delegate& delegate, BufferHandle handle) {
  const auto is_it = [&](const auto& applied) { return applied.get() == &delegate; };
  if (std::ranges::none_of(interpreter_.options().delegates, is_it)) {
    return Invalid("delegate \"{}\" has not been applied to this interpreter", delegate.name());
  }
  if (tensor.info().is_constant) return Invalid("{} is a constant", tensor);
  if (const int index = Find(tensor); index >= 0) {
    Entry& entry = entries_[index];
    if (entry.delegate != &delegate) {
      return Invalid("{} belongs to delegate \"{}\"", tensor, entry.delegate->name());
    }
    entry.is_stale = false;
    if (entry.handle == handle) return Ok();
    Remove(index);
  }
  if (handle != kNoBuffer) entries_.push_back({&tensor, &delegate, handle, false});
  return Ok();
}

BufferHandle BufferHandles::Get(const Tensor& tensor, const Delegate& delegate) const {
  const int index = Find(tensor);
  return index >= 0 && entries_[index].delegate == &delegate ? entries_[index].handle : kNoBuffer;
}

void BufferHandles::SetStale(const Tensor& tensor, bool is_stale) {
  if (const int index = Find(tensor); index >= 0) entries_[index].is_stale = is_stale;
}

bool BufferHandles::IsStale(const Tensor& tensor) const {
  const int index = Find(tensor);
  return index >= 0 && entries_[index].is_stale;
}

Status BufferHandles::MakeReadable(const Tensor& tensor) {
  if (!IsStale(tensor)) return Ok();
  if (tensor.bytes() == nullptr) return Invalid("{} has no value since the last Prepare", tensor);
  const Entry entry = entries_[Find(tensor)];
  // Its value stays the same; only the place changes.
  const Status status = entry.delegate->CopyFromBuffer(entry.handle, const_cast<Tensor&>(tensor));
  if (status.ok()) {
    SetStale(tensor, false);
  } else {
    interpreter_.NoteFailure(*entry.delegate, "copy from a buffer", true);
  }
  return status;
}

Status BufferHandles::Sync(Subgraph& subgraph, const Delegate* runner, std::span<const int> inputs,
                           std::span<const int> outputs) {
  if (empty()) return Ok();
  for (const int input : inputs) {
    if (input == kAbsent) continue;
    const Tensor& tensor = subgraph.tensor(input);
    if (runner == nullptr || Get(tensor, *runner) == kNoBuffer) FLATRUN_TRY(MakeReadable(tensor));
  }
  for (const int output : outputs) {
    // A subset may read a variable before it writes it.
    if (std::ranges::count(inputs, output) == 0) SetStale(subgraph.tensor(output), false);
  }
  return Ok();
}

}  // namespace flatrun
