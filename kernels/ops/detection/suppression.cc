#include "kernels/ops/detection/suppression.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/base/sort.h"

namespace flatrun {
namespace {

struct Interval {
  Interval(float a, float b) : low(std::min(a, b)), high(std::max(a, b)) {}
  float length() const { return high - low; }
  float SharedWith(const Interval& other) const {
    return std::max(std::min(high, other.high) - std::max(low, other.low), 0.F);
  }

  float low, high;
};

// Intersection over union.
[[gnu::flatten]] float Overlap(const Box& a, const Box& b) {
  const Interval a_y(a.y1, a.y2), a_x(a.x1, a.x2), b_y(b.y1, b.y2), b_x(b.x1, b.x2);
  const float shared = a_y.SharedWith(b_y) * a_x.SharedWith(b_x);
  const float areas = a_y.length() * a_x.length() + b_y.length() * b_x.length();
  return shared > 0 ? shared / (areas - shared) : 0;
}

}  // namespace

struct Suppressor::Candidate {
  float score;
  int index;
  int compared;  // With how many of the boxes that were taken.

  [[gnu::always_inline]] bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

void Suppressor::Reserve(OpContext& op, int boxes, int labels, int limit_per_label,
                         int64_t spare_count) {
  boxes_ = boxes;
  limit_per_label_ = std::min(limit_per_label, boxes);
  labels_ = limit_per_label_ > 0 ? labels : 0;
  spare_count_ = spare_count;
  op.RequestScratch(spare_count * sizeof(float) + uint64_t{sizeof(Candidate)} * boxes +
                    uint64_t{sizeof(Detection) + sizeof(int)} * labels_ * limit_per_label_);
}

Result<int> Suppressor::Select(const OpContext& op, std::span<Candidate> heap, int label,
                               BoxAt box_at, Detection* taken) const {
  std::make_heap(heap.data(), heap.data() + heap.size());
  int count = 0;
  while (!heap.empty() && count < limit_per_label_) {
    FLATRUN_TRY(op.Poll());
    std::pop_heap(heap.data(), heap.data() + heap.size());
    Candidate& best = heap.back();
    const Box box = box_at(best.index, label);
    const float score = best.score;
    bool stays = true;
    for (int i = count - 1; i >= best.compared && stays; --i) {
      const float overlap = Overlap(box, taken[i].box);
      if (soft_sigma > 0) best.score *= std::exp(-0.5F / soft_sigma * overlap * overlap);
      stays = !(overlap > overlap_threshold) && best.score > score_threshold;
    }
    best.compared = count;
    if (stays && best.score != score) {
      // Another box may now be better.
      std::push_heap(heap.data(), heap.data() + heap.size());
      continue;
    }
    if (stays) taken[count++] = {box, score, best.index, label};
    heap = heap.first(heap.size() - 1);
  }
  return count;
}

Result<int> Suppressor::Run(const OpContext& op, const float* scores, int step, BoxAt box_at,
                            int limit, FunctionRef<void(int, const Detection&)> take) const {
  auto* candidates = reinterpret_cast<Candidate*>(spare(op) + spare_count_);
  auto* taken = reinterpret_cast<Detection*>(candidates + boxes_);
  int total = 0;
  for (int label = 0; label < labels_; ++label) {
    size_t count = 0;
    for (int i = 0; i < boxes_; ++i) {
      const float score = scores[i * step + label];
      if (score > score_threshold) candidates[count++] = {score, i, 0};
    }
    FLATRUN_TRY_ASSIGN(const int found,
                       Select(op, {candidates, count}, label, box_at, taken + total));
    total += found;
  }
  const std::span order(reinterpret_cast<int*>(taken + total), total);
  std::iota(order.begin(), order.end(), 0);
  if (labels_ > 1)
    SortIndices(order, [&](int a, int b) { return taken[a].score > taken[b].score; });
  total = std::min(total, limit);
  for (int i = 0; i < total; ++i) take(i, taken[order[i]]);
  return total;
}

float Inclusive(float threshold) { return std::nextafter(threshold, -INFINITY); }

Status CheckOverlapThreshold(float threshold) {
  if (threshold >= 0 && threshold <= 1) return Ok();
  return Invalid("the IoU threshold {} is not in [0, 1]", threshold);
}

void ZeroOutputs(const OpContext& op) {
  for (int i = 0; i < op.output_count(); ++i) {
    std::memset(op.output(i).bytes(), 0, op.output(i).byte_size());
  }
}

void WriteDetection(const OpContext& op, int row, const Detection& detection, int score_output,
                    int label_output) {
  op.output(0).data<Box>()[row] = detection.box;
  op.output(score_output).data<float>()[row] = detection.score;
  op.output(label_output).data<float>()[row] = static_cast<float>(detection.label);
}

}  // namespace flatrun
