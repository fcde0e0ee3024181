#include "kernels/simd/products/matrix.h"

#include <algorithm>
#include <cstring>

#include "core/runtime/interpreter.h"
#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

// All that the packed bytes depend on, but for their source.
struct Layout {
  MatrixShape shape;
  int8_t storage, vectors;
  int8_t arithmetic;  // Of Storage::kAsRead. The others serve any.
  int8_t has_blocks;
};

// Gives back the bytes of a matrix that was packed over them. It serves a backend that falls back,
// and a lookup of a few rows, so it goes a weight at a time.
struct Unpacker {
  void operator()(size_t first_byte, size_t bytes, std::byte* out) const {
    const size_t per_byte = WeightsPerByte(storage), size = IsInteger(storage)             ? 1
                                                            : storage == Storage::kFloat16 ? 2
                                                                                           : 4;
    const size_t bits = 8 / per_byte, count = bytes * per_byte / size;
    const auto first = static_cast<int>(first_byte * per_byte / size);
    const auto mask = static_cast<std::byte>((1 << bits) - 1);
    std::memset(out, 0, bytes);
    for (size_t i = 0; i < count;) {
      const int column = shape.ColumnOf(first + static_cast<int>(i));
      const auto [start, step] = shape.Locate(column);
      const auto [first_column, vectors, offset] = panels.Find(column);
      const bool is_apart = offset == panels.bytes() - panels.last_panel_bytes();
      const std::byte* panel = is_apart ? last_panel : body + offset;
      const size_t width = CurrentTarget().lanes * vectors, c = column - first_column;
      size_t k = (first + i - start) / step;
      for (const size_t end = std::min(count, i + (step == 1 ? shape.depth() - k : 1)); i < end;
           ++i, ++k) {
        if (!IsInteger(storage)) {
          std::memcpy(out + i * size, panel + (k * width + c) * size, size);
          continue;
        }
        const std::byte packed = panel[(k / 4 / per_byte * width + c) * 4 + k % 4];
        const std::byte weight =
            (packed >> (k / 4 % per_byte * bits) & mask) ^ std::byte(is_unsigned ? 0x80 : 0);
        out[i / per_byte] |= weight << (i % per_byte * bits);
      }
    }
  }

  MatrixShape shape;
  Panels panels;
  Storage storage;
  bool is_unsigned;
  const std::byte *body, *last_panel;
};

class Packer {
 public:
  Packer(const StoredWeights& weights, const MatrixShape& shape, const Panels::Spec& spec)
      : weights_(weights), shape_(shape), spec_(spec) {}

  WeightStore::Key KeyFor(Lowering& lowering) const {
    const bool is_as_read = spec_.storage == Storage::kAsRead;
    return {weights_.Source(lowering, /*as_reals=*/is_as_read),
            Layout{shape_, static_cast<int8_t>(spec_.storage), static_cast<int8_t>(spec_.vectors),
                   static_cast<int8_t>(is_as_read ? spec_.arithmetic : Arithmetic::kFloat),
                   spec_.blocks.values != nullptr}};
  }

  // Fills `entry` with all the panels, or with the last one if the others are in the file.
  Status Pack(const Panels& panels, Buffer& entry, Lowering& lowering) const {
    WeightStore& store = lowering.store();
    Allocator& allocator = weights_.op().allocator();
    const Bytes file = weights_.tensor().info().data;
    const bool in_place = store.UseOf(file) == WeightStore::Use::kUnclaimed && FitsInPlace(panels);
    const uint64_t all = panels.bytes() * shape_.groups, last = panels.last_panel_bytes();
    // In any other order, a panel's weights come from all over the matrix.
    const bool needs_copy = in_place && shape_.order != MatrixShape::kByColumns;
    Buffer room, copy;
    FLATRUN_TRY(entry.Reserve(store.allocator(), in_place ? last : all));
    FLATRUN_TRY(room.Reserve(allocator, 2 * RoomBytes() + shape_.segment_length));
    if (needs_copy) FLATRUN_TRY(copy.Reserve(allocator, all));
    std::memset(room.data(), 0, room.size());

    return weights_.With(lowering, [&] {
      std::byte* const body = !in_place ? entry.data() : needs_copy ? copy.data() : BodyIn(file);
      for (int group = 0; group < shape_.groups; ++group) {
        // From the last panel back, since each may be written a little after its own weights.
        panels.ForEach([&](int column, int vectors, size_t offset) {
          const bool is_apart = in_place && offset == all - last;
          PackPanel(group * shape_.columns + column, vectors, room.data(),
                    is_apart ? entry.data() : body + group * panels.bytes() + offset);
        });
      }
      if (needs_copy) std::memcpy(BodyIn(file), body, all - last);
      if (!in_place) return;
      store.Overwrite(file, Unpacker{shape_, panels, spec_.storage, weights_.is_unsigned(),
                                     BodyIn(file), entry.data()});
    });
  }

  // Moved forward to the start of a cache line, for which the last panel's absence leaves room.
  static std::byte* BodyIn(Bytes file) {
    const auto address = reinterpret_cast<uintptr_t>(file.data());
    return const_cast<std::byte*>(file.data()) + (RoundUp(address, kAlignment) - address);
  }

