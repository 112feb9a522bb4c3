/* Random bytes: the ChaCha20 stream under the firmware's seed, with a new nonce for each draw. */
#include <mbedtls/chacha20.h>

#include "arch/aarch64/monitor.h"
#include "kernel/kernel.h"

static uint64_t seed[RM_SEED_WORDS + 1];
static bool is_seeded;

void random_init(void)
{
    /* Unless the firmware writes one in every boot, Linux could have stored this one. */
    is_seeded = monitor_call(RM_MONITOR_TAKE_SEED, 0, 0, 0, seed) && system_config.seed_is_fresh;
}

bool random_fill(struct enclave *enclave, void *bytes, size_t size)
{
    uint64_t draw = enclave->draws++;
    uint32_t nonce[] = {(uint32_t)enclave_index(enclave), (uint32_t)draw, (uint32_t)(draw >> 32)};

    return is_seeded && mbedtls_chacha20_crypt((const uint8_t *)seed, (const uint8_t *)nonce, 0,
                                               size, memset(bytes, 0, size), bytes) == 0;
}

int64_t random_draw(void *subject)
{
    struct enclave *enclave = subject;

    return random_fill(enclave, &enclave->context.x[1], RM_RANDOM_CHUNK) ? 0 : -RM_ENODEV;
}
