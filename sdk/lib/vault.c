#include <ringmaster/vault.h>

#include <string.h>

#include "kernel.h"
#include "names.h"
#include "vault.h"

int rm_derive_key_from(const uint8_t label[RM_LONGEST_LABEL], uint8_t key[RM_KEY_SIZE])
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    memcpy(x, label, RM_LONGEST_LABEL);
    int status = (int)rm_syscall(RM_SYS_KEY, x);

    if (status == 0)
        memcpy(key, &x[1], RM_KEY_SIZE);
    return status;
}

int rm_derive_key(const char *label, uint8_t key[RM_KEY_SIZE])
{
    uint8_t padded[RM_LONGEST_LABEL] = {0};
    size_t length = strlen(label);

    if (length > sizeof padded)
        return -RM_EINVAL;
    memcpy(padded, label, length); // NOLINT(bugprone-not-null-terminated-result): it is no text
    return rm_derive_key_from(padded, key);
}

int rm_counter_open(const char *name)
{
    return rm_look_up(RM_NAME_COUNTER, name);
}

int64_t rm_counter_raise(int counter, int64_t least)
{
    return rm_syscall(RM_SYS_COUNTER,
                      (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)counter, (uint64_t)least});
}
