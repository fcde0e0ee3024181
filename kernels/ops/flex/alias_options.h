#pragma once

// From a Flex node's attributes to the options of its builtin twin.

#include "core/graph/options.h"
#include "core/runtime/op_context.h"
#include "kernels/ops/common/flex_attributes.h"

namespace flatrun::flex {

struct OptionsSource {
  const OpContext& op;
  const FlexAttributes& attributes;
  flatbuffers::FlatBufferBuilder builder;
};

Result<Options> ReducerOptions(OptionsSource& from);
Result<Options> CumsumOptions(OptionsSource& from);
Result<Options> SoftmaxOptions(OptionsSource& from);
Result<Options> LeakyReluOptions(OptionsSource& from);
Result<Options> ResponseNormalizationOptions(OptionsSource& from);
Result<Options> MatMulOptions(OptionsSource& from);
Result<Options> BatchMatMulOptions(OptionsSource& from);
Result<Options> PoolFromInputsOptions(OptionsSource& from);
Result<Options> ResizeBilinearOptions(OptionsSource& from);
Result<Options> ResizeNearestOptions(OptionsSource& from);
Result<Options> SpaceToDepthOptions(OptionsSource& from);
Result<Options> DepthToSpaceOptions(OptionsSource& from);
Result<Options> ConcatAxisFirstOptions(OptionsSource& from);
Result<Options> ConcatAxisLastOptions(OptionsSource& from);
Result<Options> PackOptions(OptionsSource& from);
Result<Options> UnpackOptions(OptionsSource& from);
Result<Options> SplitOptions(OptionsSource& from);
Result<Options> SplitVOptions(OptionsSource& from);
Result<Options> SqueezeOptions(OptionsSource& from);
Result<Options> StridedSliceOptions(OptionsSource& from);
Result<Options> MirrorPadOptions(OptionsSource& from);
Result<Options> ReverseSequenceOptions(OptionsSource& from);
Result<Options> GatherOptions(OptionsSource& from);
Result<Options> OneHotOptions(OptionsSource& from);
Result<Options> BucketizeOptions(OptionsSource& from);
Result<Options> FakeQuantOptions(OptionsSource& from);
Result<Options> FakeQuantFromInputsOptions(OptionsSource& from);
Result<Options> RandomOptions(OptionsSource& from);
Result<Options> VariableOptions(OptionsSource& from);
Result<Options> TableOptions(OptionsSource& from);

}  // namespace flatrun::flex
