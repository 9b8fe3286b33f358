// Bytes, switches, calls through pointers and chains of nodes: it writes a text, splits it and counts its words.

#include "../program.h"

enum { kLength = 1024, kBuckets = 32 };
struct Word {
  struct Word* next;
  const char* start;
  uint16_t length, count;
};
static char text[kLength + 16];
static struct Word words[kLength], *buckets[kBuckets], *unused;

__attribute__((noinline)) static int is_same(const char* one, const char* other, unsigned length) {
  while (length != 0 && *one++ == *other++) --length;
  return length == 0;
}

static uint32_t count_word(const char** at) {
  const char* start = *at;
  uint32_t hash = 5381;
  while (**at >= 'a' && **at <= 'z') hash = hash * 33 ^ *(*at)++;
  const uint16_t length = *at - start;
  struct Word** bucket = &buckets[hash % kBuckets];
  for (struct Word* word = *bucket; word; word = word->next) {
    if (word->length == length && is_same(word->start, start, length)) return ++word->count;
  }
  *unused = (struct Word){*bucket, start, length, 1};
  *bucket = unused++;
  return hash;
}

static uint32_t read_number(const char** at) {
  uint32_t value = 0;
  while (**at >= '0' && **at <= '9') value = value * 10 + *(*at)++ - '0';
  return value;
}

static uint32_t (*volatile readers[])(const char**) = {read_number, count_word};

static void write_text(uint32_t seed) {
  char* at = text;
  while (at < text + kLength) {
    const uint32_t choice = next_random(&seed);
    for (uint32_t left = choice >> 12; left != 0; left /= 10) *at++ = choice % 4 ? 'a' + left % 3 : '0' + left % 10;
    *at++ = "()*+,-"[choice / 4 % 6];
  }
  *at = 0;
}

uint32_t run_round(uint32_t seed) {
  write_text(seed);
  for (int i = 0; i < kBuckets; ++i) buckets[i] = 0;
  unused = words;
  uint32_t checksum = 0;
  for (const char* at = text; *at;) {
    const uint32_t value = readers[*at >= 'a'](&at);
    switch (*at++) {
      case '(':
        checksum = checksum << 3 | checksum >> 29;
        break;
      case ')':
        checksum ^= value;
        break;
      case '*':
        checksum *= value | 1;
        break;
      case '+':
        checksum += value;
        break;
      case ',':
        checksum += value >> 4;
        break;
      default:
        checksum -= value;
    }
  }
  return checksum;
}
