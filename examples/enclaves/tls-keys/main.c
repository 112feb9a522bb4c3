/* Makes a TLS server's key at its first start, keeps it in a sealed file, and signs with it. */
#include <errno.h>
#include <mbedtls/psa_util.h>
#include <ringmaster/tee.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "identity.h"

#define KEPT  "/var/lib/keys/identity"
#define DRAFT KEPT ".new"

static mbedtls_pk_context key;
static struct {
    unsigned char key_text[512], certificate[1024];
    size_t certificate_size;
} kept;

static bool make_identity(void)
{
    kept.certificate_size = sizeof kept.certificate;
    if (identity_make_key(&key) ||
        identity_write_certificate(&key, kept.certificate, &kept.certificate_size) ||
        mbedtls_pk_write_key_pem(&key, kept.key_text, sizeof kept.key_text))
        return false;
    FILE *file = fopen(DRAFT, "w");

    if (!file)
        return false;
    bool is_whole =
        fwrite(&kept, sizeof kept, 1, file) == 1 && !fflush(file) && !fsync(fileno(file));

    return fclose(file) == 0 && is_whole && rename(DRAFT, KEPT) == 0;
}

static bool load_identity(void)
{
    FILE *file = fopen(KEPT, "r");

    /* If Linux has damaged the folder, the error is another, and no new key hides that. */
    if (!file)
        return errno == ENOENT && make_identity();
    bool is_whole = fread(&kept, sizeof kept, 1, file) == 1;

    return fclose(file) == 0 && is_whole &&
           mbedtls_pk_parse_key(&key, kept.key_text, strlen((char *)kept.key_text) + 1, NULL, 0,
                                mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE) == 0;
}

static uint32_t serve(struct rm_tee_call *call)
{
    struct rm_tee_parameter *input = &call->parameters[0], *output = &call->parameters[1];
    size_t room = output->size;

    if (call->types != RM_TEE_TYPES(RM_TEE_BUFFER_IN, RM_TEE_BUFFER_OUT, RM_TEE_NONE, RM_TEE_NONE))
        return RM_TEE_BAD_PARAMETERS;
    switch (call->command) {
    case KEYS_CERTIFICATE:
        output->size = kept.certificate_size;
        if (output->size > room)
            return RM_TEE_SHORT_BUFFER;
        memcpy(output->buffer, kept.certificate, output->size);
        return RM_TEE_SUCCESS;
    case KEYS_SIGN:
        return mbedtls_pk_sign(&key, MBEDTLS_MD_NONE, input->buffer, input->size, output->buffer,
                               room, &output->size, mbedtls_psa_get_random,
                               MBEDTLS_PSA_RANDOM_STATE)
                   ? RM_TEE_BAD_PARAMETERS
                   : RM_TEE_SUCCESS;
    default:
        return RM_TEE_NOT_SUPPORTED;
    }
}

int main(void)
{
    static unsigned char buffers[2048];
    struct rm_tee_call call;

    if (psa_crypto_init() != PSA_SUCCESS || !load_identity())
        return 1;
    for (;;) {
        if (rm_tee_receive(&call, buffers, sizeof buffers) == 0)
            rm_tee_reply(&call, serve(&call));
        rm_wait_event(RM_NEVER);
    }
}
