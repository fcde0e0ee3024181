#include <gtest/gtest.h>

#include <string>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kList = Of(Type::kVariant, {});
const Literal kAnyShape = I32({}, {-1});
const Literal kFirst = F32({2}, {1, 2}), kSecond = F32({2}, {3, 4});

// A graph of TensorList operators on constants.
class Lists : public testing::Test {
 protected:
  int Constant(const Literal& value) { return graph_.AddTensor(value.Constant()); }
  int Int(double value) { return Constant(I32({}, {value})); }
  int Apply(const std::string& op, const Ints& operands, const Literal& output = kList,
            const OptionFields& attributes = {}) {
    return graph_.Apply("Flex" + op, FlexAttributes(op, attributes), operands, output);
  }
  int Start(const std::string& op, const Literal& shape, int size) {
    return Apply(op, {Constant(shape), Int(size)}, kList, {{"element_dtype", Type::kFloat32}});
  }
  int Reserve(const Literal& shape, int size) { return Start("TensorListReserve", shape, size); }
  int Set(int list, int index, const Literal& item, bool grows = false) {
    return Apply("TensorListSetItem", {list, Int(index), Constant(item)}, kList,
                 {{"resize_if_index_out_of_bounds", grows}});
  }
  int Get(int list, int index, const Literal& output = F32({})) {
    return Apply("TensorListGetItem", {list, Int(index), Constant(kAnyShape)}, output);
  }
  int Stack(int list, int count = -1) {
    return Apply("TensorListStack", {list, Constant(kAnyShape)}, F32({}),
                 {{"num_elements", count}});
  }
  // The rows, and how many each item has.
  Ints Concatenate(int list, const Literal& leading_dims = I64({0})) {
    const Ints inputs = {list, Constant(kAnyShape), Constant(leading_dims)};
    const Ints outputs = {graph_.AddTensor(F32({})), graph_.AddTensor(I64({}))};
    graph_.nodes.push_back({"FlexTensorListConcatV2", {}, inputs, outputs});
    return outputs;
  }
  Result<Literals> Evaluate(const Ints& outputs) {
    graph_.outputs = outputs;
    return RunModel(model_.Finish(), {}, Backend::kCpu);
  }

  ModelBuilder model_;
  GraphBuilder& graph_ = model_.AddGraph();
};

TEST_F(Lists, ItemsThatAreNotSetAreZeros) {
  const int list = Set(Reserve(kAnyShape, 2), 1, kFirst);
  ExpectOutputs(Evaluate({Stack(list, 2), Get(list, 0), Get(Reserve(I32({1}, {3}), 1), 0)}),
                {F32({2, 2}, {0, 0, 1, 2}), F32({2}), F32({3})});
}

TEST_F(Lists, AWriteLeavesOtherCopiesAlone) {
  const int base = Set(Reserve(kAnyShape, 2), 0, kFirst);
  const int overwritten = Set(base, 0, kSecond), branched = Set(base, 1, kSecond);
  ExpectOutputs(Evaluate({Stack(base), Stack(overwritten), Stack(branched)}),
                {F32({2, 2}, {1, 2, 0, 0}), F32({2, 2}, {3, 4, 0, 0}), F32({2, 2}, Iota(4))});
}

TEST_F(Lists, AnItemMayBeOverwrittenOften) {
  const int first = Set(Reserve(kAnyShape, 2), 1, kFirst);
  int list = first;
  for (int i = 1; i <= 40; ++i) list = Set(list, 0, F32({2}, Iota(2, i)));
  ExpectOutputs(Evaluate({Stack(list), Stack(first)}),
                {F32({2, 2}, {40, 41, 1, 2}), F32({2, 2}, {0, 0, 1, 2})});
}

TEST_F(Lists, ItemsThatWereCutOffDoNotComeBack) {
  const int full =
      Apply("TensorListFromTensor", {Constant(F32({2, 2}, Iota(4))), Constant(kAnyShape)});
  const int regrown = Set(Apply("TensorListResize", {full, Int(1)}), 2, kSecond, true);
  const int picked =
      Apply("TensorListGather", {full, Constant(I32({1}, {1})), Constant(kAnyShape)}, F32({}));
  ExpectOutputs(Evaluate({Stack(regrown), picked}),
                {F32({3, 2}, {1, 2, 0, 0, 3, 4}), F32({1, 2}, {3, 4})});
}

TEST_F(Lists, ServeAsStacks) {
  int list = Start("EmptyTensorList", kAnyShape, -1);
  for (const Literal& item : {kFirst, F32({1}, {9})})
    list = Apply("TensorListPushBack", {list, Constant(item)});
  const Ints popped = {graph_.AddTensor(kList), graph_.AddTensor(F32({}))};
  graph_.nodes.push_back({"FlexTensorListPopBack", {}, {list, Constant(kAnyShape)}, popped});
  ExpectOutputs(Evaluate({popped[1], Stack(popped[0]), Apply("TensorListLength", {list}, I32({}))}),
                {F32({1}, {9}), F32({1, 2}, {1, 2}), I32({}, {2})});
}

TEST_F(Lists, GrowToTakeScatteredRows) {
  const int list =
      Apply("TensorListScatterIntoExistingList",
            {Reserve(kAnyShape, 1), Constant(F32({2, 2}, Iota(4))), Constant(I32({2}, {2, 0}))});
  ExpectOutputs(Evaluate({Stack(list)}), {F32({3, 2}, {3, 4, 0, 0, 1, 2})});
}

TEST_F(Lists, JoinItemsOfDifferentLengths) {
  const int list = Set(Set(Reserve(kAnyShape, 3), 0, F32({1, 1}, {9})), 2, F32({3, 1}, Iota(3)));
  ExpectOutputs(Evaluate(Concatenate(list, I64({3}, {1, 2, 3}))),
                {F32({6, 1}, {9, 0, 0, 1, 2, 3}), I64({3}, {1, 2, 3})});
  ExpectFailure(Evaluate(Concatenate(list)).status, "item 1 is not set, and has no length");
}

TEST_F(Lists, RefuseToJoinScalars) {
  ExpectFailure(Evaluate(Concatenate(Set(Reserve(kAnyShape, 1), 0, F32({})))).status, "scalars");
}

TEST_F(Lists, HoldStrings) {
  const int list =
      Apply("TensorListFromTensor", {Constant(Strings({2, 1}, {"a", "bcd"})), Constant(kAnyShape)});
  ExpectOutputs(Evaluate({Get(list, 1, Strings({0}, {}))}), {Strings({1}, {"bcd"})});
}

TEST_F(Lists, RefuseAnIndexOutside) {
  ExpectFailure(Evaluate({Stack(Set(Reserve(kAnyShape, 1), 1, kFirst))}).status, "has no item 1");
}

TEST_F(Lists, RefuseAnItemOfAnotherShape) {
  ExpectFailure(Evaluate({Stack(Set(Reserve(I32({1}, {3}), 1), 0, kFirst))}).status, "disagree");
}

TEST_F(Lists, RefuseAnItemOfAnotherType) {
  ExpectFailure(Evaluate({Stack(Set(Reserve(kAnyShape, 1), 0, I32({})))}).status,
                "no item of a float32 list");
}

TEST_F(Lists, RefuseToGuessAShape) {
  ExpectFailure(Evaluate({Stack(Reserve(I32({1}, {-1}), 1))}).status, "shape is unknown");
}

TEST_F(Lists, RefuseAnotherCount) {
  ExpectFailure(Evaluate({Stack(Reserve(I32({1}, {1}), 1), 2)}).status, "has 1 items, not 2");
}

}  // namespace
}  // namespace flatrun::test
