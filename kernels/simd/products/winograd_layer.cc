#include "kernels/simd/products/winograd_layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/micro/target.h"

namespace flatrun::simd {

WinogradLayer::WinogradLayer(const Conv& conv, int side, Arithmetic arithmetic, int block_tiles,
                             int input, const Epilogue& epilogue)
    : rows_(conv.rows),
      columns_(conv.columns),
      side_(side),
      points_((side + 2) * (side + 2)),
      in_channels_(conv.input_channels()),
      out_channels_(conv.output_channels),
      kernels_(CurrentTarget().WinogradFor(side, arithmetic)),
      finish_(epilogue.finish),
      has_residual_(epilogue.residual != kAbsent),
      down_(DivideUp(rows_.output, side)),
      across_(DivideUp(columns_.output, side)),
      block_tiles_(block_tiles),
      pixel_bytes_(size_t{4} * in_channels_ / ElementsPerStep(arithmetic)),
      // Rows of tiles can be the layer's rows only if each image is a whole number of them.
      rows_are_images_(conv.batch > 1 && rows_.output % side != 0) {
  const int most_tiles = std::min(MostTiles(block_tiles), TilesOf(conv, side));
  in_stride_ = PointStride(most_tiles * pixel_bytes_);
  out_stride_ = PointStride(sizeof(float) * most_tiles * out_channels_);
  scratch_bytes = zeros_bytes() + points_ * (in_stride_ + out_stride_);

  const int height = rows_are_images_ ? rows_.output : side;
  const size_t line_bytes = size_t{1} * columns_.output * out_channels_ * finish_.element_size();
  rows = conv.batch * (rows_are_images_ ? 1 : down_);
  row_bytes = height * line_bytes;
  output_bytes = uint64_t{line_bytes} * conv.batch * rows_.output;
  inputs = {{input, columns_.input * pixel_bytes_}};
  epilogue.AddResidualInput(*this, height * columns_.output);
  grain = rows_are_images_ ? 1 : DivideUp(block_tiles / 3, across_);
}

Range WinogradLayer::InputRows(int input, Range output_rows) const {
  if (input > 0) return output_rows;
  const int height = rows_are_images_ ? rows_.output : side_;
  const int lines = static_cast<int>(output_bytes / (row_bytes / height));
  return RowsRead(rows_, {output_rows.begin * height, std::min(output_rows.end * height, lines)});
}

// Scratch starts with zeros, which serve as padding and as the products' bias.
size_t WinogradLayer::zeros_bytes() const {
  return RoundUp(sizeof(float) * std::max(in_channels_, out_channels_), kAlignment);
}

void WinogradLayer::Run(const Job& job) const {
  std::memset(job.scratch, 0, zeros_bytes());
  Block block = {.inputs = job.scratch + zeros_bytes(),
                 .args = {.a_stride = pixel_bytes_,
                          .segments = kOneSegment,
                          .steps = static_cast<int>(pixel_bytes_ / 4),
                          .columns = out_channels_,
                          .bias = reinterpret_cast<const float*>(job.scratch),
                          .out_stride = sizeof(float) * out_channels_}};
  block.products = block.inputs + points_ * in_stride_;
  block.spare = block.products + points_ * out_stride_;

  const int tiles_in_row = across_ * (rows_are_images_ ? down_ : 1);
  const int end = job.rows.end * tiles_in_row;
  for (int first = job.rows.begin * tiles_in_row; first < end; first = block.tiles.end) {
    block.tiles = {first, end - first <= MostTiles(block_tiles_) ? end : first + block_tiles_};
    for (int i = 0; i < block.tiles.size(); ++i) {
      kernels_.input(PixelsRead(job, first + i).data(), in_channels_,
                     block.inputs + i * pixel_bytes_, in_stride_);
    }
    RunBlock(job, block);
  }
}

WinogradLayer::Corner WinogradLayer::CornerOf(int tile) const {
  return {tile / across_ / down_, tile / across_ % down_ * side_, tile % across_ * side_};
}

size_t WinogradLayer::PixelOffset(Corner pixel) const {
  const auto [image, y, x] = pixel;
  return size_t{1} * ((image * rows_.output + y) * columns_.output + x) * out_channels_;
}

std::array<const std::byte*, WinogradLayer::kMostPoints> WinogradLayer::PixelsRead(const Job& job,
                                                                                   int tile) const {
  const auto [image, top, left] = CornerOf(tile);
  // What only outputs past the edge read may not be in memory.
  const int bottom = std::min(rows_.input, rows_.Start(rows_.output - 1) + 3);
  std::array<const std::byte*, kMostPoints> pixels;
  const std::byte** next = pixels.data();
  for (int y = top - rows_.before; y < top - rows_.before + side_ + 2; ++y) {
    const size_t line = (image * rows_.input + y) * inputs[0].row_bytes;
    for (int x = left - columns_.before; x < left - columns_.before + side_ + 2; ++x) {
      const bool is_inside = y >= 0 && y < bottom && x >= 0 && x < columns_.input;
      *next++ = is_inside ? job.input(0, line + x * pixel_bytes_) : job.scratch;
    }
  }
  return pixels;
}

void WinogradLayer::AimAt(int point, Block& block) const {
  block.args.a = block.inputs + point * in_stride_;
  block.args.out = block.products + point * out_stride_;
}

const std::byte* WinogradLayer::ProductsOf(const Block& block, int tile, int channel) const {
  return block.products + sizeof(float) * ((tile - block.tiles.begin) * out_channels_ + channel);
}

void WinogradLayer::WriteTile(const Job& job, const Block& block, int tile, Range channels) const {
  const auto [image, top, left] = CornerOf(tile);
  std::array<std::byte*, kMostPoints> pixels;
  std::array<const float*, kMostPoints> residuals;
  for (int y = top, i = 0; y < top + side_; ++y) {
    for (int x = left; x < left + side_; ++x, ++i) {
      const size_t at = PixelOffset({image, y, x}) + channels.begin;
      const bool is_inside = y < rows_.output && x < columns_.output;
      pixels[i] = is_inside ? job.output(at * finish_.element_size()) : nullptr;
      if (has_residual_) residuals[i] = job.input<float>(1, at * sizeof(float));
    }
  }
  Finish finish = finish_;
  if (finish.slopes != nullptr) finish.slopes += channels.begin;
  kernels_.output(ProductsOf(block, tile, channels.begin), out_stride_, channels.size(),
                  bias_ + channels.begin, has_residual_ ? residuals.data() : nullptr, finish,
                  pixels.data());
}

}  // namespace flatrun::simd
