/* What Rust's MSVC target takes from Microsoft's runtime and MinGW's lacks, so that it links without an SDK.
   Programs that are linked with it can neither catch a panic nor detect a smashed stack. */
#include <stdint.h>
#include <stdlib.h>

int _fltused;
uintptr_t __security_cookie = 1;

/* Callers expect it to keep every register. */
__attribute__((naked)) void __security_check_cookie(void) { __asm__("ret"); }

void never_called(void) { abort(); }
