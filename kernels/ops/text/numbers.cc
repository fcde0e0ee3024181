// From strings to numbers, and back.

#include <farmhash.h>

#include <array>
#include <cstdio>
#include <string>

#include "kernels/ops/common/flex_attributes.h"
#include "kernels/ops/op.h"
#include "kernels/ops/text/string_list.h"

namespace flatrun {
namespace {

struct HashBucket {
  static constexpr Signature kSignature = {{{{"input", Type::kString}}}};
  int64_t buckets;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    buckets = attributes.Int("num_buckets");
    if (buckets < 1) return Invalid("num_buckets {} must be positive", buckets);
    return op.SetOutput(0, Type::kInt64, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    return ForEachBlock(op, op.input(0).count(), [&](int first, int count) {
      for (int i = first; i < first + count; ++i) {
        const std::string_view text = op.input(0).StringAt(i);
        op.output(0).data<uint64_t>()[i] = util::Fingerprint64(text.data(), text.size()) % buckets;
      }
    });
  }
};

// As printf writes it, with `fill` for its flag.
struct AsString {
  static constexpr int kMostDigits = 256;
  static constexpr Signature kSignature = {
      {{{"input", {kFloatTypes, kIntegerTypes, Type::kBool}}}}};
  std::string format;

  Status Prepare(OpContext& op) {
    const Type type = op.input(0).type();
    FLATRUN_TRY_ASSIGN(const auto attributes, FlexAttributes::Read(op.node()));
    const int64_t width = attributes.Int("width", -1), precision = attributes.Int("precision", -1);
    if (width > kMostDigits || precision > kMostDigits)
      return OverLimit("its width or precision is over {}", kMostDigits);
    const std::string_view fill = attributes.Text("fill");
    if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string_view::npos)
      return Invalid("fill \"{}\" is no flag of printf", fill);
    format = Format("%{}", fill);
    if (width > 0) format += Format("{}", width);
    if (kFloatTypes.Has(type)) {
      if (precision >= 0) format += Format(".{}", precision);
      format += attributes.Bool("shortest") ? "g" : attributes.Bool("scientific") ? "e" : "f";
    } else {
      format += type == Type::kUInt64 ? "llu" : "lld";
    }
    return op.SetOutput(0, Type::kString, op.input(0).shape());
  }

  Status Run(OpContext& op) const {
    const Tensor& input = op.input(0);
    std::array<char, 1024> text;  // The greatest double has 309 digits before its point.
    return WriteEachString(op, [&](int i, StringList& out) {
      if (input.type() == Type::kBool) return out.Append(input.IndexAt(i) != 0 ? "true" : "false");
      double real = 0;
      ReadElements(input, i, std::span(&real, 1));
      const int size = kFloatTypes.Has(input.type())
                           ? std::snprintf(text.data(), text.size(), format.c_str(), real)
                           : std::snprintf(text.data(), text.size(), format.c_str(),
                                           static_cast<long long>(input.IndexAt(i)));
      return out.Append(std::string_view(text.data(), size));
    });
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(FlexStringToHashBucketFast, HashBucket{});
FLATRUN_CUSTOM_OP(FlexAsString, AsString{});

}  // namespace flatrun
