#include <gtest/gtest.h>

#include <numeric>

#include "tests/kernels/simd/trial.h"

namespace flatrun::test {
namespace {

TEST(TunedPad, WithAConstantOrAMirror) {
  RunTrials({120, 15}, [](Trial& trial) {
    const int rank = trial.Between(1, 4), x = trial.Input(trial.Dims(rank));
    const std::string mode = trial.OneOf({"PAD", "PADV2", "REFLECT", "SYMMETRIC"});
    Ints edges;
    for (const int dim : trial.DimsOf(x)) {
      const int most = mode == "REFLECT" ? dim - 1 : dim;
      for (int side = 0; side < 2; ++side) {
        edges.push_back(trial.OneIn(2) ? 0 : trial.Between(0, std::min(most, 9)));
      }
    }
    Ints operands = {x, trial.List(edges, {rank, 2})};
    if (mode == "PADV2") operands.push_back(trial.Constant(trial.Fill(trial[x], {})));
    trial.Check({mode.starts_with("PAD")
                     ? trial.Move(mode, {}, operands)
                     : trial.Move("MIRROR_PAD", {"MirrorPadOptions", {{"mode", mode}}}, operands)},
                kExact);
  });
}

TEST(TunedJoin, ConcatenatesAndRescales) {
  RunTrials({80, 10}, [](Trial& trial) {
    const int rank = trial.Between(1, 4), axis = trial.Between(-rank, rank - 1);
    Ints dims = trial.Dims(rank), parts = {trial.Input(dims)};
    const bool rescales = trial.OneIn(3);
    for (int more = trial.Between(0, 3); more > 0; --more) {
      int& extent = dims[(axis + rank) % rank];
      extent = trial.Between(extent / 2 + 1, extent + 3);
      parts.push_back(rescales ? trial.Input(dims)
                               : trial.Input(trial.Fill(trial[parts[0]], dims)));
    }
    trial.Check({trial.Move("CONCATENATION", {"ConcatenationOptions", {{"axis", axis}}}, parts)},
                rescales ? kRounded : kExact);
  });
}

TEST(TunedJoin, PacksAndUnpacks) {
  RunTrials({40, 5}, [](Trial& trial) {
    const int rank = trial.Between(0, 3), axis = trial.Between(-rank - 1, rank);
    const int x = trial.Input(trial.Dims(rank));
    const int y = trial.Input(trial.Fill(trial[x], trial.DimsOf(x)));
    const int packed =
        trial.Move("PACK", {"PackOptions", {{"values_count", 3}, {"axis", axis}}}, {x, y, x});
    const Ints layers = trial.Apply("UNPACK", {"UnpackOptions", {{"num", 3}, {"axis", axis}}},
                                    {packed}, trial[x], 3);
    trial.Check({layers[1], trial.OneIn(2) ? packed : layers[2]}, kExact);
  });
}

TEST(TunedSplit, IntoEqualOrListedParts) {
  RunTrials({40, 5}, [](Trial& trial) {
    const int rank = trial.Between(1, 4), axis = trial.Between(0, rank - 1);
    const int count = trial.Between(1, 3);
    Ints dims = trial.Dims(rank), sizes(count, 1);
    dims[axis] *= count;
    sizes[trial.Between(0, count - 1)] = -1;
    const int x = trial.Input(dims), named = trial.List({axis - rank}, {});
    const OptionFields fields = {{"num_splits", count}};
    const Ints parts =
        trial.OneIn(2) ? trial.Apply("SPLIT", {"SplitOptions", fields}, {named, x}, trial[x], count)
                       : trial.Apply("SPLIT_V", {"SplitVOptions", fields},
                                     {x, trial.List(sizes), named}, trial[x], count);
    trial.Check(trial.OneIn(2) ? parts : Ints{parts[count / 2]}, kExact);
  });
}

TEST(TunedGather, WithConstantIndices) {
  RunTrials({80, 10}, [](Trial& trial) {
    const int rank = trial.Between(1, 4), axis = trial.Between(0, rank - 1);
    const int x = trial.Input(trial.Dims(rank)), batch = trial.Between(0, axis);
    const Ints dims = trial.DimsOf(x);
    Ints picked(dims.begin(), dims.begin() + batch);
    for (int more = trial.Between(0, 2); more > 0; --more) picked.push_back(trial.Between(1, 4));
    Ints indices(Count(picked));
    for (int& index : indices) index = trial.Between(0, dims[axis] - 1);
    trial.Check({trial.Move("GATHER", {"GatherOptions", {{"axis", axis}, {"batch_dims", batch}}},
                            {x, trial.List(indices, picked)})},
                kExact);
  });
}

TEST(TunedView, Transposes) {
  RunTrials({120, 10}, [](Trial& trial) {
    const int rank = trial.Between(1, 5);
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < rank; ++i) std::swap(order[i], order[trial.Between(0, i)]);
    trial.Check({trial.Move("TRANSPOSE", {}, {trial.Input(trial.Dims(rank)), trial.List(order)})},
                kExact);
  });
}

TEST(TunedView, TransposesBytesInTiles) {
  RunTrials({30, 0, {Type::kUInt8}}, [](Trial& trial) {
    const int x = trial.Input(Ints{2, trial.Between(7, 40), trial.Between(7, 40)});
    trial.Check({trial.Move("TRANSPOSE", {}, {x, trial.List({0, 2, 1})})}, kExact);
  });
}

TEST(TunedView, InterleavesThreePlanes) {
  RunTrials({20, 0, {Type::kFloat32}}, [](Trial& trial) {
    const int x = trial.Input(Ints{2, 3, trial.Between(2, 20)});
    trial.Check({trial.Move("TRANSPOSE", {}, {x, trial.List({0, 2, 1})})}, kExact);
  });
}

TEST(TunedView, ReversesTheChannelsOfManyPixels) {
  RunTrials({5, 0}, [](Trial& trial) {
    const int x = trial.Input(Ints{trial.Between(257, 700), 3});
    trial.Check({trial.Move("REVERSE_V2", {}, {x, trial.List({1})})}, kExact);
  });
}

TEST(TunedView, SlicesInEitherDirection) {
  RunTrials({100, 5}, [](Trial& trial) {
    const int x = trial.Input(trial.Dims(trial.Between(1, 4)));
    Ints begins, ends, steps;
    for (const int dim : trial.DimsOf(x)) {
      const int margin = trial.OneIn(2) ? 0 : (dim - 1) / 2;
      const int low = trial.Between(0, margin), high = dim - 1 - trial.Between(0, margin);
      steps.push_back(trial.OneOf({1, 1, 1, 2, -1, -3}));
      begins.push_back(steps.back() > 0 ? low : high);
      ends.push_back(steps.back() > 0 ? high + 1 : low - 1 - dim);
    }
    const int cut = trial.Move("STRIDED_SLICE", {},
                               {x, trial.List(begins), trial.List(ends), trial.List(steps)});
    Ints halves = trial.DimsOf(cut);
    for (int& half : halves) half /= 2;
    const Ints rest(halves.size(), -1);
    trial.Check({cut, trial.Move("SLICE", {}, {cut, trial.List(halves), trial.List(rest)})},
                kExact);
  });
}

TEST(TunedView, MovesDepthToSpaceAndBack) {
  RunTrials({15, 2}, [](Trial& trial) {
    const int block = trial.Between(1, 3);
    const OptionFields fields = {{"block_size", block}};
    const int x = trial.Input(trial.ImageDims(block * block * trial.Between(1, 5)));
    const int wide = trial.Move("DEPTH_TO_SPACE", {"DepthToSpaceOptions", fields}, {x});
    trial.Check({wide, trial.Move("SPACE_TO_DEPTH", {"SpaceToDepthOptions", fields}, {wide})},
                kExact);
  });
}

}  // namespace
}  // namespace flatrun::test
