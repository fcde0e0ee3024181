#pragma once

#include <array>

#include "kernels/simd/micro/winograd.h"
#include "kernels/simd/products/conv.h"

namespace flatrun::simd {

inline int TilesOf(const Conv& conv, int side) {
  return conv.batch * DivideUp(conv.rows.output, side) * DivideUp(conv.columns.output, side);
}

// A dense 3 x 3 convolution as one matrix product for each point of a transformed tile. This class
// cuts the images into tiles and transforms them; the products are in float or in int16.
class WinogradLayer : public Layer {
 public:
  Range InputRows(int input, Range output_rows) const final;
  void Run(const Job& job) const final;

 protected:
  static constexpr int kMostPoints = 36;

  struct Corner {
    int image, y, x;
  };
  // Some tiles in scratch memory, a point at a time.
  struct Block {
    Range tiles;
    std::byte *inputs, *products;
    std::byte* spare;  // What a subclass has added to scratch_bytes.
    GemmArgs args;     // All but `a` and `out`, with a bias of zeros.
  };

  // `input` is a value of floats, or of int16 around 0. A block has about `block_tiles` tiles.
  WinogradLayer(const Conv& conv, int side, Arithmetic arithmetic, int block_tiles, int input,
                const Epilogue& epilogue);

  // Multiplies the block's transformed inputs, and writes its tiles.
  virtual void RunBlock(const Job& job, Block block) const = 0;

  // The last block of a job takes what would be too few for another.
  static constexpr int MostTiles(int block_tiles) { return block_tiles * 3 / 2; }
  // An odd number of cache lines, so that the points of a tile do not fall into one set of L1.
  static size_t PointStride(size_t bytes) { return (DivideUp(bytes, kAlignment) | 1) * kAlignment; }

  Corner CornerOf(int tile) const;
  size_t PixelOffset(Corner pixel) const;
  std::array<const std::byte*, kMostPoints> PixelsRead(const Job& job, int tile) const;
  void AimAt(int point, Block& block) const;
  const std::byte* ProductsOf(const Block& block, int tile, int channel) const;
  void WriteTile(const Job& job, const Block& block, int tile, Range channels) const;

  Window rows_, columns_;
  int side_, points_, in_channels_, out_channels_;
  size_t out_stride_;  // From one point's products to the next.
  const WinogradKernels& kernels_;
  Finish finish_;
  bool has_residual_;
  const float* bias_ = nullptr;  // Set by the subclass.

 private:
  size_t zeros_bytes() const;

  int down_, across_, block_tiles_;
  size_t pixel_bytes_, in_stride_;
  bool rows_are_images_;
};

int AddFloatWinograd(const OpContext& op, const Conv& conv, int side, const Epilogue& epilogue,
                     Lowering& lowering);
int AddInt16Winograd(const OpContext& op, const Conv& conv, const Epilogue& epilogue,
                     Lowering& lowering);

}  // namespace flatrun::simd
