/* Completes the portable part of LLVM's profile runtime, which no Linux package builds for MinGW:
   it writes the counters to $LLVM_PROFILE_FILE at exit. */
#include <stdio.h>
#include <stdlib.h>

#include "InstrProfiling.h"
#include "InstrProfilingInternal.h"

int __llvm_profile_runtime;
/* IR instrumentation defines this itself, and front-end instrumentation leaves it to the runtime. */
__attribute__((selectany)) uint64_t INSTR_PROF_RAW_VERSION_VAR = INSTR_PROF_RAW_VERSION;

void *minicov_alloc_zeroed(size_t size, size_t alignment) { return calloc(1, size); }

void minicov_dealloc(void *block, size_t size, size_t alignment) { free(block); }

static uint32_t append(ProfDataWriter *writer, ProfDataIOVec *parts, uint32_t count) {
  for (ProfDataIOVec *part = parts; part < parts + count; part++) {
    const unsigned char *bytes = part->Data;
    for (size_t at = 0; at < part->ElmSize * part->NumElm; at++)
      if (putc(bytes ? bytes[at] : 0, writer->WriterCtx) == EOF) return 1;
  }
  return 0;
}

static void write_profile(void) {
  const char *path = getenv("LLVM_PROFILE_FILE");
  ProfDataWriter writer = {append, path ? fopen(path, "wb") : NULL};
  if (!writer.WriterCtx || lprofWriteData(&writer, lprofGetVPDataReader(), 0) || fclose(writer.WriterCtx)) abort();
}

__attribute__((constructor)) static void write_profile_at_exit(void) { atexit(write_profile); }
