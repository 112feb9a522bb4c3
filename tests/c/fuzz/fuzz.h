/*
 * The real kernel on a fake machine of two cores. The compiler calls back at each of the kernel's
 * basic blocks, and there work is preempted or the other core takes over. Linux and the enclaves
 * make random calls, and each time an enclave is about to run, all that it could reach is checked.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "kernel/kernel.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* main.c */
/* These are counted, to show that a campaign got somewhere. */
enum event {
    EVENT_CHILD_STARTED,
    EVENT_CHILD_REAPED,
    EVENT_DELIVERED,
    EVENT_FORGERY_REFUSED,
    EVENT_RESTARTED,
    EVENT_MEMORY_MAPPED,
    EVENT_REGION_MAPPED,
    EVENT_RINGS_REPLACED,
    EVENT_SIGNAL_HANDLED,
    EVENT_FAULT_HANDLER,
    EVENT_CHILDREN_AWAITED,
    EVENT_DEVICE_USED,
    EVENT_DEVICE_INTERRUPT,
    EVENT_WORK_PREEMPTED,
    EVENT_WORK_ABANDONED,
    EVENT_LOCK_CONTENDED,
    EVENT_FILE_LOADED,
    EVENT_FILE_REFUSED,
    EVENT_COUNT,
};

void count_event(enum event event);
/* Ends the process after the last one. */
void count_step(void);
_Noreturn void fail(const char *rule, const char *file, int line);

static inline void require(bool condition, const char *rule, const char *file, int line)
{
    if (!condition)
        fail(rule, file, line);
}

#define REQUIRE(condition, rule) require(condition, rule, __FILE__, __LINE__)

/* random.c */
void random_seed(uint64_t seed);
uint64_t random_word(void);
uint64_t below(uint64_t limit);
bool one_in(uint64_t chances);
/* A value near `sensible`, or at an edge that arithmetic gets wrong. */
uint64_t hostile(uint64_t sensible);

/* system.c */
enum {
    PARENT,
    ELDER,
    YOUNGER,
    DELIVERED,
    RESTARTER,
    DRIVER,
    ENCLAVES
};
enum {
    CONSOLE,
    SENSOR,
    PINS,
    MOTOR,
    DEVICES
};

#define CORES         2
#define MOST_PAGES    64 /* of any enclave's memory or quota */
#define SECURE_PAGES  320
#define NORMAL_BASE   0x40000000UL
#define NORMAL_PAGES  96
#define PROGRAM_SIZE  (2 * RM_PAGE_SIZE + 100)
#define FILE_CAPACITY (4 * RM_PAGE_SIZE)
#define GIC_BASE      0x08000000UL
#define TIMER_ID      29

extern uint8_t secure_ram[SECURE_PAGES * RM_PAGE_SIZE];
extern struct enclave enclaves[ENCLAVES];
extern struct device devices[DEVICES];

void system_choose(void);
/* The program that the firmware was built with. */
uint8_t *true_program(uint64_t enclave);
uint64_t planned_memory(uint64_t enclave);

/* fiber.c */
struct fiber;

struct fiber *fiber_create(void);
/* Forgets whatever it was doing. `entry` must not return. */
void fiber_reset(struct fiber *fiber, void (*entry)(void));
struct fiber *fiber_current(void);
void fiber_switch(struct fiber *to);

/* cpu.c */
struct cpu {
    const struct enclave *trainer; /* of its branch predictor */
    uint64_t bus_errors;
    uint64_t index;
    uint64_t now; /* its own, so that the other core's steps cost it nothing */
    uint64_t timer;
    bool timer_on, stray_interrupt;
    uint64_t translation_base;
    struct fp_state fp;
    bool faulted;
    bool serves_linux;
    const struct enclave *caller; /* whose system call is being served */
    struct fiber *kernel, *paused;
    struct work_thread *work;
    bool preemptible;
};

extern struct cpu *cpu;

_Noreturn void cpu_power_on(void);
bool cpu_is_interrupted(void);
/* Lets up to that much time pass. Returns false if an interrupt has come. */
bool cpu_spend(uint64_t ticks);
void cpu_tick(void);

/* board.c */
extern const struct driver fake_driver;

void board_stir(void);
/* Returns GIC_FIRST_SPECIAL_ID if no device interrupts this core. */
/* By enclave, in its last transfer. */
extern bool has_met_bus_error[ENCLAVES];
uint32_t board_interrupt(void);

/* linux.c */
extern uint8_t normal_memory[NORMAL_PAGES][RM_PAGE_SIZE];

/* enclave.c: checks it, and plays it until its next trap. */
int enclave_run(struct enclave *enclave);
bool enclave_is_mapping_region(const struct enclave *enclave);

/* calls.c: puts a random system call in its registers. */
void calls_choose(struct enclave *enclave);

/* tables.c */
struct page {
    uint64_t address, physical, entry;
    bool user, writable, executable, kernel_executable, secure;
};

struct view {
    size_t count;
    struct page pages[SECURE_PAGES + 2 * MOST_PAGES];
};

/* The valid pages at and above RM_IMAGE_BASE, or for the kernel's space, all. */
void tables_walk(const struct address_space *space, struct view *view);
const struct page *view_find(const struct view *view, uint64_t address);
/* As the MMU would: fails if its TLB could hold something else. */
void tables_use(const struct address_space *space, struct view *view);

/* isolation.c */
void isolation_note_boot(void);
void isolation_check_kernel(void);
void isolation_check_table(const uint64_t *table);
void isolation_check(const struct enclave *enclave, const struct view *view);

/* contents.c */
void contents_check_new_life(const struct enclave *enclave, const struct view *view);
void contents_check_zero(const struct view *view, uint64_t address, uint64_t size);
/* Looks for the secrets of other enclaves and other lives, and leaves its own everywhere. */
void contents_swap_secrets(const struct view *view, uint64_t life);

/* heap.c */
void heap_forget(const struct enclave *enclave);
void heap_note_call(const struct enclave *enclave, const uint64_t *call, const uint64_t *answer);
/* Returns the lowest address of the stack. */
uint64_t heap_check(const struct enclave *enclave, const struct view *view, uint64_t sp);
uint64_t heap_some_address(const struct enclave *enclave);

/* budget.c */
void budget_charge(const struct enclave *enclave, uint64_t ticks);

/* loader.c */
_Noreturn void loader_fuzz(void);

/* The kernel's boot.c declares these for entry.S alone. */
void boot_map_kernel(void);
_Noreturn void boot_core(uint64_t index);

#endif
