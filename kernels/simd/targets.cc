// Chooses among the compiled copies of the microkernels. Wasm has only one.

#ifndef __wasm__

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/simd/delegate.h"
#include "kernels/simd/micro/target.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace flatrun::simd {

// tools/cmake/microkernels.cmake has their compiler flags.
namespace avx2 {
extern const Target kTarget;
}
namespace avx512 {
extern const Target kTarget;
}

namespace {

std::vector<Target> FindTargets() {
  std::vector<Target> targets;
  const auto add = [&](const char* name, const Target& compiled, Int8Dot dot, bool is_supported) {
    if (!is_supported) return;
    Target& target = targets.emplace_back(compiled);
    target.name = name;
    target.int8_dot = dot;
  };
  using enum Int8Dot;
  add("baseline", baseline::kCompiled, kUnusable, true);
#if defined(__x86_64__)
  __builtin_cpu_init();
  // Every processor with these two has F16C as well.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  add("avx2", avx2::kTarget, kUnusable, has_avx2);
  add("avxvnni", avx2::kTarget, kUnsigned, has_avx2 && __builtin_cpu_supports("avxvnni"));
  add("avx512", avx512::kTarget, kUnusable, has_avx512);
  add("avx512vnni", avx512::kTarget, kUnsigned, has_avx512 && __builtin_cpu_supports("avx512vnni"));
#elif defined(__aarch64__) && defined(__linux__)
  add("neondot", baseline::kCompiled, kSigned, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0);
#endif
  return targets;
}

std::string_view WantedName() {
  const char* name = std::getenv("FLATRUN_TARGET");
  return name == nullptr ? "" : name;
}

// Null if there is none.
const Target* Named(std::string_view name) {
  const auto targets = SupportedTargets();
  const auto found = std::ranges::find(targets, name, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

}  // namespace

std::span<const Target> SupportedTargets() {
  static const std::vector<Target> targets = FindTargets();
  return targets;
}

Target& CurrentTarget() {
  static Target target = [] {
    const Target* wanted = Named(WantedName());
    return wanted != nullptr ? *wanted : SupportedTargets().back();
  }();
  return target;
}

}  // namespace flatrun::simd

namespace flatrun {

Status CheckTarget() {
  const std::string wanted(simd::WantedName());
  if (wanted.empty() || simd::Named(wanted) != nullptr) return Ok();
  std::string names;
  for (const simd::Target& target : simd::SupportedTargets()) {
    names += names.empty() ? "" : ", ";
    names += target.name;
  }
  return Unsupported("FLATRUN_TARGET is {}, but this processor runs only {}", wanted, names);
}

}  // namespace flatrun

#endif
