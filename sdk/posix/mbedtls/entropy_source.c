/* Mbed TLS's only entropy. In an enclave, getrandom is the secure OS's and never reaches Linux. */
#include <mbedtls/entropy.h>
#include <sys/random.h>

#include "entropy_poll.h"

int mbedtls_hardware_poll(void *data, unsigned char *output, size_t len, size_t *olen)
{
    ssize_t count = getrandom(output, len, 0);

    (void)data;
    *olen = count < 0 ? 0 : (size_t)count;
    return count < 0 ? MBEDTLS_ERR_ENTROPY_SOURCE_FAILED : 0;
}
