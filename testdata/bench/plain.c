// A short file with no offload, whose compile is mostly the compiler's start-up.
#include <stdio.h>

int main(void) {
  char text[16];
  return snprintf(text, sizeof text, "%d", 6 * 7) != 2;
}
