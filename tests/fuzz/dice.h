#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace flatrun::test {

// Seeded choices that are the same in every standard library.
class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  int Below(size_t count) { return static_cast<int>(engine_() % count); }
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool OneIn(int cases) { return Below(cases) == 0; }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  // Of a list that is not empty.
  auto& Member(auto&& list) { return list[Below(std::size(list))]; }

  // Mostly ordinary, and sometimes where arithmetic breaks.
  int64_t Integer();
  int32_t Dimension();
  double Real();
  float Scale();

 private:
  std::mt19937 engine_;
};

}  // namespace flatrun::test
