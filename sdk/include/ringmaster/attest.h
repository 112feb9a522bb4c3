/* A signed statement of what is running, for an enclave with `attest: true`. */
#ifndef RINGMASTER_ATTEST_H
#define RINGMASTER_ATTEST_H

#include <ringmaster.h>
#include <ringmaster/abi/attestation.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * It runs in this enclave's own budget, over as many periods as that takes. Returns 0, or: RM_EPERM
 * without `attest`, or in a task; RM_ENODEV if the image has no key or the board no random seed.
 */
int rm_attest(const uint8_t nonce[RM_NONCE_SIZE], struct rm_statement *statement);

#ifdef __cplusplus
}
#endif

#endif
