/*
 * Makes Linux's device tree agree with its stage-2 tables. It goes by addresses and not by names,
 * so it fits whichever tree the board boots with. The MMU may be off, so each search of it is slow.
 */
#include <string.h>

#include <libfdt.h>

#include <common/fdt_fixup.h>
#include <lib/utils_def.h>

#include "ringmaster_private.h"

#define DEEPEST    8
#define MOST_BANKS 16

struct bank {
    uint64_t base, end;
};

static uint64_t take_number(const fdt32_t **cells, int count)
{
    uint64_t number = 0;

    while (count-- > 0)
        number = number << 32 | fdt32_ld((*cells)++);
    return number;
}

/* Into the addresses of the bus's parent. False if the processor has no address for it. */
static bool cross_bus(const void *tree, int parent, int bus, uint64_t *address)
{
    int inner = fdt_address_cells(tree, bus), outer = fdt_address_cells(tree, parent);
    int sizes = fdt_size_cells(tree, bus), bytes;
    const fdt32_t *cells = fdt_getprop(tree, bus, "ranges", &bytes);

    if (!cells || inner < 1 || inner > 2 || outer < 1 || sizes < 0)
        return false;
    for (int left = bytes / 4 / (inner + outer + sizes); left > 0; left--) {
        uint64_t from = take_number(&cells, inner), to = take_number(&cells, outer);

        if (*address - from < take_number(&cells, sizes)) {
            *address += to - from;
            return true;
        }
    }
    return bytes == 0;
}

static bool is_memory(const void *tree, int node)
{
    const char *type = fdt_getprop(tree, node, "device_type", NULL);

    return type && strcmp(type, "memory") == 0;
}

/* `path` has the node at `depth`, and its ancestors before it. */
static bool is_lost(const void *tree, const int *path, int depth)
{
    int node = path[depth], bytes;
    const fdt32_t *cells = fdt_getprop(tree, node, "reg", &bytes);

    /* A bus may list all that is on it as its registers, and its children are judged one by one. */
    if (!cells || is_memory(tree, node) || fdt_node_check_compatible(tree, node, "simple-bus") == 0)
        return false;
    int width = fdt_address_cells(tree, path[depth - 1]);
    int sizes = fdt_size_cells(tree, path[depth - 1]);

    if (width < 1 || sizes < 1)
        return false;
    /* The GIC's node lists more than Linux uses, so only its first register counts. */
    bool is_controller = fdt_getprop(tree, node, "interrupt-controller", NULL);

    for (int count = bytes / 4 / (width + sizes); count > 0; count--) {
        uint64_t address = take_number(&cells, width), size = take_number(&cells, sizes);
        int level = depth - 1;

        while (level > 0 && cross_bus(tree, path[level - 1], path[level], &address))
            level--;
        if (level == 0 && !ringmaster_linux_reaches(address, is_controller ? 1 : size))
            return true;
        if (is_controller)
            break;
    }
    return false;
}

static bool is_disabled(const void *tree, int node)
{
    const char *status = fdt_getprop(tree, node, "status", NULL);

    return status && strncmp(status, "ok", 2) != 0;
}

static bool disable_what_is_lost(void *tree)
{
    int path[DEEPEST] = {0}, depth = 0;

    /* A change moves only what follows it, so the path stays right. */
    for (int node = fdt_next_node(tree, 0, &depth); node >= 0 && depth > 0;
         node = fdt_next_node(tree, node, &depth)) {
        if (depth >= DEEPEST)
            continue;
        path[depth] = node;
        if (!is_lost(tree, path, depth))
            continue;
        /* Some drivers, such as the GICv2m's, never look at the status. */
        (void)fdt_nop_property(tree, node, "compatible");
        if (!is_disabled(tree, node) && fdt_setprop_string(tree, node, "status", "disabled") != 0)
            return false;
    }
    return true;
}

/* A driver would wait for ever to have its pins set. They stay as the firmware left them. */
static void forget_lost_pins(void *tree)
{
    for (int node = 0; node >= 0; node = fdt_next_node(tree, node, NULL)) {
        int bytes;
        const fdt32_t *group = fdt_getprop(tree, node, "pinctrl-0", &bytes);

        if (!group || bytes < 4 || is_disabled(tree, node))
            continue;
        int owner = fdt_node_offset_by_phandle(tree, fdt32_ld(group));

        while (owner > 0 && !is_disabled(tree, owner))
            owner = fdt_parent_offset(tree, owner);
        if (owner > 0)
            (void)fdt_nop_property(tree, node, "pinctrl-0");
    }
}

static int next_memory_node(const void *tree, int node)
{
    node = node ? fdt_next_subnode(tree, node) : fdt_first_subnode(tree, 0);
    for (; node >= 0; node = fdt_next_subnode(tree, node))
        if (is_memory(tree, node) && !is_disabled(tree, node))
            break;
    return node;
}

/* The RAM that the boot loader has found. It is read once, before any node is changed. */
static const struct bank *banks_of(const void *tree)
{
    static struct bank banks[MOST_BANKS + 1];
    int width = fdt_address_cells(tree, 0), sizes = fdt_size_cells(tree, 0), bytes, count = 0;

    if (banks->end || width < 1 || sizes < 1)
        return banks;
    for (int node = 0; (node = next_memory_node(tree, node)) >= 0;) {
        const fdt32_t *cells = fdt_getprop(tree, node, "reg", &bytes);

        for (int left = cells ? bytes / 4 / (width + sizes) : 0; left && count < MOST_BANKS;
             left--) {
            uint64_t base = take_number(&cells, width), size = take_number(&cells, sizes);

            if (size)
                banks[count++] = (struct bank){base, base + size};
        }
    }
    return banks;
}

bool ringmaster_tree_has_ram(const void *tree, const struct rm_linux_ram *ram)
{
    uint64_t found = ram->base;

    /* It may lie across banks, which may come in any order. */
    for (int pass = 0; pass < MOST_BANKS; pass++)
        for (const struct bank *bank = banks_of(tree); bank->end; bank++)
            if (bank->base <= found && found < bank->end)
                found = bank->end;
    return found >= ram->base + ram->size;
}

/* Linux is told of what is both in a bank and its own. */
static bool limit_ram(void *tree, const struct rm_stage2 *layout)
{
    const struct bank *banks = banks_of(tree);
    int first = next_memory_node(tree, 0);

    for (int node = first; node >= 0; node = next_memory_node(tree, node))
        (void)fdt_nop_property(tree, node, "reg");
    for (const struct bank *bank = banks; bank->end; bank++) {
        for (const struct rm_linux_ram *ram = layout->ram; ram < layout->ram + layout->ram_count;
             ram++) {
            uint64_t base = MAX(bank->base, ram->base), end = MIN(bank->end, ram->base + ram->size);

            if (base < end &&
                fdt_appendprop_addrrange(tree, 0, first, "reg", base, end - base) != 0)
                return false;
        }
    }
    return fdt_add_reserved_memory(tree, "ringmaster", layout->secure_base, layout->secure_size) ==
           0;
}

bool ringmaster_confine_tree(void *tree, const struct rm_stage2 *layout)
{
    if (fdt_open_into(tree, tree, (int)layout->tree_size) != 0 || !disable_what_is_lost(tree))
        return false;
    forget_lost_pins(tree);
    return limit_ram(tree, layout) && fdt_pack(tree) == 0;
}
