// every_option.tflite was written with LiteRT's schema, by tools/differential/every_option.py. It
// has a node for each field of each operator's options, whose output is named for what it holds.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "core/graph/model.h"
#include "core/graph/options.h"
#include "core/runtime/op_resolver.h"
#include "kernels/ops/builtin_ops.h"
#include "tests/support/reflection.h"
#include "tests/support/runner.h"

namespace flatrun::test {
namespace {

// Empty for a zero, an empty list or empty text.
std::string TextOf(const flatbuffers::Table& table, const reflection::Field& field) {
  const reflection::BaseType type = field.type()->base_type();
  if (type == reflection::String) {
    return flatbuffers::GetString(table.GetPointer<const flatbuffers::String*>(field.offset()));
  }
  std::ostringstream text;
  const bool is_list = type == reflection::Vector;
  WithScalarType(is_list ? field.type()->element() : type, [&]<typename T>(T) {
    if (!is_list) {
      const auto usual = static_cast<T>(field.default_integer() + field.default_real());
      if (const T value = table.GetField<T>(field.offset(), usual); value != 0) text << +value;
    } else if (const auto* list = table.GetPointer<const flatbuffers::Vector<T>*>(field.offset())) {
      for (const T value : *list) text << +value << ';';
    }
  });
  return text.str();
}

std::string Describe(const Node& node) {
  std::string text = node.OpName();
  if (node.options.table == nullptr) return text;
  const bool is_second = node.options.tag >= Options::kSecondUnion;
  const auto& members = *EnumNamed(is_second ? "BuiltinOptions2" : "BuiltinOptions").values();
  const std::string name =
      members.LookupByKey(node.options.tag % Options::kSecondUnion)->name()->str();
  text += " " + name;
  for (const reflection::Field* field : *TableNamed(name)->fields()) {
    const auto& table = *static_cast<const flatbuffers::Table*>(node.options.table);
    const std::string value = TextOf(table, *field);
    if (!value.empty()) text += " " + field->name()->str() + "=" + value;
  }
  return text;
}

class EveryOption : public testing::Test {
 protected:
  void SetUp() override {
    std::ostringstream contents;
    contents << std::ifstream("tests/kernels/common/every_option.tflite", std::ios::binary).rdbuf();
    for (const char byte : contents.str()) file_.push_back(static_cast<std::byte>(byte));
    model_ = Read(file_).value;
    ASSERT_NE(model_, nullptr) << Status::message();
  }

  ModelFile file_;
  std::shared_ptr<const Model> model_;
};

TEST_F(EveryOption, IsReadAsLiteRtWritesIt) {
  const Graph& graph = model_->graphs[0];
  std::set<int> codes = {schema::BuiltinOperator_DELEGATE};
  for (const Node& node : graph.nodes) {
    EXPECT_EQ(Describe(node), graph.tensors[node.outputs[0]].name);
    codes.insert(node.op);
  }
  EXPECT_EQ(codes.size(), schema::BuiltinOperator_MAX + 1);
}

TEST_F(EveryOption, BelongsToAnOperatorWithAKernelButForAFew) {
  EXPECT_THAT(
      OpResolver(BuiltinOps()).Missing(*model_, {true}),
      testing::UnorderedElementsAre("CUSTOM", "PLACEHOLDER_FOR_GREATER_OP_CODES", "STABLEHLO_CLAMP",
                                    "STABLEHLO_CUSTOM_CALL", "STABLEHLO_SORT"));
}

}  // namespace
}  // namespace flatrun::test
