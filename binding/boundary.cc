#include "binding/boundary.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace flatrun {
namespace {

// Short arguments and replies, such as an error's, must work in a full heap.
constexpr size_t kAlwaysAvailableBytes = 4096;

[[clang::no_destroy]] Allocator uncapped;

Buffer AlwaysAvailable() {
  Buffer buffer;
  static_cast<void>(buffer.Reserve(uncapped, kAlwaysAvailableBytes));
  return buffer;
}

FLATRUN_PER_THREAD Buffer argument = AlwaysAvailable();
FLATRUN_PER_THREAD Buffer reply = AlwaysAvailable();
FLATRUN_PER_THREAD size_t argument_size = 0;

}  // namespace

std::string_view Argument() { return {argument.data<char>(), argument_size}; }

uint32_t* Reply::Extend(size_t words) {
  is_whole_ = is_whole_ && reply.Grow(uncapped, (uint64_t{size_} + words) * 4).ok();
  return is_whole_ ? reply.data<uint32_t>() + std::exchange(size_, size_ + words) : nullptr;
}

void Reply::Word(uint32_t word) {
  if (uint32_t* room = Extend(1)) *room = word;
}

void Reply::Real(double value) {
  for (const uint32_t half : std::bit_cast<std::array<uint32_t, 2>>(value)) Word(half);
}

void Reply::Refer(const void* items, size_t count) {
  Address(items);
  Word(count);
}

// A null address says that the items follow their count.
void Reply::Copy(const void* items, size_t count, size_t bytes) {
  Refer(nullptr, count);
  uint32_t* room = Extend(DivideUp(bytes, 4));
  if (room != nullptr && (kSharesMemory || bytes > 0)) std::memcpy(room, items, bytes);
}

void Reply::CopyText(std::string_view text) { Copy(text.data(), text.size(), text.size()); }

void Reply::Describe(const Graph& graph, int tensor) {
  const TensorInfo& info = graph.tensors[tensor];
  Text(info.name);
  Word(tensor);
  Text(NameOf(info.type));
  Word(info.shape.rank());
  for (int axis = 0; axis < info.shape.rank(); ++axis) {
    Word((info.dynamic_axes >> axis & 1) != 0 ? -1 : info.shape[axis]);
  }
  Word(info.unknown_rank ? 1 : 0);
  View(info.quantization.scales.data(), info.quantization.scales.size());
  View(info.quantization.zero_points.data(), info.quantization.zero_points.size());
  Word(info.quantization.axis);
}

const uint32_t* Reply::words() const {
  if (!kSharesMemory && is_whole_) *reply.data<uint32_t>() = size_;
  return is_whole_ ? reply.data<uint32_t>() : nullptr;
}

FLATRUN_FUNCTION(argument_reserve, void*, size_t bytes) {
  if (!argument.Grow(uncapped, bytes).ok()) return nullptr;
  argument_size = bytes;
  return argument.data();
}

FLATRUN_FUNCTION(last_error, const uint32_t*) {
  Reply out;
  out.Text(Status::message());
  return out.words();
}

}  // namespace flatrun
