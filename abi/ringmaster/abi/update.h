/* What follows the program, in a file that `ringmaster sign` has made. */
#pragma once

#include <stdint.h>

struct rm_update {
    char magic[16];
    uint8_t target[32]; /* a hash of what the description gives the enclave */
    uint64_t version;
    uint8_t signature[64]; /* ECDSA on P-256, as r and s, of the SHA-256 of all before it */
};
