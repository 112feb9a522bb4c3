/* What Rust's `std` needs beside musl. hooks.rs calls the first two functions. */
#include <errno.h>
#include <ringmaster.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define END_OF_STACK 5 /* _URC_END_OF_STACK */

/* Each takes its arguments in the first registers, and ignores the others. */
typedef long any_call(long, long, long, long, long, long);

any_call rm_sys_futex, rm_sys_getrandom, rm_sys_gettid;

_Noreturn void rm_rust_panic(const void *location);
long rm_rust_syscall(long number, long a, long b, long c, long d, long e, long f);

void rm_rust_panic(const void *location)
{
    rm_abort(RM_FAILURE_PANIC, location);
}

/* `std` only tries its other calls, such as copy_file_range, and does without them. */
long rm_rust_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    any_call *call = number == SYS_futex       ? rm_sys_futex
                     : number == SYS_getrandom ? rm_sys_getrandom
                     : number == SYS_gettid    ? rm_sys_gettid
                                               : NULL;
    long result = call ? call(a, b, c, d, e, f) : -ENOSYS;

    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : result;
}

/*
 * `std` does without these too. musl's would have the build warn of calls that the program never
 * asked for, in io::copy and for each thread.
 */
static long unsupported(void)
{
    errno = ENOSYS;
    return -1;
}

long sendfile(void) __attribute__((weak, alias("unsupported")));
long splice(void) __attribute__((weak, alias("unsupported")));
int pthread_setname_np(void);

__attribute__((weak)) int pthread_setname_np(void)
{
    return ENOSYS;
}

/* A thread gets the enclave's `stack`, as a pthread does. Rust's own default is 2MiB. */
__attribute__((constructor)) static void set_default_stack(void)
{
    static char setting[] = "RUST_MIN_STACK=0000000000";
    struct rlimit limit;

    if (getenv("RUST_MIN_STACK") || getrlimit(RLIMIT_STACK, &limit) != 0)
        return;
    for (char *digit = setting + sizeof setting - 2; *digit != '='; limit.rlim_cur /= 10)
        *digit-- = (char)('0' + limit.rlim_cur % 10);
    putenv(setting);
}

/* Programs have no unwind tables, so a std::backtrace::Backtrace has no frames. */
int _Unwind_Backtrace(void);
void _Unwind_GetIP(void) __attribute__((weak, alias("no_frame")));
void _Unwind_GetCFA(void) __attribute__((weak, alias("no_frame")));
void _Unwind_FindEnclosingFunction(void) __attribute__((weak, alias("no_frame")));

__attribute__((weak)) int _Unwind_Backtrace(void)
{
    return END_OF_STACK;
}

static void no_frame(void)
{
    __builtin_trap();
}
