#include <string.h>

#include <mbedtls/platform_util.h>

/* Mbed TLS's own needs a hosted C library. */
void mbedtls_platform_zeroize(void *buf, size_t len)
{
    memset(buf, 0, len);
    __asm__ volatile("" : : "r"(buf) : "memory");
}
