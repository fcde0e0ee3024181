#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/allocator.h"
#include "core/graph/shape.h"
#include "core/graph/type.h"

namespace flatrun {

namespace schema {
struct SparsityParameters;
}

// The index of an optional operand that is left out.
constexpr int kAbsent = -1;

// real = scale * (q - zero_point), for the whole tensor, along `axis`, or in blocks.
struct Quantization {
  std::span<const float> scales;         // None, one, or one for each index of `axis`.
  std::span<const int64_t> zero_points;  // None, one, or as many as scales. They fit the type.
  int axis = 0;

  // In blocks or along several axes, the scales and zero points are constant tensors instead.
  int scales_tensor = kAbsent;
  int zero_points_tensor = kAbsent;
  Dims block_shape;    // A block's extent along each axis. Without one, the next two say it.
  int block_size = 0;  // Along the last axis.
  Dims axes;

  bool per_channel() const { return scales.size() > 1; }
  bool in_tensors() const { return scales_tensor != kAbsent; }
  // Without quantization these are 1 and 0.
  float scale(int channel = 0) const;
  int32_t zero_point(int channel = 0) const;
};

// A tensor as it is declared. Views point into memory that the Model keeps.
struct TensorInfo {
  std::string_view name;
  Type type = Type::kFloat32;
  Shape shape;               // For an operator's output, only a hint.
  uint8_t dynamic_axes = 0;  // Bit i: the file marks dimension i as dynamic.
  bool unknown_rank = false;
  bool is_variable = false;
  bool is_constant = false;
  bool is_read_only = false;  // Set by a rewrite: it may have a resource variable's memory.
  Bytes data;                 // Of a constant; followed by kSpareBytes that may be read.
  const schema::SparsityParameters* sparsity = nullptr;  // Then `data` holds the stored values.
  Quantization quantization;
};

// A verified table of operator options. Reading one takes core/graph/options.h.
struct Options {
  static constexpr int kSecondUnion = 256;

  template <typename Table>
  bool Holds() const;
  // A missing table reads as an empty one.
  template <typename Table>
  const Table& As() const;
  const void* TableOrEmpty(int wanted_tag) const;

  int tag = 0;
  const void* table = nullptr;
  std::shared_ptr<const void> owner;  // Null when the table is in the file.
};

// Where a node is in the file. Rewrites keep it, for errors, placement and profiles.
struct NodeId {
  int subgraph = 0;
  int node = 0;
};

struct Node {
  int op = 0;  // A schema::BuiltinOperator, or a code from a newer schema.
  int version = 1;
  std::string_view custom_name;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> intermediates;
  Options options;
  Bytes custom_options;  // Not verified.
  NodeId id;
  // Set by rewrites. A READ_VARIABLE gives the variable's own memory, and not a copy.
  bool shares_variable = false;
  // A DYNAMIC_UPDATE_SLICE refuses an update that is not whole rows inside its operand.
  bool replaces_whole_rows = false;

  bool is_custom() const;
  // "CONV_2D", or a custom operator's own name.
  std::string OpName() const;
};

// node 12 (GATHER)
void AppendTo(std::string& out, const Node& node);

// Plain data: read from a file, or built in code. Nodes are in the order in which they run.
struct Graph {
  int AddTensor(const TensorInfo& tensor);
  Node& AddNode(int op, std::vector<int> inputs, std::vector<int> outputs, Options options = {});

  std::string_view name;
  std::vector<TensorInfo> tensors;
  std::vector<Node> nodes;
  std::vector<int> inputs;
  std::vector<int> outputs;
};

// Whether an input has a dynamic axis, or no known rank.
bool HasOpenShape(const Graph& graph);

}  // namespace flatrun
