# What a Raspberry Pi's GPU loads at address 0: BL31, and the secure OS behind it.
#   TFA          the folder with TF-A's bl31.bin
#   BL32         the secure OS
#   SECURE_BASE  the board's memory.secure.base
include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

$(O)/armstub.bin: always
	$(call require_size,$(TFA)/bl31.bin,$(SECURE_BASE),BL31 runs into memory.secure)
	cat $(TFA)/bl31.bin >$@
	truncate -s $(SECURE_BASE) $@
	cat $(BL32) >>$@

# The quick build's card. Under Yocto, wic makes it.
#   INPUTS     the folder with Debian's unpacked packages
#   COMPOSED   the output of `ringmaster compose`
#   INITRAMFS  Linux's root file system
#   GPU_FILES and DEVICE_TREE are the board's firmware.sd_card.
$(O)/sdcard.img: always
	rm -rf $(O)/card
	mkdir $(O)/card
	cp $(INPUTS)/linux/boot/vmlinuz-* $(O)/card/Image
	cp $(O)/armstub.bin $(INITRAMFS) $(COMPOSED)/sd-card/* \
		$(GPU_FILES:%=$(INPUTS)/raspi-firmware/usr/lib/raspi-firmware/%) \
		$(INPUTS)/linux/usr/lib/linux-image-*/$(DEVICE_TREE) $(O)/card
	sh $(RINGMASTER)/normal-world/sd-card/pack $@ $(O)/card
