#include "crypto/crypto.h"

#include <string.h>

#include <mbedtls/chacha20.h>
#include <mbedtls/platform_util.h>
#include <mbedtls/sha256.h>

bool crypto_has_sha256(const uint8_t *bytes, size_t size, const uint8_t expected[32])
{
    uint8_t actual[32];

    return mbedtls_sha256(bytes, size, actual, false) == 0 &&
           memcmp(actual, expected, sizeof actual) == 0;
}

void crypto_key_stream(const void *key, const void *nonce, void *bytes, size_t size)
{
    /* It fails only in implementations that this configuration leaves out. */
    (void)mbedtls_chacha20_crypt(key, nonce, 0, size, memset(bytes, 0, size), bytes);
}

/* Mbed TLS's own needs a hosted C library. */
void mbedtls_platform_zeroize(void *buf, size_t len)
{
    memset(buf, 0, len);
    __asm__ volatile("" : : "r"(buf) : "memory");
}
