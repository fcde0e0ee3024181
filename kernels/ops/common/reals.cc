#include "kernels/ops/common/reals.h"

#include <algorithm>
#include <array>

#include "kernels/ops/common/lanes.h"

namespace flatrun {
namespace {

template <typename T>
void Dequantize(T* values, int count, T scale, T zero_point) {
  MapLanes(values, values, count, [=](auto q) { return (q - zero_point) * scale; });
}

template <typename T>
void Quantize(T* values, int count, T scale, T zero_point) {
  MapLanes(values, values, count, [=](auto real) {
    const Lanes<T> steps = real / scale;
    // Just under a half, so that the sum is never rounded up to a whole number wrongly.
    const Lanes<T> half = static_cast<T>(sizeof(T) == 4 ? 0.5 - 0x1p-25 : 0.5 - 0x1p-54);
    const Lanes<T> away = steps + __builtin_elementwise_copysign(half, steps);
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return __builtin_elementwise_trunc(steps == steps ? away : 0) + zero_point;
  });
}

// Applies `rescale` to each run of values that share a scale.
template <typename T>
void ForEachChannel(const Tensor& tensor, int first, T* values, int count,
                    void (*rescale)(T*, int, T, T)) {
  const Quantization& quantization = tensor.quantization();
  if (count == 0 || !tensor.is_quantized()) return;
  const int channels = quantization.scales.size();
  const int run = Count(tensor.dims().subspan(channels > 1 ? quantization.axis + 1 : 0));
  int channel = first / run % channels;
  for (int done = 0, left = run - first % run; done < count; done += left, left = run) {
    left = std::min(left, count - done);
    rescale(values + done, left, quantization.scale(channel), quantization.zero_point(channel));
    channel = channel + 1 == channels ? 0 : channel + 1;
  }
}

template <typename T>
void Write(Tensor& tensor, int first, std::span<const T> values) {
  if (!tensor.is_quantized()) return WriteElements(tensor, first, values);
  std::array<T, kBlockSize> block;
  for (size_t done = 0; done < values.size(); done += kBlockSize) {
    const size_t count = std::min(block.size(), values.size() - done);
    std::copy_n(&values[done], count, block.data());
    ForEachChannel(tensor, first + done, block.data(), count, Quantize<T>);
    WriteElements(tensor, first + done, std::span(block.data(), count));
  }
}

template <typename T>
void ReadOnGrid(const OpContext& op, const Tensor& tensor, int first, std::span<T> out) {
  ReadReals(tensor, first, out);
  if (!tensor.quantization().in_tensors()) return;
  const ScaleGrid grid(op, tensor);
  for (int done = 0, count = out.size(); done < count;) {
    const ScaleGrid::Run run = grid.RunAt(first + done);
    const int length = std::min(run.length, count - done);
    Dequantize<T>(&out[done], length, run.scale, run.zero_point);
    done += length;
  }
}

}  // namespace

void ReadReals(const Tensor& tensor, int first, std::span<float> out) {
  ReadElements(tensor, first, out);
  ForEachChannel(tensor, first, out.data(), out.size(), Dequantize<float>);
}

void ReadReals(const Tensor& tensor, int first, std::span<double> out) {
  ReadElements(tensor, first, out);
  ForEachChannel(tensor, first, out.data(), out.size(), Dequantize<double>);
}

void WriteReals(Tensor& tensor, int first, std::span<const float> values) {
  Write(tensor, first, values);
}

void WriteReals(Tensor& tensor, int first, std::span<const double> values) {
  Write(tensor, first, values);
}

void ReadReals(const OpContext& op, const Tensor& tensor, int first, std::span<float> out) {
  ReadOnGrid(op, tensor, first, out);
}

void ReadReals(const OpContext& op, const Tensor& tensor, int first, std::span<double> out) {
  ReadOnGrid(op, tensor, first, out);
}

}  // namespace flatrun
