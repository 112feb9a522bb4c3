/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGMASTER_MODULE_H
#define RINGMASTER_MODULE_H

#include <linux/arm-smccc.h>
#include <linux/sched.h>
#include <linux/stat.h>
#include <linux/types.h>

#include <ringmaster/abi/device.h>
#include <ringmaster/abi/limits.h>
#include <ringmaster/abi/smc.h>
#include <ringmaster/abi/status.h>

static inline long rm_smc(unsigned long function, u64 a, u64 b, u64 c, u64 d)
{
    struct arm_smccc_res result;

    arm_smccc_smc(function, a, b, c, d, 0, 0, 0, &result);
    return (long)result.a0;
}

/* The secure OS returns EBUSY instead of making a call wait for another core. */
static inline long rm_smc_retry(unsigned long function, u64 a, u64 b, u64 c, u64 d)
{
    long result;

    while ((result = rm_smc(function, a, b, c, d)) == -EBUSY)
        cond_resched();
    return result;
}

struct rm_range {
    unsigned long address; /* in the current process */
    unsigned long pages;
};

/* Pins the ranges for good and registers them as one region, or changes nothing. */
int rm_share(u64 enclave, const struct rm_range *ranges, size_t count, u64 tag,
             const u64 detail[2]);

/* Gives it a page, which after Linux's restart takes the place of the next one that it had. */
int rm_add_page(u64 enclave, struct page *page);

/* Pins a page for good, in place of the next one that the enclave had of the last Linux. */
int rm_replace_page(u64 enclave, unsigned long address);

/* Pins new rings in place of the spare ones, and offers them to the enclave. */
int rm_offer_rings(u64 enclave, const struct rm_range ranges[RM_RING_PAGES], const u64 detail[2]);

/* Has the secure OS copy and check a program that is mapped in the current process. */
int rm_start_program(u64 enclave, const struct rm_program *program);

/* A proxy owns one enclave. Once it is closing, the next waits for it and isn't refused. */
int rm_enclave_acquire(u64 enclave);
void rm_enclave_closing(u64 enclave);
void rm_enclave_release(u64 enclave);

/* Only the owner may call these. The first maps all that earlier proxies have shared. */
int rm_enclave_map_memory(u64 enclave);
int rm_enclave_replace_lost_pages(u64 enclave);
int rm_enclave_share(u64 enclave, u64 tag, u32 size);
int rm_enclave_attach(const struct rm_attach *request, const struct rm_offer *offer);

/* The first page of an enclave's rings gets the calendar: once, or every second until replaced. */
void rm_calendar_update(struct page *rings);
void rm_calendar_track(u64 enclave, struct page *rings);

/* Serves RM_COMMAND_STATUS, and returns whether it could do so without waiting. */
bool rm_cached_statx(int fd, unsigned int flags, struct statx __user *status);

/* Serves RM_IOCTL_TAKE_SPOOLED. */
long rm_spool_take(u64 enclave, struct rm_spooled __user *to);

/* Schedules a log of the enclaves' exits, for when the secure console can't show them. */
void rm_exit_log_schedule(void);
void rm_exit_log_exit(void);

static inline long rm_status_item(u64 enclave, u64 item)
{
    return rm_smc(RM_SMC_STATUS, enclave, item, 0, 0);
}

void rm_status_name(u64 enclave, char name[RM_LONGEST_NAME + 1]);

/* Each return address of its last fault, after the separator. */
#define RM_FRAMES_TEXT (RM_MOST_FRAMES * sizeof(" 0x1000000000"))
void rm_status_frames(u64 enclave, char separator, char text[RM_FRAMES_TEXT]);

/* /proc/ringmaster */
void rm_status_init(void);
void rm_status_exit(void);

int rm_heartbeat_init(void);
void rm_heartbeat_exit(void);

void rm_bus_errors_init(void);
void rm_bus_errors_exit(void);

/* The device exists only if the description allows Linux a transfer. */
void rm_bus_init(void);
void rm_bus_exit(void);

/* Returns Linux's number for a GIC ID that the secure OS raises, or 0. */
unsigned int rm_map_interrupt(u32 id);

int rm_doorbell_init(void);
void rm_doorbell_exit(void);

/* The enclave spins after ringing, so the interrupt keeps off its core if this proxy does. */
void rm_doorbell_set_affinity(void);

/* Sleeps until the doorbell has rung since `*seen` was last updated here. */
int rm_doorbell_wait(int *seen);
/* The same with a timeout, and only for a fatal signal. */
int rm_doorbell_wait_killable(int *seen, long timeout);

/* Makes the enclave callable, through shared memory that starts at that page of the file. */
int rm_mailbox_open(u64 enclave, const struct rm_offer *offer, struct file *memory, pgoff_t first);

#endif
