#include <flatbuffers/flexbuffers.h>
#include <gtest/gtest.h>

#include <span>
#include <vector>

#include "kernels/ops/common/custom_options.h"
#include "kernels/ops/common/flex_attributes.h"
#include "tests/support/op_options.h"

namespace flatrun {
namespace {

using Blob = std::vector<uint8_t>;

Blob EveryKindOfValue() {
  flexbuffers::Builder builder;
  builder.Map([&] {
    builder.Int("negative", -70000);
    builder.UInt("huge", UINT64_MAX);
    builder.Float("real", 2.75F);
    builder.IndirectFloat("indirect", -1.5F);
    builder.Bool("flag", true);
    builder.String("text", "words");
    builder.TypedVector("typed", [&] {
      for (const int value : {4, -300, 6}) builder.Int(value);
    });
    const int8_t pair[] = {-1, 2};
    builder.FixedTypedVector("pair", pair, 2);
  });
  builder.Finish();
  return builder.GetBuffer();
}

Blob Attributes() {
  return test::FlexAttributes("Any", {{"count", -3},
                                      {"on", true},
                                      {"scale", 0.5},
                                      {"mode", "SAME"},
                                      {"T", Type::kBFloat16},
                                      {"sizes", test::Ints{1, -2, 300}},
                                      {"long", test::Ints(9, 1)}})
      .custom;
}

Result<FlexAttributes> ReadAttributes(const Blob& blob) {
  Node node;
  node.custom_options = std::as_bytes(std::span(blob));
  return FlexAttributes::Read(node);
}

TEST(CustomOptions, ReadsWhatTheLibraryWrites) {
  const Blob blob = EveryKindOfValue();
  const OptionValue options = ReadCustomOptions(std::as_bytes(std::span(blob))).value;
  EXPECT_EQ(options["negative"].AsInt(), -70000);
  EXPECT_EQ(options["huge"].AsInt(), INT32_MAX);
  EXPECT_EQ(options["real"].AsInt(), 2);
  EXPECT_EQ(options["indirect"].AsFloat(), -1.5F);
  EXPECT_TRUE(options["flag"].AsBool());
  EXPECT_EQ(options["text"].AsText(), "words");
  EXPECT_EQ(options["typed"].size(), 3);
  EXPECT_EQ(options["typed"].At(1).AsInt(), -300);
  EXPECT_EQ(options["pair"].At(0).AsInt(), -1);
  EXPECT_TRUE(options["pair"].At(2).is_absent());
  EXPECT_TRUE(options["other"].is_absent());
}

TEST(FlexAttributes, ReadsANodeDef) {
  const Blob blob = Attributes();
  const FlexAttributes attributes = ReadAttributes(blob).value;
  EXPECT_EQ(attributes.Int("count"), -3);
  EXPECT_EQ(attributes.Int("other", 7), 7);
  EXPECT_TRUE(attributes.Bool("on"));
  EXPECT_EQ(attributes.Float("scale"), 0.5F);
  EXPECT_EQ(attributes.Text("mode"), "SAME");
  EXPECT_EQ(attributes.ElementType("T").value, Type::kBFloat16);
  EXPECT_TRUE(attributes.Ints("sizes").value == Shape(1, -2, 300));
  EXPECT_FALSE(attributes.Ints("long").status.ok());
}

// Under ASan, a read outside the bytes fails these.
int RefusalsOfDamagedCopies(const Blob& whole, bool (*accepts)(const Blob&)) {
  int refusals = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    refusals += accepts(Blob(whole.begin(), whole.begin() + at)) ? 0 : 1;
    for (const int value : {0, 3, 39, 127, 255}) {
      Blob changed = whole;
      changed[at] = value;
      refusals += accepts(changed) ? 0 : 1;
    }
  }
  return refusals;
}

TEST(CustomOptions, StaysInsideDamagedBytes) {
  const auto accepts = [](const Blob& blob) {
    const Result<OptionValue> options = ReadCustomOptions(std::as_bytes(std::span(blob)));
    EXPECT_LE(options.value["text"].AsText().size(), blob.size());
    EXPECT_LE(options.value["typed"].At(2).size(), std::ssize(blob));
    return options.status.ok();
  };
  EXPECT_GT(RefusalsOfDamagedCopies(EveryKindOfValue(), accepts), 0);
}

TEST(FlexAttributes, StaysInsideDamagedBytes) {
  const auto accepts = [](const Blob& blob) {
    const Result<FlexAttributes> attributes = ReadAttributes(blob);
    EXPECT_LE(attributes.value.Text("mode").size(), blob.size());
    EXPECT_LE(attributes.value.Ints("sizes").value.rank(), kMaxRank);
    return attributes.status.ok();
  };
  EXPECT_GT(RefusalsOfDamagedCopies(Attributes(), accepts), 0);
}

}  // namespace
}  // namespace flatrun
