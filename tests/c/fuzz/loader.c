/* Loads mutants of a good ELF file, one over the other, into the same enclave. */
#include <elf.h>
#include <string.h>

#include "fuzz.h"
#include "portable/elf.h"
#include "sanitizer.h"

#define HEADERS 6

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[HEADERS];
};

static uint64_t mutant_of(uint64_t value)
{
    return one_in(2) ? hostile(value) : value + (below(9) - 4) * RM_PAGE_SIZE;
}

static void mutate(struct headers *headers)
{
    Elf64_Phdr *segment = &headers->segments[below(headers->file.e_phnum % HEADERS + 1)];
    uint64_t *words[] = {&headers->file.e_entry, &headers->file.e_phoff, &segment->p_offset,
                         &segment->p_vaddr,      &segment->p_filesz,     &segment->p_memsz};
    uint64_t *word = words[below(COUNT(words))];
    size_t count = headers->file.e_phnum;

    switch (below(7)) {
    case 0:
        ((uint8_t *)headers)[below(sizeof *headers)] = (uint8_t)random_word();
        break;
    case 1:
        segment->p_flags = (uint32_t)below(8);
        break;
    case 2:
        segment->p_filesz = segment->p_memsz = below(FILE_CAPACITY);
        break;
    case 3:
        if (count >= HEADERS)
            break;
        headers->segments[count] = *segment;
        headers->segments[count].p_vaddr = RM_IMAGE_BASE + (count + below(8)) * RM_PAGE_SIZE;
        headers->file.e_phnum++;
        break;
    default:
        *word = mutant_of(*word);
    }
}

static void load(struct enclave *enclave, uint64_t size, uint64_t life)
{
    static struct view view;
    struct program program;
    uint8_t *padding = (uint8_t *)enclave->image + size;
    uint8_t *excess = enclave->ram + enclave->memory - RM_WHOLE_PAGES(size);

    enclave->image_end = padding;
    __asan_poison_memory_region(padding, FILE_CAPACITY - size);
    __asan_poison_memory_region(excess, RM_WHOLE_PAGES(size));
    const char *refusal = elf_read(enclave->image, size, enclave->memory, &program);

    REQUIRE(enclave_load(enclave) == refusal, "the loader refuses what the reader does");
    __asan_unpoison_memory_region(padding, FILE_CAPACITY - size);
    __asan_unpoison_memory_region(excess, RM_WHOLE_PAGES(size));
    count_event(refusal ? EVENT_FILE_REFUSED : EVENT_FILE_LOADED);
    if (refusal)
        return;
    tables_use(&enclave->space, &view);
    isolation_check(enclave, &view);
    heap_forget(enclave);
    contents_check_new_life(enclave, &view);
    contents_swap_secrets(&view, life);
}

void loader_fuzz(void)
{
    struct enclave *enclave = &enclaves[RESTARTER];
    struct headers *headers = (struct headers *)true_program(RESTARTER);
    const struct headers good = *headers;

    boot_map_kernel();
    REQUIRE(!enclave_create(enclave), "a good file loads");
    /* Room for what a smaller file leaves of the memory. */
    pages_take(FILE_CAPACITY);
    pages_seal();
    enclave->image_end = enclave->image;
    isolation_note_boot();
    for (uint64_t life = 1;; life++) {
        count_step();
        *headers = good;
        for (uint64_t i = below(4); i < 4; i++)
            mutate(headers);
        load(enclave, one_in(4) ? below(one_in(4) ? 300 : FILE_CAPACITY + 1) : PROGRAM_SIZE, life);
    }
}
