/*
 * A file that Linux stores, but can neither read nor change unnoticed. It starts with a random
 * salt, from which HKDF-SHA-256 and the log's key give the file's own. Each record is a 16-bit
 * length, and that much text sealed by ChaCha20-Poly1305 with the record's number as its nonce.
 * Numbers are little-endian.
 */
#ifndef SEALED_LOG_H
#define SEALED_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include <mbedtls/chachapoly.h>

#define LONGEST_RECORD 512

struct sealed_log {
    int file;
    uint64_t records;
    mbedtls_chachapoly_context cipher;
};

/* Makes the first of 0.log, 1.log and so on that doesn't exist. */
bool sealed_log_create(struct sealed_log *log, const unsigned char *key, size_t key_size);

/* After a failure the file is closed, and a new one is needed. */
bool sealed_log_append(struct sealed_log *log, const unsigned char *text, size_t size);

#endif
