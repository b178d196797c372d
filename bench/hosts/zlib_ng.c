/* Compresses text at three levels, and reads and checks each result several times. */
#include <stdio.h>

#include "samples.h"
#include "zlib-ng.h"

int main(int argc, char **argv) {
  choose_workload(argv[1]);
  const size_t size = 400000;
  uint8_t *text = sample_text(size), *packed = malloc(2 * size), *read = malloc(size);
  size_t checksum = 0;
  for (int level = 2; level < 9; level += 3) {
    size_t length = 2 * size, room = size;
    if (zng_compress2(packed, &length, text, size, level) != Z_OK) return EXIT_FAILURE;
    for (int round = 0; round < 4; round++) {
      if (zng_uncompress(read, &room, packed, length) != Z_OK) return EXIT_FAILURE;
      checksum += length + zng_crc32(round, read, size);
    }
  }
  printf("%zu\n", checksum);
}
