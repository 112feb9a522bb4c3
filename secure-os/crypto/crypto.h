/* The kernel's two uses of Mbed TLS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool crypto_has_sha256(const uint8_t *bytes, size_t size, const uint8_t expected[32]);

/* ChaCha20, with a key of 32 bytes and a nonce of 12. */
void crypto_key_stream(const void *key, const void *nonce, void *bytes, size_t size);
