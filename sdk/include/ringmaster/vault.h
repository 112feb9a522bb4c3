/*
 * What a device keeps from one boot to the next, out of Linux's reach. No call waits. Each fails
 * with RM_ENODEV on a device that has not been enrolled.
 */
#ifndef RINGMASTER_VAULT_H
#define RINGMASTER_VAULT_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_KEY_SIZE      32
#define RM_LONGEST_LABEL 32

/*
 * Gives a key that is the same in every boot, and after every update. It differs for each device,
 * enclave's name and label. Fails with RM_EPERM without `keys: true`, and RM_EINVAL for a longer
 * label.
 */
int rm_derive_key(const char *label, uint8_t key[RM_KEY_SIZE]);

/* Returns a handle, or RM_ENOENT unless the name is under `counters`. */
int rm_counter_open(const char *name);

/*
 * Raises a counter to `least`, unless it is there already, and returns its value. Call it again
 * while it fails with RM_EAGAIN: only a value that it has returned is sure to outlast a power cut.
 * Counters start at 0, and end at INT64_MAX. RM_EIO means that the flash has failed.
 */
int64_t rm_counter_raise(int counter, int64_t least);

static inline int64_t rm_counter_read(int counter)
{
    return rm_counter_raise(counter, 0);
}

/*
 * Makes the present the floor of this enclave's calendar, in later boots too. Linux's clock has no
 * part in that: the floor grows by the time that has really passed, and up to `trusted_ns`, which
 * may be 0. Give only a time that you have authenticated. Call it again while it fails with
 * RM_EAGAIN. It needs `keys`, `counters` or `sealed`, and otherwise fails with RM_EBADF.
 */
int rm_calendar_keep(uint64_t trusted_ns);

#ifdef __cplusplus
}
#endif

#endif
