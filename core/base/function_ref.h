#pragma once

#include <type_traits>
#include <utility>

namespace flatrun {

template <typename Signature>
class FunctionRef;

// A borrowed callable. Unlike std::function it never allocates, so it must not outlive its source.
template <typename R, typename... Args>
class FunctionRef<R(Args...)> {
 public:
  template <typename F>
    requires(!std::is_same_v<F, FunctionRef>)
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* f, Args... args) -> R {
          return (*static_cast<const F*>(f))(std::forward<Args>(args)...);
        }) {}

  R operator()(Args... args) const { return call_(function_, std::forward<Args>(args)...); }

 private:
  const void* function_;
  R (*call_)(const void*, Args...);
};

}  // namespace flatrun
