/* Seeded input for the C hosts. The workload `other` has another seed, and another mix of content. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint32_t sample_state;
static int is_other;

static inline void choose_workload(const char *name) {
  is_other = strcmp(name, "other") == 0;
  sample_state = 1 + is_other;
}

static inline uint32_t below(uint32_t limit) {
  sample_state = sample_state * 1664525 + 1013904223;
  return (sample_state >> 12) % limit;
}

/* Prose of made-up words, between tables of numbers. */
static inline unsigned char *sample_text(size_t size) {
  unsigned char *text = malloc(size + 64);
  for (size_t at = 0; at < size;) {
    if (below(is_other ? 6 : 20) == 0) {
      for (uint32_t left = 4 * below(8); left; left--) text[at++] = left % 4 > 1 ? 0 : below(left % 4 ? 4 : 256);
      continue;
    }
    uint32_t word = below(1 + below(is_other ? 300 : 900)) * 2654435761u;
    for (uint32_t left = 2 + word % 7; left; left--, word /= 13) text[at++] = "etaoinshrdlcu"[word % 13];
    text[at++] = below(12) ? ' ' : '\n';
  }
  return text;
}

/* RGB: shaded tiles, of which some are noisy. */
static inline unsigned char *sample_image(int width, int height) {
  unsigned char *pixels = malloc(3 * width * height), *next = pixels;
  const int side = is_other ? 23 : 37;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const uint32_t tile = (x / side * 31 + y / side + 1) * 2654435761u;
      const int noise = below(tile >> 30 ? 6 : 50);
      for (int channel = 0; channel < 3; channel++)
        *next++ = (tile >> 8 * channel & 127) + (x % side + y % side) * (tile >> channel & 1) + noise;
    }
  return pixels;
}
