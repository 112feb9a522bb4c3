/* Takes the secure world's random seed out of the device tree, before Linux can see or set it. */
#include <string.h>

#include <libfdt.h>
#include <plat/common/platform.h>

#include "ringmaster_private.h"

static uint64_t kept[RM_SEED_WORDS];
static bool has_seed;

void __real_bl31_plat_arch_setup(void);
void __wrap_bl31_plat_arch_setup(void);

static void take_from(void *tree)
{
    int node = fdt_path_offset(tree, "/secure-chosen");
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

/* The real one turns the MMU on, with no mapping of Linux's RAM. */
void __wrap_bl31_plat_arch_setup(void)
{
    void *tree = (void *)bl31_plat_get_next_image_ep_info(NON_SECURE)->args.arg0;

    if (tree)
        take_from(tree);
    __real_bl31_plat_arch_setup();
}

bool ringmaster_take_seed(uint64_t seed[RM_SEED_WORDS])
{
    bool found = has_seed;

    memcpy(seed, kept, sizeof kept);
    memset(kept, 0, sizeof kept);
    has_seed = false;
    return found;
}
