#pragma once

#include <span>

#include "core/runtime/op_context.h"

namespace flatrun {

// Two opposite corners, in either order.
struct Box {
  float y1, x1, y2, x2;
};

struct Detection {
  Box box;
  float score;
  int index, label;
};

// Greedy non-maximum suppression: takes boxes from the highest score down, and the lower index
// first, leaving out each one that overlaps one already taken by too much.
class Suppressor {
 public:
  // A box is only asked for once its score is the highest left, so decoding it can wait until then.
  using BoxAt = FunctionRef<Box(int index, int label)>;

  // In Prepare: reserves scratch, with room for `spare_count` floats of the kernel's own.
  void Reserve(OpContext& op, int boxes, int labels, int limit_per_label, int64_t spare_count = 0);
  float* spare(const OpContext& op) const { return op.scratch<float>(); }

  // Suppresses among the boxes of each label apart; box i has scores[i * step + label]. Gives
  // the best `limit` of what is left to `take`, in order, and returns how many those are.
  Result<int> Run(const OpContext& op, const float* scores, int step, BoxAt box_at, int limit,
                  FunctionRef<void(int position, const Detection&)> take) const;

  // A score must be above the first to stay; an intersection over union above the second
  // suppresses.
  float score_threshold = 0, overlap_threshold = 0;
  // If positive, a smaller overlap multiplies the score by exp(-overlap^2 / (2 sigma)).
  float soft_sigma = 0;

 private:
  struct Candidate;

  Result<int> Select(const OpContext& op, std::span<Candidate> heap, int label, BoxAt box_at,
                     Detection* taken) const;

  int boxes_ = 0, labels_ = 0, limit_per_label_ = 0;
  int64_t spare_count_ = 0;
};

// The threshold that is just below this one, for operators where reaching it counts as passing it.
float Inclusive(float threshold);

Status CheckOverlapThreshold(float threshold);

void ZeroOutputs(const OpContext& op);
// Fills one row of output 0 with the box, and of two other outputs with the score and the label.
void WriteDetection(const OpContext& op, int row, const Detection& detection, int score_output,
                    int label_output);

}  // namespace flatrun
