# What an i.MX 8M's boot ROM reads from the SD card: U-Boot's SPL, and a FIT image for that to load.
#   TFA           the folder with TF-A's bl31.bin
#   BL32          the secure OS
#   U_BOOT        the folder with u-boot-spl.bin, u-boot-nodtb.bin, u-boot.dtb and u-boot.config
#   BOOT_FILES    the u-boot/ folder that `ringmaster compose` rendered
#   DDR_FIRMWARE  the folder with NXP's files, without which SPL can't start the RAM of a real board
#   DDR_FILES     their names
#   U_BOOT_BASE   where TF-A starts U-Boot
#   KERNEL_BASE and FIRMWARE_ROOM are the board's.
include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

PARTS := $(O)/fit
setting = $(shell sed -n 's/^CONFIG_$(1)=//p' $(U_BOOT)/u-boot.config)
# From the start of this file, which lies 32KiB into the card.
FIT_OFFSET = $$(($(call setting,SYS_MMCSD_RAW_MODE_U_BOOT_SECTOR) * 512 - 32768))
# SPL finds each of NXP's files by these sizes.
DDR_SLOTS := 32768 16384 32768 16384

$(PARTS)/u-boot.itb: always
	[ $$(($(call setting,TEXT_BASE))) = $(U_BOOT_BASE) ] || \
		{ echo 'firmware.u_boot.address must be $(call setting,TEXT_BASE) for this U-Boot' >&2; exit 1; }
	rm -rf $(PARTS) && mkdir -p $(PARTS)
	cp $(TFA)/bl31.bin $(U_BOOT)/u-boot-nodtb.bin $(U_BOOT)/u-boot.dtb $(BOOT_FILES)/u-boot.its $(PARTS)
	cp $(BL32) $(PARTS)/bl32.bin
	$(CC) -c -I$(RINGMASTER)/abi -DKERNEL_BASE=$(KERNEL_BASE) -o $(PARTS)/hand-over.o \
		$(RINGMASTER)/firmware/hand-over.S
	$(OBJCOPY) -O binary -j .text $(PARTS)/hand-over.o $(PARTS)/hand-over.bin
	SOURCE_DATE_EPOCH=0 mkimage -A arm64 -T script -C none -d $(BOOT_FILES)/boot.cmd $(PARTS)/boot.scr >/dev/null
	cd $(PARTS) && SOURCE_DATE_EPOCH=0 mkimage -E -p 0x3000 -f u-boot.its u-boot.itb >/dev/null

$(PARTS)/spl.bin: $(PARTS)/u-boot.itb
	cat $(U_BOOT)/u-boot-spl.bin >$(PARTS)/spl-ddr.bin
	truncate -s %4 $(PARTS)/spl-ddr.bin
ifneq ($(DDR_FIRMWARE),)
	set -- $(DDR_SLOTS) && for name in $(DDR_FILES); do \
		$(call require_size,"$(DDR_FIRMWARE)/$$name",$$1,A file of the DDR firmware is missing or too large); \
		dd if="$(DDR_FIRMWARE)/$$name" ibs=$$1 conv=sync status=none >>$(PARTS)/spl-ddr.bin && shift; \
	done
endif
	printf 'ROM_VERSION v2\nBOOT_FROM sd\nLOADER spl-ddr.bin $(call setting,SPL_TEXT_BASE)\n' >$(PARTS)/spl.cfg
	cd $(PARTS) && mkimage -n spl.cfg -T imx8mimage -e $(call setting,SPL_TEXT_BASE) -d spl-ddr.bin spl.bin >/dev/null

$(O)/imx-boot.bin: $(PARTS)/spl.bin
	$(call require_size,$<,$(FIT_OFFSET),SPL runs into the FIT image)
	cat $< >$@
	truncate -s $(FIT_OFFSET) $@
	cat $(PARTS)/u-boot.itb >>$@
	$(call require_size,$@,$(FIRMWARE_ROOM),The firmware runs into the first partition: give a large enclave start: proxy)

# The quick build's card. Under Yocto, wic makes it.
#   INPUTS     the folder with Debian's unpacked packages
#   INITRAMFS  Linux's root file system
#   DEVICE_TREE is the board's, and PARTITION_MIB where the files start.
$(O)/sdcard.img: always
	rm -rf $(O)/card
	mkdir $(O)/card
	cp $(INPUTS)/linux/boot/vmlinuz-* $(O)/card/Image
	cp $(INPUTS)/linux/usr/lib/linux-image-*/$(DEVICE_TREE) $(BOOT_FILES)/linux.env $(O)/card
	cp $(INITRAMFS) $(O)/card/initramfs
	sh $(RINGMASTER)/normal-world/sd-card/pack $@ $(O)/card $(PARTITION_MIB)
	dd if=$(O)/imx-boot.bin of=$@ bs=32K seek=1 conv=notrunc status=none
