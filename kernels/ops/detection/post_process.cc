// The end of an SSD detector: decodes boxes against their anchors, and suppresses. The regular form
// does so class by class; the fast one once, on each box's best score. Unused rows are zeros.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/sort.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/detection/suppression.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

constexpr TypeSet kTypes = {Type::kFloat32, kQuantizedTypes};
constexpr int kDefaultPerClass = 100;
enum Output : uint8_t { kBoxes, kClasses, kScores, kCount };

struct DetectionPostProcess {
  static constexpr Signature kSignature = {
      {{{"box_encodings", kTypes}, {"scores", kTypes}, {"anchors", kTypes}}}, 4};
  int boxes, classes, columns, limit, classes_per_box;
  bool is_regular;
  std::array<float, 4> scales;  // For y, x, height and width.
  Suppressor suppressor;

  Status Prepare(OpContext& op) {
    const auto [encodings, scores, anchors] = op.inputs<3>();
    FLATRUN_TRY_ASSIGN(const int per_class, ReadOptions(op.node()));
    FLATRUN_TRY(ExpectRank(encodings, 3));
    FLATRUN_TRY(ExpectRank(scores, 3));
    boxes = scores.dim(1);
    columns = scores.dim(2);
    if (!SameDims(encodings.dims().first(2), Shape{1, boxes}) || encodings.dim(2) < 4 ||
        scores.dim(0) != 1 || anchors.shape() != Shape{boxes, 4}) {
      return Invalid("encodings {}, scores {} and anchors {} do not fit", encodings, scores,
                     anchors);
    }
    if (classes < 1 || !InRange(columns - classes, 2)) {
      return Invalid("num_classes {} does not fit scores {}", classes, scores);
    }
    // All the scores, each box's best, and an order of the classes.
    const int64_t spare = int64_t{scores.count()} + boxes + classes;
    suppressor.Reserve(op, boxes, is_regular ? classes : 1,
                       is_regular ? std::min(per_class, limit) : limit, spare);
    const int64_t rows = int64_t{limit} * classes_per_box;
    FLATRUN_TRY(op.SetOutput(kBoxes, Type::kFloat32, {1, rows, 4}));
    FLATRUN_TRY(op.SetOutput(kClasses, Type::kFloat32, {1, rows}));
    FLATRUN_TRY(op.SetOutput(kScores, Type::kFloat32, {1, rows}));
    return op.SetOutput(kCount, Type::kFloat32, {1});
  }

  // Returns the limit for each class.
  Result<int> ReadOptions(const Node& node) {
    FLATRUN_TRY_ASSIGN(const OptionValue options, ReadCustomOptions(node.custom_options));
    classes = options["num_classes"].AsInt();
    limit = options["max_detections"].AsInt();
    classes_per_box = options["max_classes_per_detection"].AsInt();
    is_regular = options["use_regular_nms"].AsBool();
    scales = {options["y_scale"].AsFloat(), options["x_scale"].AsFloat(),
              options["h_scale"].AsFloat(), options["w_scale"].AsFloat()};
    suppressor.score_threshold = Inclusive(options["nms_score_threshold"].AsFloat());
    suppressor.overlap_threshold = options["nms_iou_threshold"].AsFloat();
    FLATRUN_TRY(CheckOverlapThreshold(suppressor.overlap_threshold));
    const OptionValue given = options["detections_per_class"];
    const int per_class = given.is_absent() ? kDefaultPerClass : given.AsInt();
    if (limit < 0 || classes_per_box < 1 || (is_regular && per_class < 1)) {
      return Invalid("the limits of {} detections, {} classes each and {} a class are too low",
                     limit, classes_per_box, per_class);
    }
    return per_class;
  }

  Status Run(OpContext& op) const {
    const int count = op.input(1).count();
    float *all_scores = suppressor.spare(op), *best = all_scores + count;
    ReadReals(op.input(1), 0, std::span(all_scores, count));
    // A first column that is left over is the background's.
    const float* scores = all_scores + (columns - classes);
    if (!is_regular) FindBestScores(scores, best);
    ZeroOutputs(op);
    const auto box_at = [&](int index, int) { return Decode(op, index); };
    const auto take = [&](int position, const Detection& detection) {
      if (is_regular) return WriteDetection(op, position, detection, kScores, kClasses);
      WriteBestClasses(op, position, detection, scores + detection.index * columns,
                       std::span(reinterpret_cast<int*>(best + boxes), classes));
    };
    FLATRUN_TRY_ASSIGN(*op.output(kCount).data<float>(),
                       suppressor.Run(op, is_regular ? scores : best, is_regular ? columns : 1,
                                      box_at, limit, take));
    return Ok();
  }

  void FindBestScores(const float* scores, float* best) const {
    for (int box = 0; box < boxes; ++box) {
      const float* row = scores + box * columns;
      float greatest = row[0];
      for (int i = 1; i < classes; ++i) greatest = greatest < row[i] ? row[i] : greatest;
      best[box] = greatest;
    }
  }

  void WriteBestClasses(const OpContext& op, int position, Detection detection, const float* scores,
                        std::span<int> order) const {
    std::iota(order.begin(), order.end(), 0);
    SortIndices(order, [&](int a, int b) { return scores[a] > scores[b]; });
    for (int i = 0; i < std::min(classes_per_box, classes); ++i) {
      detection.label = order[i];
      detection.score = scores[order[i]];
      WriteDetection(op, position * classes_per_box + i, detection, kScores, kClasses);
    }
  }

  // centre = encoding / scale * anchor size + anchor centre; size = exp(encoding / scale) * anchor
  // size
  Box Decode(const OpContext& op, int index) const {
    std::array<float, 4> code, anchor;
    ReadReals(op.input(0), index * op.input(0).dim(2), code);
    ReadReals(op.input(2), index * 4, anchor);
    std::array<float, 2> centre, half;
    for (const int axis : {0, 1}) {
      centre[axis] = code[axis] / scales[axis] * anchor[axis + 2] + anchor[axis];
      half[axis] = std::exp(code[axis + 2] / scales[axis + 2]) * anchor[axis + 2] / 2;
    }
    return {centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(TFLite_Detection_PostProcess, DetectionPostProcess{});

}  // namespace flatrun
