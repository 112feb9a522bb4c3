# Adds the dispatcher to an unpatched TF-A 2.12: make SPD=ringmaster SPD_MAKE=/path/to/this/file

RINGMASTER_SPD := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

include lib/libfdt/libfdt.mk

SPD_SOURCES := $(patsubst %,$(RINGMASTER_SPD)/ringmaster_%.c,dispatcher psci seed)
INCLUDES += -I$(RINGMASTER_SPD)/../../abi
NEED_BL32 := yes
# TF-A has no libgcc.
BL31_CFLAGS += -mno-outline-atomics

# Keeps Linux's timers, and its choice of who may use them, out of the secure world.
NS_TIMER_SWITCH := 1

# TF-A has no hook at these points.
RINGMASTER_WRAPPED := bl31_plat_arch_setup cm_prepare_el3_exit_ns psci_smc_handler
RINGMASTER_LINKER_PREFIX = $(if $(filter gnu-gcc,$($(ARCH)-ld-id)),-Xlinker)
BL31_LDFLAGS += $(foreach name,$(RINGMASTER_WRAPPED),$(RINGMASTER_LINKER_PREFIX) --wrap=$(name))
