// Compiles each shader to SPIR-V, and prints a checksum of the results and the messages.
#include <cstdio>
#include <fstream>
#include <sstream>

#include "SPIRV/GlslangToSpv.h"
#include "glslang/Public/ResourceLimits.h"
#include "glslang/Public/ShaderLang.h"

static EShLanguage stageOf(const std::string &path) {
  std::string suffix = path.substr(path.rfind('.'));
  return suffix == ".vert" ? EShLangVertex : suffix == ".comp" ? EShLangCompute : EShLangFragment;
}

int main(int argc, char **argv) {
  unsigned checksum = 0, compiled = 0;
  auto messages = EShMessages(EShMsgSpvRules | EShMsgVulkanRules);
  glslang::InitializeProcess();
  for (int i = 1; i < argc; i++) {
    std::stringstream file;
    file << std::ifstream(argv[i]).rdbuf();
    std::string text = file.str();
    const char *start = text.c_str();
    EShLanguage stage = stageOf(argv[i]);
    glslang::TShader shader(stage);
    shader.setStrings(&start, 1);
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    shader.setEnvInput(glslang::EShSourceGlsl, stage, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
    glslang::TProgram program;
    program.addShader(&shader);
    std::vector<unsigned> words;
    if (shader.parse(GetDefaultResources(), 450, ECoreProfile, true, false, messages) && program.link(messages) && program.mapIO()) {
      glslang::GlslangToSpv(*program.getIntermediate(stage), words);
      compiled++;
    }
    for (unsigned word : words) checksum = checksum * 31 + word;
    for (const char *log = shader.getInfoLog(); *log; log++) checksum = checksum * 31 + *log;
  }
  glslang::FinalizeProcess();
  std::printf("%08x:%u/%d\n", checksum, compiled, argc - 1);
}
