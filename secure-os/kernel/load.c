#include <string.h>

#include "core/elf.h"
#include "kernel/kernel.h"
#include "kernel/pages.h"

static void load_segment(struct enclave *enclave, const struct segment *segment)
{
    const uint8_t *contents = enclave->image + segment->offset;
    enum mapping kind = segment->executable ? MAP_USER_CODE : MAP_USER_READ;

    if (segment->writable) {
        contents = memcpy(pages_take(segment->size), contents, segment->file_size);
        kind = MAP_USER_WRITE;
    }
    mmu_map(&enclave->space, segment->address, (uintptr_t)contents, segment->size, kind);
}

/* Lays out argv, envp and their strings below `top`, and points the first registers at them. */
static void pass_arguments(struct enclave *enclave, uint8_t *top)
{
    uint64_t vectors_size = (enclave->argc + enclave->envc + 2) * sizeof(uint64_t);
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
    enclave->context.sp = address;
}

const char *enclave_load(struct enclave *enclave)
{
    struct program program;
    const char *refusal = elf_read(enclave->image, (uint64_t)(enclave->image_end - enclave->image),
                                   enclave->memory, &program);

    if (refusal)
        return refusal;
    mmu_create(&enclave->space, (uint16_t)(enclave - system_config.enclaves + 1));
    for (size_t i = 0; i < program.segment_count; i++)
        load_segment(enclave, &program.segments[i]);

    uint8_t *stack = pages_take(program.stack_size);

    mmu_map(&enclave->space, RM_STACK_TOP - program.stack_size, (uintptr_t)stack,
            program.stack_size, MAP_USER_WRITE);
    pass_arguments(enclave, stack + program.stack_size);
    mmu_reserve(&enclave->space, RM_SHARED_BASE, enclave->shared.quota * RM_PAGE_SIZE);
    enclave->context.pc = program.entry;
    enclave->context.pstate =
        system_config.gic.driver->secure_is_fiq ? PSTATE_USER_FIQ : PSTATE_USER_IRQ;
    return NULL;
}
