/* Usage: lua SCRIPT ROUNDS. Runs the script in a new state each round, and prints its checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

int main(int argc, char **argv) {
  double checksum = 0;
  for (int left = argc == 3 ? atoi(argv[2]) : 0; left > 0; left--) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    if (luaL_dofile(state, argv[1])) {
      fprintf(stderr, "%s\n", lua_tostring(state, -1));
      return EXIT_FAILURE;
    }
    checksum = lua_tonumber(state, -1);
    lua_close(state);
  }
  printf("%.0f\n", checksum);
  return EXIT_SUCCESS;
}
