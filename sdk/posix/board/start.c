/* This is the program's entry point, which starts musl. It also replaces lib/start.c. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "../../lib/kernel.h"
#include "../layer/core/enclave_limits.h"
#include "../layer/syscalls/process.h"

typedef int main_function(int argc, char **argv, char **envp);

main_function main;
int __libc_start_main(main_function *program, int argc, char **argv, void *, void *, void *);
_Noreturn void rm_start(int argc, char **argv, uint64_t restart_count);

/* These are musl's, for a thread that asks for no other size. */
extern unsigned __default_stacksize, __default_guardsize;

static uint64_t restarts;

/* The Makefile sends here the calls that musl would make only for a set-user-ID program. */
long open_at_start(void);
long poll_at_start(void) __attribute__((alias("open_at_start")));

long open_at_start(void)
{
    return -ENOSYS;
}

/* Mbed TLS asks for these. ID_AA64ISAR0_EL1 has 2 in its second field for AES with PMULL. */
static uint64_t capabilities(void)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};

    rm_syscall(RM_SYS_PLATFORM, x);
    return HWCAP_FP | HWCAP_ASIMD | ((x[2] >> 4 & 0xf) >= 2 ? HWCAP_AES | HWCAP_PMULL : 0);
}

void rm_start(int argc, char **argv, uint64_t restart_count)
{
    const Elf64_Ehdr *header = (const void *)RM_IMAGE_BASE;
    uint8_t seed[16];
    /* Without a seed, musl makes its stack guard and malloc's secret from addresses. */
    bool has_seed = rm_random(seed, sizeof seed) == 0;
    const Elf64_auxv_t auxv[] = {
        {AT_PHDR, {RM_IMAGE_BASE + header->e_phoff}},
        {AT_PHNUM, {header->e_phnum}},
        {AT_PHENT, {header->e_phentsize}},
        {AT_HWCAP, {capabilities()}},
        {AT_PAGESZ, {RM_PAGE_SIZE}},
        {has_seed ? AT_RANDOM : AT_IGNORE, {(uintptr_t)seed}},
        {AT_NULL, {0}},
    };
    size_t count = (size_t)argc + 1;

    while (argv[count++]) {
    }
    /* musl expects the auxiliary vector after the environment, as Linux leaves it. */
    char *vectors[count + 2 * (sizeof auxv / sizeof *auxv)];

    memcpy(vectors, argv, count * sizeof *argv);
    memcpy(vectors + count, auxv, sizeof auxv);
    restarts = restart_count;
    __default_stacksize = (unsigned)limits()->stack;
    __default_guardsize = RM_PAGE_SIZE;
    __libc_start_main(main, argc, vectors, NULL, NULL, NULL);
    __builtin_trap();
}

static void (*const first)(void) __attribute__((used, section(".preinit_array"))) = process_start;

uint64_t rm_restarts(void)
{
    return restarts;
}

const char *rm_getenv(const char *name)
{
    return getenv(name);
}

void rm_exit(int status)
{
    exit(status);
}
