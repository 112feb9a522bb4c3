/*
 * Files that Linux stores, but can neither read nor change unnoticed. Each starts with a heading,
 * from which HKDF-SHA-256 and the log's key give the file's own key. Each record is a 16-bit
 * length, and that much text sealed by ChaCha20-Poly1305 with the record's number as its nonce.
 * The numbers go on from file to file, so that a gap shows. Integers are little-endian.
 */
#ifndef SEALED_LOG_H
#define SEALED_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include <mbedtls/chachapoly.h>

#define LONGEST_RECORD 512

struct sealed_log_heading {
    unsigned char run[16]; /* random, and the same in every file until the logger starts again */
    uint64_t first_record;
    unsigned char salt[16]; /* random */
};

struct sealed_log {
    const unsigned char *key;
    size_t key_size;
    struct sealed_log_heading heading;
    int file;
    uint64_t records;
    mbedtls_chachapoly_context cipher;
};

bool sealed_log_start(struct sealed_log *log, const unsigned char *key, size_t key_size);

/*
 * At first, and after a failure, this makes the first of 0.log, 1.log and so on that doesn't exist.
 * Linux may have kept a record that failed, so try the same text again.
 */
bool sealed_log_append(struct sealed_log *log, const unsigned char *text, size_t size);

#endif
