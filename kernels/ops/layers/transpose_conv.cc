// Each input pixel adds its product with each tap of the filter to one output pixel.

#include <cstring>

#include "kernels/ops/layers/conv_kernel.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Operand kOutputShape = {"output_shape", Type::kInt32, kReadInPrepare};
constexpr Signature kQuantizable = {{{kOutputShape,
                                      {"filter", kWeightTypes},
                                      {"input", {Type::kFloat32, Type::kFloat16, kQuantizedTypes}},
                                      {"bias", kBiasTypes, kOptional}}}};
constexpr Signature kFloatOnly = {{{kOutputShape,
                                    {"filter", kFloatTypes},
                                    {"input", kFloatTypes},
                                    {"bias", kFloatTypes, kOptional}}}};
constexpr Signature kFlex = {{{{"input_sizes", kIndexTypes, kReadInPrepare},
                               {"filter", kFloatTypes},
                               {"input", kFloatTypes}}}};
constexpr Signature kMediaPipe = {
    {{{"input", Type::kFloat32}, {"filter", Type::kFloat32}, {"bias", Type::kFloat32}}}};

struct TransposeConv : ConvKernel {
  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(conv, read(op));
    layer = {conv.input, conv.filter, conv.bias, conv.unit_axis, conv.activation};
    layer.spare_count = Count(op.input(conv.filter).dims().first(conv.sliding.rank + 1));
    layer.terms_in_turn = conv.sliding.taps();
    Sliding backwards = conv.sliding;
    for (Window& window : backwards.axes) window.output = window.input;
    return layer.Prepare(op, backwards.OutputShape(conv.output_channels));
  }

  Status Run(OpContext& op) const {
    const int units = conv.output_channels, channels = conv.input_channels;
    const int unit_step = conv.unit_axis == 0 ? conv.sliding.taps() : 1;
    const int tap_step = conv.unit_axis == 0 ? 1 : units;
    return layer.Run(op, [&]<typename T>(const LayerData<T>& data) {
      if (op.input(conv.input).count() == 0) return Ok();
      const T* filter = data.Weights(0, data.weights.count());
      return conv.sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
        std::memset(data.spare, 0, layer.spare_count * sizeof(T));
        AddMatrixTimesVector(filter, layer.spare_count, channels,
                             data.input + place.pixel * channels, data.spare);
        conv.sliding.ForEachTap(place, [&](int tap, int pixel) {
          const T* products = data.spare + tap * tap_step;
          T* sums = data.sums + pixel * units;
          for (int unit = 0; unit < units; ++unit) sums[unit] += products[unit * unit_step];
        });
      });
    });
  }
};

}  // namespace

FLATRUN_OP(TRANSPOSE_CONV, TransposeConv{{kQuantizable, ReadTransposeConv}});
FLATRUN_OP(CONV_3D_TRANSPOSE, TransposeConv{{kFloatOnly, ReadConv3DTranspose}});
FLATRUN_CUSTOM_OP(FlexConv2DBackpropInput, TransposeConv{{kFlex, ReadFlexBackpropInput}});
FLATRUN_CUSTOM_OP(FlexConv3DBackpropInputV2, TransposeConv{{kFlex, ReadFlexBackpropInput}});
FLATRUN_CUSTOM_OP(Convolution2DTransposeBias,
                  TransposeConv{{kMediaPipe, ReadConvolution2DTransposeBias}});

}  // namespace flatrun
