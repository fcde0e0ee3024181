#include "core/runtime/op_resolver.h"

#include <set>
#include <utility>

#include "schema/codes_generated.h"

namespace flatrun {
namespace {

constexpr size_t kMostMissingListed = 256;

}  // namespace

void OpResolver::AddBuiltin(int op, Factory factory) {
  added_.push_back({op, {}, std::move(factory)});
}

void OpResolver::AddCustom(std::string name, Factory factory) {
  added_.push_back({schema::BuiltinOperator_CUSTOM, std::move(name), std::move(factory)});
}

const OpResolver::Added* OpResolver::FindAdded(const Node& node) const {
  const Added* latest = nullptr;
  for (const Added& added : added_) {
    if (added.op == node.op && (!node.is_custom() || added.custom_name == node.custom_name)) {
      latest = &added;
    }
  }
  return latest;
}

const OpEntry* OpResolver::FindInTable(const Node& node) const {
  for (const OpEntry& entry : table_) {
    if (entry.op == node.op && (!node.is_custom() || entry.custom_name == node.custom_name)) {
      return &entry;
    }
  }
  return nullptr;
}

bool OpResolver::Has(const Node& node) const {
  return Overrides(node) || FindInTable(node) != nullptr;
}

std::unique_ptr<Kernel> OpResolver::Create(const Node& node) const {
  if (const Added* added = FindAdded(node)) return added->factory(node);
  const OpEntry* entry = FindInTable(node);
  return entry == nullptr ? nullptr : entry->create();
}

std::vector<std::string> OpResolver::Missing(const Model& model,
                                             const std::vector<bool>& subgraphs) const {
  std::vector<std::string> names;
  std::set<std::string> listed;
  for (size_t i = 0; i < subgraphs.size(); ++i) {
    if (!subgraphs[i]) continue;
    for (const Node& node : model.graphs[i].nodes) {
      if (names.size() == kMostMissingListed || Has(node)) continue;
      std::string name = node.OpName();
      if (listed.insert(name).second) names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace flatrun
