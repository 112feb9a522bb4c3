/*
 * These stubs stand for the calls that musl can make and an enclave doesn't support. Each leaves a
 * line of text in any program that can reach it, which the compiler wrapper and `ringmaster check`
 * look for.
 */
#include "../layer/core/common.h"

#define UNSUPPORTED(function, description)                                                         \
    long function(void);                                                                           \
    long function(void)                                                                            \
    {                                                                                              \
        static const char text[] = "ringmaster lacks: " description;                               \
                                                                                                   \
        __asm__ volatile("" : : "r"(text));                                                        \
        return -ENOSYS;                                                                            \
    }

#define RM_EACH(name) UNSUPPORTED(rm_sys_##name, #name)
#include "unsupported_calls.h"
#undef RM_EACH

UNSUPPORTED(__clone, "clone (fork, posix_spawn, system or popen)")
long rm_sys_clone(void) __attribute__((alias("__clone")));
UNSUPPORTED(set_identity, "setuid or its like")

int __setxid(void);

int __setxid(void)
{
    errno = (int)-set_identity();
    return -1;
}
