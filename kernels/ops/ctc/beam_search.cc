#include "kernels/ops/ctc/beam_search.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/blocks.h"

namespace flatrun {
namespace {

constexpr double kNever = -INFINITY;

double LogSum(double a, double b) {
  const double peak = std::max(a, b);
  return peak == kNever ? kNever : peak + std::log1p(std::exp(-std::fabs(a - b)));
}

constexpr auto kIsLikelier = [](const auto& a, const auto& b) { return a.total > b.total; };

}  // namespace

uint64_t BeamSearch::ScratchBytes(int width, int steps, int classes) {
  return (uint64_t{2} * sizeof(Beam) + sizeof(bool)) * width +
         sizeof(Prefix) * (1 + uint64_t{1} * width * steps) + uint64_t{sizeof(int)} * classes;
}

BeamSearch::BeamSearch(std::byte* scratch, int width, int steps, int classes)
    : width_(width),
      beams_(reinterpret_cast<Beam*>(scratch)),
      next_(beams_ + width),
      prefixes_(reinterpret_cast<Prefix*>(next_ + width)),
      child_by_label_(reinterpret_cast<int*>(prefixes_ + 1 + width * steps)),
      is_evicted_(reinterpret_cast<bool*>(child_by_label_ + classes)) {
  prefixes_[0] = {.parent = kAbsent,
                  .label = kAbsent,
                  .first_child = kAbsent,
                  .next_sibling = kAbsent,
                  .rank = 0};
  beams_[0] = {.ending_in_label = kNever, .prefix = 0, .parent = kAbsent, .label = kAbsent};
}

Status BeamSearch::Step(const OpContext& op, std::span<double> logits) {
  double sum = kNever;
  for (const double logit : logits) sum = LogSum(sum, logit);
  if (!std::isfinite(sum) || std::ranges::any_of(logits, [](double x) { return std::isnan(x); })) {
    return Invalid("a frame's logits hold NaN or infinity, or none is finite");
  }
  for (double& logit : logits) logit -= sum;
  next_count_ = 0;
  for (int rank = 0; rank < count_; ++rank) Continue(rank, logits);
  Pacer pacer(op);
  for (int rank = 0; rank < count_; ++rank) {
    if (WouldEnter(beams_[rank].total)) Extend(rank, logits);
    FLATRUN_TRY(pacer.Spend(logits.size()));
  }
  Settle();
  return op.Poll();
}

// A label that repeats the last one only counts after a blank.
double BeamSearch::Extendable(const Beam& beam, int label) const {
  return label == beam.label ? beam.ending_in_blank : beam.total;
}

// The prefix stays by a blank or by a repeat, and its parent may be extended to it.
void BeamSearch::Continue(int rank, std::span<const double> logits) {
  Beam beam = beams_[rank];
  if (beam.parent != kAbsent) {
    if (const int parent = prefixes_[beam.parent].rank; parent != kAbsent) {
      beam.ending_in_label = LogSum(beam.ending_in_label, Extendable(beams_[parent], beam.label));
    }
    beam.ending_in_label += logits[beam.label];
  }
  beam.ending_in_blank = beam.total + logits.back();
  beam.total = LogSum(beam.ending_in_blank, beam.ending_in_label);
  is_evicted_[rank] = false;
  Enter(beam);
}

void BeamSearch::Extend(int rank, std::span<const double> logits) {
  const Beam& beam = beams_[rank];
  const int labels = static_cast<int>(logits.size()) - 1;
  std::fill_n(child_by_label_, labels, kAbsent);
  for (int child = prefixes_[beam.prefix].first_child; child != kAbsent;
       child = prefixes_[child].next_sibling) {
    child_by_label_[prefixes_[child].label] = child;
  }
  for (int label = 0; label < labels; ++label) {
    const int child = child_by_label_[label];
    if (const int child_rank = child == kAbsent ? kAbsent : prefixes_[child].rank;
        child_rank != kAbsent) {
      // Continue has counted this extension. TensorFlow does not extend a child that is found
      // evicted here, and narrow beams give its results only if this does likewise.
      if (is_evicted_[child_rank]) beams_[child_rank].total = kNever;
      continue;
    }
    const double total = Extendable(beam, label) + logits[label];
    if (WouldEnter(total)) Enter({kNever, total, total, child, beam.prefix, label});
  }
}

bool BeamSearch::WouldEnter(double total) const {
  return total > (next_count_ < width_ ? kNever : next_[0].total);
}

void BeamSearch::Enter(const Beam& beam) {
  if (next_count_ == width_) {
    std::pop_heap(next_, next_ + next_count_--, kIsLikelier);
    const int evicted = next_[next_count_].prefix;
    if (evicted != kAbsent && prefixes_[evicted].rank != kAbsent)
      is_evicted_[prefixes_[evicted].rank] = true;
  }
  next_[next_count_++] = beam;
  std::push_heap(next_, next_ + next_count_, kIsLikelier);
}

// Ranks the next beam, and adds its new prefixes to the tree.
void BeamSearch::Settle() {
  for (const Beam& beam : std::span(beams_, count_)) prefixes_[beam.prefix].rank = kAbsent;
  std::sort_heap(next_, next_ + next_count_, kIsLikelier);
  std::swap(beams_, next_);
  count_ = next_count_;
  for (int rank = 0; rank < count_; ++rank) {
    Beam& beam = beams_[rank];
    if (beam.prefix == kAbsent) {
      beam.prefix = prefix_count_++;
      const int sibling = std::exchange(prefixes_[beam.parent].first_child, beam.prefix);
      prefixes_[beam.prefix] = {.parent = beam.parent,
                                .label = beam.label,
                                .first_child = kAbsent,
                                .next_sibling = sibling};
    }
    prefixes_[beam.prefix].rank = rank;
  }
}

int BeamSearch::ReadLabels(int rank, bool merges_repeats, int* labels) const {
  int count = 0;
  for (int at = beams_[rank].prefix; at != 0; at = prefixes_[at].parent) {
    const int label = prefixes_[at].label;
    if (!merges_repeats || count == 0 || labels[count - 1] != label) labels[count++] = label;
  }
  std::reverse(labels, labels + count);
  return count;
}

}  // namespace flatrun
