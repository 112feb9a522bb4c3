# Adds the dispatcher to an unpatched TF-A 2.12: make SPD=ringmaster SPD_MAKE=/path/to/this/file

RINGMASTER_SPD := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

SPD_SOURCES := $(RINGMASTER_SPD)/ringmaster_dispatcher.c $(RINGMASTER_SPD)/ringmaster_psci.c
INCLUDES += -I$(RINGMASTER_SPD)/../../abi
NEED_BL32 := yes

# The distributor's address, on a GICv2 alone.
ifdef RINGMASTER_GICV2
$(eval $(call add_define,RINGMASTER_GICV2))
endif

# Keeps Linux's timers, and its choice of who may use them, out of the secure world.
NS_TIMER_SWITCH := 1

# TF-A has no hook at either point.
RINGMASTER_WRAPPED := cm_prepare_el3_exit_ns psci_smc_handler
RINGMASTER_LINKER_PREFIX = $(if $(filter gnu-gcc,$($(ARCH)-ld-id)),-Xlinker)
BL31_LDFLAGS += $(foreach name,$(RINGMASTER_WRAPPED),$(RINGMASTER_LINKER_PREFIX) --wrap=$(name))