 private:
  // Whether the panels are the file's bits with nothing added.
  bool FitsInPlace(const Panels& panels) const {
    const Tensor& tensor = weights_.tensor();
    const bool is_same = spec_.storage != Storage::kAsRead || tensor.type() == Type::kFloat32;
    const uint64_t size = tensor.info().data.size();
    return is_same && shape_.groups == 1 && panels.count() > 1 && size == tensor.byte_size() &&
           panels.bytes() - panels.last_panel_bytes() + kAlignment <= size &&
           (!IsInteger(spec_.storage) || (shape_.segment_length % 4 == 0 &&
                                          shape_.depth() / 4 % WeightsPerByte(spec_.storage) == 0));
  }

  // Of a column as PackPanel reads it: words of floats, of int16 or of int8.
  int Words() const {
    return IsInteger(spec_.storage) ? shape_.segments * DivideUp(shape_.segment_length, 4)
                                    : spec_.steps;
  }
  uint64_t RoomBytes() const {
    const int lanes = CurrentTarget().lanes;
    return uint64_t{4} * Words() *
               std::min(RoundUp(shape_.columns, lanes), CurrentTarget().widest_panel * lanes) +
           kAlignment;
  }

  // `room` has a panel's columns, with the zeros that fill up each segment, then the panel before
  // it is narrowed, and then one segment as int8.
  void PackPanel(int first, int vectors, std::byte* room, std::byte* out) const {
    const Target& target = CurrentTarget();
    const int count = std::min(target.lanes * vectors, shape_.columns - first % shape_.columns),
              length = shape_.segment_length;
    const size_t column_bytes = size_t{4} * Words();
    std::byte* const wide = room + RoomBytes();
    auto* const bytes = reinterpret_cast<int8_t*>(wide + RoomBytes());
    for (int c = 0; c < count; ++c) {
      const auto [start, step] = shape_.Locate(first + c);
      for (int segment = 0; segment < shape_.segments; ++segment) {
        std::byte* const to = room + c * column_bytes + segment * (column_bytes / shape_.segments);
        const int at = start + segment * length * step;
        if (IsInteger(spec_.storage)) {
          weights_.Int8(at, step, std::span(reinterpret_cast<int8_t*>(to), length));
        } else if (spec_.arithmetic == Arithmetic::kFloat) {
          weights_.Reals(at, step, std::span(reinterpret_cast<float*>(to), length));
        } else {
          weights_.Int8(at, step, std::span(bytes, length));
          CurrentTarget().WidenInt8(bytes, weights_.ZeroOf(shape_.ChannelOf(first + c)), length,
                                    reinterpret_cast<int16_t*>(to));
        }
      }
    }
    const bool narrows = spec_.storage != Storage::kAsRead && spec_.storage != Storage::kInt8;
    target.PackColumns(room, column_bytes, count, Words(), vectors, narrows ? wide : out);
    if (narrows) CurrentTarget().NarrowPanel(wide, Words(), vectors, spec_.storage, out);
  }

  const StoredWeights& weights_;
  const MatrixShape& shape_;
  const Panels::Spec& spec_;
};

// `wanted`, unless the store has the matrix in another layout that serves.
Panels::Spec Adopted(const StoredWeights& weights, const MatrixShape& shape,
                     const Panels::Spec& wanted, Lowering& lowering) {
  const bool is_float16 = weights.tensor().type() == Type::kFloat16;
  const Storage other = wanted.storage == Storage::kAsRead ? Storage::kFloat16 : Storage::kAsRead;
  for (const Storage storage : {wanted.storage, is_float16 ? other : wanted.storage}) {
    for (const int vectors : {wanted.vectors, 2, 3}) {
      Panels::Spec spec = wanted;
      spec.storage = storage;
      spec.vectors = vectors;
      if (lowering.store().Find(Packer(weights, shape, spec).KeyFor(lowering)) != nullptr)
        return spec;
    }
  }
  return wanted;
}

}  // namespace

int MatrixShape::ColumnOf(int element) const {
  if (order == kBySteps) return element % columns;
  const int index = element / depth();
  if (order == kByColumns) return index;
  const int taps = columns / channels;
  return index % taps * channels + index / taps;
}

MatrixShape::Location MatrixShape::Locate(int column) const {
  if (order == kBySteps) return {column, groups * columns};
  const int index =
      order == kByTaps ? ChannelOf(column) * (columns / channels) + column / channels : column;
  return {index * depth(), 1};
}

int StepsOf(int segment_length, Arithmetic arithmetic, Storage storage) {
  return DivideUp(RoundUp(segment_length, IsInteger(storage) ? 4 : 1), ElementsPerStep(arithmetic));
}

PackedMatrix::PackedMatrix(const StoredWeights& weights, const MatrixShape& shape,
                           Panels::Spec panels, Lowering& lowering)
    : panels_(panels = Adopted(weights, shape, panels, lowering)) {
  const Packer packer(weights, shape, panels);
  const WeightStore::Key key = packer.KeyFor(lowering);
  const Buffer* entry =
      lowering.Stored(key, [&](Buffer& made) { return packer.Pack(panels_, made, lowering); });
  if (entry == nullptr) return;
  data_ = entry->data();
  if (entry->size() == panels_.bytes() * shape.groups) return;
  // The file's bytes can only be restored with it.
  lowering.store().Keep(key);
  panels_.MoveLastPanel(entry->data());
  data_ = Packer::BodyIn(weights.tensor().info().data);
}

}  // namespace flatrun::simd
