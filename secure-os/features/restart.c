#include "arch/aarch64/monitor.h"
#include "kernel/kernel.h"

#define KERNEL_SIZE_WORD 2

/* In a PCI function's configuration space. */
#define COMMAND        0x04
#define HEADER         0x0c
#define BRIDGE_CONTROL 0x3c
#define HEADER_KIND    (0x7fU << 16)
#define BRIDGE         (1U << 16)
#define RESETS_BUS     (1U << 22)

#define LINUX_RUNS SIZE_MAX
/* The last turn, with which a boot begins. */
#define IMAGES_TURN (SIZE_MAX - 1)

struct cache_line {
    uint64_t words[8];
};

static _Atomic size_t turn = IMAGES_TURN;
static bool has_copy;
/* How far the core whose turn it is has come. */
static struct progress {
    size_t index;
    uint64_t offset, copied;
} done;

static void *set_window(uint64_t page, enum mapping kind)
{
    mmu_switch(&kernel_space);
    mmu_map(&kernel_space, RESTART_WINDOW, page, RM_PAGE_SIZE, kind);
    mmu_flush(&kernel_space);
    return (void *)RESTART_WINDOW;
}

static void copy_page(uint64_t page, void *own, bool is_to_linux)
{
    struct cache_line *window = set_window(page, MAP_KERNEL_WINDOW);
    struct cache_line *to = is_to_linux ? window : own, *from = is_to_linux ? own : window;

    for (size_t i = 0; i < RM_PAGE_SIZE / sizeof *to; i++) {
        to[i] = from[i];
        /* Linux starts with its caches off. */
        __asm__ volatile("dc civac, %0" : : "r"(window + i) : "memory");
    }
    set_window(0, MAP_NOTHING);
}

/* Its core is this one, so the enclave sees the same bytes before and after. */
static void move_page(struct enclave *enclave, uint32_t position, bool is_to_linux)
{
    struct shared_memory *shared = &enclave->shared;
    uint64_t address = RM_SHARED_BASE + position * RM_PAGE_SIZE;

    copy_page(shared_page_address(system_config.normal_ram, shared, position),
              shared->stand_ins + position * RM_PAGE_SIZE, is_to_linux);
    shared->committed = position + is_to_linux;
    if (mmu_is(&enclave->space, address, is_to_linux ? MAP_USER_WRITE : MAP_USER_SHARED)) {
        mmu_map(&enclave->space, address, 0, RM_PAGE_SIZE, MAP_NOTHING);
        mmu_flush(&enclave->space);
        regions_place(enclave, position);
    }
}

/* Returns false once the enclave has nothing of Linux's. */
static bool take_page_back(struct enclave *enclave)
{
    struct shared_memory *shared = &enclave->shared;
    const struct region *last =
        shared->region_count ? &shared->regions[shared->region_count - 1] : NULL;

    shared->kept = last ? last->first + last->count : 0;
    if (last && !last->mapped)
        shared->region_count = shared->region_count - 1; /* it may be junk, that fills the quota */
    else if (shared->spare.count)
        shared_drop_spare(system_config.normal_ram, shared);
    else if (shared->added > shared->committed)
        shared_drop_page(system_config.normal_ram, shared);
    else if (shared->committed)
        move_page(enclave, shared->committed - 1, false);
    else
        return false;
    return true;
}

static void stop_card(uint64_t page, bool holds_reset)
{
    uintptr_t card = (uintptr_t)set_window(page, MAP_KERNEL_DEVICE_WINDOW);

    mmio_write(card + COMMAND, 0);
    /* A read's answer comes after all that the card has already written. */
    if ((mmio_read(card + HEADER) & HEADER_KIND) == BRIDGE)
        mmio_write(card + BRIDGE_CONTROL, holds_reset ? RESETS_BUS : 0);
    set_window(0, MAP_NOTHING);
}

/* Returns false at the part's end. The last image has whatever room the others leave. */
static bool serve_part(struct restart_part *part)
{
    uint8_t *own = system_config.restart.copy + done.copied;
    bool is_image = part->kind >= IMAGE;

    if (done.offset >= part->size || (is_image ? own == system_config.restart.copy_end : !has_copy))
        return false;
    if (is_image)
        copy_page(part->base + done.offset, own, has_copy);
    else
        stop_card(part->base + done.offset, part->kind == STOP_CARDS);
    if (part->kind == KERNEL_IMAGE && done.offset == 0)
        part->size = earlier(part->size, ((const uint64_t *)own)[KERNEL_SIZE_WORD]);
    done.offset += RM_PAGE_SIZE;
    done.copied += is_image ? RM_PAGE_SIZE : 0;
    return true;
}

static void start_linux(void)
{
    cpu_publish_code_and_tables();
    if (has_copy) {
        linux_life.cause = linux_life.must_restart ? RM_CAUSE_REQUEST : RM_CAUSE_WATCHDOG;
        linux_life.restarts = linux_life.restarts + 1;
        monitor_call(RM_MONITOR_RESTART_LINUX, 0, 0, 0, NULL);
    }
    has_copy = true;
    linux_life.must_restart = false;
    linux_life.due = cpu_counter() + system_config.restart.boot_timeout;
}

static void pass_turn(size_t next)
{
    done = (struct progress){0};
    turn = next == 2 * system_config.core_count ? IMAGES_TURN : next;
}

bool restart_take_step(const struct core *core)
{
    const struct system *system = &system_config;
    bool is_silent = system->restart.boot_timeout && cpu_counter() >= linux_life.due;
    size_t now = turn;

    if (core != &system->cores[now >= IMAGES_TURN ? 0 : now % system->core_count] ||
        (now == LINUX_RUNS && !linux_life.must_restart && !is_silent))
        return false;
    if (now == IMAGES_TURN && system->restart.parts[done.index].size) {
        if (!serve_part(&system->restart.parts[done.index]))
            done = (struct progress){done.index + 1, 0, done.copied};
    } else if (now == IMAGES_TURN) {
        start_linux();
        pass_turn(LINUX_RUNS);
    } else if (now == LINUX_RUNS || now < system->core_count ||
               done.index == system->enclave_count) {
        linux_life.is_up = false;
        pass_turn(now + 1);
    } else if (system->enclaves[done.index].core != core ||
               !take_page_back(&system->enclaves[done.index])) {
        done.index++;
    }
    return true;
}

bool restart_is_under_way(void)
{
    return turn != LINUX_RUNS;
}

int64_t restart_describe_loss(struct shared_memory *shared, bool of_rings)
{
    const struct region *rings = shared_find(shared, RM_TAG_RINGS);

    if (of_rings)
        return rings ? (int64_t)rings->first : -RM_ENOENT;
    return (int64_t)(shared->kept - earlier(shared->committed, shared->kept));
}

int64_t restart_replace_page(struct enclave *enclave, uint64_t page)
{
    if ((READ_SYSREG(mpidr_el1) & MPIDR_AFFINITY) != enclave->core->mpidr)
        return -RM_EAGAIN;
    int status = shared_add_page(system_config.normal_ram, &enclave->shared, page);

    if (status == 0)
        move_page(enclave, enclave->shared.committed, true);
    return status;
}
