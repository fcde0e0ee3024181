// TensorFlow's NonMaxSuppression. Unlike the builtin ones, its outputs are only as long as what it
// finds unless it is told to pad them, and an overlap must pass the threshold to suppress.

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/elements.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/detection/suppression.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// Each version takes one more input: V3 a least score, V5 a sigma. V4 also gives the count, and V5
// the scores before that.
struct FlexSuppression {
  static constexpr TypeSet kTypes = {Type::kFloat32, Type::kFloat16};
  int version;
  int limit;
  bool pads;
  Suppressor suppressor;

  Signature signature() const {
    return {{{{"boxes", kTypes},
              {"scores", kTypes},
              ShapingOperand("max_output_size"),
              {"iou_threshold", kTypes},
              version >= 3 ? Operand{"score_threshold", kTypes} : Operand{},
              version >= 5 ? Operand{"soft_nms_sigma", kTypes} : Operand{}}},
            static_cast<int8_t>(std::max(version - 2, 1)),
            kDynamicOutputs};
  }

  Status Prepare(OpContext& op) {
    const auto [boxes, scores, max_output_size] = op.inputs<3>();
    if (scores.rank() != 1 || boxes.shape() != Shape{scores.dim(0), 4}) {
      return Invalid("boxes {} do not fit scores {}", boxes, scores);
    }
    for (int i = 3; i < op.input_count(); ++i) {
      if (op.input(i).count() != 1) return Invalid("{} must be a scalar", op.input(i));
    }
    FLATRUN_TRY_ASSIGN(limit, ReadInteger(max_output_size));
    if (limit < 0) return Invalid("the limit {} is negative", limit);
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    pads = attributes.Bool("pad_to_max_output_size");
    // The scores as floats, and then those of the boxes taken, and their indices.
    suppressor.Reserve(op, scores.count(), 1, limit, int64_t{3} * scores.count());
    if (version == 5) FLATRUN_TRY(op.SetOutput(1, scores.type(), {0}));
    if (version >= 4) FLATRUN_TRY(op.SetOutput(op.output_count() - 1, Type::kInt32, {}));
    return op.SetOutput(0, Type::kInt32, {0});
  }

  Status ReadThresholds(const OpContext& op) {
    const auto scalar = [&](int input, float value) {
      if (input < op.input_count()) ReadElements(op.input(input), 0, std::span(&value, 1));
      return value;
    };
    suppressor.score_threshold = scalar(4, -INFINITY);
    suppressor.soft_sigma = scalar(5, 0);
    if (suppressor.soft_sigma < 0) return Invalid("sigma {} is negative", suppressor.soft_sigma);
    // Soft suppression only lowers scores.
    suppressor.overlap_threshold = suppressor.soft_sigma > 0 ? 1 : scalar(3, 0);
    return CheckOverlapThreshold(scalar(3, 0));
  }

  Status Run(OpContext& op) {
    FLATRUN_TRY(ReadThresholds(op));
    const int boxes = op.input(1).count();
    float *scores = suppressor.spare(op), *taken_scores = scores + boxes;
    auto* taken = reinterpret_cast<int32_t*>(taken_scores + boxes);
    ReadElements(op.input(1), 0, std::span(scores, boxes));
    const auto box_at = [&](int index, int) {
      std::array<float, 4> corners;
      ReadElements(op.input(0), 4 * index, corners);
      return Box{corners[0], corners[1], corners[2], corners[3]};
    };
    const auto take = [&](int position, const Detection& detection) {
      taken[position] = detection.index;
      taken_scores[position] = detection.score;
    };
    FLATRUN_TRY_ASSIGN(const int count, suppressor.Run(op, scores, 1, box_at, limit, take));
    for (int i = 0; i < op.output_count(); ++i) {
      const bool is_count = version >= 4 && i == op.output_count() - 1;
      FLATRUN_TRY(op.output(i).Resize(is_count ? Shape{} : Shape{pads ? limit : count}));
    }
    ZeroOutputs(op);
    std::copy_n(taken, count, op.output(0).data<int32_t>());
    if (version == 5) WriteElements(op.output(1), 0, std::span(taken_scores, count));
    if (version >= 4) WriteIndex(op.output(op.output_count() - 1), 0, count);
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexNonMaxSuppressionV2, FlexSuppression{.version = 2});
FLATRUN_CUSTOM_OP(FlexNonMaxSuppressionV3, FlexSuppression{.version = 3});
FLATRUN_CUSTOM_OP(FlexNonMaxSuppressionV4, FlexSuppression{.version = 4});
FLATRUN_CUSTOM_OP(FlexNonMaxSuppressionV5, FlexSuppression{.version = 5});

}  // namespace flatrun
