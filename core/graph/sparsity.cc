#include "core/graph/sparsity.h"

#include <array>
#include <cstring>

#include "core/graph/options.h"
#include "schema/model_generated.h"

namespace flatrun {
namespace {

constexpr size_t kMaxLevels = size_t{2} * kMaxRank;

// A list of int32, uint16 or uint8.
class IndexList {
 public:
  IndexList() = default;
  IndexList(schema::SparseIndexVector type, const void* table) {
    if (table == nullptr) return;
    if (type == schema::SparseIndexVector_Int32Vector) Take<schema::Int32Vector>(table);
    if (type == schema::SparseIndexVector_Uint16Vector) Take<schema::Uint16Vector>(table);
    if (type == schema::SparseIndexVector_Uint8Vector) Take<schema::Uint8Vector>(table);
  }

  // Negative past the end.
  int64_t operator[](int64_t i) const {
    if (i < 0 || i >= size_) return -1;
    if (width_ == 1) return static_cast<const uint8_t*>(data_)[i];
    if (width_ == 2) return static_cast<const uint16_t*>(data_)[i];
    return static_cast<const int32_t*>(data_)[i];
  }

 private:
  template <typename Table>
  void Take(const void* table) {
    const auto values = AsSpan(static_cast<const Table*>(table)->values());
    data_ = values.data();
    size_ = static_cast<int64_t>(values.size());
    width_ = sizeof(values[0]);
  }

  const void* data_ = nullptr;
  int64_t size_ = 0;
  size_t width_ = 0;
};

// One level of the tree of stored values. Child i of a parent is `i * stride` further into the
// dense tensor.
struct Level {
  bool dense = true;
  int extent = 0;
  int stride = 0;
  IndexList segments, indices;
};

Status Malformed() { return Invalid("its sparsity does not fit its shape or its values"); }

class Expander {
 public:
  Expander(const TensorInfo& tensor, std::byte* dense)
      : tensor_(tensor), dense_(dense), element_size_(BitsOf(tensor.type) / 8) {}

  Status ReadLevels() {
    const schema::SparsityParameters& sparsity = *tensor_.sparsity;
    const Dims order = AsSpan(sparsity.traversal_order()), blocked = AsSpan(sparsity.block_map());
    const auto* metadata = sparsity.dim_metadata();
    const size_t rank = tensor_.shape.rank();
    depth_ = order.size();
    if (blocked.size() > rank || depth_ != rank + blocked.size() || metadata == nullptr ||
        metadata->size() != depth_) {
      return Malformed();
    }
    std::array<Level*, kMaxLevels> by_axis{};
    for (uint32_t i = 0; i < depth_; ++i) {
      const size_t axis = order[i];
      if (axis >= depth_ || by_axis[axis] != nullptr) return Malformed();
      by_axis[axis] = &levels_[i];
      const schema::DimensionMetadata& level = *metadata->Get(i);
      levels_[i] = {level.format() == schema::DimensionType_DENSE,
                    axis < rank ? tensor_.shape[order[i]] : level.dense_size(),
                    axis < rank ? Count(tensor_.shape.dims().subspan(axis + 1)) : 0,
                    {level.array_segments_type(), level.array_segments()},
                    {level.array_indices_type(), level.array_indices()}};
    }
    for (size_t i = 0; i < blocked.size(); ++i) {
      if (static_cast<size_t>(blocked[i]) >= rank) return Malformed();
      Level &outer = *by_axis[blocked[i]], &inner = *by_axis[rank + i];
      if (inner.extent <= 0 || outer.extent % inner.extent != 0) return Malformed();
      inner.stride = outer.stride;
      outer.stride *= inner.extent;
      outer.extent /= inner.extent;
    }
    return Ok();
  }

  // `position` numbers the nodes of one level; on the last it is the index of a stored value.
  bool Expand(size_t depth, int64_t position, size_t offset) const {
    if (depth == depth_) {
      if (static_cast<uint64_t>(position) >= tensor_.data.size() / element_size_) return false;
      std::memcpy(dense_ + offset * element_size_, &tensor_.data[position * element_size_],
                  element_size_);
      return true;
    }
    const Level& level = levels_[depth];
    const int64_t begin = level.dense ? position * level.extent : level.segments[position];
    const int64_t end = level.dense ? begin + level.extent : level.segments[position + 1];
    if (begin < 0 || end < begin || end - begin > level.extent) return false;
    for (int64_t child = begin; child < end; ++child) {
      const int64_t index = level.dense ? child - begin : level.indices[child];
      if (index < 0 || index >= level.extent) return false;
      if (!Expand(depth + 1, child, offset + index * level.stride)) return false;
    }
    return true;
  }

 private:
  const TensorInfo& tensor_;
  std::byte* dense_;
  size_t element_size_;
  std::array<Level, kMaxLevels> levels_;
  size_t depth_ = 0;
};

}  // namespace

Status Densify(const TensorInfo& tensor, std::byte* dense) {
  const size_t count = Count(tensor.shape);
  if (count == 0) return Ok();
  std::memset(dense, 0, count * (BitsOf(tensor.type) / 8));
  Expander expander(tensor, dense);
  FLATRUN_TRY(expander.ReadLevels());
  return expander.Expand(0, 0, 0) ? Ok() : Malformed();
}

}  // namespace flatrun
