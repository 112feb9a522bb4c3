/* Takes the secure world's random seed out of the device tree, before Linux can see or set it. */
#include <string.h>

#include <libfdt.h>
#include <smccc_helpers.h>

#include "ringmaster_private.h"

static uint64_t kept[RM_SEED_WORDS];
static bool has_seed;

void ringmaster_keep_seed(void *tree)
{
    int node = fdt_subnode_offset(tree, 0, RINGMASTER_SEED_NODE);
    int size = 0;
    const void *seed = node < 0 ? NULL : fdt_getprop(tree, node, "rng-seed", &size);

    if (!seed)
        return;
    has_seed = (size_t)size >= sizeof kept;
    if (has_seed)
        memcpy(kept, seed, sizeof kept);
    /* This overwrites the value too. */
    if (fdt_nop_property(tree, node, "rng-seed") != 0)
        has_seed = false;
}

uintptr_t ringmaster_hand_over_seed(void *secure_context)
{
    uint64_t seed[RM_SEED_WORDS];
    bool found = has_seed;

    memcpy(seed, kept, sizeof kept);
    memset(kept, 0, sizeof kept);
    has_seed = false;
    SMC_RET5(secure_context, found, seed[0], seed[1], seed[2], seed[3]);
}
