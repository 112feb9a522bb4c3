/*
 * The system calls that `runtime: posix` has, as musl makes them: a failure is a negated errno.
 * The build reads this list, and treats every other call as unsupported.
 *
 * Each folder beside this file uses only those listed before it, and no files form a cycle:
 *
 *   core/      holds the files, the requests, their queues and the signals. It never waits.
 *   call/      tracks the system call in progress, and waits on its behalf.
 *   io/        has the blocking operations that several system calls share.
 *   syscalls/  defines the functions below.
 */
#ifndef POSIX_CALLS_H
#define POSIX_CALLS_H

#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>

/* Descriptors */
long rm_sys_openat(int dirfd, const char *path, int flags, unsigned mode);
long rm_sys_pipe2(int ends[2], int flags);
long rm_sys_close(int fd);
long rm_sys_dup(int fd);
long rm_sys_dup3(int fd, int copy, int flags);
long rm_sys_fcntl(int fd, int command, long argument);
long rm_sys_ioctl(int fd, unsigned command, void *argument);
/* This is ioctl's TIOCGWINSZ alone, which is all that stdio and isatty ask. */
long rm_window_size(int fd, void *size);
long rm_sys_flock(int fd, int operation);
long rm_sys_ppoll(struct pollfd *watched, size_t count, const struct timespec *limit,
                  const uint64_t *mask);
long rm_sys_pselect6(int count, fd_set *in, fd_set *out, fd_set *except,
                     const struct timespec *limit, const uint64_t *const *mask);

/* Events */
long rm_sys_epoll_create1(int flags);
long rm_sys_epoll_ctl(int epoll_fd, int operation, int fd, const struct epoll_event *event);
long rm_sys_epoll_pwait(int fd, struct epoll_event *events, int capacity, int milliseconds,
                        const uint64_t *mask);
long rm_sys_eventfd2(unsigned initial, int flags);
long rm_sys_timerfd_create(int clock, int flags);
long rm_sys_timerfd_settime(int fd, int flags, const struct itimerspec *setting,
                            struct itimerspec *before);
long rm_sys_timerfd_gettime(int fd, struct itimerspec *setting);

/* Contents */
long rm_sys_read(int fd, void *buffer, size_t size);
long rm_sys_readv(int fd, const struct iovec *parts, int count);
long rm_sys_pread64(int fd, void *buffer, size_t size, off_t offset);
long rm_sys_preadv(int fd, const struct iovec *parts, int count, off_t offset);
long rm_sys_write(int fd, const void *buffer, size_t size);
long rm_sys_writev(int fd, const struct iovec *parts, int count);
long rm_sys_pwrite64(int fd, const void *buffer, size_t size, off_t offset);
long rm_sys_pwritev(int fd, const struct iovec *parts, int count, off_t offset);
long rm_sys_lseek(int fd, off_t offset, int whence);
long rm_sys_fsync(int fd);
long rm_sys_fdatasync(int fd);
long rm_sys_syncfs(int fd);
long rm_sys_ftruncate(int fd, off_t length);
long rm_sys_truncate(const char *path, off_t length);
long rm_sys_fallocate(int fd, int mode, off_t offset, off_t length);
long rm_sys_fadvise64(int fd);

/* Names and attributes */
long rm_sys_mkdirat(int dirfd, const char *path, unsigned mode);
long rm_sys_mknodat(int dirfd, const char *path, unsigned mode);
long rm_sys_unlinkat(int dirfd, const char *path, int flags);
long rm_sys_renameat(int dirfd, const char *path, int new_dirfd, const char *new_path);
long rm_sys_renameat2(int dirfd, const char *path, int new_dirfd, const char *new_path, int flags);
long rm_sys_linkat(int dirfd, const char *path, int new_dirfd, const char *new_path, int flags);
long rm_sys_symlinkat(const char *target, int dirfd, const char *path);
long rm_sys_readlinkat(int dirfd, const char *path, char *target, size_t size);
long rm_sys_getdents64(int fd, void *entries, size_t size);
long rm_sys_getcwd(char *path, size_t size);
long rm_sys_chdir(const char *path);
long rm_sys_fchdir(int fd);
long rm_sys_statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *status);
long rm_sys_newfstatat(int dirfd, const char *path, struct stat *status, int flags);
long rm_sys_fstat(int fd, struct stat *status);
long rm_sys_statfs(const char *path, struct statfs *status);
long rm_sys_fstatfs(int fd, struct statfs *status);
long rm_sys_faccessat2(int dirfd, const char *path, int mode, int flags);
long rm_sys_faccessat(int dirfd, const char *path, int mode);
long rm_sys_fchmod(int fd, unsigned mode);
long rm_sys_fchmodat(int dirfd, const char *path, unsigned mode);
long rm_sys_fchmodat2(int dirfd, const char *path, unsigned mode, int flags);
long rm_sys_fchown(int fd, unsigned user, unsigned group);
long rm_sys_fchownat(int dirfd, const char *path, unsigned user, unsigned group, int flags);
long rm_sys_utimensat(int dirfd, const char *path, const struct timespec *times, int flags);

