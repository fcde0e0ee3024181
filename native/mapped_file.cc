// Exports that map a model's file into memory, in place of reading it.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "binding/boundary.h"
#include "binding/model.h"
#include "core/base/headroom.h"
#include "native/session.h"

namespace flatrun {

// A stretch of a file, read-only, and followed by kSpareBytes that may be read.
class MappedFile {
 public:
  MappedFile() = default;
  MappedFile(const MappedFile&) = delete;
  ~MappedFile() {
    if (pages_ != MAP_FAILED) munmap(pages_, page_bytes_);
    if (descriptor_ >= 0) close(descriptor_);
  }

  Status Open(const std::string& path, uint64_t offset, uint64_t size) {
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0 || fstat(descriptor_, &opened_) != 0) return SystemError();
    if (std::cmp_greater(offset + size, opened_.st_size)) {
      return Invalid("the file is cut short ({} bytes)", opened_.st_size);
    }
    // A page past the file's end cannot be read, so the file is laid over pages of zeros.
    const uint64_t lead = offset % sysconf(_SC_PAGESIZE);
    page_bytes_ = lead + size + kSpareBytes;
    pages_ = mmap(nullptr, page_bytes_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages_ == MAP_FAILED || mmap(pages_, lead + size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                                     descriptor_, offset - lead) == MAP_FAILED) {
      return SystemError();
    }
    bytes_ = {static_cast<const std::byte*>(pages_) + lead, size};
    return Ok();
  }

  Bytes bytes() const { return bytes_; }

  // Pages that were read once, for packing, need not count as the process's memory.
  void DropPages() const { madvise(pages_, page_bytes_, MADV_DONTNEED); }

  // What was verified is gone once the file is written to, and reading past a new end is fatal.
  Status CheckUnchanged() const {
    struct stat now{};
    if (fstat(descriptor_, &now) == 0 && now.st_size == opened_.st_size &&
        now.st_mtim.tv_sec == opened_.st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == opened_.st_mtim.tv_nsec) {
      return Ok();
    }
    return Invalid(
        "the model's file has been written to since it was mapped; load it again, and replace a "
        "file that is in use by renaming another over it");
  }

 private:
  static Status SystemError() {
    const bool is_limit = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    return Fail(is_limit ? Code::kLimit : Code::kInvalid, "the file cannot be mapped: {}",
                {std::string_view(std::strerror(errno))});
  }

  int descriptor_ = -1;
  struct stat opened_{};
  void* pages_ = MAP_FAILED;
  size_t page_bytes_ = 0;
  Bytes bytes_;
};

// The argument is the path. The reply is a status, the file, and the address of its bytes.
FLATRUN_FUNCTION(file_map, const uint32_t*, uint64_t offset, uint64_t size) {
  if (!Headroom::Check().ok()) return nullptr;
  auto file = std::make_shared<MappedFile>();
  const Status status = file->Open(std::string(Argument()), offset, size);
  if (status.ok()) Own(file);
  Reply out;
  out.Word(static_cast<uint32_t>(status.code()));
  out.Address(file.get());
  out.Address(file->bytes().data());
  return out.words();
}

// The models that have the file keep it mapped.
FLATRUN_FUNCTION(file_release, void, MappedFile* file) {
  file->DropPages();
  Free(file);
}

// For as long as a model has the file.
FLATRUN_FUNCTION(file_check, Status, const MappedFile* file) { return file->CheckUnchanged(); }

// Adds a stretch of the file to a model that has no interpreter yet. The argument is its name.
FLATRUN_FUNCTION(model_add_mapped, Status, ModelHandle* handle, MappedFile* file, size_t offset,
                 size_t size) {
  struct Both {
    std::shared_ptr<void> file;
    std::shared_ptr<Model> model;
  };
  const auto both = std::make_shared<Both>(Session::current->objects.at(file), handle->model);
  handle->model = {both, both->model.get()};
  return handle->AddFile(file->bytes().subspan(offset, size));
}

}  // namespace flatrun
