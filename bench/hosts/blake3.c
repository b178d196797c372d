/* Hashes messages of many lengths. */
#include <stdio.h>

#include "blake3.h"
#include "samples.h"

int main(int argc, char **argv) {
  choose_workload(argv[1]);
  const unsigned char *text = sample_text(1 << 16);
  unsigned checksum = 0;
  for (int message = 0; message < 3000; message++) {
    blake3_hasher hasher;
    uint8_t hash[BLAKE3_OUT_LEN];
    blake3_hasher_init(&hasher);
    blake3_hasher_update(&hasher, text + message, below(below(is_other ? 30 : 10) ? 700 : 30000));
    blake3_hasher_finalize(&hasher, hash, sizeof hash);
    checksum = checksum * 31 + hash[0];
  }
  printf("%u\n", checksum);
}
