/* The signature is ECDSA on P-256, by p256-m, which comes with Mbed TLS. */
#include "features/attestation.h"

#include <mbedtls/sha256.h>
#include <p256-m.h>
#include <psa/crypto.h>

#include "kernel/kernel.h"

_Static_assert(sizeof(struct rm_statement) % RM_CHUNK == 0, "it is read in whole chunks");

extern const uint8_t kernel_text[], kernel_image_end[];
/* From images.S. Unless the build was given one, it is all zeros, and the device's own is used. */
extern const uint8_t attestation_key[32];
static const uint8_t zeros[32];

static uint8_t system_hash[32];

void attestation_measure_system(void)
{
    (void)mbedtls_sha256(kernel_text, (uintptr_t)kernel_image_end - (uintptr_t)kernel_text,
                         system_hash, false);
}

/* p256-m passes no context. The thread register is saved with the work, so it names the caller. */
psa_status_t psa_generate_random(uint8_t *output, size_t output_size)
{
    struct enclave *enclave = (struct enclave *)READ_SYSREG(tpidr_el0);

    return random_fill(enclave, output, output_size) ? PSA_SUCCESS : PSA_ERROR_INSUFFICIENT_ENTROPY;
}

int64_t attestation_sign(void *subject)
{
    struct enclave *enclave = subject;
    struct rm_statement *statement = enclave->statement;
    uint8_t hash[32], key[sizeof attestation_key];
    /* Half made, it would give away the key, and work can be abandoned at any instruction. */
    uint8_t signature[sizeof statement->signature];

    if (!statement)
        return -RM_EPERM;
    *statement = (struct rm_statement){.magic = RM_STATEMENT_MAGIC};
    memcpy(statement->enclave, enclave->name, strlen(enclave->name));
    memcpy(statement->system_sha256, system_hash, sizeof system_hash);
    memcpy(statement->nonce, enclave->context.x, sizeof statement->nonce);
    (void)mbedtls_sha256(enclave->image, (size_t)(enclave->image_end - enclave->image),
                         statement->enclave_sha256, false);
    (void)mbedtls_sha256((const uint8_t *)statement, offsetof(struct rm_statement, signature), hash,
                         false);
    WRITE_SYSREG(tpidr_el0, enclave);
    memcpy(key, attestation_key, sizeof key);
    if ((memcmp(key, zeros, sizeof key) == 0 && !vault_derive("", zeros, key)) ||
        p256_ecdsa_sign(signature, key, hash, sizeof hash) != P256_SUCCESS)
        return -RM_ENODEV;
    memcpy(statement->signature, signature, sizeof signature);
    return 0;
}

int64_t attestation_read(struct enclave *enclave)
{
    uint64_t *x = enclave->context.x;

    if (!enclave->statement)
        return -RM_EPERM;
    if (x[0] >= sizeof *enclave->statement || x[0] % RM_CHUNK)
        return -RM_EINVAL;
    memcpy(&x[1],
           (const uint8_t *)enclave->statement + index_nospec(x[0], sizeof *enclave->statement),
           RM_CHUNK);
    return 0;
}
