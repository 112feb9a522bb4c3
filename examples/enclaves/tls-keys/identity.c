#include "identity.h"

#include <mbedtls/psa_util.h>
#include <mbedtls/x509_crt.h>
#include <string.h>

#define NAME "localhost"

int identity_make_key(mbedtls_pk_context *key)
{
    int status = mbedtls_pk_setup(key, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY));

    return status ? status
                  : mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(*key),
                                        mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE);
}

static int describe(mbedtls_x509write_cert *draft)
{
    static unsigned char name[] = NAME, serial[] = {1};
    const mbedtls_x509_san_list names = {
        .node = {.type = MBEDTLS_X509_SAN_DNS_NAME,
                 .san.unstructured_name = {.len = sizeof name - 1, .p = name}},
    };
    int status = mbedtls_x509write_crt_set_serial_raw(draft, serial, sizeof serial);

    status = status ?: mbedtls_x509write_crt_set_subject_name(draft, "CN=" NAME);
    status = status ?: mbedtls_x509write_crt_set_issuer_name(draft, "CN=" NAME);
    status = status ?: mbedtls_x509write_crt_set_subject_alternative_name(draft, &names);
    /* The device may not know the date. RFC 5280 gives this end to what never expires. */
    return status ?: mbedtls_x509write_crt_set_validity(draft, "19700101000000", "99991231235959");
}

int identity_write_certificate(mbedtls_pk_context *key, unsigned char *buffer, size_t *size)
{
    mbedtls_x509write_cert draft;

    mbedtls_x509write_crt_init(&draft);
    mbedtls_x509write_crt_set_md_alg(&draft, MBEDTLS_MD_SHA256);
    mbedtls_x509write_crt_set_subject_key(&draft, key);
    mbedtls_x509write_crt_set_issuer_key(&draft, key);

    int length = describe(&draft)
                     ?: mbedtls_x509write_crt_der(&draft, buffer, *size, mbedtls_psa_get_random,
                                                  MBEDTLS_PSA_RANDOM_STATE);

    mbedtls_x509write_crt_free(&draft);
    if (length < 0)
        return length;
    /* It is written at the buffer's end. */
    memmove(buffer, buffer + *size - length, (size_t)length);
    *size = (size_t)length;
    return 0;
}
