#pragma once

namespace flatrun {

// Points at what a kernel's Prepare has worked out about its node: a struct of checked geometry or
// options, whose type says what kind of operator it is. The optimiser and the delegates read that,
// and never the file's options. It is valid until the node is next prepared.
class Description {
 public:
  Description() = default;
  template <typename T>
  Description(const T* fields) : kind_(&kind_of<T>), fields_(fields) {}

  // Null unless it is a T.
  template <typename T>
  const T* As() const {
    return kind_ == &kind_of<T> ? static_cast<const T*>(fields_) : nullptr;
  }

 private:
  // Without RTTI, the address of this tells the types apart.
  template <typename T>
  static inline char kind_of = 0;

  const void* kind_ = nullptr;
  const void* fields_ = nullptr;
};

}  // namespace flatrun
