/* Where the bus can't keep Linux out: it runs at EL1, under tables in the secure OS's image. */
#include <string.h>

#include <arch_helpers.h>
#include <common/debug.h>
#include <plat/common/platform.h>

#include "ringmaster_private.h"

/* 40-bit addresses in and out, from level 1, with 4 KiB pages and cacheable shared walks. */
#define TRANSLATION_CONTROL (24UL | 1 << 6 | 1 << 8 | 1 << 10 | 3 << 12 | 2 << 16 | 1UL << 31)
#define ADDRESS_BITS        40
#define ROOT_SHIFT          30
#define LEVEL_BITS          9
#define PAGE_BITS           12

#define VALID        1UL
#define NOT_A_BLOCK  2UL
#define ADDRESS_MASK 0x0000fffffffff000UL

/*
 * Stage 2 is on. Linux can't discard cache lines that it hasn't written back, keep its page tables
 * in a device, or reach the core's own registers, such as those that read its caches.
 */
#define HCR_CONFINED (7UL | 1UL << 20)

#define LARGEST_IMAGE (1UL << 30)

static struct rm_stage2 layout;
static uint64_t tables;

/* It was made with the checksum's own word still 0. */
static bool is_intact(const struct rm_stage2 *image)
{
    const uint64_t *words = (const uint64_t *)image;
    uint64_t size = layout.image_end - layout.secure_base;
    uint32_t sum = ~0U;

    for (size_t i = 0; size < LARGEST_IMAGE && i < size / sizeof *words; i++)
        __asm__(".arch_extension crc; crc32x %w0, %w0, %1"
                : "+r"(sum)
                : "r"(&words[i] == &image->checksum ? 0 : words[i]));
    return size >= sizeof layout && size < LARGEST_IMAGE && ~sum == layout.checksum;
}

/* Earlier stages may have cached the destination, and would write it back over the copy. */
static void relocate(uintptr_t from)
{
    uint64_t size = layout.image_end - layout.secure_base;

    flush_dcache_range(layout.secure_base, size);
    memcpy((void *)layout.secure_base, (const void *)from, size);
}

/* Past the end of a smaller model's RAM, an address may lead back to the secure OS. */
static void leave_out_missing_ram(const void *tree)
{
    uint64_t count = 1;

    while (tree && count < layout.ram_count && ringmaster_tree_has_ram(tree, &layout.ram[count]))
        count++;
    layout.ram_count = count;
    tables = layout.ram[count - 1].tables;
}

uint64_t ringmaster_stage2_set_up(void *tree)
{
    entry_point_info_t *secure = bl31_plat_get_next_image_ep_info(SECURE);

    if (secure)
        memcpy(&layout, (const void *)secure->pc, sizeof layout);
    if (!secure || layout.magic != RM_STAGE2_MAGIC || el_implemented(2) == EL_IMPL_NONE) {
        ERROR("Stage 2 needs EL2, and a secure OS that was built for it\n");
        panic();
    }
    if (!is_intact((const void *)secure->pc)) {
        ERROR("The secure OS is damaged: its file is, or the boot loader has written over it\n");
        panic();
    }
    if (secure->pc != layout.secure_base)
        relocate(secure->pc);
    secure->pc = layout.entry;
    leave_out_missing_ram(tree);
    /* The enclaves don't need Linux, so they start even so. */
    if (!tree || !ringmaster_confine_tree(tree, &layout))
        ERROR("Cannot correct Linux's device tree\n");
    /* After U-Boot this runs with the caches on, and Linux starts with them off. */
    if (RINGMASTER_BEHIND_U_BOOT && tree)
        flush_dcache_range((uintptr_t)tree, layout.tree_size);
    return layout.ram_count;
}

/* The bytes from here to the end of its page or block, or 0 if that is not mapped. */
static uint64_t mapped_from(uint64_t address)
{
    unsigned int shift = ROOT_SHIFT;
    uint64_t entry = address >> ADDRESS_BITS ? 0 : ((uint64_t *)tables)[address >> shift];

    while (shift > PAGE_BITS && entry & VALID && entry & NOT_A_BLOCK) {
        shift -= LEVEL_BITS;
        entry = ((uint64_t *)(entry & ADDRESS_MASK))[(address >> shift) % (1U << LEVEL_BITS)];
    }
    return entry & VALID ? (1UL << shift) - address % (1UL << shift) : 0;
}

bool ringmaster_linux_reaches(uint64_t address, uint64_t size)
{
    uint64_t done = 0;

    for (uint64_t step = 1; step && done < size; done += step)
        step = mapped_from(address + done);
    return done >= size;
}

void ringmaster_confine_linux(void)
{
    u_register_t world = read_scr_el3();

    write_sctlr_el2(SCTLR_EL2_RES1 | SCTLR_I_BIT);
    write_vbar_el2(layout.vectors);
    write_vtcr_el2(TRANSLATION_CONTROL);
    write_vttbr_el2(tables);
    write_hcr_el2(read_hcr_el2() | HCR_CONFINED);
    /* From EL3, this forgets the translations of whichever world SCR names. */
    write_scr_el3(world | SCR_NS_BIT);
    isb();
    tlbialle1();
    dsb();
    write_scr_el3(world);
    isb();
}
