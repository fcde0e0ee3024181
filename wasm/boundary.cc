#include "wasm/boundary.h"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

namespace flatrun::wasm {
namespace {

[[clang::no_destroy]] Allocator uncapped;
[[clang::no_destroy]] Buffer argument;
size_t argument_size = 0;
[[clang::no_destroy]] std::vector<uint32_t> reply;

}  // namespace

std::string_view Argument() { return {argument.data<char>(), argument_size}; }

Reply::Reply() { reply.clear(); }

void Reply::Word(uint32_t word) { reply.push_back(word); }

void Reply::Real(double value) {
  for (const uint32_t half : std::bit_cast<std::array<uint32_t, 2>>(value)) Word(half);
}

void Reply::Address(const void* address) { Word(reinterpret_cast<uintptr_t>(address)); }

void Reply::View(const void* items, size_t count) {
  Address(items);
  Word(count);
}

void Reply::CopyText(std::string_view text) {
  View(nullptr, text.size());
  const size_t start = reply.size();
  for (size_t i = 0; i < text.size(); i += 4) Word(0);
  std::memcpy(reply.data() + start, text.data(), text.size());
}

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

size_t Reply::size() const { return reply.size(); }

void Reply::Truncate(size_t size) { reply.erase(reply.begin() + size, reply.end()); }

const uint32_t* Reply::words() const { return reply.data(); }

// Null if there is no room.
FLATRUN_EXPORT(argument_reserve) void* ArgumentReserve(size_t bytes) {
  argument_size = bytes;
  return argument.Reserve(uncapped, bytes).ok() ? argument.data() : nullptr;
}

FLATRUN_EXPORT(last_error) const uint32_t* LastError() {
  Reply out;
  out.Text(Status::message());
  return out.words();
}

}  // namespace flatrun::wasm
