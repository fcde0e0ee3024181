// A dense 3 x 3 convolution as one matrix product for each point of a transformed tile.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/conv.h"

namespace flatrun::simd {
namespace {

constexpr int kMostPoints = 36;
constexpr int kBlockTiles = 24;
// Each weight is used once for each tile, and there are up to four times as many: with fewer tiles
// than this, reading them takes longer than the products that they save.
constexpr int kLeastTiles = 12;
// With fewer channels the transforms cost as much as they save.
constexpr int kLeastChannels = 16;
constexpr int kMostWeights = 9 * 512 * 512;
// Transformed, a byte takes sixteen, so larger filters of integers are left as narrow as they are.
constexpr int kMostIntegerWeights = 9 * 32 * 32;

int TilesOf(const Conv& conv, int side) {
  return conv.batch * DivideUp(conv.rows.output, side) * DivideUp(conv.columns.output, side);
}

// Of the direct products, the share that Winograd's float ones and their transforms must beat.
double WorthwhileShare(const OpContext& op, const Conv& conv) {
  const Arithmetic direct = ChooseArithmetic(op, MatrixOf(conv));
  if (direct == Arithmetic::kFloat) return conv.input->type() == Type::kFloat32 ? 0.8 : 0;
  const bool is_wide = std::min(conv.input_channels(), conv.output_channels) >= 2 * kLeastChannels;
  return is_wide && direct == Arithmetic::kDotInt16 ? 0.35 : 0;
}

// Whether threads may each take some output channels. Narrow vectors do not wait for the weights.
bool SharesChannels() { return CurrentTarget().lanes > 4; }

Panels PanelsFor(const Conv& conv, int rows) {
  const int columns = conv.output_channels, steps = conv.input_channels();
  return Panels({.columns = columns,
                 .steps = steps,
                 .vectors = BestPanelVectors(Arithmetic::kFloat, columns, steps, rows)});
}

// An odd number of cache lines, so that the points of a tile do not fall into one set of L1.
size_t PointStride(int tiles, int channels) {
  return (DivideUp(sizeof(float) * tiles * channels, kAlignment) | 1) * kAlignment;
}

class WinogradLayer final : public Layer {
 public:
  WinogradLayer(const OpContext& op, const Conv& conv, const Epilogue& epilogue, Lowering& lowering)
      : rows_(conv.rows),
        columns_(conv.columns),
        side_(WinogradTile(op, conv)),
        points_((side_ + 2) * (side_ + 2)),
        down_(DivideUp(rows_.output, side_)),
        across_(DivideUp(columns_.output, side_)),
        in_channels_(conv.input_channels()),
        out_channels_(conv.output_channels),
        in_stride_(PointStride(kBlockTiles * 3 / 2, in_channels_)),
        out_stride_(PointStride(kBlockTiles * 3 / 2, out_channels_)),
        kernels_(CurrentTarget().WinogradFor(side_)),
        panels_(PanelsFor(conv, std::min(TilesOf(conv, side_), kBlockTiles))),
        point_bytes_(panels_.bytes()),
        finish_(epilogue.finish),
        filters_(op, *conv.weights, lowering.subgraph()) {
    weight_bytes = uint64_t{point_bytes_} * points_;
    struct Transformed {
      int side, in_channels, out_channels, panels;
    };
    lowering.Constant(filters_.tensor());
    weights_ = lowering.Packed({filters_.Source(lowering),
                                Transformed{side_, in_channels_, out_channels_, panels_.count()}},
                               weight_bytes, [&](std::byte* out) { return Pack(op, out); });
    bias_ = PackBias(lowering, op, *conv.input, *conv.weights, conv.bias, out_channels_);

    // Rows of tiles can be the layer's rows only if each image is a whole number of them.
    rows_are_images_ = conv.batch > 1 && rows_.output % side_ != 0;
    const int height = rows_are_images_ ? rows_.output : side_;
    const size_t line_bytes = size_t{1} * columns_.output * out_channels_ * finish_.element_size();
    rows = conv.batch * (rows_are_images_ ? 1 : down_);
    row_bytes = height * line_bytes;
    output_bytes = uint64_t{line_bytes} * conv.batch * rows_.output;
    inputs = {{lowering.Read(*conv.input), sizeof(float) * columns_.input * in_channels_}};
    epilogue.AddResidualInput(*this, height * columns_.output);
    grain = rows_are_images_ ? 1 : DivideUp(kGemmGrain / 2 + 2, across_);
    cost = (panels_.cost() + 3.0 * (in_channels_ + out_channels_)) * points_ * TilesOf(conv, side_);
    scratch_bytes = points_ * (in_stride_ + out_stride_) + zeros_bytes();
    // Each part transforms all the inputs, which is little beside reading the weights for few
    // tiles.
    if (SharesChannels() && TilesOf(conv, side_) <= kBlockTiles * 3 / 2)
      max_parts = panels_.max_parts();
  }

