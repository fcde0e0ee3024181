#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <type_traits>

#include "core/base/allocator.h"

namespace flatrun {

// What is computed from a model's constants, once for all of its signatures, shapes and
// interpreters: folded tensors and packed weights. An entry never changes, and is freed with the
// last pointer to it.
class WeightStore {
 public:
  using Entry = std::shared_ptr<const Buffer>;

  // What an entry is made from: bytes of the file, whichever tensors name them, or else one tensor.
  struct Source {
    static Source Of(Bytes bytes) {
      return {reinterpret_cast<intptr_t>(bytes.data()), std::ssize(bytes)};
    }
    static Source Of(int subgraph, int tensor) { return {subgraph, -1 - tensor}; }
    // Tensors may read the same bytes in different ways.
    Source ReadAs(int way) const { return {where, what, way}; }

    int64_t where, what, how = 0;
  };

  class Key {
   public:
    // `layout` is a struct with no padding. Its type and its fields say what was made of the
    // source.
    template <typename Layout>
    Key(Source source, const Layout& layout)
        : words_{source.where, source.what, source.how,
                 reinterpret_cast<intptr_t>(&kind_of<Layout>)} {
      static_assert(sizeof layout <= sizeof words_ - 4 * sizeof(int64_t));
      if constexpr (!std::is_empty_v<Layout>) {
        static_assert(std::has_unique_object_representations_v<Layout>);
        std::memcpy(&words_[4], &layout, sizeof layout);
      }
    }
    bool operator<(const Key& other) const { return words_ < other.words_; }

   private:
    template <typename Layout>
    static inline char kind_of = 0;

    std::array<int64_t, 8> words_{};
  };

  explicit WeightStore(Allocator& parent) : allocator_(UINT64_MAX, &parent) {}

  // For the buffers of entries.
  Allocator& allocator() { return allocator_; }
  size_t bytes() const { return allocator_.used(); }

  Entry Find(const Key& key) const;
  // If another thread was first, its entry is the one that stays.
  Entry Insert(const Key& key, Buffer bytes);
  // Holds an entry for as long as the model lives.
  void Keep(const Key& key);

  // Weights may be packed where the file has them, so that they are held once. A host that owns the
  // file, and runs all of the model's interpreters on one thread, allows that for the constants
  // that FindExclusiveConstants gives. Those then have no data until they are asked for.
  enum class Use : uint8_t {
    kReadOnly,  // Like any other bytes of the file.
    kUnclaimed,
    kOverwritten,
  };
  void AllowOverwriting(Bytes constant);
  Use UseOf(Bytes constant) const;
  // For a reader that keeps a pointer to an unclaimed constant.
  void MakeReadOnly(Bytes constant);
  // Writes `count` of a constant's original bytes, from `first` on. Neither end splits a 4-byte
  // word.
  using Restorer = std::function<void(size_t first, size_t count, std::byte* out)>;
  // Claims an unclaimed constant.
  void Overwrite(Bytes constant, Restorer restore);
  void Restore(Bytes constant, size_t first, size_t count, std::byte* out) const;

 private:
  struct Slot {
    std::weak_ptr<const Buffer> entry;
    Entry kept;
  };

  Allocator allocator_;
  mutable std::mutex mutex_;
  std::map<Key, Slot> entries_;
  // By their first byte. The function is empty while they are unclaimed.
  std::map<const std::byte*, Restorer> writable_;
};

}  // namespace flatrun
