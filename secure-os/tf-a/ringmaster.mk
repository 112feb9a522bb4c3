# Adds the dispatcher to TF-A 2.12: make SPD=ringmaster SPD_MAKE=/path/to/this/file

RINGMASTER_SPD := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

include lib/libfdt/libfdt.mk

SPD_SOURCES := $(patsubst %,$(RINGMASTER_SPD)/ringmaster_%.c,core dispatcher psci seed traps) \
	$(RINGMASTER_SPD)/ringmaster_entry.S

# On a board with no bus security, the secure OS's tables confine Linux.
RINGMASTER_STAGE2 ?= 0
RINGMASTER_SEED_NODE ?= secure-chosen
DEFINES += -DRINGMASTER_STAGE2=$(RINGMASTER_STAGE2) -DRINGMASTER_SEED_NODE=\"$(RINGMASTER_SEED_NODE)\"
ifeq ($(RINGMASTER_STAGE2),1)
SPD_SOURCES += $(patsubst %,$(RINGMASTER_SPD)/ringmaster_%.c,stage2 tree) \
	common/fdt_fixup.c common/fdt_wrappers.c
endif

# The secure OS's first core.
RINGMASTER_BOOT_MPIDR ?= 0
DEFINES += -DRINGMASTER_BOOT_MPIDR=$(RINGMASTER_BOOT_MPIDR)

# If BL33 is U-Boot: where its SPL has loaded the secure OS.
RINGMASTER_BEHIND_U_BOOT ?= 0
DEFINES += -DRINGMASTER_BEHIND_U_BOOT=$(RINGMASTER_BEHIND_U_BOOT)

INCLUDES += -I$(RINGMASTER_SPD)/../../abi
NEED_BL32 := yes
# TF-A has no libgcc.
BL31_CFLAGS += -mno-outline-atomics

# Keeps Linux's timers, and its choice of who may use them, out of the secure world.
NS_TIMER_SWITCH := 1

# Linux gets no EL2. From there it could raise traps for which TF-A has only a panic.
INIT_UNUSED_NS_EL2 := 1

# Otherwise TF-A panics if Linux leaves an SError masked when the secure timer fires.
HANDLE_EA_EL3_FIRST_NS := 1
# It would also panic at one that arrives late, while EL3 runs. So EL3 never unmasks them.
BL31_ASFLAGS += -Ddaifclr=daifset

# These cores can translate with half of each world's registers, amid a switch.
ERRATA_A53_1530924 := 1
ERRATA_A57_1319537 := 1
ERRATA_A72_1319367 := 1

# TF-A has no hook at these points.
RINGMASTER_WRAPPED := bl31_plat_arch_setup cm_prepare_el3_exit_ns handle_lower_el_sync_ea \
	handle_pending_async_ea handle_sysreg_trap plat_ea_handler psci_smc_handler
RINGMASTER_LINKER_PREFIX = $(if $(filter gnu-gcc,$($(ARCH)-ld-id)),-Xlinker)
BL31_LDFLAGS += $(foreach name,$(RINGMASTER_WRAPPED),$(RINGMASTER_LINKER_PREFIX) --wrap=$(name))
