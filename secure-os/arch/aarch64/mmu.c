#include "arch/aarch64/mmu.h"

#include <string.h>

#include <ringmaster/abi/memory.h>

#include "arch/aarch64/cpu.h"
#include "kernel/console.h"

#define ENTRIES     512
#define LEAF_SPAN   (ENTRIES * RM_PAGE_SIZE)
#define OUTPUT_MASK 0x0000fffffffff000UL

#define VALID             3UL
#define DEVICE            (1UL << 2)
#define UNCACHED          (2UL << 2)
#define NON_SECURE        (1UL << 5)
#define USER              (1UL << 6)
#define READ_ONLY         (1UL << 7)
#define INNER_SHAREABLE   (3UL << 8)
#define ACCESSED          (1UL << 10)
#define NOT_GLOBAL        (1UL << 11)
#define NO_KERNEL_EXECUTE (1UL << 53)
#define NO_USER_EXECUTE   (1UL << 54)
#define FOR_SOFTWARE(n)   ((uint64_t)(n) << 55)

#define KERNEL_PAGE (VALID | ACCESSED | INNER_SHAREABLE | NO_USER_EXECUTE)
#define USER_PAGE   (VALID | ACCESSED | INNER_SHAREABLE | NO_KERNEL_EXECUTE | USER | NOT_GLOBAL)

static const uint64_t attributes[] = {
    [MAP_NOTHING] = 0,
    [MAP_NO_ACCESS] = FOR_SOFTWARE(1),
    [MAP_DONATED] = FOR_SOFTWARE(2),
    [MAP_LENT] = FOR_SOFTWARE(3),
    [MAP_KERNEL_CODE] = KERNEL_PAGE | READ_ONLY,
    [MAP_KERNEL_READ] = KERNEL_PAGE | READ_ONLY | NO_KERNEL_EXECUTE,
    [MAP_KERNEL_WRITE] = KERNEL_PAGE | NO_KERNEL_EXECUTE,
    [MAP_KERNEL_DEVICE] = KERNEL_PAGE | NO_KERNEL_EXECUTE | DEVICE,
    [MAP_KERNEL_WINDOW] = KERNEL_PAGE | NO_KERNEL_EXECUTE | NON_SECURE | NOT_GLOBAL,
    [MAP_KERNEL_DEVICE_WINDOW] = KERNEL_PAGE | NO_KERNEL_EXECUTE | DEVICE | NON_SECURE | NOT_GLOBAL,
    [MAP_USER_CODE] = USER_PAGE | READ_ONLY,
    [MAP_USER_READ] = USER_PAGE | READ_ONLY | NO_USER_EXECUTE,
    [MAP_USER_WRITE] = USER_PAGE | NO_USER_EXECUTE,
    [MAP_USER_SHARED] = USER_PAGE | NO_USER_EXECUTE | NON_SECURE,
    [MAP_USER_DEVICE] = USER_PAGE | NO_USER_EXECUTE | DEVICE,
    [MAP_USER_DMA_READ] = USER_PAGE | READ_ONLY | NO_USER_EXECUTE | UNCACHED,
    [MAP_USER_DMA_WRITE] = USER_PAGE | NO_USER_EXECUTE | UNCACHED,
};

struct address_space kernel_space;

/* The secure RAM above the kernel. The composer has proved that it is enough. */
extern uint8_t page_pool[], page_pool_end[];

/* Not a pointer, which would be in the image, and would change before that is measured. */
static uint64_t taken;

void *pages_take(uint64_t size)
{
    uint8_t *start = page_pool + taken;

    if (size > (uintptr_t)page_pool_end - (uintptr_t)start)
        panic("the enclaves need more memory than the plan gives them");
    taken += size;
    return memset(start, 0, size);
}

void pages_seal(void)
{
    taken = (uintptr_t)page_pool_end - (uintptr_t)page_pool;
}

static uint64_t *table_at(uint64_t entry)
{
    return (uint64_t *)(entry & OUTPUT_MASK);
}

static uint64_t *require_table(uint64_t *entry)
{
    if (!*entry)
        *entry = (uintptr_t)pages_take(RM_PAGE_SIZE) | VALID;
    return table_at(*entry);
}

static uint64_t *leaf_entry(const struct address_space *space, uint64_t address)
{
    uint64_t *middle = table_at(space->root[(address >> 30) % ENTRIES]);

    return &table_at(middle[(address >> 21) % ENTRIES])[(address >> 12) % ENTRIES];
}

void mmu_create(struct address_space *space, uint16_t id)
{
    space->root = pages_take(RM_PAGE_SIZE);
    space->id = id;
    if (space != &kernel_space)
        memcpy(space->root, kernel_space.root, (RM_IMAGE_BASE >> 30) * sizeof *space->root);
}

void mmu_reserve(struct address_space *space, uint64_t address, uint64_t size)
{
    for (uint64_t at = address - address % LEAF_SPAN; at < address + size; at += LEAF_SPAN)
        require_table(&require_table(&space->root[(at >> 30) % ENTRIES])[(at >> 21) % ENTRIES]);
}

void mmu_map(struct address_space *space, uint64_t address, uint64_t physical, uint64_t size,
             enum mapping kind)
{
    for (uint64_t offset = 0; offset < size; offset += RM_PAGE_SIZE)
        *leaf_entry(space, address + offset) = (physical + offset) | attributes[kind];
    BARRIER("dsb ishst");
}

void mmu_add_window(struct address_space *space, const struct window *window)
{
    mmu_reserve(space, window->address, window->size);
    mmu_map(space, window->address, window->physical, window->size, window->kind);
}

bool mmu_is(const struct address_space *space, uint64_t address, enum mapping kind)
{
    return (*leaf_entry(space, address) & ~OUTPUT_MASK) == attributes[kind];
}

uint64_t mmu_target(const struct address_space *space, uint64_t address)
{
    return *leaf_entry(space, address) & OUTPUT_MASK;
}

void mmu_flush(const struct address_space *space)
{
    cpu_forget_translations(space->id);
}

void mmu_switch(const struct address_space *space)
{
    /* The eret that follows synchronises this. */
    WRITE_SYSREG(ttbr0_el1, (uintptr_t)space->root | (uint64_t)space->id << 48);
}
