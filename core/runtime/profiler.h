#pragma once

#include <vector>

#include "core/graph/graph.h"
#include "core/runtime/run_control.h"

namespace flatrun {

// Times the nodes of one subgraph's run. A control-flow node's time includes what it calls, and a
// fused node's time goes to the node of the file that does most of its work.
class Profiler {
 public:
  struct Lap {
    NodeId node;
    double ms;
  };

  // Charges the time since the last lap to `node`.
  void EndLap(NodeId node) {
    const double now = NowMs();
    laps_.push_back({node, now - lap_start_});
    lap_start_ = now;
  }
  void StartLap() { lap_start_ = NowMs(); }

  const std::vector<Lap>& laps() const { return laps_; }

 private:
  std::vector<Lap> laps_;
  double lap_start_ = 0;
};

}  // namespace flatrun
