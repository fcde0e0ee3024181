#include "tests/fuzz/tensor_mutations.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/half.h"

namespace flatrun::test {
namespace {

constexpr TypeSet kInexactTypes = {kFloatTypes, kComplexTypes};
constexpr int kMostScales = 512;

// Of one number: half a complex element, or a whole byte of narrow ones.
size_t NumberBytes(Type type) {
  return std::max(BitsOf(type) / (kComplexTypes.Has(type) ? 16 : 8), 1);
}

size_t NumberCount(const Literal& tensor) { return tensor.bytes.size() / NumberBytes(tensor.type); }

// Writes the low bytes of `value`.
template <typename T>
void Store(Literal& tensor, size_t index, T value) {
  const size_t width = NumberBytes(tensor.type);
  std::memcpy(&tensor.bytes[index * width], &value, std::min(width, sizeof(T)));
}

void StoreReal(Literal& tensor, size_t index, double value) {
  const auto single = static_cast<float>(value);
  if (tensor.type == Type::kFloat16) return Store(tensor, index, Float16(single));
  if (tensor.type == Type::kBFloat16) return Store(tensor, index, BFloat16(single));
  if (!kInexactTypes.Has(tensor.type)) {
    return Store(tensor, index, std::abs(value) < 0x1p62 ? static_cast<int64_t>(value) : 0);
  }
  NumberBytes(tensor.type) == 4 ? Store(tensor, index, single) : Store(tensor, index, value);
}

template <typename T>
void RepeatTo(std::vector<T>& list, size_t size) {
  const size_t period = list.size();
  list.resize(size);
  for (size_t i = period; period > 0 && i < size; ++i) list[i] = list[i - period];
}

// A double, since hostile dimensions overflow any integer.
double ElementCount(const Literal& tensor) {
  double count = 1;
  for (const int dim : tensor.dims) count *= std::abs(static_cast<double>(dim));
  return count;
}

}  // namespace

bool Refit(Literal& tensor) {
  if (tensor.scales.size() > 1 && static_cast<size_t>(tensor.axis) < tensor.dims.size()) {
    RepeatTo(tensor.scales, std::clamp(tensor.dims[tensor.axis], 1, kMostScales));
    RepeatTo(tensor.zero_points, tensor.scales.size());
  }
  if (tensor.role != Literal::Role::kConstant || !tensor.sparse_levels.empty()) return true;
  const double count = ElementCount(tensor);
  const bool is_text = tensor.type == Type::kString;
  const double bytes = std::ceil(count * (is_text ? 128 : BitsOf(tensor.type)) / 8);
  if (bytes > kMostStoredBytes) return false;
  if (!is_text) {
    RepeatTo(tensor.bytes, static_cast<size_t>(bytes));
  } else if (tensor.bytes.size() < 4 || tensor.bytes[0] != std::byte(static_cast<int>(count))) {
    std::vector<std::string> texts = {"a b", "", "12", "\xF0\x9F"};
    RepeatTo(texts, static_cast<size_t>(count));
    tensor.bytes = Strings({}, texts).bytes;
  }
  return true;
}

void Retype(Dice& dice, Literal& tensor, Type type) {
  tensor.bytes.resize(NumberCount(tensor) * NumberBytes(tensor.type));
  const bool keeps_values = kByteSizedTypes.Has(tensor.type) && kByteSizedTypes.Has(type);
  const Numbers values = keeps_values ? tensor.values() : Numbers();
  tensor.type = type;
  tensor.bytes.resize(values.size() * NumberBytes(type));
  for (size_t i = 0; i < values.size(); ++i) StoreReal(tensor, i, values[i]);
  if (!kQuantizedTypes.Has(type) && !kSubByteTypes.Has(type)) return;
  if (dice.OneIn(8)) {
    tensor.scales.clear();
  } else if (tensor.scales.empty()) {
    tensor.scales = {type == Type::kInt16 ? 0x1p-12F : 0x1p-5F};
  }
  tensor.zero_points.assign(tensor.scales.size(), type == Type::kUInt8 ? 128 : 0);
}

void FillAtRandom(Dice& dice, Literal& tensor) {
  if (tensor.type == Type::kString) return;
  const bool is_index = tensor.scales.empty() && !kInexactTypes.Has(tensor.type);
  const int most = tensor.type == Type::kBool ? 1 : is_index ? dice.Between(1, 6) : 255;
  const int zeros_in_8 = dice.OneIn(4) ? 7 : 0;
  for (size_t i = 0; i < NumberCount(tensor); ++i) {
    const int value = dice.Below(8) < zeros_in_8 ? 0 : dice.Between(is_index ? 0 : -most, most);
    StoreReal(tensor, i, kInexactTypes.Has(tensor.type) ? value / 131.0 : value);
  }
}

void MutateShape(Dice& dice, Literal& tensor) {
  if (!dice.OneIn(8)) return MutateList(dice, tensor.dims, dice.Dimension());
  tensor.shape_signature = tensor.dims;
  if (!tensor.dims.empty()) dice.Member(tensor.shape_signature) = -1;
}

void MutateValues(Dice& dice, Literal& tensor) {
  const size_t count = NumberCount(tensor);
  if (count == 0 || dice.OneIn(4)) return FillAtRandom(dice, tensor);
  const int64_t integer = dice.Integer();
  const double real = dice.Real();
  const size_t first = dice.OneIn(5) ? 0 : dice.Below(count);
  const size_t end = first == 0 && dice.OneIn(2) ? count : first + 1;
  for (size_t i = first; i < end; ++i) {
    kInexactTypes.Has(tensor.type) ? StoreReal(tensor, i, real) : Store(tensor, i, integer);
  }
}

void MutateQuantization(Dice& dice, Literal& tensor) {
  if (tensor.scales.empty() && tensor.scale_tensors.empty()) tensor.scales = {dice.Scale()};
  tensor.zero_points.resize(tensor.scales.size());
  if (!tensor.scale_tensors.empty() || dice.OneIn(30)) {
    tensor.scale_tensors.resize(dice.Between(0, 2));
    if (dice.OneIn(2)) tensor.block_size = dice.Dimension();
    for (int32_t& extent : tensor.block_shape) extent = dice.OneIn(2) ? dice.Dimension() : extent;
    if (dice.OneIn(2)) MutateList(dice, tensor.block_axes, dice.Between(-1, 3));
  } else if (dice.OneIn(8)) {
    tensor.scales.resize(dice.Below(2));
    tensor.zero_points.resize(tensor.scales.size());
  } else if (dice.OneIn(5) && !tensor.dims.empty()) {
    tensor.axis = dice.Below(tensor.dims.size());
    tensor.scales.push_back(dice.Scale());
  } else if (dice.OneIn(2)) {
    dice.Member(tensor.scales) = dice.Scale();
  } else {
    dice.Member(tensor.zero_points) = dice.OneIn(2) ? dice.Between(-128, 255) : dice.Integer();
  }
}

void MutateSparsity(Dice& dice, Literal& tensor) {
  if (tensor.sparse_levels.empty()) return;
  SparseLevel& level = dice.Member(tensor.sparse_levels);
  if (dice.OneIn(4)) level.dense_size = dice.Dimension();
  Ints* list =
      dice.OneOf({&tensor.traversal_order, &tensor.block_map, &level.segments, &level.indices});
  MutateList(dice, *list, static_cast<int32_t>(dice.Integer()));
}

}  // namespace flatrun::test
