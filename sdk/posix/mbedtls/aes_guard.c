/*
 * Without the processor's instructions, AES looks up tables, and Linux could learn the key from the
 * cache that it shares. The Makefile renames upstream's functions, and these stand before them.
 */
#include <mbedtls/aes.h>
#include <mbedtls/error.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef int key_setter(mbedtls_aes_context *context, const unsigned char *key, unsigned bits);

key_setter upstream_aes_setkey_enc, upstream_aes_setkey_dec;
bool rm_is_aes_allowed(void);

bool rm_is_aes_allowed(void)
{
    const char *choice = getenv("RINGMASTER_AES");

#ifdef __aarch64__
    bool has_instructions = getauxval(AT_HWCAP) & HWCAP_AES;
#else
    bool has_instructions = __builtin_cpu_supports("aes");
#endif

    return has_instructions || (choice && strcmp(choice, "tables") == 0);
}

int mbedtls_aes_setkey_enc(mbedtls_aes_context *ctx, const unsigned char *key, unsigned keybits)
{
    return rm_is_aes_allowed() ? upstream_aes_setkey_enc(ctx, key, keybits)
                               : MBEDTLS_ERR_PLATFORM_FEATURE_UNSUPPORTED;
}

int mbedtls_aes_setkey_dec(mbedtls_aes_context *ctx, const unsigned char *key, unsigned keybits)
{
    return rm_is_aes_allowed() ? upstream_aes_setkey_dec(ctx, key, keybits)
                               : MBEDTLS_ERR_PLATFORM_FEATURE_UNSUPPORTED;
}
