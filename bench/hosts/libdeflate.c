/* Compresses text at three levels, and reads and checks each result several times. */
#include <stdio.h>

#include "libdeflate.h"
#include "samples.h"

int main(int argc, char **argv) {
  choose_workload(argv[1]);
  const size_t size = 400000;
  uint8_t *text = sample_text(size), *packed = malloc(2 * size), *read = malloc(size);
  struct libdeflate_decompressor *reader = libdeflate_alloc_decompressor();
  size_t checksum = 0;
  for (int level = 1; level < 8; level += 3) {
    const size_t length = libdeflate_zlib_compress(libdeflate_alloc_compressor(level), text, size, packed, 2 * size);
    for (int round = 0; round < 4; round++) {
      if (libdeflate_zlib_decompress(reader, packed, length, read, size, NULL)) return EXIT_FAILURE;
      checksum += length + libdeflate_crc32(round, read, size);
    }
  }
  printf("%zu\n", checksum);
}
