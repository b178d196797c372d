// Generates C++ for each .proto file, as protoc does but in memory, and prints a checksum of the results.
#include <cstdio>
#include <list>

#include "google/protobuf/compiler/cpp/generator.h"
#include "google/protobuf/compiler/importer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

using namespace google::protobuf;

struct Outputs : compiler::GeneratorContext {
  std::list<std::string> texts;
  io::ZeroCopyOutputStream *Open(const std::string &) override { return new io::StringOutputStream(&texts.emplace_back()); }
};

struct Errors : compiler::MultiFileErrorCollector {
  void AddError(const std::string &file, int line, int, const std::string &message) override {
    std::fprintf(stderr, "%s:%d: %s\n", file.c_str(), line, message.c_str());
  }
};

int main(int argc, char **argv) {
  size_t checksum = 0;
  for (int i = 1; i < argc; i++) {
    compiler::DiskSourceTree tree;
    tree.MapPath("", "src");
    tree.MapPath("", ".");
    Errors errors;
    compiler::Importer importer(&tree, &errors);
    const FileDescriptor *file = importer.Import(argv[i]);
    Outputs outputs;
    std::string error;
    if (!file || !compiler::cpp::CppGenerator().Generate(file, "", &outputs, &error)) return 1;
    for (const std::string &text : outputs.texts) checksum = checksum * 31 + std::hash<std::string>()(text);
  }
  std::printf("%016zx\n", checksum);
}
