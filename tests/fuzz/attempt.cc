#include "tests/fuzz/attempt.h"

#include <algorithm>
#include <cstring>

#include "core/graph/exclusive_constants.h"
#include "core/graph/intermediates.h"
#include "core/graph/reader.h"
#include "core/graph/strings.h"
#include "core/runtime/placement.h"
#include "core/runtime/subgraph.h"
#include "tests/fuzz/unpack.h"
#include "tests/support/seeds.h"
#include "tests/support/targets.h"

namespace flatrun::test {
namespace {

constexpr uint64_t kMemoryCap = 6 << 20;
constexpr double kTimeoutMs = 50;

Status Fill(Tensor& input, Bytes values) {
  if (input.type() == Type::kString) {
    if (input.count() == 0 || !CheckStrings(values, input.count()).ok()) return input.Allocate();
    FLATRUN_TRY(input.ReserveStrings(values.size()));
  }
  if (values.empty()) std::memset(input.bytes(), 0, input.byte_size());
  for (size_t at = 0; !values.empty() && at < input.byte_size(); at += values.size()) {
    std::memcpy(input.bytes() + at, values.data(), std::min(values.size(), input.byte_size() - at));
  }
  return Ok();
}

}  // namespace

Attempt::Attempt(Bytes file, Backend backend, int threads, Results results)
    : file_(file), model_(std::make_shared<Model>(kMemoryCap)) {
  PickTarget(Fingerprint(file));
  Record(Load(backend, threads, results));
}

Status Attempt::Load(Backend backend, int threads, Results results) {
  FLATRUN_TRY(ReadModel({file_}, *model_));
  const std::vector<Bytes> exclusive =
      FindExclusiveConstants(*model_, file_, kLeastOverwrittenBytes);
  // In allocations of their own, a read past their ends shows.
  for (Graph& graph : model_->graphs) {
    for (TensorInfo& tensor : graph.tensors) {
      if (tensor.data.empty()) continue;
      const bool is_exclusive = std::ranges::count(exclusive, tensor.data.data(), &Bytes::data) > 0;
      FLATRUN_TRY_ASSIGN(tensor.data, model_->KeepCopy(tensor.data));
      if (is_exclusive) model_->weights().AllowOverwriting(tensor.data);
    }
    for (Node& node : graph.nodes) {
      node.custom_options =
          custom_options_.emplace_back(node.custom_options.begin(), node.custom_options.end());
    }
  }
  Graph& first = model_->graphs[0];
  inputs_ = static_cast<int>(first.inputs.size());
  outputs_ = static_cast<int>(first.outputs.size());
  if (results != Results::kHidden) ExposeIntermediates(first, results == Results::kIsolated);

  InterpreterOptions options = OptionsFor(backend);
  options.load_ms = kTimeoutMs;
  options.any_input_shape = results == Results::kIsolated;
  if (threads > 1) {
    static const std::shared_ptr<ThreadPool> pool = OptionsFor(backend, threads).pool;
    options.pool = pool;
    options.threads = threads;
  }
  FLATRUN_TRY_ASSIGN(interpreter_, Interpreter::Create(model_, options));
  return Ok();
}

Status Attempt::Feed(int subgraph, bool stretch) {
  Subgraph& graph = interpreter_->subgraph(subgraph);
  int stretched = -1;
  for (int i = 0; i < (subgraph == 0 ? inputs_ : graph.input_count()); ++i) {
    Shape shape = graph.input(i).info().shape;
    if (stretch && i == 0 && shape.rank() > 0) stretched = std::ranges::max(shape.dims());
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == stretched) shape.Set(axis, int64_t{stretched} + 1);
    }
    FLATRUN_TRY(graph.ResizeInput(i, shape));
    FLATRUN_TRY(Fill(graph.input(i), StoredValues(file_, subgraph, graph.graph().inputs[i])));
  }
  return Ok();
}

void Attempt::Run(int subgraph, bool stretch) {
  if (!is_loaded()) return;
  Record(Feed(subgraph, stretch));
  if (ok()) Record(interpreter_->Run(subgraph, {kTimeoutMs}));
}

void Attempt::RunOn(const Attempt& exposed) {
  for (int i = inputs_; ok() && i < graph().input_count(); ++i) {
    Record(graph().input(i).CopyFrom(exposed.graph().output(outputs_ + i - inputs_)));
  }
  if (ok()) Run();
}

void Attempt::Reset() {
  if (is_loaded()) Record(interpreter_->Reset());
}

std::vector<bool> Attempt::PlainNodes() const {
  std::vector<bool> are_plain;
  for (const std::vector<Placement>& nodes : PlacementOf(*interpreter_)) {
    for (const Placement& node : nodes)
      are_plain.push_back(!node.is_folded && node.delegate == nullptr);
  }
  return are_plain;
}

void Attempt::Record(Status status) {
  code_ = status.code();
  message_ = status.ok() ? "" : Status::message();
}

}  // namespace flatrun::test
