#include "signer.h"

#include <err.h>
#include <string.h>
#include <tee_client_api.h>

#include "../../enclaves/tls-keys/commands.h"

static TEEC_Session session;
static unsigned char signature[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
static size_t signature_size;

/* `size` is the output's room, and then its length. */
static TEEC_Result call(enum keys_command command, const void *input, size_t input_size,
                        void *output, size_t *size)
{
    TEEC_Operation operation = {
        .paramTypes =
            TEEC_PARAM_TYPES(TEEC_MEMREF_TEMP_INPUT, TEEC_MEMREF_TEMP_OUTPUT, TEEC_NONE, TEEC_NONE),
        .params = {{.tmpref = {(void *)input, input_size}}, {.tmpref = {output, *size}}},
    };
    TEEC_Result result = TEEC_InvokeCommand(&session, command, &operation, NULL);

    *size = operation.params[1].tmpref.size;
    return result;
}

static int sign(mbedtls_ssl_context *tls, mbedtls_x509_crt *certificate, mbedtls_md_type_t digest,
                const unsigned char *hash, size_t hash_size)
{
    (void)tls, (void)certificate, (void)digest;
    signature_size = sizeof signature;
    return call(KEYS_SIGN, hash, hash_size, signature, &signature_size) == TEEC_SUCCESS
               ? 0
               : MBEDTLS_ERR_SSL_HW_ACCEL_FAILED;
}

static int take_signature(mbedtls_ssl_context *tls, unsigned char *output, size_t *size,
                          size_t room)
{
    (void)tls;
    if (signature_size > room)
        return MBEDTLS_ERR_SSL_BUFFER_TOO_SMALL;
    memcpy(output, signature, *size = signature_size);
    return 0;
}

void signer_attach(mbedtls_ssl_config *settings, mbedtls_x509_crt *certificate)
{
    static const TEEC_UUID keys = KEYS_UUID;
    static TEEC_Context context;
    unsigned char der[1024];
    size_t size = sizeof der;
    TEEC_Result result = TEEC_InitializeContext(NULL, &context);

    result = result ?: TEEC_OpenSession(&context, &session, &keys, TEEC_LOGIN_PUBLIC, 0, 0, 0);
    result = result ?: call(KEYS_CERTIFICATE, NULL, 0, der, &size);
    if (result != TEEC_SUCCESS)
        errx(1, "cannot call the enclave: error %#x", result);
    if (mbedtls_x509_crt_parse_der(certificate, der, size) ||
        mbedtls_ssl_conf_own_cert(settings, certificate, NULL))
        errx(1, "cannot use the certificate");
    mbedtls_ssl_conf_async_private_cb(settings, sign, NULL, take_signature, NULL, NULL);
}
