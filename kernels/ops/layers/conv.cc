// output[pixel, o] = sum over taps t and channels c of o's group of input[pixel + t, c] * filter.

#include <cstring>

#include "kernels/ops/layers/conv_kernel.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Signature kQuantizable = {{{{"input", {Type::kFloat32, Type::kFloat16, kQuantizedTypes}},
                                      {"filter", kWeightTypes},
                                      {"bias", kBiasTypes, kOptional}}}};
constexpr Signature kFloatOnly = {
    {{{"input", kFloatTypes}, {"filter", kFloatTypes}, {"bias", kFloatTypes, kOptional}}}};
constexpr TypeSet kPlainTypes = {kFloatTypes, Type::kInt32};
constexpr Signature kNoBias = {{{{"input", kPlainTypes}, {"filter", kPlainTypes}}}};

struct Conv : ConvKernel {
  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(conv, read(op));
    layer = {.unit_axis = conv.unit_axis, .activation = conv.activation};
    layer.spare_count = int64_t{conv.sliding.taps()} * (conv.input_channels / conv.groups);
    if (conv.unit_axis > 0) layer.terms_in_turn = conv.sliding.taps();
    return layer.Prepare(op, conv.sliding.OutputShape(conv.output_channels));
  }

  Status Run(OpContext& op) const {
    return layer.Run(op, [&](const auto& data) {
      const auto* filter = data.Weights(0, data.weights.count());
      const bool is_depthwise = conv.unit_axis > 0 && conv.groups == conv.input_channels;
      return conv.sliding.ForEachPlace(op, [&](const Sliding::Place& place) {
        auto* sums = data.sums + place.pixel * conv.output_channels;
        if (is_depthwise) return AddDepthwise(place, data.input, filter, sums);
        AddGroups(place, data.input, filter, data.spare, sums);
      });
    });
  }

  // Gathers what each group reads into `patch`, with zeros for padding.
  template <typename T>
  void AddGroups(const Sliding::Place& place, const T* input, const T* filter, T* patch,
                 T* sums) const {
    const int channels = conv.input_channels / conv.groups, depth = layer.spare_count;
    const int units = conv.output_channels / conv.groups;
    std::memset(patch, 0, depth * sizeof(T));
    for (int group = 0; group < conv.groups; ++group, sums += units) {
      conv.sliding.ForEachTap(place, [&](int tap, int pixel) {
        std::memcpy(patch + tap * channels, input + pixel * conv.input_channels + group * channels,
                    channels * sizeof(T));
      });
      if (conv.unit_axis == 0) {
        AddMatrixTimesVector(filter + group * units * depth, units, depth, patch, sums);
      } else {
        AddVectorTimesMatrix(patch, filter + group * units, depth, units, conv.output_channels,
                             sums);
      }
    }
  }

  template <typename T>
  void AddDepthwise(const Sliding::Place& place, const T* input, const T* filter, T* sums) const {
    const int channels = conv.input_channels, multiplier = conv.output_channels / channels;
    conv.sliding.ForEachTap(place, [&](int tap, int pixel) {
      const T *in = input + pixel * channels, *weights = filter + tap * conv.output_channels;
      if (multiplier == 1) return AddProducts(in, weights, channels, sums);
      for (int c = 0; c < channels; ++c) {
        AddVectorTimesMatrix(in + c, weights + c * multiplier, 1, multiplier, 0,
                             sums + c * multiplier);
      }
    });
  }
};

}  // namespace

FLATRUN_OP(CONV_2D, Conv{{kQuantizable, ReadConv2D}});
FLATRUN_OP(DEPTHWISE_CONV_2D, Conv{{kQuantizable, ReadDepthwiseConv2D}});
FLATRUN_OP(CONV_3D, Conv{{kFloatOnly, ReadConv3D}});
FLATRUN_CUSTOM_OP(FlexConv2D, Conv{{kNoBias, ReadFlexConv2D}});
FLATRUN_CUSTOM_OP(FlexConv3D, Conv{{kNoBias, ReadFlexConv3D}});
FLATRUN_CUSTOM_OP(FlexDepthwiseConv2dNative, Conv{{kNoBias, ReadFlexDepthwiseConv2D}});
FLATRUN_OP(STABLEHLO_CONVOLUTION, Conv{{kNoBias, ReadStablehloConvolution}});

}  // namespace flatrun
