/* Stands for a board or a simulator: a separate program that answers requests on a pipe.
 *
 * A request is a line "IN_H IN_W OUT_H OUT_W" and then the pixels, a byte each. The answer is a
 * line with the microseconds that the kernel took, and then the pixels of its nearest resize.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

int main(void) {
  size_t in_h, in_w, out_h, out_w;
  while (scanf("%zu %zu %zu %zu", &in_h, &in_w, &out_h, &out_w) == 4 && getchar() == '\n') {
    unsigned char *in = malloc(in_h * in_w), *out = malloc(out_h * out_w);
    if (!in || !out || fread(in, in_w, in_h, stdin) != in_h) return 1;

    double start = microseconds();
    for (size_t y = 0; y < out_h; y++)
      for (size_t x = 0; x < out_w; x++)
        out[y * out_w + x] = in[y * in_h / out_h * in_w + x * in_w / out_w];
    printf("%f\n", microseconds() - start);

    fwrite(out, out_w, out_h, stdout);
    fflush(stdout);
    free(in);
    free(out);
  }
  return 0;
}
