// Decoders for connectionist temporal classification. They take logits [steps, batch, classes] and
// each sequence's length. Their outputs are each path's sparse indices, then each one's labels,
// then each one's dense shape, and last a score for each sequence and path.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/ctc/beam_search.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"

namespace flatrun {
namespace {

struct CtcDecoder {
  static constexpr Signature kSignature = {
      {{{"logits", kFloatTypes}, {"sequence_length", kIndexTypes}}},
      Signature::kAnyCount,
      kDynamicOutputs};
  bool is_greedy;
  bool merges_repeats;
  int steps, batch, classes, blank, width, paths;
  Buffer frame;    // [classes] doubles
  Buffer labels;   // [paths, batch, steps]
  Buffer lengths;  // [paths, batch]

  Status ReadAttributes(const OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    merges_repeats = attributes.Bool("merge_repeated", !is_greedy);
    const int64_t index = attributes.Int("blank_index", -1);
    if (index < -classes || index >= classes)
      return Invalid("blank_index {} is none of {} classes", index, classes);
    blank = static_cast<int>(index < 0 ? index + classes : index);
    const int64_t beams = is_greedy ? 1 : attributes.Int("beam_width"),
                  wanted = is_greedy ? 1 : attributes.Int("top_paths");
    FLATRUN_TRY(Shape{beams, steps}.Check().At("its beams"));
    if (wanted < 1 || wanted > beams || op.output_count() != 3 * wanted + 1) {
      return Invalid("top_paths {} does not fit beam_width {} and {} outputs", wanted, beams,
                     op.output_count());
    }
    width = static_cast<int>(beams);
    paths = static_cast<int>(wanted);
    return Ok();
  }

  Status Prepare(OpContext& op) {
    const auto [logits, sequence_length] = op.inputs<2>();
    FLATRUN_TRY(ExpectRank(logits, 3));
    steps = logits.dim(0);
    batch = logits.dim(1);
    classes = logits.dim(2);
    if (sequence_length.shape() != Shape{batch})
      return Invalid("{} must hold {} values", sequence_length, batch);
    FLATRUN_TRY(ReadAttributes(op));
    FLATRUN_TRY(Shape{paths, batch, steps}.Check());
    FLATRUN_TRY(frame.Reserve(op.allocator(), uint64_t{sizeof(double)} * classes));
    FLATRUN_TRY(labels.Reserve(op.allocator(), uint64_t{sizeof(int)} * paths * batch * steps));
    FLATRUN_TRY(lengths.Reserve(op.allocator(), uint64_t{sizeof(int)} * paths * batch));
    if (!is_greedy) op.RequestScratch(BeamSearch::ScratchBytes(width, steps, classes));
    for (int i = 0; i < 3 * paths; ++i) FLATRUN_TRY(op.SetOutput(i, Type::kInt64, {0}));
    return op.SetOutput(3 * paths, logits.type(), {batch, paths});
  }

  std::span<double> ReadFrame(const OpContext& op, int step, int sequence) const {
    const std::span logits(frame.data<double>(), classes);
    ReadElements(op.input(0), (step * batch + sequence) * classes, logits);
    return logits;
  }
  int* LabelsOf(int path, int sequence) const {
    return labels.data<int>() + (path * batch + sequence) * steps;
  }
  void SetResult(const OpContext& op, int path, int sequence, int length, double score) const {
    lengths.data<int>()[path * batch + sequence] = length;
    WriteElements(op.output(3 * paths), sequence * paths + path, std::span(&score, 1));
  }

  // The score is the negated sum of the greatest logits.
  Status DecodeGreedily(const OpContext& op, int sequence, int length) const {
    int count = 0, last = kAbsent;
    double score = 0;
    Pacer pacer(op);
    for (int step = 0; step < length; ++step) {
      const std::span<double> logits = ReadFrame(op, step, sequence);
      const auto best = static_cast<int>(std::ranges::max_element(logits) - logits.begin());
      if (best != blank && !(merges_repeats && best == last)) LabelsOf(0, sequence)[count++] = best;
      last = best;
      score -= logits[best];
      FLATRUN_TRY(pacer.Spend(classes));
    }
    SetResult(op, 0, sequence, count, score);
    return Ok();
  }

  Status Search(const OpContext& op, int sequence, int length) const {
    BeamSearch search(op.scratch(), width, steps, classes);
    for (int step = 0; step < length; ++step)
      FLATRUN_TRY(search.Step(op, ReadFrame(op, step, sequence)));
    if (search.count() < paths)
      return Invalid("sequence {} has only {} paths, not {}", sequence, search.count(), paths);
    for (int path = 0; path < paths; ++path) {
      const int count = search.ReadLabels(path, merges_repeats, LabelsOf(path, sequence));
      SetResult(op, path, sequence, count, search.LogProbability(path));
    }
    return Ok();
  }

  Status WritePath(const OpContext& op, int path) const {
    const std::span counts(lengths.data<int>() + path * batch, batch);
    FLATRUN_TRY(WriteSparseLayout(counts, op.output(path), op.output(2 * paths + path)));
    Tensor& values = op.output(paths + path);
    FLATRUN_TRY(values.Resize({op.output(path).dim(0)}));
    auto* out = values.data<int64_t>();
    for (int sequence = 0; sequence < batch; ++sequence)
      out = std::copy_n(LabelsOf(path, sequence), counts[sequence], out);
    return Ok();
  }

  Status Run(OpContext& op) const {
    FLATRUN_TRY(op.output(3 * paths).Allocate());
    for (int sequence = 0; sequence < batch; ++sequence) {
      FLATRUN_TRY_ASSIGN(const int length, CheckedIndex(op.input(1), sequence, steps + int64_t{1}));
      FLATRUN_TRY(is_greedy ? DecodeGreedily(op, sequence, length) : Search(op, sequence, length));
      FLATRUN_TRY(op.Poll());
    }
    for (int path = 0; path < paths; ++path) FLATRUN_TRY(WritePath(op, path));
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexCTCGreedyDecoder, CtcDecoder{.is_greedy = true});
FLATRUN_CUSTOM_OP(FlexCTCBeamSearchDecoder, CtcDecoder{.is_greedy = false});

}  // namespace flatrun
