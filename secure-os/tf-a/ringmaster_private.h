#pragma once

#include <stdbool.h>

#include <common/bl_common.h>
#include <context.h>

#include <ringmaster/abi/monitor.h>
#include <ringmaster/abi/stage2.h>

/* For those that TF-A has no function for. */
#define WRITE_REGISTER(name, value) __asm__ volatile("msr " #name ", %0" : : "r"((uint64_t)(value)))

/* The first is for once in a boot, and the second for each time that Linux joins this core. */
void ringmaster_set_up_core(void);
void ringmaster_restrict_linux(void);

/* Makes a trap to EL3 an exception at EL1, in the same world. */
void ringmaster_hand_back(cpu_context_t *context, uint64_t syndrome);

uint64_t ringmaster_dropped_errors(void);

/* True once, on a core that Linux has just asked for, with where Linux wants to enter it. */
bool ringmaster_take_linux_entry(entry_point_info_t *entry);

/* Records that this core is in the secure OS, and whether Linux runs on it from the start. */
void ringmaster_core_is_up(bool with_linux);

/* Makes this call from Linux its last on this core. Only the secure OS is returned to. */
void ringmaster_linux_leaves(enum rm_linux_event event);

/* Linux is on no core, and enters this one as it did at boot. */
void ringmaster_reset_linux_cores(void);

/* Takes RM_POWER_OFF or RM_POWER_RESET. */
void ringmaster_stop_machine(u_register_t power);

/* Takes a set of enum rm_power, and the RAM in which Linux may enter a core. */
void ringmaster_allow(unsigned int powers, uint64_t ram_base, uint64_t ram_size);

/* These five need the MMU off, or a port that maps all RAM. */
void ringmaster_keep_seed(void *tree);
/* Returns how many of the image's ranges of Linux's RAM the machine has. */
uint64_t ringmaster_stage2_set_up(void *tree);
bool ringmaster_confine_tree(void *tree, const struct rm_stage2 *layout);
bool ringmaster_linux_reaches(uint64_t address, uint64_t size);
bool ringmaster_tree_has_ram(const void *tree, const struct rm_linux_ram *ram);

/* Turns stage 2 on for this core. TF-A turns it off each time that it prepares to start Linux. */
void ringmaster_confine_linux(void);

/* Answers RM_MONITOR_TAKE_SEED, with a seed at most once. */
uintptr_t ringmaster_hand_over_seed(void *secure_context);
