/* A plug-in for qemu that counts the instructions of each function, and writes them to $COUNTS_FILE as Cachegrind would. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Debian does not ship qemu-plugin.h. */
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*callback)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
const char *qemu_plugin_insn_symbol(const void *instruction);

int qemu_plugin_version = 1;

static struct block {
  uint64_t length, instructions;
  const char *function;
  struct block *next;
} *blocks;

static void executed(unsigned cpu, void *data) {
  struct block *block = data;
  block->instructions += block->length;
}

static void translated(uint64_t id, void *code) {
  struct block *block = malloc(sizeof *block);
  const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(code, 0));
  *block = (struct block){qemu_plugin_tb_n_insns(code), 0, function ? function : "???", blocks};
  blocks = block;
  qemu_plugin_register_vcpu_tb_exec_cb(code, executed, 0, block);
}

static void ended(uint64_t id, void *unused) {
  FILE *file = fopen(getenv("COUNTS_FILE"), "w");
  for (struct block *block = blocks; block; block = block->next)
    fprintf(file, "fn=%s\n0 %" PRIu64 "\n", block->function, block->instructions);
  fclose(file);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_atexit_cb(id, ended, NULL);
  return 0;
}
