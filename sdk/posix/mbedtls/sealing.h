/* The cryptography of sealed files. It is built with Mbed TLS, and the rest of them without. */
#ifndef POSIX_SEALING_H
#define POSIX_SEALING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SEALING_KEY_SIZE 32

/* What opens one message, and fits no other. */
struct seal {
    uint8_t nonce[12], tag[16];
};

struct sealed_message {
    const void *header; /* it is authenticated, and not encrypted */
    size_t header_size;
    const void *from;
    void *to;
    size_t size;
};

/* ChaCha20-Poly1305, as in RFC 8439. The first takes its nonce from the seal. */
void rm_sealing_encrypt(const uint8_t *key, struct sealed_message message, struct seal *seal);
bool rm_sealing_decrypt(const uint8_t *key, struct sealed_message message, const struct seal *seal);

/* The SHA-256 of the two, one after the other. */
void rm_sealing_hash(const void *first, size_t first_size, const void *second, size_t second_size,
                     uint8_t hash[32]);

#endif
