// Cuts each string into tokens, which it gives as a sparse matrix with a row for each string.

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"
#include "kernels/ops/text/string_list.h"

namespace flatrun {
namespace {

using Tokenizer = Status (*)(std::string_view text, std::string_view separator, int64_t setting,
                             StringList& tokens);

// As Python's str.split does, up to `cuts` times unless that is negative. With no separator it cuts
// at each run of white space.
Status SplitAtText(std::string_view text, std::string_view separator, int64_t cuts,
                   StringList& tokens) {
  for (; cuts != 0; --cuts) {
    if (separator.empty()) {
      const auto skip_spaces = [&] {
        text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
      };
      skip_spaces();
      if (text.empty()) return Ok();
      const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
      FLATRUN_TRY(tokens.Finish(word));
      text.remove_prefix(word.size());
      skip_spaces();
      continue;
    }
    // Unlike string_view::find, memmem takes linear time.
    const auto* found = static_cast<const char*>(
        memmem(text.data(), text.size(), separator.data(), separator.size()));
    if (found == nullptr) break;
    const size_t size = found - text.data();
    FLATRUN_TRY(tokens.Finish(text.substr(0, size)));
    text.remove_prefix(size + separator.size());
  }
  return tokens.Finish(text);
}

// At each byte of `delimiters`. With none, each byte of the text is a token.
Status SplitAtBytes(std::string_view text, std::string_view delimiters, int64_t skips_empty,
                    StringList& tokens) {
  if (delimiters.size() > 256) return OverLimit("it has more delimiters than there are bytes");
  size_t start = 0;
  for (size_t end = 0; !text.empty() && end <= text.size(); ++end) {
    const bool cuts =
        end == text.size() ||
        (delimiters.empty() ? end > 0 : delimiters.find(text[end]) != std::string_view::npos);
    if (!cuts) continue;
    if (end > start || skips_empty == 0)
      FLATRUN_TRY(tokens.Finish(text.substr(start, end - start)));
    start = delimiters.empty() ? end : end + 1;
  }
  return Ok();
}

struct StringSplit {
  static constexpr Signature kSignature = {
      {{{"input", Type::kString}, {"separator", Type::kString}}}, 3, kDynamicOutputs};
  Tokenizer tokenize;
  int64_t setting;

  Status Prepare(OpContext& op) {
    const auto [input, separator] = op.inputs<2>();
    FLATRUN_TRY(ExpectRank(input, 1));
    if (separator.count() != 1) return Invalid("the separator {} must be one string", separator);
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    setting = tokenize == SplitAtText ? std::max<int64_t>(attributes.Int("maxsplit", -1), -1)
                                      : attributes.Bool("skip_empty", true);
    op.RequestScratch(uint64_t{sizeof(int)} * input.count());
    FLATRUN_TRY(op.SetOutput(0, Type::kInt64, {0, 2}));
    FLATRUN_TRY(op.SetOutput(1, Type::kString, {0}));
    return op.SetOutput(2, Type::kInt64, {2});
  }

  Status Run(OpContext& op) const {
    const auto [input, separator] = op.inputs<2>();
    const std::span lengths(op.scratch<int>(), input.count());
    StringList tokens(op);
    for (int i = 0; i < input.count(); ++i) {
      const int before = tokens.count();
      FLATRUN_TRY(tokenize(input.StringAt(i), separator.StringAt(0), setting, tokens));
      lengths[i] = tokens.count() - before;
    }
    FLATRUN_TRY(op.output(1).Resize({tokens.count()}));
    FLATRUN_TRY(tokens.WriteTo(op.output(1)));
    return WriteSparseLayout(lengths, op.output(0), op.output(2));
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexStringSplitV2, StringSplit{SplitAtText});
FLATRUN_CUSTOM_OP(FlexStringSplit, StringSplit{SplitAtBytes});

}  // namespace flatrun
