/* Signed statements of what is running. <ringmaster/abi/attestation.h> has their form. */
#pragma once

#include <stdint.h>

struct enclave;

/* At boot, before any variable that the image holds has changed. */
void attestation_measure_system(void);

/* Work. */
int64_t attestation_sign(void *subject);

int64_t attestation_read(struct enclave *enclave);
