/* All of Mbed TLS that the kernel is built with. */
#define MBEDTLS_CHACHA20_C
#define MBEDTLS_SHA256_C
