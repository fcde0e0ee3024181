#include "kernels/ops/common/mover.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace flatrun {
namespace {

// In wasm, memcpy is a call out of the module, which only pays for runs longer than this.
constexpr size_t kLongRun = 256;

// Copies each run in chunks, of which the last may overlap the one before it. 0 is a whole run.
template <size_t kChunk>
void CopyRuns(const std::byte* in, std::byte* out, size_t element_size, const Runs& runs) {
  const auto size = static_cast<ptrdiff_t>(element_size);
  const ptrdiff_t in_step = runs.from_step * size, out_step = runs.to_step * size;
  const size_t last = runs.length * size - kChunk;
  const int* picks = runs.picks;
  for (int i = 0, count = runs.count; i < count; ++i) {
    const std::byte* from = in + (picks == nullptr ? i : picks[i]) * in_step;
    std::byte* to = out + i * out_step;
    if constexpr (kChunk == 0) {
      std::memcpy(to, from, last);
    } else {
      for (size_t at = 0; at < last; at += kChunk) {
        __builtin_memcpy_inline(to + at, from + at, kChunk);
      }
      __builtin_memcpy_inline(to + last, from + last, kChunk);
    }
  }
}

// `value` in each field of `bits` bits of a byte.
int Repeated(int64_t value, int bits) {
  const int mask = (1 << bits) - 1;
  return static_cast<int>(value & mask) * (255 / mask);
}

}  // namespace

Mover::Mover(const OpContext& op, Tensor& target)
    : target_(target), element_size_(target.element_size()) {
  if (element_size_ > 0) return;
  if (target.type() == Type::kString) {
    status_ = texts_.Reserve(op.allocator(), uint64_t{sizeof(std::string_view)} * target.count());
  } else if (target.count() > 0) {
    target.bytes()[target.byte_size() - 1] = {};  // The bits after the last element.
  }
}

void Mover::Copy(const Tensor& source, const Runs& runs) {
  if (runs.length <= 0 || runs.count <= 0) return;
  if (element_size_ == 0) return CopyNarrowOrText(source, runs);
  static constexpr std::array kCopyRuns = {CopyRuns<1>, CopyRuns<2>, CopyRuns<4>, CopyRuns<8>};
  const size_t bytes = runs.length * element_size_;
  const auto copy = bytes > kLongRun ? CopyRuns<0>
                    : bytes >= 16    ? CopyRuns<16>
                                     : kCopyRuns[std::bit_width(bytes) - 1];
  copy(source.bytes() + runs.from * element_size_, target_.bytes() + runs.to * element_size_,
       element_size_, runs);
}

void Mover::CopyNarrowOrText(const Tensor& source, const Runs& runs) {
  if (!status_.ok()) return;
  const int bits = BitsOf(target_.type()), mask = (1 << bits) - 1;
  for (int run = 0; run < runs.count; ++run) {
    const int from = runs.from + (runs.picks == nullptr ? run : runs.picks[run]) * runs.from_step;
    for (int i = 0, to = runs.to + run * runs.to_step; i < runs.length; ++i, ++to) {
      if (bits == 0) {
        texts_.data<std::string_view>()[to] = source.StringAt(from + i);
        continue;
      }
      const int64_t first_bit = int64_t{to} * bits;
      uint8_t& byte = target_.data<uint8_t>()[first_bit / 8];
      byte = (byte & ~(mask << first_bit % 8)) | (source.IndexAt(from + i) & mask) << first_bit % 8;
    }
  }
}

void Mover::Copy(const Tensor& source, const Walk& walk, int from, int to) {
  if (!status_.ok()) return;
  const Walk::Axis& row = walk.row();
  const bool is_dense = row.steps[0] == 1 && row.steps[1] == 1;
  const Walk::Axis& across = is_dense ? walk.rows() : row;
  const auto copy = [&](const Walk::Offsets& at) {
    Copy(source, {from + at[0], to + at[1], is_dense ? row.extent : 1, across.extent,
                  across.steps[0], across.steps[1]});
    return status_;
  };
  status_ = is_dense ? walk.ForEachPlane(copy) : walk.ForEachRow(copy);
}

void Mover::Fill(const Tensor* value) {
  if (!status_.ok() || target_.count() == 0) return;
  if (target_.type() == Type::kString) {
    std::fill_n(texts_.data<std::string_view>(), target_.count(),
                value == nullptr ? std::string_view() : value->StringAt(0));
    return;
  }
  std::byte* out = target_.bytes();
  const size_t size = target_.byte_size();
  const std::array<int64_t, 2> zero = {target_.quantization().zero_point()};
  if (element_size_ <= 1) {
    const int64_t element = value == nullptr ? zero[0] : value->IndexAt(0);
    std::memset(out, Repeated(element, BitsOf(target_.type())), size);
    return;
  }
  std::memcpy(out, value == nullptr ? static_cast<const void*>(&zero) : value->bytes(),
              element_size_);
  for (size_t done = element_size_; done < size; done *= 2) {
    std::memcpy(out + done, out, std::min(done, size - done));
  }
}

Status Mover::Finish() {
  if (!status_.ok() || target_.type() != Type::kString) return status_;
  return target_.SetStrings([this](int i) { return texts_.data<std::string_view>()[i]; });
}

Status MoveToOutput(const OpContext& op, const Tensor& source, const Walk& walk, int from) {
  Mover mover(op);
  mover.Copy(source, walk, from);
  return mover.Finish();
}

Status ExpectSameType(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() ? Ok() : Invalid("{} and {} must have the same type", a, b);
}

Status ExpectScalarLike(const Tensor& value, const Tensor& like) {
  if (value.count() != 1) return Invalid("{} must be a single value", value);
  return ExpectSameType(value, like);
}

}  // namespace flatrun
