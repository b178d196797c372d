// Usage: luau SCRIPT ROUNDS. Compiles and runs the script each round, and prints its checksum.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include "Luau/Compiler.h"
#include "lua.h"
#include "lualib.h"

// The compiler is the part of Luau that uses templates and the standard library, so it gets a real share.
constexpr int compilationsPerRound = 18;

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  double checksum = 0;
  for (int left = std::atoi(argv[2]); left > 0; left--) {
    std::string bytecode;
    for (int i = 0; i < compilationsPerRound; i++) {
      Luau::CompileOptions options;
      options.optimizationLevel = i % 3;
      bytecode = Luau::compile(source, options);
    }
    lua_State* state = luaL_newstate();
    luaL_openlibs(state);
    if (luau_load(state, "=script", bytecode.data(), bytecode.size(), 0) || lua_pcall(state, 0, 1, 0)) {
      std::fprintf(stderr, "%s\n", lua_tostring(state, -1));
      return EXIT_FAILURE;
    }
    checksum = lua_tonumber(state, -1);
    lua_close(state);
  }
  std::printf("%.0f\n", checksum);
}
