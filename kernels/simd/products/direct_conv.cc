// A convolution as a matrix product whose rows are read from the input where they are.

#include <algorithm>
#include <cstring>

#include "kernels/simd/micro/target.h"
#include "kernels/simd/products/conv.h"

namespace flatrun::simd {
namespace {

// Output rows are taken in chunks of about this many pixels, whose input stays in cache.
constexpr int kChunkPixels = 192;

int ChunkRows(const Conv& conv) {
  return std::min(DivideUp(kChunkPixels, conv.columns.output), conv.rows.output);
}

int Reach(const Window& window, int outputs) {
  return (outputs - 1) * window.stride + window.Span();
}

bool HasPadding(const Window& window) {
  return window.before > 0 || Reach(window, window.output) > window.input;
}

class DirectConvLayer final : public Layer {
 public:
  DirectConvLayer(const OpContext& op, const Conv& conv, const MatrixSpec& spec,
                  const Epilogue& epilogue, Lowering& lowering)
      : planes_(conv.planes),
        rows_(conv.rows),
        columns_(conv.columns),
        chunk_rows_(ChunkRows(conv)),
        is_padded_(HasPadding(conv.planes) || HasPadding(conv.rows) || HasPadding(conv.columns)),
        product_(op, spec, chunk_rows_ * columns_.output, epilogue, lowering),
        pixel_bytes_(conv.input_channels() * product_.element_size()) {
    const int width = is_padded_ ? Reach(columns_, columns_.output) : columns_.input;
    const uint64_t line_bytes = uint64_t{1} * width * pixel_bytes_;
    line_bytes_ = line_bytes;
    const uint64_t plane_bytes = line_bytes * (is_padded_ ? Reach(rows_, chunk_rows_)
                                                          : 1ULL * rows_.input * planes_.dilation);
    plane_bytes_ = plane_bytes;
    const int taps = planes_.taps * rows_.taps * columns_.taps;
    for (int tap = 0; tap < taps; tap += taps / spec.shape.segments) {
      const int line = tap / columns_.taps;
      segments_.push_back(line / rows_.taps * plane_bytes +
                          line % rows_.taps * rows_.dilation * line_bytes +
                          tap % columns_.taps * columns_.dilation * pixel_bytes_);
    }
    args_.segments = segments_;
    args_.finish = epilogue.finish;
    args_.out_stride = size_t{1} * conv.output_channels * epilogue.finish.element_size();
    args_.residual.columns = epilogue.residual_columns;

    const int chunk_pixels = chunk_rows_ * columns_.output;
    lines_offset_ = RoundUp(4ULL * chunk_pixels + product_.scratch_bytes(chunk_pixels), kAlignment);
    scratch_bytes = lines_offset_ + (is_padded_ ? planes_.taps * plane_bytes : 0);
    rows = conv.output_lines();
    row_bytes = columns_.output * args_.out_stride;
    AddInputs(conv, spec, epilogue, lowering);
    grain = DivideUp(kGemmGrain, columns_.output);
    product_.Describe(*this, int64_t{rows} * columns_.output);
    // Writing the padding of a widely dilated filter can outweigh the products.
    if (is_padded_) cost += 1.0 * DivideUp(rows, chunk_rows_) * scratch_bytes / 16;
  }

  Range InputRows(int input, Range output_rows) const override {
    if (input > 0) return output_rows;
    if (planes_.input == 1 && planes_.output == 1) return RowsRead(rows_, output_rows);
    const auto [begin, end] = RowsRead(
        planes_, {output_rows.begin / rows_.output, DivideUp(output_rows.end, rows_.output)});
    return {begin * rows_.input, end * rows_.input};
  }

