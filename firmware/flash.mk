# A boot flash: BL1, and behind it a FIP with the other stages. Both builders call this.
#   TFA           the folder with TF-A's bl1.bin, bl2.bin and bl31.bin
#   BL32          the secure OS
#   FIP           a FIP to use as it is; without one, fiptool makes it
#   CERTIFICATES  files for that FIP, each named after its option of fiptool
#   FIP_OFFSET and FLASH_SIZE are the board's, in bytes.
include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

ifndef FIP
FIP := $(O)/fip.bin
$(FIP): always
	fiptool create --tb-fw $(TFA)/bl2.bin --soc-fw $(TFA)/bl31.bin \
		$(foreach file,$(CERTIFICATES),--$(notdir $(file)) $(file)) --tos-fw $(BL32) $@
endif

$(O)/flash.bin: $(FIP) always
	$(call require_size,$(TFA)/bl1.bin,$(FIP_OFFSET),BL1 runs past firmware.fip_offset)
	$(call require_size,$(FIP),$$(($(FLASH_SIZE) - $(FIP_OFFSET))),The firmware is over firmware.flash_size)
	cat $(TFA)/bl1.bin >$@
	truncate -s $(FIP_OFFSET) $@
	cat $(FIP) >>$@