  Range InputRows(int input, Range output_rows) const override {
    if (input > 0) return output_rows;
    const int height = rows_are_images_ ? rows_.output : side_;
    const int lines = static_cast<int>(output_bytes / (row_bytes / height));
    return RowsRead(rows_, {output_rows.begin * height, std::min(output_rows.end * height, lines)});
  }

  void Run(const Job& job) const override {
    std::byte* const tiles = job.scratch;
    std::byte* const products = tiles + points_ * in_stride_;
    auto* const zeros = reinterpret_cast<float*>(products + points_ * out_stride_);
    std::memset(zeros, 0, zeros_bytes());
    GemmArgs args = {.a_stride = sizeof(float) * in_channels_,
                     .segments = kOneSegment,
                     .steps = in_channels_,
                     .columns = out_channels_,
                     .bias = zeros,
                     .out_stride = sizeof(float) * out_channels_};
    const Panels::Share share = {job.part, job.parts};

    const int tiles_in_row = across_ * (rows_are_images_ ? down_ : 1);
    const int end = job.rows.end * tiles_in_row;
    for (int first = job.rows.begin * tiles_in_row, count = 0; first < end; first += count) {
      count = end - first <= kBlockTiles * 3 / 2 ? end - first : kBlockTiles;
      for (int i = 0; i < count; ++i) {
        kernels_.input(PixelsRead(job, first + i, zeros).data(), in_channels_,
                       tiles + i * args.a_stride, in_stride_);
      }
      for (int point = 0; point < points_; ++point) {
        args.a = tiles + point * in_stride_;
        args.out = products + point * out_stride_;
        args.next_weights = weights_ + (point + 1 < points_ ? point + 1 : 0) * point_bytes_;
        panels_.Multiply(args, weights_ + point * point_bytes_, count, share);
      }
      const auto write = [&](Range channels) {
        for (int i = 0; i < count; ++i) {
          const std::byte* points = products + i * args.out_stride + channels.begin * sizeof(float);
          if (AreFinite(points)) {
            WriteTile(job, first + i, channels, points);
          } else {
            WriteDirectSums(job, first + i, channels, zeros, reinterpret_cast<float*>(tiles));
          }
        }
      };
      if (!SharesChannels() || max_parts == 1) {
        write({0, out_channels_});
        continue;
      }
      // Panel by panel, so that AreFinite looks at the same channels on any number of threads.
      const auto [begin, last] = panels_.PanelsOf(share);
      for (int panel = begin; panel < last; ++panel)
        write({panels_.ColumnOf(panel), panels_.ColumnOf(panel + 1)});
    }
  }

 private:
  struct Corner {
    int image, y, x;
  };

  size_t zeros_bytes() const { return sizeof(float) * std::max(in_channels_, out_channels_); }

  Corner CornerOf(int tile) const {
    return {tile / across_ / down_, tile / across_ % down_ * side_, tile % across_ * side_};
  }

  std::array<const float*, kMostPoints> PixelsRead(const Job& job, int tile,
                                                   const float* zeros) const {
    const auto [image, top, left] = CornerOf(tile);
    // What only outputs past the edge read may not be in memory.
    const int bottom = std::min(rows_.input, rows_.Start(rows_.output - 1) + 3);
    std::array<const float*, kMostPoints> pixels;
    const float** next = pixels.data();
    for (int y = top - rows_.before; y < top - rows_.before + side_ + 2; ++y) {
      const size_t line = (image * rows_.input + y) * inputs[0].row_bytes;
      for (int x = left - columns_.before; x < left - columns_.before + side_ + 2; ++x) {
        const bool is_inside = y >= 0 && y < bottom && x >= 0 && x < columns_.input;
        *next++ = is_inside ? job.input<float>(0, line + sizeof(float) * x * in_channels_) : zeros;
      }
    }
    return pixels;
  }

  // An input that is not finite reaches every channel of some point.
  bool AreFinite(const std::byte* points) const {
    float sum = 0;
    for (int i = 0; i < points_; ++i)
      sum += *reinterpret_cast<const float*>(points + i * out_stride_);
    return std::isfinite(sum);
  }

