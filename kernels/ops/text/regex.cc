// Regular expressions, in RE2's syntax. The Static operators have theirs in attributes.

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/base/headroom.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"
#include "kernels/ops/text/utf8.h"

namespace flatrun {
namespace {

constexpr size_t kLongestPattern = 16384;
// RE2 allocates with `new`. A program and its caches keep within RE2's budget of 8 MB, and as much
// again is for compiling. A parsed class such as \pL holds some 700 ranges.
constexpr uint64_t kRegexBytes = 16 << 20, kBytesPerPatternByte = 256,
                   kBytesPerUnicodeClass = 64 << 10;

re2::StringPiece PieceOf(std::string_view text) {
  return {text.data() == nullptr ? "" : text.data(), text.size()};
}

// A pattern is compiled for each run, since RE2's memory could not count against the model's cap.
Status WithRegex(std::string_view pattern, FunctionRef<Status(const RE2&)> use) {
  if (pattern.size() > kLongestPattern)
    return OverLimit("its pattern is longer than {} bytes", kLongestPattern);
  const uint64_t escapes = std::ranges::count(pattern, '\\');
  Headroom headroom;
  FLATRUN_TRY(headroom.Reserve(kRegexBytes + kBytesPerPatternByte * pattern.size() +
                               kBytesPerUnicodeClass * escapes));
  const RE2 regex(PieceOf(pattern), RE2::Quiet);
  if (regex.ok()) return use(regex);
  return Invalid("\"{}\" is no valid pattern: {}", pattern, std::string_view(regex.error()));
}

// The attribute, or if the node has this input, its one string.
Result<std::string_view> ReadText(const OpContext& op, int input, const char* attribute) {
  if (const Tensor* given = op.optional_input(input)) {
    if (given->count() != 1) return Invalid("its {} {} must be one string", attribute, *given);
    return given->StringAt(0);
  }
  FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
  return attributes.Text(attribute);
}

constexpr Operand kInput = {"input", Type::kString}, kPattern = {"pattern", Type::kString};

// Not RE2::GlobalReplace, which can neither be stopped nor kept within the memory cap.
class Replacer {
 public:
  Replacer(const OpContext& op, const RE2& regex, std::string_view rewrite, bool is_global)
      : regex_(regex),
        rewrite_(rewrite),
        is_global_(is_global),
        group_count_(1 + RE2::MaxSubmatch(PieceOf(rewrite))),
        op_(op) {}

  Status Replace(std::string_view text, StringList& out) {
    const re2::StringPiece whole = PieceOf(text);
    size_t done = 0, last_end = std::string_view::npos;
    while (regex_.Match(whole, done, text.size(), RE2::UNANCHORED, groups_.data(), group_count_)) {
      // One search may read all of the text, however short its match.
      FLATRUN_TRY(op_.Poll());
      const size_t start = groups_[0].data() - whole.data();
      if (groups_[0].empty() && start == last_end) {
        // An empty match that touches the last one does not count, so search from the next
        // character.
        if (done == text.size()) break;
        std::string_view rest = text.substr(done);
        const size_t size =
            TakeCharacter(rest) == kNoCharacter ? 1 : text.size() - done - rest.size();
        FLATRUN_TRY(out.Append(text.substr(done, size)));
        done += size;
        continue;
      }
      FLATRUN_TRY(out.Append(text.substr(done, start - done)));
      FLATRUN_TRY(AppendRewrite(out));
      last_end = done = start + groups_[0].size();
      if (!is_global_) break;
    }
    return out.Append(text.substr(done));
  }

 private:
  // A backslash is followed by another, or by the number of a group.
  Status AppendRewrite(StringList& out) const {
    std::string_view rest = rewrite_;
    for (size_t at = 0; (at = rest.find('\\')) != std::string_view::npos;
         rest.remove_prefix(at + 2)) {
      const re2::StringPiece part = rest[at + 1] == '\\' ? "\\" : groups_[rest[at + 1] - '0'];
      FLATRUN_TRY(out.Append(rest.substr(0, at)));
      FLATRUN_TRY(out.Append({part.data(), part.size()}));
    }
    return out.Append(rest);
  }

  const RE2& regex_;
  std::string_view rewrite_;
  bool is_global_;
  int group_count_;
  const OpContext& op_;
  std::array<re2::StringPiece, 10> groups_;
};

struct RegexReplace {
  bool is_static;

  Signature signature() const {
    return is_static ? Signature{{kInput}}
                     : Signature{{kInput, kPattern, {"rewrite", Type::kString}}};
  }

  static Status Prepare(OpContext& op) {
    return op.SetOutput(0, Type::kString, op.input(0).shape());
  }

  static Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    FLATRUN_TRY_ASSIGN(const std::string_view pattern, ReadText(op, 1, "pattern"));
    FLATRUN_TRY_ASSIGN(const std::string_view rewrite, ReadText(op, 2, "rewrite"));
    return WithRegex(pattern, [&](const RE2& regex) {
      if (std::string error; !regex.CheckRewriteString(PieceOf(rewrite), &error)) {
        return Invalid("\"{}\" is no valid rewrite: {}", rewrite, std::string_view(error));
      }
      Replacer replacer(op, regex, rewrite, attributes.Bool("replace_global", true));
      return WriteEachString(op, [&](int i, StringList& out) {
        return replacer.Replace(op.input(0).StringAt(i), out);
      });
    });
  }
};

struct RegexFullMatch {
  bool is_static;

  Signature signature() const {
    return is_static ? Signature{{kInput}} : Signature{{kInput, kPattern}};
  }

  static Status Prepare(OpContext& op) { return op.SetOutput(0, Type::kBool, op.input(0).shape()); }

  static Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const std::string_view pattern, ReadText(op, 1, "pattern"));
    return WithRegex(pattern, [&](const RE2& regex) {
      for (int i = 0; i < op.input(0).count(); ++i) {
        op.output(0).data<bool>()[i] = RE2::FullMatch(PieceOf(op.input(0).StringAt(i)), regex);
        FLATRUN_TRY(op.Poll());
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexRegexReplace, RegexReplace{});
FLATRUN_CUSTOM_OP(FlexStaticRegexReplace, RegexReplace{.is_static = true});
FLATRUN_CUSTOM_OP(FlexRegexFullMatch, RegexFullMatch{});
FLATRUN_CUSTOM_OP(FlexStaticRegexFullMatch, RegexFullMatch{.is_static = true});

}  // namespace flatrun
