/* Hides the processor from a library that has no option for that, after the system's headers have seen it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#undef __x86_64__
