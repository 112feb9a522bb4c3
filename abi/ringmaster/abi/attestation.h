/* What the secure OS signs for an enclave, and `ringmaster verify` checks. */
#ifndef RINGMASTER_ABI_ATTESTATION_H
#define RINGMASTER_ABI_ATTESTATION_H

#include <stdint.h>

#define RM_STATEMENT_MAGIC "ringmaster-att1"
#define RM_NONCE_SIZE      32

struct rm_statement {
    char magic[16];
    char enclave[48];           /* its name, padded with NULs */
    uint8_t enclave_sha256[32]; /* of its program */
    uint8_t system_sha256[32];  /* of the secure OS, with its configuration and every enclave */
    uint8_t nonce[RM_NONCE_SIZE];
    uint8_t signature[64]; /* ECDSA on P-256, as r and s, of the SHA-256 of all the above */
};

#endif
