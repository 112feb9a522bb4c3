/*
 * What outlasts a boot: the device's secret, and counters. docs/vault.md has the format.
 *
 * A tag's value is the largest that a record gives it, in either of two sectors of NOR flash. A
 * sector counts once it has every value and then its generation, and only the other is ever erased.
 * So power may fail at any moment. No call waits for the flash: each caller takes it a step on.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The secret's words come first, then the declared counters, any others, and the generation. */
#define VAULT_COUNTERS     64
#define VAULT_SECRET_WORDS 4

struct enclave;

struct counter {
    uint64_t tag, value;
};

extern struct vault {
    uintptr_t base; /* 0 if the board has none: counters then last for one boot */
    uint64_t sector_size;
    const char *shared_secret; /* for such a board */
    struct counter counters[VAULT_COUNTERS];
    struct counter *_Atomic changing; /* the only one that the flash may lack */
} vault;

void vault_open(void);
/* Returns the value, once it is at least `least` and is in the flash. Until then, RM_EAGAIN. */
int64_t vault_advance(struct counter *counter, uint64_t least);
/* Work. Returns false if the device has no secret. */
bool vault_derive(const char *name, const void *label, void *key);

/* These serve calls, and the first is work. */
int64_t vault_give_key(void *subject);
int64_t vault_count(struct enclave *enclave);
