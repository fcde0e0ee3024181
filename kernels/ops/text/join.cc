// Operators that put strings together.

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/flex/other_types.h"
#include "kernels/ops/op.h"
#include "kernels/ops/ragged/rows.h"
#include "kernels/ops/text/string_list.h"

namespace flatrun {
namespace {

// Element by element. A scalar goes with every element.
struct StringJoin {
  static constexpr Signature kSignature = {{{{"inputs", Type::kString, kRepeated}}}};
  std::string_view separator;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    separator = attributes.Text("separator");
    Shape shape;
    for (int i = 0; i < op.input_count(); ++i) {
      const Tensor& input = op.input(i);
      if (shape.rank() == 0) shape = input.shape();
      if (input.rank() > 0 && input.shape() != shape)
        return Invalid("{} must be a scalar, or have the shape {}", input, shape);
    }
    return op.SetOutput(0, Type::kString, shape);
  }

  Status Run(OpContext& op) const {
    return WriteEachString(op, [&](int index, StringList& out) {
      for (int i = 0; i < op.input_count(); ++i) {
        if (i > 0) FLATRUN_TRY(out.Append(separator));
        FLATRUN_TRY(out.Append(op.input(i).StringAt(op.input(i).rank() == 0 ? 0 : index)));
      }
      return Ok();
    });
  }
};

// x + y, with broadcasting.
struct StringAdd {
  static constexpr Signature kSignature = {{{{"x", Type::kString}, {"y", Type::kString}}}};

  static Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const Shape shape, BroadcastShapes(op.input(0).dims(), op.input(1).dims()));
    return op.SetOutput(0, Type::kString, shape);
  }

  static Status Run(OpContext& op) {
    const Walk walk =
        Walk::Broadcasting(op.output(0).dims(), {op.input(0).dims(), op.input(1).dims()});
    return WriteEachString(op, [&](int index, StringList& out) {
      const Walk::Offsets at = walk.At(index);
      FLATRUN_TRY(out.Append(op.input(0).StringAt(at[0])));
      return out.Append(op.input(1).StringAt(at[1]));
    });
  }
};

// Along the given axes, of which the first varies fastest.
struct ReduceJoin {
  static constexpr Signature kSignature = {{{{"inputs", Type::kString}, ShapingOperand("axes")}}};
  std::string_view separator;
  Walk kept, joined;

  Status Prepare(OpContext& op) {
    const Tensor& input = op.input(0);
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    separator = attributes.Text("separator");
    FLATRUN_TRY_ASSIGN(const Shape axes, ReadList(op.input(1)));
    FLATRUN_TRY_ASSIGN(const unsigned mask, AxisMask(input.rank(), axes));
    const Strides strides = StridesOf(input.dims());
    kept = joined = {};
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (!HasAxis(mask, axis)) kept.AddAxis(input.dim(axis), {strides[axis]});
      if (!HasAxis(mask, axis) || attributes.Bool("keep_dims"))
        shape.Append(HasAxis(mask, axis) ? 1 : input.dim(axis));
    }
    for (int i = axes.rank() - 1; i >= 0; --i) {
      const int axis = (axes[i] + input.rank()) % input.rank();
      joined.AddAxis(input.dim(axis), {strides[axis]});
    }
    return op.SetOutput(0, Type::kString, shape);
  }

  Status Run(OpContext& op) const {
    const int parts = joined.empty() ? 0 : joined.count();
    return WriteEachString(op, [&](int index, StringList& out) {
      for (int i = 0; i < parts; ++i) {
        if (i > 0) FLATRUN_TRY(out.Append(separator));
        FLATRUN_TRY(out.Append(op.input(0).StringAt(kept.At(index)[0] + joined.At(i)[0])));
      }
      return Ok();
    });
  }
};

// Each run of n tokens of a ragged row, for each n in turn. The row is first padded at both ends
// with pad_width tokens, or n - 1 if that is less or pad_width is -1.
struct StringNGrams {
  static constexpr int kWidest = 1024;
  static constexpr Signature kSignature = {
      {{{"data", Type::kString}, {"splits", kIndexTypes}}}, 2, kDynamicOutputs};
  std::string_view separator, left_pad, right_pad;
  Shape widths;
  int64_t pad_width;
  bool keeps_short_rows;  // A row that is too short for any n is one n-gram.

  Status Prepare(OpContext& op) {
    FLATRUN_TRY(ExpectRank(op.input(0), 1));
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    FLATRUN_TRY_ASSIGN(widths, attributes.Ints("ngram_widths"));
    separator = attributes.Text("separator");
    left_pad = attributes.Text("left_pad");
    right_pad = attributes.Text("right_pad");
    pad_width = attributes.Int("pad_width");
    keeps_short_rows = attributes.Bool("preserve_short_sequences");
    if (std::ranges::any_of(widths.dims(), [](int n) { return n < 1; }))
      return Invalid("ngram_widths {} must be positive", widths);
    if (pad_width > kWidest ||
        std::ranges::any_of(widths.dims(), [](int n) { return n > kWidest; })) {
      return OverLimit("an n-gram or its padding is wider than {}", kWidest);
    }
    FLATRUN_TRY(op.SetOutput(0, Type::kString, {0}));
    return SetIndexOutput(op, 1, op.input(1).shape());
  }

  Status AddGrams(const Tensor& data, int64_t begin, int64_t end, int64_t n, int64_t padding,
                  StringList& out) const {
    for (int64_t first = begin - padding; first + n <= end + padding; ++first) {
      for (int64_t at = first; at < first + n; ++at) {
        if (at > first) FLATRUN_TRY(out.Append(separator));
        FLATRUN_TRY(out.Append(at < begin  ? left_pad
                               : at >= end ? right_pad
                                           : data.StringAt(static_cast<int>(at))));
      }
      FLATRUN_TRY(out.Finish());
    }
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [data, splits] = op.inputs<2>();
    FLATRUN_TRY(CheckRowSplits(splits, data.count()));
    FLATRUN_TRY(op.output(1).Allocate());
    WriteIndex(op.output(1), 0, 0);
    StringList grams(op);
    for (int row = 1; row < splits.count(); ++row) {
      const int64_t begin = splits.IndexAt(row - 1), end = splits.IndexAt(row);
      const int before = grams.count();
      // With no tokens at all, TensorFlow makes no n-grams of padding either.
      for (const int64_t n : data.count() == 0 ? Dims() : widths.dims()) {
        FLATRUN_TRY(AddGrams(data, begin, end, n,
                             pad_width < 0 ? n - 1 : std::min(pad_width, n - 1), grams));
      }
      if (keeps_short_rows && grams.count() == before && end > begin) {
        const int64_t padding = std::max<int64_t>(pad_width, 0);
        FLATRUN_TRY(AddGrams(data, begin, end, end - begin + 2 * padding, padding, grams));
      }
      WriteIndex(op.output(1), row, grams.count());
    }
    FLATRUN_TRY(op.output(0).Resize({grams.count()}));
    return grams.WriteTo(op.output(0));
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexStringJoin, StringJoin{});
FLATRUN_CUSTOM_OP(FlexReduceJoin, ReduceJoin{});
FLATRUN_CUSTOM_OP(FlexStringNGrams, StringNGrams{});
FLATRUN_DEFINE_FACTORY(flex::AddStrings, StringAdd{});

}  // namespace flatrun
