#include <utility>

#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const Literal kTable = F32({3, 2}, Iota(6));
const Literal kSeeds = F32({2, 3}, {0.5, 1.5, 2.5, 3.5, 4.5, 5.5});
const Literal kHashed = I32({3, 2}, Iota(6));

// Row 0 has ids 0 and 2, weighing 3 and 4; row 1 has none; row 2 has id 1, weighing 2.
const Literals kSparseIds = {I32({3}, {0, 2, 1}), I32({3, 2}, {0, 0, 0, 1, 2, 0}), I32({2}, {3, 2}),
                             F32({3}, {3, 4, 2}), kTable};

OpOptions Combining(FieldValue combiner) {
  return {"EmbeddingLookupSparseOptions", {{"combiner", std::move(combiner)}}};
}
OpOptions Projection(const char* type) { return {"LSHProjectionOptions", {{"type", type}}}; }
OpOptions Grams(int size, int skip, bool all = false) {
  return {"SkipGramOptions",
          {{"ngram_size", size}, {"max_skip_size", skip}, {"include_all_ngrams", all}}};
}
OpOptions Channels(const Ints& columns) {
  return {"ConcatEmbeddingsOptions",
          {{"num_channels", 2},
           {"num_columns_per_channel", columns},
           {"embedding_dim_per_channel", Ints{5, 6}}}};
}

// clang-format off
const OpCases kEmbedding("Embedding", {
    {"Floats", "EMBEDDING_LOOKUP", {}, {I32({2}, {2, 0}), kTable}, F32({2, 2}, {5, 6, 1, 2})},
    {"StaysQuantized", "EMBEDDING_LOOKUP", {}, {I32({1}, {1}), I8({2, 1}, {3, 4}).Quantized(2)},
     I8({1, 1}, {4}).Quantized(2)},
    {"ScaleForEachRow", "EMBEDDING_LOOKUP", {},
     {I32({1}, {1}), I4({2, 3}, {1, 2, 3, -4, 5, -6}).PerChannel({1, 0.5})},
     F32({1, 3}, {-2, 2.5, -3})},
    {"SignedBytesAsUInt8", "EMBEDDING_LOOKUP", {}, {I32({1}), U8({1, 2}, {255, 1}).Quantized(2)},
     F32({1, 2}, {-2, 2})},
    {"Blockwise", "EMBEDDING_LOOKUP", {},
     {I32({1}, {1}),
      I4({2, 4}, {0, 0, 0, 0, 1, 2, 3, 4})
          .Blockwise(2, {F16({2, 2}, {1, 1, 2, 0.5}).Constant()}).Constant()},
     F32({1, 4}, {2, 4, 1.5, 2})},
    {"Outside", "EMBEDDING_LOOKUP", {}, {I32({1}, {-1}), kTable}, Fails("holds -1", {F32({})})},
    {"Sum", "EMBEDDING_LOOKUP_SPARSE", Combining("SUM"), kSparseIds,
     F32({3, 2}, {23, 30, 0, 0, 6, 8})},
    {"Mean", "EMBEDDING_LOOKUP_SPARSE", Combining("MEAN"), kSparseIds,
     F32({3, 2}, {23 / 7.0, 30 / 7.0, 0, 0, 3, 4})},
    {"Norm", "EMBEDDING_LOOKUP_SPARSE", Combining("SQRTN"), kSparseIds,
     F32({3, 2}, {4.6, 6, 0, 0, 3, 4})},
    {"UnknownCombiner", "EMBEDDING_LOOKUP_SPARSE", Combining(3), kSparseIds, Fails("combiner 3")},
    {"RowOutside", "EMBEDDING_LOOKUP_SPARSE", {},
     {I32({1}), I32({1, 2}, {3, 0}), I32({2}, {3, 2}), F32({1}), kTable},
     Fails("holds 3", {F32({})})},
    {"Concatenated", "CONCAT_EMBEDDINGS", Channels({3, 4}), {kTable},
     Fails("(CONCAT_EMBEDDINGS): the format gives it no meaning "
           "(2 channels, columns [3,4], dimensions [5,6])")},
    {"NineChannels", "CONCAT_EMBEDDINGS", Channels(Ints(9, 1)), {kTable}, Fails("more than 8")},
    {"SortedKeys", "HASHTABLE_LOOKUP", {}, {I32({3}, {9, 4, -2}), I32({3}, {-2, 5, 9}), kTable},
     {F32({3, 2}, {5, 6, 0, 0, 1, 2}), U8({3}, {1, 0, 1})}},
    {"SortedKeysOfStrings", "HASHTABLE_LOOKUP", {},
     {I32({2}, {0, 1}), I32({1}, {1}), Strings({1}, {"one"})},
     {Strings({2}, {"", "one"}), U8({2}, {0, 1})}},
    {"KeyWithoutRow", "HASHTABLE_LOOKUP", {}, {I32({1}), I32({4}), kTable},
     Fails("a row for each", {F32({}), U8({})})},
});

// The expected bits are LiteRT's.
const OpCases kProjection("LshProjection", {
    {"Dense", "LSH_PROJECTION", Projection("DENSE"), {kSeeds, kHashed},
     I32({6}, {0, 1, 0, 1, 0, 0})},
    {"Sparse", "LSH_PROJECTION", Projection("SPARSE"), {kSeeds, kHashed}, I32({2}, {2, 12})},
    {"Weighted", "LSH_PROJECTION", Projection("DENSE"), {kSeeds, kHashed, F32({3}, {-1, 0.5, 2})},
     I32({6}, {1, 1, 0, 1, 0, 0})},
    {"NoType", "LSH_PROJECTION", {}, {kSeeds, kHashed}, Fails("neither SPARSE nor DENSE")},
    {"TooManyBits", "LSH_PROJECTION", Projection("SPARSE"), {F32({1, 33}), kHashed},
     Fails("more than 32")},
});

const OpCases kSkipGram("SkipGram", {
    {"Pairs", "SKIP_GRAM", Grams(2, 0), {Strings({1}, {" a\tbb  c\n"})},
     Strings({2}, {"a bb", "bb c"})},
    {"Skipping", "SKIP_GRAM", Grams(2, 1), {Strings({1}, {"a b c d"})},
     Strings({5}, {"a b", "a c", "b c", "b d", "c d"})},
    {"AllLengths", "SKIP_GRAM", Grams(2, 0, true), {Strings({1}, {"a b c"})},
     Strings({5}, {"a b", "a", "b c", "b", "c"})},
    {"TooFewWords", "SKIP_GRAM", Grams(3, 0, true), {Strings({1}, {"a b"})}, Strings({0}, {})},
    {"NoSize", "SKIP_GRAM", {}, {Strings({1}, {"a"})}, Fails("ngram_size 0")},
});
// clang-format on

}  // namespace
}  // namespace flatrun::test
