/* In this configuration, none of Mbed TLS's functions here can fail but the check of a tag. */
#include "sealing.h"

#include <mbedtls/chachapoly.h>
#include <mbedtls/sha256.h>

void rm_sealing_encrypt(const uint8_t *key, struct sealed_message message, struct seal *seal)
{
    mbedtls_chachapoly_context context;

    mbedtls_chachapoly_init(&context);
    (void)mbedtls_chachapoly_setkey(&context, key);
    (void)mbedtls_chachapoly_encrypt_and_tag(&context, message.size, seal->nonce, message.header,
                                             message.header_size, message.from, message.to,
                                             seal->tag);
    mbedtls_chachapoly_free(&context);
}

bool rm_sealing_decrypt(const uint8_t *key, struct sealed_message message, const struct seal *seal)
{
    mbedtls_chachapoly_context context;

    mbedtls_chachapoly_init(&context);
    (void)mbedtls_chachapoly_setkey(&context, key);
    int status =
        mbedtls_chachapoly_auth_decrypt(&context, message.size, seal->nonce, message.header,
                                        message.header_size, seal->tag, message.from, message.to);

    mbedtls_chachapoly_free(&context);
    return status == 0;
}

void rm_sealing_hash(const void *first, size_t first_size, const void *second, size_t second_size,
                     uint8_t hash[32])
{
    mbedtls_sha256_context context;

    mbedtls_sha256_init(&context);
    (void)mbedtls_sha256_starts(&context, false);
    (void)mbedtls_sha256_update(&context, first, first_size);
    (void)mbedtls_sha256_update(&context, second, second_size);
    (void)mbedtls_sha256_finish(&context, hash);
    mbedtls_sha256_free(&context);
}
