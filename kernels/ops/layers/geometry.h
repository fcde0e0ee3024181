#pragma once

// What each kind of layer's options and shapes say, checked. Delegates read the same.

#include "core/optimize/descriptions.h"
#include "core/runtime/op_context.h"
#include "kernels/ops/common/activation.h"
#include "kernels/ops/layers/sliding.h"

namespace flatrun {

// Each group of the output's channels reads only its group of the input's.
struct ConvGeometry {
  Sliding sliding;
  int input_channels = 0, output_channels = 0, groups = 1;
  Activation activation;
  // The node's inputs by position. The bias may be absent.
  int input = 0, filter = 1, bias = 2;
  int unit_axis = 0;  // The filter's axis of output channels.
};

// The filter is [out, height, width, in / groups].
Result<ConvGeometry> ReadConv2D(const OpContext& op);
// The filter is [1, height, width, out], and each input channel is a group.
Result<ConvGeometry> ReadDepthwiseConv2D(const OpContext& op);
// The filter is [spatial axes..., in / groups, out].
Result<ConvGeometry> ReadConv3D(const OpContext& op);
Result<ConvGeometry> ReadFlexConv2D(const OpContext& op);
Result<ConvGeometry> ReadFlexConv3D(const OpContext& op);
Result<ConvGeometry> ReadStablehloConvolution(const OpContext& op);
// The filter is [height, width, in, out / in].
Result<ConvGeometry> ReadFlexDepthwiseConv2D(const OpContext& op);

// A transposed convolution has the `sliding` of the convolution that it reverses: a Window's
// `input` is this node's output, and tap t of input pixel i adds to output Start(i) + t * dilation.
// The filter is [out, height, width, in]; for 3D it is [depth, height, width, out, in].
Result<ConvGeometry> ReadTransposeConv(const OpContext& op);
Result<ConvGeometry> ReadConvolution2DTransposeBias(const OpContext& op);
Result<ConvGeometry> ReadConv3DTranspose(const OpContext& op);
// The filter is [spatial axes..., out, in].
Result<ConvGeometry> ReadFlexBackpropInput(const OpContext& op);

// A product with weights of [units, depth], to which the third input is added as a bias.
struct FullyConnectedGeometry {
  MatMul product;
  Activation activation;
};

// Padding takes no part in a pool: an average is over the taps that are inside.
struct PoolGeometry {
  Sliding sliding;
  Activation activation;
};

Result<PoolGeometry> ReadPool2D(const OpContext& op);

// From a node's Conv3DOptions.
Result<Sliding> MakeSliding3D(const OpContext& op, Dims input, Dims filter);

// MediaPipe's raw options: a padding, which comes back as a schema::Padding, and then int32 words.
Result<std::array<int, 6>> ReadRawOptions(const Node& node, size_t words);

}  // namespace flatrun
