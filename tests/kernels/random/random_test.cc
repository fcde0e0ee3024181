#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/runtime/interpreter.h"
#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

constexpr int kDraws = 20000;
constexpr const char* kBits = "STABLEHLO_RNG_BIT_GENERATOR";

OpOptions Seeds(int seed, int seed2) {
  return {"RandomOptions", {{"seed", seed}, {"seed2", seed2}}};
}

OpOptions Algorithm(const char* name) {
  return {"StablehloRngBitGeneratorOptions", {{"algorithm", name}}};
}

// The bits are the known answers that Random123 publishes.
// clang-format off
const OpCases kRandom("Random", {
    {"Philox", kBits, Algorithm("PHILOX"), {U64({3})},
     {U64({3}, {0, 1, 0}), U32({3}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c})}},
    {"DefaultIsPhilox", kBits, {}, {U64({2}, {UINT64_MAX, UINT64_MAX})},
     {U64({2}, {UINT64_MAX, 0}), U64({2}, {0x41c83b0e408f276d, 0x6d5451fda20bc7c6})}},
    {"Threefry", kBits, Algorithm("THREEFRY"), {U64({2})},
     {U64({2}, {0, 1}), U32({2}, {0x6b200159, 0x99ba4efe})}},
    {"ShortState", kBits, {}, {U64({1})}, Fails("must hold 2 values", {U64({1}), U32({1})})},
    {"FloatBits", kBits, {}, {U64({2})}, Fails("not float32", {U64({2}), F32({1})})},
    {"OnlyFiniteClasses", "MULTINOMIAL", Seeds(1, 2),
     {F32({2, 2}, {-INFINITY, 5, 1000, NAN}), I32({}, {2})}, I64({2, 2}, {1, 1, 0, 0})},
    {"NoFiniteClass", "MULTINOMIAL", {}, {F32({1, 1}, {NAN}), I32({}, {1})},
     Fails("no finite value", {I32({1, 1})})},
    {"NoClasses", "MULTINOMIAL", {}, {F32({1, 0}), I32({}, {1})}, Fails("has no classes")},
    {"NegativeShape", "RANDOM_UNIFORM", {}, {I32({1}, {-1})}, Fails("negative", {F32({1})})},
});
// clang-format on

class Sampler {
 public:
  explicit Sampler(const OpCase& op_case)
      : inputs_(FedInputs(op_case)), interpreter_(Load(ModelOf(op_case), Backend::kCpu).value) {}

  Numbers Draw() { return Invoke(*interpreter_, inputs_).value.at(0).values(); }
  void Reset() { ASSERT_TRUE(interpreter_->Reset().ok()); }

 private:
  Literals inputs_;
  std::shared_ptr<Interpreter> interpreter_;
};

Sampler Filling(const char* op, const OpOptions& options, Type type = Type::kFloat32) {
  return Sampler({"", op, options, {I32({1}, {kDraws}).Constant()}, Of(type, {kDraws})});
}

// Within four standard deviations.
void ExpectShareBelow(const Numbers& draws, double bound, double share) {
  const double found = std::ranges::count_if(draws, [=](double x) { return x < bound; });
  EXPECT_NEAR(found / kDraws, share, 4 * std::sqrt(share * (1 - share) / kDraws)) << bound;
}

TEST(Distributions, Uniform) {
  for (const Type type : {Type::kFloat32, Type::kFloat16, Type::kBFloat16}) {
    const Numbers draws = Filling("RANDOM_UNIFORM", Seeds(1, 2), type).Draw();
    for (const double bound : {0.0, 0.125, 0.5, 0.75, 1.0}) ExpectShareBelow(draws, bound, bound);
  }
}

TEST(Distributions, Normal) {
  const Numbers draws = Filling("RANDOM_STANDARD_NORMAL", Seeds(3, 0)).Draw();
  for (const double bound : {-2.5, -1.0, 0.0, 0.5, 2.0}) {
    ExpectShareBelow(draws, bound, std::erfc(-bound / std::sqrt(2)) / 2);
  }
}

TEST(Distributions, Multinomial) {
  const Literal logits = F32({1, 3}, {std::log(1), std::log(6), std::log(3)});
  const Numbers draws =
      Sampler({"", "MULTINOMIAL", Seeds(0, 4), {logits, I32({}, {kDraws})}, I32({1, kDraws})})
          .Draw();
  ExpectShareBelow(draws, 1, 0.1);
  ExpectShareBelow(draws, 2, 0.7);
  ExpectShareBelow(draws, 3, 1);
}

TEST(RandomStreams, GoOnUntilAResetAndFollowBothSeeds) {
  Sampler sampler = Filling("RANDOM_UNIFORM", Seeds(1, 2));
  const Numbers first = sampler.Draw();
  EXPECT_NE(sampler.Draw(), first);
  sampler.Reset();
  EXPECT_EQ(sampler.Draw(), first);
  EXPECT_EQ(Filling("RANDOM_UNIFORM", Seeds(1, 2)).Draw(), first);
  EXPECT_NE(Filling("RANDOM_UNIFORM", Seeds(2, 2)).Draw(), first);
  EXPECT_NE(Filling("RANDOM_UNIFORM", Seeds(1, 3)).Draw(), first);
}

TEST(RandomStreams, DifferWithoutSeeds) {
  EXPECT_NE(Filling("RANDOM_UNIFORM", {}).Draw(), Filling("RANDOM_UNIFORM", {}).Draw());
}

}  // namespace
}  // namespace flatrun::test
