#include "kernels/simd/delegate.h"

namespace flatrun {
namespace {

class SimdDelegate final : public Delegate {
 public:
  const char* name() const override { return "cpu"; }
  const char* Decline(Subgraph& /*subgraph*/, int /*node*/) override {
    return "it has no tuned kernel";
  }
  Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& /*subset*/) override {
    return Unsupported("no node has a tuned kernel");
  }
};

}  // namespace

std::shared_ptr<Delegate> MakeSimdDelegate() { return std::make_shared<SimdDelegate>(); }

}  // namespace flatrun
