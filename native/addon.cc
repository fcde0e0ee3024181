// The addon's entry. It gives JavaScript the exports of binding/ and of this folder, and a way to
// view memory. js/native/addon.ts is the other side.
#include <node_api.h>

#include <deque>
#include <utility>

#include "native/export.h"
#include "native/session.h"

namespace flatrun {
namespace {

struct BoundExport {
  Session* session;
  Export::Call call;
};

struct Connection {
  Session session;
  std::deque<BoundExport> exports;
};

// A boolean counts as 0 or 1, and so does an argument that is left out as 0.
Numbers ArgumentsOf(napi_env env, napi_callback_info info, void** data) {
  std::array<napi_value, std::tuple_size_v<Numbers>> values;
  size_t count = values.size();
  napi_get_cb_info(env, info, &count, values.data(), nullptr, data);
  Numbers numbers{};
  for (size_t i = 0; i < std::min(count, values.size()); ++i) {
    if (napi_get_value_double(env, values[i], &numbers[i]) == napi_ok) continue;
    bool flag = false;
    napi_get_value_bool(env, values[i], &flag);
    numbers[i] = ToNumber(flag);
  }
  return numbers;
}

napi_value CallExport(napi_env env, napi_callback_info info) {
  void* data = nullptr;
  const Numbers arguments = ArgumentsOf(env, info, &data);
  const auto [session, call] = *static_cast<const BoundExport*>(data);
  // A custom operator may call into another session.
  Session* outer = std::exchange(Session::current, session);
  const double number = call(arguments);
  Session::current = outer;
  napi_value result = nullptr;
  napi_create_double(env, number, &result);
  return result;
}

// view(address, bytes): an ArrayBuffer over memory that it does not own.
napi_value View(napi_env env, napi_callback_info info) {
  const Numbers arguments = ArgumentsOf(env, info, nullptr);
  napi_value buffer = nullptr;
  napi_create_external_arraybuffer(env, FromNumber<void*>(arguments[0]),
                                   FromNumber<size_t>(arguments[1]), nullptr, nullptr, &buffer);
  return buffer;
}

// detach(buffer): empties a view, whose memory is about to go.
napi_value Detach(napi_env env, napi_callback_info info) {
  napi_value buffer = nullptr;
  size_t count = 1;
  napi_get_cb_info(env, info, &count, &buffer, nullptr, nullptr);
  napi_detach_arraybuffer(env, buffer);
  return nullptr;
}

void CallWake(napi_env env, napi_value wake, void* /*context*/, void* runner) {
  // Null while the thread ends.
  if (env == nullptr) return;
  napi_value address = nullptr;
  napi_create_double(env, ToNumber(runner), &address);
  napi_call_function(env, wake, wake, 1, &address, nullptr);
}

void Define(napi_env env, napi_value object, const char* name, napi_callback call, void* data) {
  napi_value function = nullptr;
  napi_create_function(env, name, NAPI_AUTO_LENGTH, call, data, &function);
  napi_set_named_property(env, object, name, function);
}

// connect(imports): starts a session, and gives its exports.
napi_value Connect(napi_env env, napi_callback_info info) {
  napi_value imports = nullptr, wake = nullptr, name = nullptr, exports = nullptr;
  size_t count = 1;
  auto connection = std::make_unique<Connection>();
  Session& session = connection->session;
  session.env = env;
  if (napi_get_cb_info(env, info, &count, &imports, nullptr, nullptr) != napi_ok ||
      napi_get_named_property(env, imports, "wake", &wake) != napi_ok ||
      napi_create_reference(env, imports, 1, &session.imports) != napi_ok ||
      napi_create_string_utf8(env, "flatrun", NAPI_AUTO_LENGTH, &name) != napi_ok ||
      napi_create_threadsafe_function(env, wake, nullptr, name, 0, 1, nullptr, nullptr, nullptr,
                                      CallWake, &session.wake) != napi_ok) {
    return nullptr;
  }
  napi_unref_threadsafe_function(env, session.wake);

  napi_create_object(env, &exports);
  Define(env, exports, "view", View, nullptr);
  Define(env, exports, "detach", Detach, nullptr);
  for (const Export* it = Export::first; it != nullptr; it = it->next) {
    Define(env, exports, it->name, CallExport,
           &connection->exports.emplace_back(&session, it->call));
  }
  // Hooks run in reverse, so the runners have ended by the time that Node closes `wake`.
  const auto end = [](void* ended) { delete static_cast<Connection*>(ended); };
  napi_add_env_cleanup_hook(env, end, connection.release());
  return exports;
}

}  // namespace
}  // namespace flatrun

NAPI_MODULE_INIT() {
  flatrun::Define(env, exports, "connect", flatrun::Connect, nullptr);
  return exports;
}
