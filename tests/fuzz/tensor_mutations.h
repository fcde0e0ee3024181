#pragma once

#include "tests/fuzz/dice.h"
#include "tests/support/literal.h"

namespace flatrun::test {

// A constant holds no more, so that files stay small.
constexpr size_t kMostStoredBytes = 32 << 10;

// Fits the values and the scales to the shape, by repeating them. False if a constant of that shape
// would be too large.
bool Refit(Literal& tensor);

// Keeps the values as far as the type can, and adds or drops a scale as the type suggests.
void Retype(Dice& dice, Literal& tensor, Type type);

// Ordinary values, so that results can be compared.
void FillAtRandom(Dice& dice, Literal& tensor);

// Each makes one random change.
void MutateShape(Dice& dice, Literal& tensor);
void MutateValues(Dice& dice, Literal& tensor);
void MutateQuantization(Dice& dice, Literal& tensor);
void MutateSparsity(Dice& dice, Literal& tensor);

// Sets, inserts, removes or swaps members.
template <typename T>
void MutateList(Dice& dice, std::vector<T>& list, T fresh) {
  if (list.empty() || dice.OneIn(6)) {
    list.insert(list.begin() + dice.Below(list.size() + 1), fresh);
  } else if (dice.OneIn(6)) {
    list.erase(list.begin() + dice.Below(list.size()));
  } else if (dice.OneIn(6)) {
    T& first = dice.Member(list);
    std::swap(first, dice.Member(list));
  } else {
    dice.Member(list) = fresh;
  }
}

}  // namespace flatrun::test
