/* The little that the examples for a PC share. */
#ifndef DIGITS_H
#define DIGITS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "digits_layout.h"

/* Reads a file of the folder that is the program's argument, and returns its size. */
static inline size_t read_example(int argc, char** argv, const char* name, void* bytes, size_t capacity) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", argc > 1 ? argv[1] : ".", name);
  FILE* file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(2);
  }
  const size_t size = fread(bytes, 1, capacity, file);
  fclose(file);
  return size;
}

static inline void print_result(const void* scores, uint64_t cycles) {
  printf("scores:");
  for (int digit = 0; digit < kOutputBytes; ++digit) printf(" %d", ((const int8_t*)scores)[digit]);
  printf("\ncycles: %llu\n", (unsigned long long)cycles);
}

#endif
