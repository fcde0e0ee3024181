#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/graph/model.h"
#include "core/runtime/kernel.h"

namespace flatrun {

struct OpEntry {
  int op;                   // A schema::BuiltinOperator.
  const char* custom_name;  // Null for a builtin operator.
  std::unique_ptr<Kernel> (*create)();
};

// Finds each node's kernel: among those that were added, and then in a constant table.
class OpResolver {
 public:
  using Factory = std::function<std::unique_ptr<Kernel>(const Node&)>;

  explicit OpResolver(std::span<const OpEntry> table = {}) : table_(table) {}

  void AddBuiltin(int op, Factory factory);
  void AddCustom(std::string name, Factory factory);

  bool Has(const Node& node) const;
  // Whether the node's kernel is an added one, which no rewrite or delegate may replace.
  bool Overrides(const Node& node) const { return FindAdded(node) != nullptr; }
  // Null if there is none.
  std::unique_ptr<Kernel> Create(const Node& node) const;
  // The names of the operators that have no kernel, each once, in the subgraphs that are marked.
  std::vector<std::string> Missing(const Model& model, const std::vector<bool>& subgraphs) const;

 private:
  struct Added {
    int op;
    std::string custom_name;
    Factory factory;
  };

  const Added* FindAdded(const Node& node) const;
  const OpEntry* FindInTable(const Node& node) const;

  std::span<const OpEntry> table_;
  std::vector<Added> added_;
};

}  // namespace flatrun
