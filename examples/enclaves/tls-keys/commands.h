/* What the enclave `keys` does for its callers. */
#ifndef COMMANDS_H
#define COMMANDS_H

/* clang-format off */
#define KEYS_UUID {0x5d1c7a52, 0x9b0e, 0x4f63, {0x8a, 0x41, 0xc2, 0x7e, 0x60, 0xb3, 0xd9, 0xf4}}
/* clang-format on */

/* Each takes one buffer as input, and fills a second. */
enum keys_command {
    KEYS_CERTIFICATE, /* from nothing, to DER */
    KEYS_SIGN,        /* from a hash, to an ECDSA signature in DER */
};

#endif
