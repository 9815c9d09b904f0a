#pragma once

#include <stdio.h>
#include <stdlib.h>

static void fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}
