#include <mbedtls/sha256.h>
#include <p256-m.h>

#include "kernel/kernel.h"

int updates_admit(struct enclave *enclave, bool is_built_in)
{
    struct update *own = enclave->update;
    struct rm_update trailer = own->built_in;
    uint64_t size = (uint64_t)(enclave->image_end - enclave->image);
    uint8_t hash[32];

    if (!is_built_in) {
        if (size < sizeof trailer)
            return -RM_EBADMSG;
        enclave->image_end -= sizeof trailer;
        memcpy(&trailer, enclave->image_end, sizeof trailer);
        if (mbedtls_sha256(enclave->image, size - sizeof trailer.signature, hash, false) != 0 ||
            p256_ecdsa_verify(trailer.signature, own->key, hash, sizeof hash) != P256_SUCCESS)
            return -RM_EBADMSG;
        if (memcmp(&trailer, &own->built_in, offsetof(struct rm_update, version)) != 0)
            return -RM_ENOENT;
        if (vault.base && !vault.counters[VAULT_COUNTERS - 1].value)
            return -RM_ENODEV;
        if (trailer.version <= own->built_in.version || trailer.version == own->failed_version)
            return trailer.version == own->failed_version ? -RM_EIO : -RM_EPERM;
    }
    own->version = trailer.version;
    own->trial_end = is_built_in ? 0 : SCHED_NEVER;
    return trailer.version < own->floor->value ? -RM_EPERM : 0;
}

void updates_follow(struct update *own, uint64_t now)
{
    if (own->trial_end == SCHED_NEVER)
        own->trial_end = now + own->trial;
    if (updates_has_passed(own) && vault_advance(own->floor, own->version) != -RM_EAGAIN)
        own->trial_end = 0;
}

void updates_judge(struct enclave *enclave)
{
    struct update *own = enclave->update;
    struct stop *stop = &enclave->stop;

    own->is_replaced = stop->status == RM_EXIT_TO_UPDATE;
    if (stop->cause == RM_CAUSE_EXIT && !stop->status) {
        own->trial_end = earlier(own->trial_end, cpu_counter());
    } else if (!own->is_replaced && stop->cause != RM_CAUSE_REQUEST &&
               cpu_counter() < own->trial_end && own->version > own->floor->value) {
        own->failed_version = own->version;
        own->is_replaced = true;
    }
    stop->restarts &= !own->is_replaced;
    if (own->is_replaced && supervision_of(enclave))
        enclave->supervision->resumption = SCHED_NEVER;
}
