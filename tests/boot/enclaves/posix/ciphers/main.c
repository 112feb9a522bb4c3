/* Says whether AES is offered. With an argument, it plays a processor that has no AES. */
#include <mbedtls/aes.h>
#include <mbedtls/ssl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

extern signed char mbedtls_aesce_has_support_result;

unsigned long __getauxval(unsigned long item);

static int lacks_aes;

unsigned long getauxval(unsigned long item)
{
    return __getauxval(item) & ~(item == AT_HWCAP && lacks_aes ? HWCAP_AES : 0UL);
}

int main(int argc, char **argv)
{
    unsigned char key[16] = {0}, block[16] = {0};
    mbedtls_aes_context context;
    int suites = 0, with_aes = 0;

    lacks_aes = argc > 1;
    mbedtls_aes_init(&context);
    int works = mbedtls_aes_setkey_enc(&context, key, 128) == 0 &&
                mbedtls_aes_crypt_ecb(&context, MBEDTLS_AES_ENCRYPT, block, block) == 0 &&
                block[0] == 0x66 && block[15] == 0x2e;

    for (const int *each = mbedtls_ssl_list_ciphersuites(); *each; each++, suites++)
        with_aes += strstr(mbedtls_ssl_get_ciphersuite_name(*each), "AES") != NULL;
    printf("%s: works=%d instructions=%d offered=%d others=%d random=%d\n", argv[0], works,
           mbedtls_aesce_has_support_result == 1, with_aes > 0, suites > with_aes,
           psa_crypto_init() == 0 && psa_generate_random(key, sizeof key) == 0);
    return 0;
}
