// Operators on the characters of strings.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"
#include "kernels/ops/text/utf8.h"

namespace flatrun {
namespace {

constexpr Operand kInput = {"input", Type::kString};

struct StringStrip {
  static constexpr Signature kSignature = {{kInput}};

  static Status Prepare(OpContext& op) {
    return op.SetOutput(0, Type::kString, op.input(0).shape());
  }

  static Status Run(OpContext& op) {
    return WriteEachString(op, [&](int i, StringList& out) {
      std::string_view text = op.input(0).StringAt(i);
      text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
      return out.Append(text.substr(0, text.find_last_not_of(kSpaces) + 1));
    });
  }
};

struct StringLength {
  static constexpr Signature kSignature = {{kInput}};
  bool counts_characters;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    counts_characters = attributes.Text("unit") == "UTF8_CHAR";
    return op.SetOutput(0, Type::kInt32, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    const auto counts = [&](char byte) { return !counts_characters || (byte & 0xc0) != 0x80; };
    return ForEachBlock(op, op.input(0).count(), [&](int first, int count) {
      for (int i = first; i < first + count; ++i)
        WriteIndex(op.output(0), i, std::ranges::count_if(op.input(0).StringAt(i), counts));
    });
  }
};

// What becomes of an ill-formed character.
struct ErrorPolicy {
  Status Read(const FlexAttributes& attributes, const char* encoding_name) {
    const std::string_view encoding = attributes.Text(encoding_name),
                           errors = attributes.Text("errors", "replace");
    if (encoding != "UTF-8" && encoding != "utf-8" && encoding != "UTF8" && encoding != "utf8") {
      return Unsupported("its encoding is {}, not UTF-8", encoding);
    }
    const int64_t character = attributes.Int("replacement_char", kReplacementCharacter);
    if (!IsScalarValue(character)) return Invalid("replacement_char {} is no character", character);
    replacement = errors == "ignore" ? kNoCharacter : static_cast<int32_t>(character);
    is_strict = errors == "strict";
    return Ok();
  }

  int32_t replacement;  // kNoCharacter drops it.
  bool is_strict;
};

// Gives the code points as ragged rows, and perhaps the byte at which each starts.
struct UnicodeDecode {
  bool gives_offsets;
  bool replaces_controls;
  ErrorPolicy errors;

  Signature signature() const {
    return {{kInput}, static_cast<int8_t>(gives_offsets ? 3 : 2), kDynamicOutputs};
  }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    FLATRUN_TRY(errors.Read(attributes, "input_encoding"));
    replaces_controls = attributes.Bool("replace_control_characters");
    FLATRUN_TRY(SetIndexOutput(op, 0, {op.input(0).count() + 1}));
    if (gives_offsets) FLATRUN_TRY(SetIndexOutput(op, 2, {0}));
    return op.SetOutput(1, Type::kInt32, {0});
  }

  // Fills the row splits, and returns the number of characters.
  Result<int> Decode(const OpContext& op, bool writes_characters) const {
    const Tensor& input = op.input(0);
    Pacer pacer(op);
    int count = 0;
    WriteIndex(op.output(0), 0, 0);
    for (int row = 0; row < input.count(); ++row) {
      const std::string_view text = input.StringAt(row);
      for (std::string_view rest = text; !rest.empty();) {
        FLATRUN_TRY(pacer.Spend(1));
        const size_t offset = text.size() - rest.size();
        int32_t code = TakeCharacter(rest);
        if (code == kNoCharacter && errors.is_strict)
          return Invalid("string {} of {} is not valid UTF-8", row, input);
        if (code == kNoCharacter || (replaces_controls && code < ' ')) code = errors.replacement;
        if (code == kNoCharacter) continue;
        if (writes_characters) WriteIndex(op.output(1), count, code);
        if (writes_characters && gives_offsets) WriteIndex(op.output(2), count, offset);
        ++count;
      }
      WriteIndex(op.output(0), row + 1, count);
    }
    return count;
  }

  Status Run(OpContext& op) const {
    FLATRUN_TRY(op.output(0).Allocate());
    FLATRUN_TRY_ASSIGN(const int count, Decode(op, /*writes_characters=*/false));
    for (int i = 1; i < op.output_count(); ++i) FLATRUN_TRY(op.output(i).Resize({count}));
    return Decode(op, /*writes_characters=*/true).status;
  }
};

struct UnicodeEncode {
  static constexpr Signature kSignature = {{{{"values", Type::kInt32}, {"splits", kIndexTypes}}}};
  ErrorPolicy errors;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY(ExpectRank(op.input(0), 1));
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    FLATRUN_TRY(errors.Read(attributes, "output_encoding"));
    return op.SetOutput(0, Type::kString, {op.input(1).count() - 1});
  }

  Status Run(OpContext& op) const {
    const Tensor &values = op.input(0), &splits = op.input(1);
    FLATRUN_TRY(CheckRowSplits(splits, values.count()));
    return WriteEachString(op, [&](int row, StringList& out) {
      for (int64_t i = splits.IndexAt(row); i < splits.IndexAt(row + 1); ++i) {
        int32_t code = values.data<int32_t>()[i];
        if (!IsScalarValue(code) && errors.is_strict)
          return Invalid("{} holds {}, which is no character", values, code);
        if (!IsScalarValue(code)) code = errors.replacement;
        if (code != kNoCharacter) FLATRUN_TRY(AppendCharacter(out, code));
      }
      return Ok();
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexStringStrip, StringStrip{});
FLATRUN_CUSTOM_OP(FlexStringLength, StringLength{});
FLATRUN_CUSTOM_OP(FlexUnicodeDecode, UnicodeDecode{});
FLATRUN_CUSTOM_OP(FlexUnicodeDecodeWithOffsets, UnicodeDecode{.gives_offsets = true});
FLATRUN_CUSTOM_OP(FlexUnicodeEncode, UnicodeEncode{});

}  // namespace flatrun
