// Lower and upper case: of ASCII alone, or with the encoding "utf-8" by Unicode's full mappings.

#include <algorithm>
#include <array>
#include <clocale>
#include <cwctype>

#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"
#include "kernels/ops/text/utf8.h"

namespace flatrun {
namespace {

// Unicode's mapping of one character to one.
int32_t SimpleCase(int32_t code, bool upper) {
#ifdef __EMSCRIPTEN__
  // musl has it in every locale, and `newlocale` would link the environment.
  return static_cast<int32_t>(upper ? std::towupper(code) : std::towlower(code));
#else
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kUnicode == nullptr) return kNoCharacter;
  return static_cast<int32_t>(upper ? towupper_l(code, kUnicode) : towlower_l(code, kUnicode));
#endif
}

// From Unicode's SpecialCasing.txt: a character, and the two or three of its upper case.
using Expansion = std::array<uint16_t, 4>;
constexpr auto kLongUpperCases = std::to_array<Expansion>({{0xdf, 0x53, 0x53},
                                                           {0x149, 0x2bc, 0x4e},
                                                           {0x1f0, 0x4a, 0x30c},
                                                           {0x390, 0x399, 0x308, 0x301},
                                                           {0x3b0, 0x3a5, 0x308, 0x301},
                                                           {0x587, 0x535, 0x552},
                                                           {0x1e96, 0x48, 0x331},
                                                           {0x1e97, 0x54, 0x308},
                                                           {0x1e98, 0x57, 0x30a},
                                                           {0x1e99, 0x59, 0x30a},
                                                           {0x1e9a, 0x41, 0x2be},
                                                           {0x1f50, 0x3a5, 0x313},
                                                           {0x1f52, 0x3a5, 0x313, 0x300},
                                                           {0x1f54, 0x3a5, 0x313, 0x301},
                                                           {0x1f56, 0x3a5, 0x313, 0x342},
                                                           {0x1f80, 0x1f08, 0x399},
                                                           {0x1f81, 0x1f09, 0x399},
                                                           {0x1f82, 0x1f0a, 0x399},
                                                           {0x1f83, 0x1f0b, 0x399},
                                                           {0x1f84, 0x1f0c, 0x399},
                                                           {0x1f85, 0x1f0d, 0x399},
                                                           {0x1f86, 0x1f0e, 0x399},
                                                           {0x1f87, 0x1f0f, 0x399},
                                                           {0x1f88, 0x1f08, 0x399},
                                                           {0x1f89, 0x1f09, 0x399},
                                                           {0x1f8a, 0x1f0a, 0x399},
                                                           {0x1f8b, 0x1f0b, 0x399},
                                                           {0x1f8c, 0x1f0c, 0x399},
                                                           {0x1f8d, 0x1f0d, 0x399},
                                                           {0x1f8e, 0x1f0e, 0x399},
                                                           {0x1f8f, 0x1f0f, 0x399},
                                                           {0x1f90, 0x1f28, 0x399},
                                                           {0x1f91, 0x1f29, 0x399},
                                                           {0x1f92, 0x1f2a, 0x399},
                                                           {0x1f93, 0x1f2b, 0x399},
                                                           {0x1f94, 0x1f2c, 0x399},
                                                           {0x1f95, 0x1f2d, 0x399},
                                                           {0x1f96, 0x1f2e, 0x399},
                                                           {0x1f97, 0x1f2f, 0x399},
                                                           {0x1f98, 0x1f28, 0x399},
                                                           {0x1f99, 0x1f29, 0x399},
                                                           {0x1f9a, 0x1f2a, 0x399},
                                                           {0x1f9b, 0x1f2b, 0x399},
                                                           {0x1f9c, 0x1f2c, 0x399},
                                                           {0x1f9d, 0x1f2d, 0x399},
                                                           {0x1f9e, 0x1f2e, 0x399},
                                                           {0x1f9f, 0x1f2f, 0x399},
                                                           {0x1fa0, 0x1f68, 0x399},
                                                           {0x1fa1, 0x1f69, 0x399},
                                                           {0x1fa2, 0x1f6a, 0x399},
                                                           {0x1fa3, 0x1f6b, 0x399},
                                                           {0x1fa4, 0x1f6c, 0x399},
                                                           {0x1fa5, 0x1f6d, 0x399},
                                                           {0x1fa6, 0x1f6e, 0x399},
                                                           {0x1fa7, 0x1f6f, 0x399},
                                                           {0x1fa8, 0x1f68, 0x399},
                                                           {0x1fa9, 0x1f69, 0x399},
                                                           {0x1faa, 0x1f6a, 0x399},
                                                           {0x1fab, 0x1f6b, 0x399},
                                                           {0x1fac, 0x1f6c, 0x399},
                                                           {0x1fad, 0x1f6d, 0x399},
                                                           {0x1fae, 0x1f6e, 0x399},
                                                           {0x1faf, 0x1f6f, 0x399},
                                                           {0x1fb2, 0x1fba, 0x399},
                                                           {0x1fb3, 0x391, 0x399},
                                                           {0x1fb4, 0x386, 0x399},
                                                           {0x1fb6, 0x391, 0x342},
                                                           {0x1fb7, 0x391, 0x342, 0x399},
                                                           {0x1fbc, 0x391, 0x399},
                                                           {0x1fc2, 0x1fca, 0x399},
                                                           {0x1fc3, 0x397, 0x399},
                                                           {0x1fc4, 0x389, 0x399},
                                                           {0x1fc6, 0x397, 0x342},
                                                           {0x1fc7, 0x397, 0x342, 0x399},
                                                           {0x1fcc, 0x397, 0x399},
                                                           {0x1fd2, 0x399, 0x308, 0x300},
                                                           {0x1fd3, 0x399, 0x308, 0x301},
                                                           {0x1fd6, 0x399, 0x342},
                                                           {0x1fd7, 0x399, 0x308, 0x342},
                                                           {0x1fe2, 0x3a5, 0x308, 0x300},
                                                           {0x1fe3, 0x3a5, 0x308, 0x301},
                                                           {0x1fe4, 0x3a1, 0x313},
                                                           {0x1fe6, 0x3a5, 0x342},
                                                           {0x1fe7, 0x3a5, 0x308, 0x342},
                                                           {0x1ff2, 0x1ffa, 0x399},
                                                           {0x1ff3, 0x3a9, 0x399},
                                                           {0x1ff4, 0x38f, 0x399},
                                                           {0x1ff6, 0x3a9, 0x342},
                                                           {0x1ff7, 0x3a9, 0x342, 0x399},
                                                           {0x1ffc, 0x3a9, 0x399},
                                                           {0xfb00, 0x46, 0x46},
                                                           {0xfb01, 0x46, 0x49},
                                                           {0xfb02, 0x46, 0x4c},
                                                           {0xfb03, 0x46, 0x46, 0x49},
                                                           {0xfb04, 0x46, 0x46, 0x4c},
                                                           {0xfb05, 0x53, 0x54},
                                                           {0xfb06, 0x53, 0x54},
                                                           {0xfb13, 0x544, 0x546},
                                                           {0xfb14, 0x544, 0x535},
                                                           {0xfb15, 0x544, 0x53b},
                                                           {0xfb16, 0x54e, 0x546},
                                                           {0xfb17, 0x544, 0x53d}});

constexpr int32_t kDottedI = 0x130, kDotAbove = 0x307, kSigma = 0x3a3, kFinalSigma = 0x3c2;

bool IsCased(int32_t code) { return code > 0 && SimpleCase(code, true) != SimpleCase(code, false); }

// The marks that may stand inside a Greek word.
bool IsCaseIgnorable(int32_t code) {
  return std::u32string_view(U"'.:^`\u00ad\u00b7\u0384\u0387\u2018\u2019").find(code) !=
             std::u32string_view::npos ||
         (code >= 0x2b0 && code <= 0x36f);
}

bool StartsWithCased(std::string_view text) {
  while (!text.empty()) {
    if (const int32_t code = TakeCharacter(text); !IsCaseIgnorable(code)) return IsCased(code);
  }
  return false;
}

Status AppendUpper(StringList& out, int32_t code) {
  const auto found = std::ranges::lower_bound(kLongUpperCases, code, {},
                                              [](const Expansion& it) -> int32_t { return it[0]; });
  if (found == kLongUpperCases.end() || (*found)[0] != code)
    return AppendCharacter(out, SimpleCase(code, true));
  for (const uint16_t part : std::span(*found).subspan(1)) {
    if (part != 0) FLATRUN_TRY(AppendCharacter(out, part));
  }
  return Ok();
}

Status AppendUnicodeCase(StringList& out, std::string_view text, bool upper) {
  for (bool follows_cased = false; !text.empty();) {
    int32_t code = TakeCharacter(text);
    if (code == kNoCharacter) code = kReplacementCharacter;
    if (upper) {
      FLATRUN_TRY(AppendUpper(out, code));
    } else if (code == kDottedI) {
      FLATRUN_TRY(out.Append("i"));
      FLATRUN_TRY(AppendCharacter(out, kDotAbove));
    } else {
      const bool ends_word = code == kSigma && follows_cased && !StartsWithCased(text);
      FLATRUN_TRY(AppendCharacter(out, ends_word ? kFinalSigma : SimpleCase(code, false)));
    }
    if (!IsCaseIgnorable(code)) follows_cased = IsCased(code);
  }
  return Ok();
}

struct ChangeCase {
  static constexpr Signature kSignature = {{{{"input", Type::kString}}}};
  bool upper, is_unicode;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const std::string_view encoding = attributes.Text("encoding");
    is_unicode = !encoding.empty();
    if (is_unicode && encoding != "utf-8") return Invalid("encoding {} is unknown", encoding);
    if (is_unicode && SimpleCase('a', upper) == kNoCharacter)
      return Unsupported("this system has no C.UTF-8 locale");
    return op.SetOutput(0, Type::kString, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    if (is_unicode) {
      return WriteEachString(op, [&](int i, StringList& out) {
        return AppendUnicodeCase(out, input.StringAt(i), upper);
      });
    }
    Tensor& output = op.output(0);
    FLATRUN_TRY(output.CopyFrom(input));
    const char first = upper ? 'a' : 'A';
    return ForEachBlock(op, output.count(), [&](int start, int count) {
      for (int i = start; i < start + count; ++i) {
        const std::string_view text = output.StringAt(i);
        for (char& c :
             std::span(output.data<char>() + (text.data() - output.data<char>()), text.size())) {
          if (c >= first && c < first + 26) c ^= 'a' ^ 'A';
        }
      }
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexStringLower, ChangeCase{.upper = false});
FLATRUN_CUSTOM_OP(FlexStringUpper, ChangeCase{.upper = true});

}  // namespace flatrun