  void Run(const Job& job) const override {
    GemmArgs args = args_;
    auto* const offsets = reinterpret_cast<int32_t*>(job.scratch);
    args.row_offsets = offsets;
    for (int y = 0; y < std::min(chunk_rows_, job.rows.size()); ++y) {
      CurrentTarget().FillSteps(y * rows_.stride * line_bytes_, columns_.stride * pixel_bytes_,
                                columns_.output, offsets + y * columns_.output);
    }
    auto* const spare = reinterpret_cast<std::byte*>(offsets + chunk_rows_ * columns_.output);
    for (int row = job.rows.begin, count = 0; row < job.rows.end; row += count) {
      const int plane = row / rows_.output, y = row % rows_.output;
      const int image = plane / planes_.output, z = planes_.Start(plane % planes_.output);
      count = std::min({chunk_rows_, rows_.output - y, job.rows.end - row});
      int padding = padding_byte_;
      if (terms_input_ != kAbsent) {
        args.row_terms = job.input(terms_input_, image * sizeof(RowTerms));
        padding = job.input<RowTerms>(terms_input_)[image].term;
      }
      args.a = is_padded_ ? CopyPadded(job, image, z, {y, y + count}, padding)
                          : InputRow(job, image, z, rows_.Start(y));
      if (args.residual.columns > 0)
        args.residual.data = job.input<float>(1, row * inputs[1].row_bytes);
      args.out = job.output(row * row_bytes);
      product_.Multiply(args, count * columns_.output, job, spare);
    }
  }

 private:
  void AddInputs(const Conv& conv, const MatrixSpec& spec, const Epilogue& epilogue,
                 Lowering& lowering) {
    const Arithmetic arithmetic = product_.arithmetic();
    const auto [elements, terms] =
        ReadImages(conv, arithmetic, InputLevels(arithmetic, spec.shape.depth()), lowering);
    inputs = {{elements, columns_.input * pixel_bytes_}};
    epilogue.AddResidualInput(*this, columns_.output);
    if (terms == kAbsent) {
      padding_byte_ = InputCoding(*conv.input, arithmetic).zero;
      return;
    }
    terms_input_ = static_cast<int>(inputs.size());
    inputs.push_back({terms});
  }

  const std::byte* InputRow(const Job& job, int image, int z, int y) const {
    return job.input(0, ((image * planes_.input + z) * rows_.input + y) * inputs[0].row_bytes);
  }

  // Copies what some rows of one output plane read into the scratch memory, with padding around it.
  // `z` is the input plane of the first tap.
  const std::byte* CopyPadded(const Job& job, int image, int z, Range outputs, int padding) const {
    std::byte* const lines = job.scratch + lines_offset_;
    const size_t left = std::min(columns_.before * pixel_bytes_, line_bytes_);
    const size_t inside = std::min(inputs[0].row_bytes, line_bytes_ - left);
    // Each stretch of padding runs from the end of one copied row to the start of the next.
    std::byte* filled = lines;
    const int start = rows_.Start(outputs.begin), height = Reach(rows_, outputs.size());
    for (int tap = 0; tap < planes_.taps; ++tap) {
      const int plane = z + tap * planes_.dilation;
      if (plane < 0 || plane >= planes_.input) continue;
      for (int y = std::max(start, 0); y < std::min(start + height, rows_.input); ++y) {
        std::byte* const to = lines + tap * plane_bytes_ + (y - start) * line_bytes_ + left;
        std::memset(filled, padding, to - filled);
        std::memcpy(to, InputRow(job, image, plane, y), inside);
        filled = to + inside;
      }
    }
    std::byte* const end = lines + (planes_.taps - 1) * plane_bytes_ + height * line_bytes_;
    std::memset(filled, padding, end - filled);
    return lines;
  }

  Window planes_, rows_, columns_;
  int chunk_rows_;
  bool is_padded_;
  Product product_;
  size_t pixel_bytes_, line_bytes_, plane_bytes_;  // The last is from one tap to the next.
  uint64_t lines_offset_;
  int padding_byte_ = 0;
  int terms_input_ = kAbsent;  // Each image's RowTerms, if the input is quantised as it comes.
  std::vector<int32_t> segments_;
  GemmArgs args_;
};

}  // namespace

int AddDirectConv(const OpContext& op, Conv conv, const Epilogue& epilogue, Lowering& lowering) {
  // One long row cannot be cut into bands, but one long column can.
  if (conv.rows.input == 1 && conv.rows.output == 1 && conv.rows.taps == 1) conv.SwapAxes();
  return lowering.Add<DirectConvLayer>(op, conv, MatrixOf(conv), epilogue, lowering);
}

}  // namespace flatrun::simd
