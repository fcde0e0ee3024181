// The sequences of ngram_size words of a text, each at most max_skip_size words after the one
// before. With include_all_ngrams, every shorter sequence follows the longer ones that start with
// it.

#include <algorithm>
#include <string_view>

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// Only counts them if `words` is null.
int SplitWords(std::string_view text, std::string_view* words) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  int count = 0;
  for (size_t start = text.find_first_not_of(kSpaces); start < text.size(); ++count) {
    const size_t end = std::min(text.find_first_of(kSpaces, start), text.size());
    if (words != nullptr) words[count] = {text.data() + start, end - start};
    start = text.find_first_not_of(kSpaces, end);
  }
  return count;
}

struct SkipGram {
  static constexpr Signature kSignature = {{{{"text", Type::kString}}}, 1, kDynamicOutputs};
  int length, most_skipped;
  bool includes_shorter;
  Buffer word_buffer, path_buffer;

  Status Prepare(OpContext& op) {
    const auto& options = op.options<schema::SkipGramOptions>();
    length = options.ngram_size();
    most_skipped = options.max_skip_size();
    includes_shorter = options.include_all_ngrams();
    if (length < 1 || most_skipped < 0) {
      return Invalid("ngram_size {} must be positive, and max_skip_size {} not negative", length,
                     most_skipped);
    }
    if (op.input(0).count() == 0) return Invalid("{} holds no text", op.input(0));
    return op.SetOutput(0, Type::kString, {0});
  }

  // Depth first. A sequence is the indices of its words.
  Status ForEachSequence(const OpContext& op, int words, FunctionRef<Status(Dims)> visit) const {
    if (words < length) return Ok();
    Pacer pacer(op);
    int* path = path_buffer.data<int>();
    for (int depth = 0, next = 0;;) {
      const int needed = includes_shorter ? 1 : length - depth;
      if (depth < length && next <= words - needed &&
          (depth == 0 || next - path[depth - 1] - 1 <= most_skipped)) {
        path[depth++] = next++;
        continue;
      }
      if (depth == 0) return Ok();
      FLATRUN_TRY(pacer.Spend(depth));
      if (includes_shorter || depth == length) FLATRUN_TRY(visit({path, path + depth}));
      next = path[--depth] + 1;
    }
  }

  Status Run(OpContext& op) {
    const std::string_view text = op.input(0).StringAt(0);
    const int count = SplitWords(text, nullptr);
    FLATRUN_TRY(word_buffer.Reserve(op.allocator(), uint64_t{sizeof(std::string_view)} * count));
    FLATRUN_TRY(path_buffer.Reserve(op.allocator(), uint64_t{sizeof(int)} * count));
    auto* words = word_buffer.data<std::string_view>();
    SplitWords(text, words);

    // The layout is that of core/graph/strings.h.
    int64_t sequences = 0, bytes = 2 * sizeof(int32_t);
    FLATRUN_TRY(ForEachSequence(op, count, [&](Dims sequence) {
      ++sequences;
      bytes += sizeof(int32_t) + sequence.size() - 1;
      for (const int word : sequence) bytes += words[word].size();
      if (bytes <= kMaxTensorSize) return Ok();
      return OverLimit("the n-grams take more than {} bytes", kMaxTensorSize);
    }));
    Tensor& output = op.output(0);
    FLATRUN_TRY(output.SetShape({sequences}));
    FLATRUN_TRY(output.ReserveStrings(bytes));
    int32_t* offset = output.data<int32_t>();
    *offset++ = output.count();
    *offset = (output.count() + 2) * sizeof(int32_t);
    return ForEachSequence(op, count, [&](Dims sequence) {
      char* end = output.data<char>() + *offset;
      for (const int word : sequence) {
        if (word != sequence[0]) *end++ = ' ';
        end = std::ranges::copy(words[word], end).out;
      }
      *++offset = static_cast<int32_t>(end - output.data<char>());
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_OP(SKIP_GRAM, SkipGram{});

}  // namespace flatrun
