#pragma once

#include <cstdint>
#include <span>

#include "core/runtime/op_context.h"

namespace flatrun {

// Prefix beam search for connectionist temporal classification, with no language model: Graves and
// Jaitly, "Towards End-to-End Speech Recognition with Recurrent Neural Networks". The last class
// is the blank. All probabilities are logarithms.
class BeamSearch {
 public:
  // The width and the number of steps must be within kMaxTensorSize when multiplied.
  static uint64_t ScratchBytes(int width, int steps, int classes);
  // It starts with the empty prefix.
  BeamSearch(std::byte* scratch, int width, int steps, int classes);

  // Takes the next frame, whose logits it normalises in place.
  Status Step(const OpContext& op, std::span<double> logits);

  // The prefixes that are left are ranked from the likeliest.
  int count() const { return count_; }
  double LogProbability(int rank) const { return beams_[rank].total; }
  // Writes the labels, and returns how many they are.
  int ReadLabels(int rank, bool merges_repeats, int* labels) const;

 private:
  // A prefix that has been in the beam, in the tree of them all.
  struct Prefix {
    int parent, label, first_child, next_sibling;
    int rank;  // kAbsent unless it is in the beam now.
  };

  struct Beam {
    double ending_in_blank, ending_in_label, total;
    int prefix;  // kAbsent for an extension that is not in the tree yet.
    int parent, label;
  };

  double Extendable(const Beam& beam, int label) const;
  void Continue(int rank, std::span<const double> logits);
  void Extend(int rank, std::span<const double> logits);
  bool WouldEnter(double total) const;
  void Enter(const Beam& beam);
  void Settle();

  int width_, count_ = 1, next_count_ = 0, prefix_count_ = 1;
  Beam *beams_, *next_;  // The second is a heap, with the least likely on top.
  Prefix* prefixes_;
  int* child_by_label_;
  bool* is_evicted_;  // By rank, during a step.
};

}  // namespace flatrun
