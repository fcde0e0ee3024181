#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/runtime/tensor.h"

namespace flatrun {

// What an interpreter's subgraphs share and keep between runs: resource variables, hash tables,
// and a record of what the latest run did to its state. A run that ends early is undone if it has
// only created resources. If it has overwritten anything, the state is lost until a reset.
class State {
 public:
  // The number under which the whole model knows a resource. It outlives a reset.
  int ResourceId(std::string_view key);
  // Null if the resource has no value.
  Result<Object*> Find(int id) const;
  // Gives a value to a resource that Find has accepted.
  void Set(int id, std::shared_ptr<Object> value);
  // Called before a resource's value is changed in place.
  void WillOverwrite(int id);
  // Called before any other state is changed, such as a variable tensor.
  void WillOverwrite() { has_overwritten_ = true; }

  void BeginRun();
  // Counts the runs that have begun.
  uint64_t run_number() const { return run_number_; }
  bool has_overwritten_resources() const { return has_overwritten_resources_; }
  // `resources_carry_over`: whether a run may read a value that an earlier run assigned.
  void AbandonRun(bool resources_carry_over);

  bool is_lost() const { return is_lost_; }
  void Reset();

 private:
  struct Resource {
    std::shared_ptr<Object> value;
    uint64_t created_in_run = 0;
  };

  std::map<std::string, int, std::less<>> ids_;
  std::vector<Resource> resources_;
  uint64_t run_number_ = 0;
  bool has_overwritten_ = false;
  bool has_overwritten_resources_ = false;
  bool is_lost_ = false;
};

}  // namespace flatrun
