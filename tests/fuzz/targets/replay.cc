// replay MUTANTS FINDING FILE_OR_FOLDER...: examines each model, and that many seeded mutants of
// it. It needs no libFuzzer, so it also runs in wasm. The model under way is kept in the file
// FINDING.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/fuzz/examine.h"
#include "tests/fuzz/mutations.h"
#include "tests/support/seeds.h"

namespace flatrun::test {
namespace {

namespace fs = std::filesystem;

ModelFile ReadFile(const fs::path& path) {
  ModelFile file(fs::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(file.data()), file.size());
  return file;
}

std::vector<fs::path> ListFiles(std::span<char*> names) {
  std::vector<fs::path> paths;
  for (const fs::path name : names) {
    if (!fs::is_directory(name)) {
      paths.push_back(name);
      continue;
    }
    std::ranges::copy(fs::directory_iterator(name), std::back_inserter(paths));
  }
  std::ranges::sort(paths);
  return paths;
}

bool Passes(const ModelFile& file, const fs::path& finding) {
  // Written first, since a sanitizer or a trap leaves no chance afterwards.
  SaveFile(finding, file);
  const std::string disagreement = Disagreement(file);
  if (!disagreement.empty()) std::fprintf(stderr, "SUMMARY: %s\n", disagreement.c_str());
  return disagreement.empty();
}

int Replay(int mutants, const fs::path& finding, const std::vector<fs::path>& paths) {
  for (size_t i = 0; i < paths.size(); ++i) {
    const ModelFile file = ReadFile(paths[i]);
    if (!Passes(file, finding)) return 1;
    // By the file's own bytes, so that a new test leaves the others' mutants as they were.
    uint32_t seed = Fingerprint(file);
    for (int left = mutants; left > 0; --left, ++seed) {
      const ModelFile mutant = seed % 8 == 0
                                   ? Splice(file, ReadFile(paths[(i + left) % paths.size()]), seed)
                                   : Mutate(file, seed);
      if (!Passes(mutant, finding)) return 1;
    }
  }
  fs::remove(finding);
  std::printf("%zu models and %zu mutants passed\n", paths.size(), paths.size() * mutants);
  return paths.empty() ? 1 : 0;
}

}  // namespace
}  // namespace flatrun::test

int main(int count, char** args) {
  return flatrun::test::Replay(std::stoi(args[1]), args[2],
                               flatrun::test::ListFiles({args + 3, args + count}));
}
