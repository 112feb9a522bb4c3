/* From an ELF file to an address space. */
#include "kernel/kernel.h"
#include "portable/elf.h"

static uint64_t file_size(const struct enclave *enclave)
{
    return (uint64_t)(enclave->image_end - enclave->image);
}

uint64_t enclave_ram_size(const struct enclave *enclave)
{
    return enclave->memory - RM_WHOLE_PAGES(file_size(enclave));
}

/* Returns where the next writable segment goes. */
static uint8_t *load_segment(struct enclave *enclave, const struct segment *segment, uint8_t *next)
{
    const uint8_t *contents = enclave->image + segment->offset;
    enum mapping kind = segment->executable ? MAP_USER_CODE : MAP_USER_READ;

    if (segment->writable) {
        contents = segment->file_size ? memcpy(next, contents, segment->file_size) : next;
        kind = MAP_USER_WRITE;
        next += segment->size;
    }
    mmu_map(&enclave->space, segment->address, (uintptr_t)contents, segment->size, kind);
    return next;
}

/* Lays out argv, envp and their strings below `top`, and points the first registers at them. */
static void pass_arguments(struct enclave *enclave, uint8_t *top)
{
    uint64_t vectors_size = (enclave->argc + enclave->envc + 2) * sizeof(uint64_t);
    _Static_assert(RM_MAX_ARGUMENT_BYTES <= RM_PAGE_SIZE, "only one page of stack is mapped");
    uint64_t size = (vectors_size + enclave->strings_size + 15) & ~15UL;
    uint64_t *vectors = (uint64_t *)(top - size);
    uint64_t address = RM_STACK_TOP - size;
    uint64_t offset = 0;

    memcpy(top - size + vectors_size, enclave->strings, enclave->strings_size);
    for (uint32_t i = 0; i < enclave->argc + enclave->envc; i++) {
        /* Step over the NULL that ends argv. */
        vectors[i < enclave->argc ? i : i + 1] = address + vectors_size + offset;
        offset += strlen(enclave->strings + offset) + 1;
    }
    enclave->context.x[0] = enclave->argc;
    enclave->context.x[1] = address;
    enclave->context.x[2] = enclave->stop.count;
    enclave->context.sp = address;
}

static void clear(struct enclave *enclave)
{
    /* A child's pages have been its parent's meanwhile. */
    uint64_t kept_end = enclave->kept_offset + (enclave->parent ? 0 : enclave->kept_size);

    mmu_map(&enclave->space, RM_IMAGE_BASE, 0, enclave->memory, MAP_NOTHING);
    mmu_map(&enclave->space, RM_STACK_TOP - enclave->memory, 0, enclave->memory, MAP_NOTHING);
    mmu_flush(&enclave->space);
    memset(enclave->ram, 0, enclave->kept_offset);
    memset(enclave->ram + kept_end, 0, enclave_ram_size(enclave) - kept_end);
    enclave->context = (struct user_context){.sp = RM_STACK_TOP, .pstate = preemptible_pstate()};
    enclave->fp = (struct fp_state){0};
    enclave->run_time = 0;
    enclave->signals = (struct signals){.alarm = SCHED_NEVER};
}

const char *enclave_load(struct enclave *enclave)
{
    struct program program;
    const char *refusal = elf_read(enclave->image, file_size(enclave), enclave->memory, &program);
    uint8_t *next = enclave->ram;
    uint64_t end = RM_IMAGE_BASE;

    if (refusal)
        return refusal;
    clear(enclave);
    for (size_t i = 0; i < program.segment_count; i++) {
        const struct segment *segment = &program.segments[i];

        next = load_segment(enclave, segment, next);
        end = segment->address + segment->size > end ? segment->address + segment->size : end;
    }
    memory_init(enclave, next, program.stack_size, end);
    pass_arguments(enclave, next + program.stack_size);
    enclave->context.pc = program.entry;
    return NULL;
}

const char *enclave_create(struct enclave *enclave)
{
    struct program program;

    for (const struct enclave *child = enclave->first_child; child; child = child->next_sibling)
        enclave->memory -= RM_WHOLE_PAGES(file_size(child));
    mmu_create(&enclave->space, (uint16_t)(enclave_index(enclave) + 1));
    mmu_reserve(&enclave->space, RM_IMAGE_BASE, enclave->memory);
    mmu_reserve(&enclave->space, RM_STACK_TOP - enclave->memory, enclave->memory);
    mmu_reserve(&enclave->space, RM_SHARED_BASE, enclave->shared.quota * RM_PAGE_SIZE);
    for (size_t i = 0; WITH_WINDOWS && i < enclave->window_count; i++)
        mmu_add_window(&enclave->space, &enclave->windows[i]);
    if (enclave->parent)
        return elf_read(enclave->image, file_size(enclave), enclave->memory, &program);
    if (enclave->digest) {
        enclave->image = pages_take(RM_WHOLE_PAGES(enclave->digest->size));
        enclave->image_end = enclave->image + enclave->digest->size;
    }
    /* Right behind a delivered file, so that an update of another size can move the border. */
    enclave->ram = pages_take(enclave_ram_size(enclave));
    return enclave->digest ? NULL : enclave_load(enclave);
}
