/*
 * A machine for one boot of the real sealed files, over the kernel's real vault. Its flash and its
 * disk are read from a folder, and are left there as a power cut, or a clean end, would leave them.
 */
#ifndef SEALED_MACHINE_H
#define SEALED_MACHINE_H

#include <stdbool.h>

#include "../../../sdk/posix/sealed/descriptors.h"
#include "../check.h"

#define FOLDER "/var/lib/sealed"
#define STORE  FOLDER "/encrypted"

WRAPS(openat);
WRAPS(close);
WRAPS(read);
WRAPS(write);
WRAPS(pread64);
WRAPS(pwrite64);
WRAPS(lseek);
WRAPS(fsync);
WRAPS(fdatasync);
WRAPS(ftruncate);
WRAPS(fcntl);
WRAPS(newfstatat);
WRAPS(fstat);
WRAPS(faccessat);
WRAPS(fchmod);
WRAPS(mkdirat);
WRAPS(unlinkat);
WRAPS(renameat);
WRAPS(renameat2);
WRAPS(getdents64);
WRAPS(getcwd);
WRAPS(chdir);
WRAPS(readlinkat);

/* main.c. Each write to the flash or the disk is a step, and so is each sync. */
extern bool has_seed;
extern uint64_t proxy_number;
uint32_t chance_below(uint32_t limit);
/* Returns whether the power fails amid this step. The caller then does a part, and cuts it. */
bool is_last_step(void);
_Noreturn void cut_power(void);
/* Returns whether Linux fails this step. */
bool is_failing_step(void);

/* flash.c */
void flash_load(const char *file);
void flash_save(const char *file);

/* disk.c */
void disk_load(const char *folder);
void disk_save(const char *folder, bool is_cut);

/* The workloads. */
int run_database(int transactions);
void run_against_linux(const char *folder, int steps);

#endif
