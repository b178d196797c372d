/* Encodes an image with loss and without, and decodes each result several times. */
#include <stdio.h>

#include "samples.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

static size_t decoded(uint8_t *file, size_t size) {
  size_t checksum = size;
  for (int round = 0; round < 6; round++) {
    int width, height;
    uint8_t *pixels = WebPDecodeRGBA(file, size, &width, &height);
    checksum += pixels[width * height];
    WebPFree(pixels);
  }
  WebPFree(file);
  return checksum;
}

int main(int argc, char **argv) {
  choose_workload(argv[1]);
  const int width = is_other ? 400 : 320, height = 256;
  const uint8_t *pixels = sample_image(width, height);
  uint8_t *file;
  size_t size = WebPEncodeRGB(pixels, width, height, 3 * width, is_other ? 85 : 75, &file);
  const size_t checksum = decoded(file, size);
  size = WebPEncodeLosslessRGB(pixels, width / 2, height / 2, 3 * width, &file);
  printf("%zu\n", checksum + decoded(file, size));
}
