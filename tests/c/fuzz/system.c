/* What the composer and the linker script would give the kernel. Each boot varies it. */
#include <elf.h>
#include <string.h>

#include <mbedtls/sha256.h>

#include "fuzz.h"

#define TEXT(macro)    QUOTE(macro)
#define QUOTE(literal) #literal
#define SYMBOL(name, page)                                                                         \
    __asm__(".globl " #name "; .set " #name ", secure_ram + 4096 * " TEXT(page))

#define FIRST_FILE_PAGE 1
#define FIRST_DATA_PAGE 25

_Static_assert(ENCLAVES *FILE_CAPACITY == (FIRST_DATA_PAGE - FIRST_FILE_PAGE) * RM_PAGE_SIZE, "");

_Alignas(RM_PAGE_SIZE) uint8_t secure_ram[SECURE_PAGES * RM_PAGE_SIZE];

SYMBOL(kernel_text, 0);
SYMBOL(kernel_rodata, FIRST_FILE_PAGE);
SYMBOL(kernel_data, FIRST_DATA_PAGE);
SYMBOL(page_pool, FIRST_DATA_PAGE);
SYMBOL(page_pool_end, SECURE_PAGES);
SYMBOL(secure_ram_end, SECURE_PAGES);

static const char strings[] = "program\0argument\0NAME=value";
static struct digest digest;
static uint64_t memory_plan[ENCLAVES];
static struct task tasks[CORES][ENCLAVES + 1];
static struct core cores[CORES];
static uint8_t taken_pages[NORMAL_PAGES / 8];
static struct normal_ram normal_ram = {
    {{NORMAL_BASE, NORMAL_PAGES}, {NORMAL_BASE + NORMAL_PAGES * RM_PAGE_SIZE, NORMAL_PAGES}},
    2,
    taken_pages,
};

struct enclave enclaves[ENCLAVES] = {
    [PARENT] = {.name = "parent", .first_child = &enclaves[ELDER]},
    [ELDER] = {.name = "elder", .parent = &enclaves[PARENT], .next_sibling = &enclaves[YOUNGER]},
    [YOUNGER] = {.name = "younger-with-a-name-of-the-greatest-length-there",
                 .parent = &enclaves[PARENT]},
    [DELIVERED] = {.name = "delivered", .digest = &digest},
    [RESTARTER] = {.name = "restarter"},
    [DRIVER] = {.name = "driver"},
};

struct device devices[DEVICES] = {
    [CONSOLE] = {.name = "console"},
    [SENSOR] = {.name = "sensor", .wakes_owner = true},
    [PINS] = {.name = "pins"},
    [MOTOR] = {.name = "motor"},
};

const struct system system_config = {
    .name = "fuzz",
    .timer_hz = FAKE_COUNTER_HZ,
    .seed_is_fresh = true,
    .timer_interrupt = TIMER_ID,
    .doorbell_interrupt = 63,
    .gic = {&gicv3_driver, GIC_BASE, GIC_BASE + 0xa0000, 0x41000, 0x40000},
    .windows = &(const struct window){GIC_BASE, GIC_BASE, RM_PAGE_SIZE, MAP_KERNEL_DEVICE},
    .window_count = 1,
    .console = &devices[CONSOLE],
    .normal_ram = &normal_ram,
    .cores = cores,
    .core_count = CORES,
    .enclaves = enclaves,
    .enclave_count = ENCLAVES,
    .devices = devices,
    .device_count = DEVICES,
};

uint8_t *true_program(uint64_t enclave)
{
    return secure_ram + FIRST_FILE_PAGE * RM_PAGE_SIZE + enclave * FILE_CAPACITY;
}

uint64_t planned_memory(uint64_t enclave)
{
    return memory_plan[enclave];
}

static void write_program(uint8_t *file)
{
    const uint64_t page = RM_PAGE_SIZE;
    const Elf64_Phdr segments[] = {
        {PT_LOAD, PF_R | PF_X, 0, RM_IMAGE_BASE, 0, 900, 900, page},
        {PT_LOAD, PF_R, page, RM_IMAGE_BASE + page, 0, 300, 300, page},
        {PT_LOAD, PF_R | PF_W, 2 * page, RM_IMAGE_BASE + 2 * page, 0, 100, 5000, page},
    };
    const Elf64_Ehdr header = {
        .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
        .e_type = ET_EXEC,
        .e_machine = EM_AARCH64,
        .e_entry = RM_IMAGE_BASE + 800,
        .e_phoff = sizeof header,
        .e_phentsize = sizeof *segments,
        .e_phnum = COUNT(segments),
    };

    for (size_t i = 0; i < PROGRAM_SIZE; i++)
        file[i] = (uint8_t)random_word();
    memcpy(file, &header, sizeof header);
    memcpy(file + sizeof header, segments, sizeof segments);
}

#define RANKS 8

static struct task *add_task(struct core *core)
{
    struct task *task = &core->queue.tasks[core->queue.count++];

    task->period = 2000 + below(4000);
    task->deadline = task->period - below(500);
    task->budget = 600 + below(one_in(8) ? 1400 : 600);
    task->phase = one_in(8) ? 1 + below(task->period) : 0;
    task->woken = true;
    return task;
}

static void make_child(struct task *task, struct task *parent)
{
    task->parent = parent;
    task->period = parent->period;
    task->deadline = parent->deadline;
    task->phase = 0;
    task->budget = parent->budget / 6 + below(parent->budget / 6);
    task->price = task->budget + 20;
    task->state = TASK_STOPPED;
}

static void add_enclave(uint64_t index, uint64_t pages, uint32_t quota)
{
    static uint32_t shared_pages[ENCLAVES][MOST_PAGES];
    struct enclave *enclave = &enclaves[index];

    write_program(true_program(index));
    if (!enclave->digest) {
        enclave->image = true_program(index);
        enclave->image_end = enclave->image + PROGRAM_SIZE;
    }
    enclave->memory = memory_plan[index] = pages * RM_PAGE_SIZE;
    enclave->strings = strings;
    enclave->strings_size = sizeof strings;
    enclave->argc = 2;
    enclave->envc = 1;
    enclave->restarts = index == RESTARTER || (!enclave->parent && !one_in(3));
    enclave->shared.quota = quota;
    enclave->shared.pages = quota ? shared_pages[index] : NULL;
    enclave->core = enclave->parent ? enclave->parent->core : &cores[below(CORES)];
    enclave->task = add_task(enclave->core);
    enclave->task->enclave = enclave;
    enclave->task->woken = !enclave->digest;
    if (enclave->parent)
        make_child(enclave->task, enclave->parent->task);
}

static void give_device(struct device *device, struct enclave *owner)
{
    device->owner = owner;
    device->next = owner->first_device;
    owner->first_device = device;
    if (device->wakes_owner)
        owner->task->listen = interrupts_listen;
}

/* At random or by deadline, but children follow their parent. */
static void rank_tasks(const struct run_queue *queue)
{
    uint64_t keys[RANKS];

    for (size_t i = 0; i < queue->count; i++) {
        uint64_t order = queue->deadlines ? queue->tasks[i].deadline : below(100);

        keys[i] = i && queue->tasks[i].parent ? keys[i - 1] + 1 : (order * RANKS + i) * RANKS;
        for (size_t other = 0; other < i; other++)
            queue->tasks[keys[other] > keys[i] ? other : i].rank++;
    }
}

void system_choose(void)
{
    static struct task *ranked[CORES][RANKS];
    static uint64_t due[CORES][2 * RANKS], deadlines[CORES][2 * RANKS];
    enum sched_policy policy = one_in(2) ? SCHED_FIXED_PRIORITY : SCHED_EARLIEST_DEADLINE;

    for (uint64_t i = 0; i < CORES; i++)
        cores[i] = (struct core){.mpidr = i,
                                 .queue = {policy, tasks[i], 0, RANKS, ranked[i], due[i],
                                           policy == SCHED_FIXED_PRIORITY ? NULL : deadlines[i]}};
    add_enclave(PARENT, 36 + below(MOST_PAGES - 35), 6);
    add_enclave(ELDER, 7 + below(8), 4);
    add_enclave(YOUNGER, 7 + below(4), 0);
    add_enclave(DELIVERED, 7 + below(12), 8);
    add_enclave(RESTARTER, 7 + below(30), 48);
    add_enclave(DRIVER, 7 + below(4), one_in(2) ? 3 : 0);
    if (one_in(2))
        add_task(&cores[below(CORES)]); /* Linux's reserve */
    for (uint64_t i = 0; i < CORES; i++)
        rank_tasks(&cores[i].queue);

    for (uint32_t i = 0; i < DEVICES; i++) {
        devices[i].driver = &fake_driver;
        devices[i].base = 0x09000000 + i * RM_PAGE_SIZE;
        devices[i].interrupt = 32 + i;
    }
    give_device(&devices[SENSOR], &enclaves[one_in(4) ? PARENT : DRIVER]);
    give_device(&devices[PINS], &enclaves[DRIVER]);
    give_device(&devices[MOTOR], &enclaves[ELDER]);
    if (one_in(2))
        give_device(&devices[CONSOLE], &enclaves[DRIVER]);

    digest.size = PROGRAM_SIZE;
    mbedtls_sha256(true_program(DELIVERED), PROGRAM_SIZE, digest.sha256, false);
}