  // The transforms would spread a NaN over the whole tile, and turn an infinity into one.
  void WriteDirectSums(const Job& job, int tile, Range channels, const float* zeros,
                       float* weights) const {
    const auto [image, top, left] = CornerOf(tile);
    const auto pixels = PixelsRead(job, tile, zeros);
    const bool has_slopes = finish_.mode == Finish::kPrelu;
    for (int y = 0; y < std::min(side_, rows_.output - top); ++y) {
      for (int x = 0; x < std::min(side_, columns_.output - left); ++x) {
        const size_t at = PixelOffset(image, top + y, left + x);
        for (int c = channels.begin; c < channels.end; ++c) {
          float sum = inputs.size() > 1 ? *job.input<float>(1, (at + c) * sizeof(float)) : 0;
          for (int tap = 0; tap < 9 && !std::isnan(sum); ++tap) {
            filters_.Reals((c * 9 + tap) * in_channels_, 1, std::span(weights, in_channels_));
            const float* pixel = pixels[(y + tap / 3) * (side_ + 2) + x + tap % 3];
            for (int i = 0; i < in_channels_; ++i) sum += pixel[i] * weights[i];
          }
          sum += bias_[c];
          if (has_slopes && sum < 0) sum *= finish_.slopes[c];
          CurrentTarget().Recode(reinterpret_cast<const std::byte*>(&sum), kReal, 1,
                                 has_slopes ? Finish{} : finish_,
                                 job.output((at + c) * finish_.element_size()));
        }
      }
    }
  }

  size_t PixelOffset(int image, int y, int x) const {
    return size_t{1} * ((image * rows_.output + y) * columns_.output + x) * out_channels_;
  }

  void WriteTile(const Job& job, int tile, Range channels, const std::byte* points) const {
    const auto [image, top, left] = CornerOf(tile);
    const bool adds = inputs.size() > 1;
    std::array<std::byte*, kMostPoints> pixels;
    std::array<const float*, kMostPoints> residuals;
    for (int y = top, i = 0; y < top + side_; ++y) {
      for (int x = left; x < left + side_; ++x, ++i) {
        const size_t at = PixelOffset(image, y, x) + channels.begin;
        const bool is_inside = y < rows_.output && x < columns_.output;
        pixels[i] = is_inside ? job.output(at * finish_.element_size()) : nullptr;
        if (adds) residuals[i] = job.input<float>(1, at * sizeof(float));
      }
    }
    Finish finish = finish_;
    if (finish.slopes != nullptr) finish.slopes += channels.begin;
    kernels_.output(points, out_stride_, channels.size(), bias_ + channels.begin,
                    adds ? residuals.data() : nullptr, finish, pixels.data());
  }

  Status Pack(const OpContext& op, std::byte* out) const {
    const Target& target = CurrentTarget();
    const size_t column_bytes = sizeof(float) * in_channels_;
    const size_t stride = PointStride(target.widest_panel * target.lanes, in_channels_);
    Buffer room;
    FLATRUN_TRY(room.Reserve(op.allocator(), points_ * stride + 9 * column_bytes));
    const std::span taps(reinterpret_cast<float*>(room.data() + points_ * stride),
                         9 * in_channels_);
    panels_.ForEach([&](int first, int vectors, size_t offset) {
      const int count = std::min(target.lanes * vectors, out_channels_ - first);
      for (int i = 0; i < count; ++i) {
        filters_.Reals((first + i) * 9 * in_channels_, 1, taps);
        kernels_.weights(taps.data(), in_channels_, room.data() + i * column_bytes, stride);
      }
      for (int point = 0; point < points_; ++point) {
        target.PackColumns(room.data() + point * stride, column_bytes, count, in_channels_, vectors,
                           out + point * point_bytes_ + offset);
      }
    });
    return Ok();
  }

  Window rows_, columns_;
  int side_, points_, down_, across_, in_channels_, out_channels_;
  size_t in_stride_, out_stride_;
  const WinogradKernels& kernels_;
  Panels panels_;
  size_t point_bytes_;
  Finish finish_;
  StoredWeights filters_;
  const std::byte* weights_;
  const float* bias_;
  bool rows_are_images_;
};

}  // namespace

int WinogradTile(const OpContext& op, const Conv& conv) {
  const auto fits = [](const Window& w) { return w.taps == 3 && w.stride == 1 && w.dilation == 1; };
  if (!fits(conv.rows) || !fits(conv.columns) || conv.groups != 1 || conv.has_outputs_last ||
      conv.weights->count() > (conv.has_integer_weights ? kMostIntegerWeights : kMostWeights) ||
      std::min(conv.input_channels(), conv.output_channels) < kLeastChannels) {
    return 0;
  }
  int best = 0;
  // In products for each pair of channels.
  double least =
      WorthwhileShare(op, conv) * 9 * conv.batch * conv.rows.output * conv.columns.output;
  for (const int side : {2, 4}) {
    const double products = 1.0 * TilesOf(conv, side) * (side + 2) * (side + 2);
    if (TilesOf(conv, side) < kLeastTiles || products >= least) continue;
    best = side;
    least = products;
  }
  return best;
}

int AddWinogradConv(const OpContext& op, const Conv& conv, const Epilogue& epilogue,
                    Lowering& lowering) {
  return lowering.Add<WinogradLayer>(op, conv, epilogue, lowering);
}

}  // namespace flatrun::simd
