#ifndef RM_VAULT_H
#define RM_VAULT_H

#include <ringmaster/vault.h>

/* As rm_derive_key, for a label that is not text. */
int rm_derive_key_from(const uint8_t label[RM_LONGEST_LABEL], uint8_t key[RM_KEY_SIZE]);

#endif