/* Sockets */
long rm_sys_socket(int family, int type, int protocol);
long rm_sys_socketpair(int family, int type, int protocol, int ends[2]);
long rm_sys_bind(int fd, const void *address, socklen_t size);
long rm_sys_listen(int fd, int backlog);
long rm_sys_connect(int fd, const void *address, socklen_t size);
long rm_sys_accept(int fd, void *address, socklen_t *size);
long rm_sys_accept4(int fd, void *address, socklen_t *size, int flags);
long rm_sys_shutdown(int fd, int how);
long rm_sys_getsockname(int fd, void *address, socklen_t *size);
long rm_sys_getpeername(int fd, void *address, socklen_t *size);
long rm_sys_getsockopt(int fd, int level, int name, void *value, socklen_t *size);
long rm_sys_setsockopt(int fd, int level, int name, const void *value, socklen_t size);
long rm_sys_sendto(int fd, const void *buffer, size_t size, int flags, const void *address,
                   socklen_t address_size);
long rm_sys_sendmsg(int fd, const struct msghdr *message, int flags);
long rm_sys_recvfrom(int fd, void *buffer, size_t size, int flags, void *address,
                     socklen_t *address_size);
long rm_sys_recvmsg(int fd, struct msghdr *message, int flags);

/* The proxy's process */
long rm_sys_getpid(void);
long rm_sys_getppid(void);
long rm_sys_getuid(void);
long rm_sys_geteuid(void);
long rm_sys_getgid(void);
long rm_sys_getegid(void);
long rm_sys_getgroups(int count, gid_t *groups);
long rm_sys_umask(unsigned mask);
long rm_sys_uname(struct utsname *names);

/* None of the rest needs Linux. */

/* Time */
long rm_sys_clock_gettime(int clock, struct timespec *time);
long rm_sys_clock_settime(int clock, const struct timespec *time);
long rm_sys_clock_getres(int clock, struct timespec *step);
long rm_sys_getrusage(int who, struct rusage *usage);
long rm_sys_times(struct tms *times);
long rm_sys_gettimeofday(struct timeval *time);
long rm_sys_nanosleep(const struct timespec *time, struct timespec *left);
long rm_sys_clock_nanosleep(int clock, int flags, const struct timespec *time,
                            struct timespec *left);
long rm_sys_setitimer(int timer, const struct itimerval *setting, struct itimerval *before);
long rm_sys_getitimer(int timer, struct itimerval *setting);
long rm_sys_sched_yield(void);
long rm_sys_futex(const volatile int *word, int operation, int value, const struct timespec *limit);

/* Signals */
struct signal_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

long rm_sys_rt_sigaction(int signal, const struct signal_action *action,
                         struct signal_action *before);
long rm_sys_rt_sigprocmask(int how, const uint64_t *set, uint64_t *before);
long rm_sys_rt_sigpending(uint64_t *set);
long rm_sys_rt_sigsuspend(const uint64_t *mask);
long rm_sys_tkill(int id, int signal);
long rm_sys_kill(int process, int signal);

/* Memory */
long rm_sys_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
long rm_sys_msync(void *address, size_t size, int flags);
long rm_sys_munmap(void *address, size_t size);
long rm_sys_mprotect(void *address, size_t size, int protection);
long rm_sys_mremap(void *address, size_t size, size_t new_size, int flags);
long rm_sys_madvise(void *address, size_t size, int advice);
long rm_sys_brk(void);
long rm_sys_mlock(const void *address, size_t size);
long rm_sys_munlock(const void *address, size_t size);
long rm_sys_mlockall(int flags);
long rm_sys_munlockall(void);

/* The program itself */
long rm_sys_exit(int status);
long rm_sys_exit_group(int status);
long rm_sys_gettid(void);
long rm_sys_set_tid_address(volatile int *word);
long rm_sys_set_robust_list(void);
long rm_sys_getrandom(void *buffer, size_t size);
long rm_sys_prlimit64(int process, int resource, const struct rlimit *limit, struct rlimit *before);
long rm_sys_getrlimit(int resource, struct rlimit *limit);
long rm_sys_sysinfo(struct sysinfo *info);
long rm_sys_sched_getaffinity(int id, size_t size, uint8_t *cores);

#endif
