// What binding/host.h asks of a host, and the exports that concern a whole session.
#include "native/session.h"

#include <algorithm>
#include <string>
#include <utility>

#include "binding/boundary.h"
#include "core/base/headroom.h"

namespace flatrun {

std::optional<double> Session::CallImport(const char* name,
                                          std::initializer_list<double> arguments) const {
  // A loop in a model may make any number of calls before the addon returns to JavaScript.
  napi_handle_scope scope = nullptr;
  if (napi_open_handle_scope(env, &scope) != napi_ok) return std::nullopt;
  std::array<napi_value, std::tuple_size_v<Numbers>> values{};
  size_t count = 0;
  for (const double argument : arguments) napi_create_double(env, argument, &values[count++]);
  napi_value object = nullptr, function = nullptr, result = nullptr;
  double number = 0;
  const bool has_answer =
      napi_get_reference_value(env, imports, &object) == napi_ok &&
      napi_get_named_property(env, object, name, &function) == napi_ok &&
      napi_call_function(env, object, function, count, values.data(), &result) == napi_ok &&
      napi_get_value_double(env, result, &number) == napi_ok;
  napi_close_handle_scope(env, scope);
  return has_answer ? std::optional(number) : std::nullopt;
}

void Own(std::shared_ptr<void> object) {
  void* address = object.get();
  Session::current->objects.emplace(address, std::move(object));
}

void Free(void* object) { Session::current->objects.erase(object); }

const std::shared_ptr<ThreadPool>& SharedPool() { return Session::current->pool; }

int HostCreate(const uint32_t* description) {
  std::optional<double> number;
  Runner::OnNodeThread(
      [&] { number = Session::current->CallImport("op_create", {ToNumber(description)}); });
  return static_cast<int>(number.value_or(0));
}

Code HostCall(int index, bool is_run, const uint32_t* tensors) {
  Code code = Code::kCancelled;
  // The argument is the Node thread's, and has to become this one's.
  std::string message;
  Runner::OnNodeThread([&] {
    const std::optional<double> answer = Session::current->CallImport(
        "op_call", {ToNumber(index), ToNumber(is_run), ToNumber(tensors)});
    if (answer) code = static_cast<Code>(*answer);
    if (answer && code != Code::kOk) message = Argument();
  });
  void* room = code == Code::kOk ? nullptr : argument_reserve(message.size());
  if (room != nullptr) std::ranges::copy(message, static_cast<char*>(room));
  return code;
}

FLATRUN_FUNCTION(pool_grow, Status, int threads) { return SharedPool()->Grow(threads); }

// Whether the process waits for `wake`, even with nothing else to do.
FLATRUN_FUNCTION(session_stay_alive, void, bool stays) {
  const Session& session = *Session::current;
  (stays ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(session.env,
                                                                          session.wake);
}

// Null if no thread can be started.
FLATRUN_FUNCTION(runner_new, Runner*) {
  if (!Headroom::Check().ok()) return nullptr;
  auto runner = std::make_unique<Runner>([wake = Session::current->wake](Runner* woken) {
    napi_call_threadsafe_function(wake, woken, napi_tsfn_nonblocking);
  });
  if (!runner->Launch().ok()) return nullptr;
  return Session::current->runners.emplace_back(std::move(runner)).get();
}

FLATRUN_FUNCTION(runner_free, void, Runner* runner) {
  std::erase_if(Session::current->runners, [&](const auto& it) { return it.get() == runner; });
}

}  // namespace flatrun
