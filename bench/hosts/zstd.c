/* Compresses text at three levels, and reads each result several times. */
#include <stdio.h>

#include "samples.h"
#include "zstd.h"

int main(int argc, char **argv) {
  choose_workload(argv[1]);
  const size_t size = 400000;
  uint8_t *text = sample_text(size), *packed = malloc(2 * size), *read = malloc(size);
  unsigned checksum = 0;
  for (int level = 1; level < 10; level += 4) {
    const size_t length = ZSTD_compress(packed, 2 * size, text, size, level);
    for (int round = 0; round < 4; round++) {
      if (ZSTD_decompress(read, size, packed, length) != size) return EXIT_FAILURE;
      checksum = checksum * 31 + read[below(size)];
    }
  }
  printf("%u\n", checksum);
}
