/* A window that shows what reaction.lua computes. Run it in the folder that holds that file, and
 * edit the file while it runs: each save takes effect at once, and a mistake leaves the last good
 * version running. */
#include <GLFW/glfw3.h>
#include <lauxlib.h>
#include <luagpu.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

enum { TEXELS = 256, PIXELS = 512 };
enum { STATE = 1, SOURCE, FRAME, NEXT_FRAME }; /* what stays on Lua's stack */

static int start(lua_State *L) {
  luagpu_setlimits(L, &(luagpu_Limits){sizeof(luagpu_Limits), .memory = 256 << 20, .allow_gl = 1});
  luaL_openlibs(L);
  luaL_requiref(L, "gpu", luaopen_gpu, 1);
  lua_newtable(L); /* the script keeps in this what must outlast a reload */
  return 1;
}

static int call(lua_State *L, int arguments, int results) {
  if (lua_pcall(L, arguments, results, 0) == LUA_OK) return 1;
  fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  return 0;
}

/* If the file has changed, runs it, and then tries the function for a frame that it gives. */
static void reload(lua_State *L) {
  static char source[1 << 16];
  FILE *file = fopen("reaction.lua", "rb");
  size_t size = file ? fread(source, 1, sizeof source, file) : 0;
  if (file) fclose(file);
  if (size == 0 ||
      (size == lua_rawlen(L, SOURCE) && memcmp(source, lua_tostring(L, SOURCE), size) == 0))
    return;
  lua_pushlstring(L, source, size);
  lua_replace(L, SOURCE);
  if (luaL_loadbufferx(L, source, size, "@reaction.lua", "t") != LUA_OK) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    return;
  }
  lua_pushvalue(L, STATE);
  if (!call(L, 1, 1)) return;
  lua_pushvalue(L, NEXT_FRAME);
  if (call(L, 0, 0)) lua_replace(L, FRAME);
}

static void run_frame(lua_State *L) {
  reload(L);
  lua_settop(L, FRAME);
  lua_pushvalue(L, FRAME);
  if (!lua_isnil(L, FRAME) && !call(L, 0, 0)) {
    lua_pushnil(L);
    lua_replace(L, FRAME);
  }
  lua_settop(L, FRAME);
}

/* The texture's first row goes at the top. */
static void draw(GLFWwindow *window) {
  static const float corners[] = {-1, 1, 1, 1, -1, -1, 1, -1}, places[] = {0, 0, 1, 0, 0, 1, 1, 1};
  int width, height;
  glfwGetFramebufferSize(window, &width, &height);
  glViewport(0, 0, width, height);
  glVertexPointer(2, GL_FLOAT, 0, corners);
  glTexCoordPointer(2, GL_FLOAT, 0, places);
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
  glfwSwapBuffers(window);
}

int main(void) {
  GLFWwindow *window =
      glfwInit() ? glfwCreateWindow(PIXELS, PIXELS, "reaction.lua", NULL, NULL) : NULL;
  if (!window) {
    const char *reason = "";
    glfwGetError(&reason);
    fprintf(stderr, "no window could be opened: %s\n", reason);
    return 1;
  }
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  GLuint texture; /* it stays bound, which is how the script finds it */
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, TEXELS, TEXELS, 0, GL_RGB, GL_UNSIGNED_BYTE, NULL);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glEnable(GL_TEXTURE_2D);
  glEnableClientState(GL_VERTEX_ARRAY);
  glEnableClientState(GL_TEXTURE_COORD_ARRAY);

  lua_State *L = luaL_newstate();
  if (!L) return 1;
  lua_pushcfunction(L, start);
  int started = call(L, 0, 1);
  lua_settop(L, FRAME);
  while (started && !glfwWindowShouldClose(window)) {
    run_frame(L);
    draw(window);
    glfwPollEvents();
  }
  lua_close(L); /* first, while the context is still current */
  glfwTerminate();
  return !started;
}
