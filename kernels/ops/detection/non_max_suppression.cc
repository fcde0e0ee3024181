// The outputs have room for the limit, and are padded with zeros.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/detection/suppression.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr Operand kBoxes = {"boxes", Type::kFloat32}, kScores = {"scores", Type::kFloat32};
constexpr Operand kOverlap = {"iou_threshold", Type::kFloat32};
constexpr Operand kLeastScore = {"score_threshold", Type::kFloat32};

// All inputs after the boxes and the scores are scalars, and the integers among them are limits.
Status CheckScalars(const OpContext& op) {
  for (int i = 2; i < op.input_count(); ++i) {
    const Tensor& scalar = op.input(i);
    if (scalar.count() != 1) return Invalid("{} must be a scalar", scalar);
    if (scalar.type() == Type::kInt32 && scalar.IndexAt(0) < 0) {
      return Invalid("the limit {} is negative", scalar.IndexAt(0));
    }
  }
  return Ok();
}

Status ReadThresholds(const OpContext& op, int first, Suppressor& suppressor) {
  suppressor.overlap_threshold = *op.input(first).data<float>();
  suppressor.score_threshold = *op.input(first + 1).data<float>();
  return CheckOverlapThreshold(suppressor.overlap_threshold);
}

struct NonMaxSuppression {
  bool is_soft;  // V5 also takes a sigma, and gives the scores.
  int limit;
  Suppressor suppressor;

  Signature signature() const {
    return {{{kBoxes,
              kScores,
              {"max_output_size", Type::kInt32, kReadInPrepare},
              kOverlap,
              kLeastScore,
              is_soft ? Operand{"soft_nms_sigma", Type::kFloat32} : Operand{}}},
            static_cast<int8_t>(is_soft ? 3 : 2)};
  }

  Status Prepare(OpContext& op) {
    const auto [boxes, scores, max_output_size] = op.inputs<3>();
    if (scores.rank() != 1 || boxes.shape() != Shape{scores.dim(0), 4}) {
      return Invalid("boxes {} do not fit scores {}", boxes, scores);
    }
    FLATRUN_TRY(CheckScalars(op));
    limit = *max_output_size.data<int32_t>();
    suppressor.Reserve(op, scores.count(), 1, limit);
    FLATRUN_TRY(op.SetOutput(0, Type::kInt32, {limit}));
    if (is_soft) FLATRUN_TRY(op.SetOutput(1, Type::kFloat32, {limit}));
    return op.SetOutput(op.output_count() - 1, Type::kInt32, {});
  }

  Status Run(OpContext& op) {
    FLATRUN_TRY(ReadThresholds(op, 3, suppressor));
    suppressor.overlap_threshold = Inclusive(suppressor.overlap_threshold);
    suppressor.soft_sigma = is_soft ? *op.input(5).data<float>() : 0;
    if (suppressor.soft_sigma < 0) return Invalid("sigma {} is negative", suppressor.soft_sigma);
    ZeroOutputs(op);
    const auto box_at = [&](int index, int) { return op.input(0).data<Box>()[index]; };
    const auto take = [&](int position, const Detection& detection) {
      op.output(0).data<int32_t>()[position] = detection.index;
      if (is_soft) op.output(1).data<float>()[position] = detection.score;
    };
    FLATRUN_TRY_ASSIGN(*op.output(op.output_count() - 1).data<int32_t>(),
                       suppressor.Run(op, op.input(1).data<float>(), 1, box_at, limit, take));
    return Ok();
  }
};

// A batch of images, each with scores for several classes, and boxes for each class or for all.
struct CombinedSuppression {
  static constexpr Signature kSignature = {
      {{kBoxes,
        kScores,
        {"max_output_size_per_class", Type::kInt32, kReadInPrepare},
        {"max_total_size", Type::kInt32, kReadInPrepare},
        kOverlap,
        kLeastScore}},
      4};
  int limit;
  bool clips;
  Suppressor suppressor;

  Status Prepare(OpContext& op) {
    const auto [boxes, scores, per_class, total] = op.inputs<4>();
    FLATRUN_TRY(ExpectRank(boxes, 4));
    FLATRUN_TRY(ExpectRank(scores, 3));
    const int batch = scores.dim(0), count = scores.dim(1), classes = scores.dim(2);
    if (boxes.shape() != Shape{batch, count, boxes.dim(2) == 1 ? 1 : classes, 4}) {
      return Invalid("boxes {} do not fit scores {}", boxes, scores);
    }
    FLATRUN_TRY(CheckScalars(op));
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    clips = attributes.Bool("clip_boxes", true);
    const int64_t room =
        attributes.Bool("pad_per_class") ? per_class.IndexAt(0) * classes : INT32_MAX;
    limit = std::min(total.IndexAt(0), room);
    suppressor.Reserve(op, count, classes, std::min<int>(per_class.IndexAt(0), limit));
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, {batch, limit, 4}));
    FLATRUN_TRY(op.SetOutput(1, Type::kFloat32, {batch, limit}));
    FLATRUN_TRY(op.SetOutput(2, Type::kFloat32, {batch, limit}));
    return op.SetOutput(3, Type::kInt32, {batch});
  }

  Status Run(OpContext& op) {
    const auto [boxes, scores] = op.inputs<2>();
    const int count = scores.dim(1), classes = scores.dim(2), kinds = boxes.dim(2);
    FLATRUN_TRY(ReadThresholds(op, 4, suppressor));
    ZeroOutputs(op);
    for (int image = 0; image < scores.dim(0) && scores.count() > 0; ++image) {
      const auto box_at = [&](int index, int label) {
        return boxes.data<Box>()[(image * count + index) * kinds + label % kinds];
      };
      const auto take = [&](int position, const Detection& detection) {
        WriteDetection(op, image * limit + position, detection, 1, 2);
      };
      FLATRUN_TRY_ASSIGN(op.output(3).data<int32_t>()[image],
                         suppressor.Run(op, scores.data<float>() + image * count * classes, classes,
                                        box_at, limit, take));
    }
    if (clips) Clamp(op.output(0).data<float>(), op.output(0).count(), 0, 1);
    return Ok();
  }
};

}  // namespace

FLATRUN_OP(NON_MAX_SUPPRESSION_V4, NonMaxSuppression{.is_soft = false});
FLATRUN_OP(NON_MAX_SUPPRESSION_V5, NonMaxSuppression{.is_soft = true});
FLATRUN_CUSTOM_OP(FlexCombinedNonMaxSuppression, CombinedSuppression{});

}  // namespace flatrun
