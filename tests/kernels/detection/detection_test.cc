#include <cmath>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

// The first two overlap by a half; the second has its corners swapped; the third is apart.
const Numbers kCorners = {0, 0, 1, 2, 1, 1, 0, 0, 5, 5, 6, 6};
const Literal kBoxes = F32({3, 4}, kCorners), kScores = F32({3}, {0.8, 0.9, 0.7});

Literal Real(double value) { return F32({}, {value}); }
Literal Whole(double value) { return I32({}, {value}); }

const OpCases kSuppression(
    "NonMaxSuppression",
    {
        {"AnOverlapAtTheThresholdSuppresses",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {kBoxes, kScores, Whole(4), Real(0.5), Real(0)},
         {I32({4}, {1, 2, 0, 0}), Whole(2)}},
        {"AScoreAtTheThresholdGoes",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {kBoxes, kScores, Whole(3), Real(0.6), Real(0.7)},
         {I32({3}, {1, 0, 0}), Whole(2)}},
        {"LowerIndexFirst",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {kBoxes, F32({3}, {NAN, 1, 1}), Whole(1), Real(1), Real(0)},
         {I32({1}, {1}), Whole(1)}},
        {"NoBoxes",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {F32({0, 4}), F32({0}), Whole(1), Real(1), Real(0)},
         {I32({1}), Whole(0)}},
        {"SoftReorders",
         "NON_MAX_SUPPRESSION_V5",
         {},
         {kBoxes, kScores, Whole(3), Real(1), Real(0), Real(0.5)},
         {I32({3}, {1, 2, 0}), F32({3}, {0.9, 0.7, 0.8 * std::exp(-0.25)}), Whole(3)}},
        {"NegativeLimit",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {kBoxes, kScores, Whole(-1), Real(1), Real(0)},
         Fails("limit -1", {Whole(0), Whole(0)})},
        {"ThresholdAboveOne",
         "NON_MAX_SUPPRESSION_V4",
         {},
         {kBoxes, kScores, Whole(1), Real(2), Real(0)},
         Fails("not in [0, 1]", {Whole(0), Whole(0)})},
        {"CombinedSharesAndClipsBoxes",
         "FlexCombinedNonMaxSuppression",
         FlexAttributes("CombinedNonMaxSuppression"),
         {F32({1, 3, 1, 4}, kCorners), F32({1, 3, 2}, {0.8, 0.6, 0.9, 0.1, 0, 0.7}), Whole(2),
          Whole(4), Real(0.4), Real(0)},
         {F32({1, 4, 4}, {1, 1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0, 0}),
          F32({1, 4}, {0.9, 0.7, 0.6, 0}), F32({1, 4}, {0, 1, 1, 0}), I32({1}, {3})}},
        {"CombinedWithABoxForEachClass",
         "FlexCombinedNonMaxSuppression",
         FlexAttributes("CombinedNonMaxSuppression",
                        {{"pad_per_class", true}, {"clip_boxes", false}}),
         {F32({2, 1, 2, 4}, Iota(16)), F32({2, 1, 2}, {0.1, 0.2, 0.3, 0}), Whole(1), Whole(9),
          Real(0.5), Real(0)},
         {F32({2, 2, 4}, {5, 6, 7, 8, 1, 2, 3, 4, 9, 10, 11, 12, 0, 0, 0, 0}),
          F32({2, 2}, {0.2, 0.1, 0.3, 0}), F32({2, 2}, {1, 0, 0, 0}), I32({2}, {2, 1})}},
    });

OpOptions Detector(bool is_regular, int limit, int classes_per_box, int classes = 2) {
  return CustomMap({{"use_regular_nms", is_regular},
                    {"max_detections", limit},
                    {"max_classes_per_detection", classes_per_box},
                    {"num_classes", classes},
                    {"nms_score_threshold", 0.25},
                    {"nms_iou_threshold", 0.4},
                    {"y_scale", 10.0},
                    {"x_scale", 5.0},
                    {"h_scale", 1.0},
                    {"w_scale", 2.0}});
}

// These decode to (1, 2, 3, 6) and (1, 2, 3, 4), which overlap by a half. Column 0 is background.
const Literals kDetections = {F32({1, 2, 4}, {5, 0, 0, 2 * std::log(2), 0, 0, 0, 0}),
                              U8({1, 2, 3}, {8, 2, 6, 8, 4, 5}).Quantized(0.125),
                              F32({2, 4}, {1, 4, 2, 2, 2, 3, 2, 2})};
const Literals kFourOutputs(4, F32({}));

const OpCases kPostProcess("DetectionPostProcess",
                           {
                               {"Fast",
                                "TFLite_Detection_PostProcess",
                                Detector(false, 2, 1),
                                kDetections,
                                {F32({1, 2, 4}, {1, 2, 3, 6, 0, 0, 0, 0}), F32({1, 2}, {1, 0}),
                                 F32({1, 2}, {0.75, 0}), F32({1}, {1})}},
                               {"FastWithTwoClassesABox",
                                "TFLite_Detection_PostProcess",
                                Detector(false, 1, 2),
                                kDetections,
                                {F32({1, 2, 4}, {1, 2, 3, 6, 1, 2, 3, 6}), F32({1, 2}, {1, 0}),
                                 F32({1, 2}, {0.75, 0.25}), F32({1}, {1})}},
                               {"Regular",
                                "TFLite_Detection_PostProcess",
                                Detector(true, 2, 1),
                                kDetections,
                                {F32({1, 2, 4}, {1, 2, 3, 6, 1, 2, 3, 4}), F32({1, 2}, {1, 0}),
                                 F32({1, 2}, {0.75, 0.5}), F32({1}, {2})}},
                               {"TooManyClasses", "TFLite_Detection_PostProcess",
                                Detector(true, 2, 1, 4), kDetections,
                                Fails("num_classes 4", kFourOutputs)},
                               {"NoOptions",
                                "TFLite_Detection_PostProcess",
                                {},
                                kDetections,
                                Fails("too low", kFourOutputs)},
                           });

}  // namespace
}  // namespace flatrun::test
