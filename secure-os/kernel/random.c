/* Random bytes: the ChaCha20 stream under the firmware's seed, with a new nonce for each draw. */
#include "arch/aarch64/monitor.h"
#include "crypto/crypto.h"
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

    if (is_seeded)
        crypto_key_stream(seed, nonce, bytes, size);
    return is_seeded;
}

int64_t random_draw(void *subject)
{
    struct enclave *enclave = subject;

    return random_fill(enclave, &enclave->context.x[1], RM_RANDOM_CHUNK) ? 0 : -RM_ENODEV;
}
