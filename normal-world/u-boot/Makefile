# The quick build's U-Boot. Under Yocto, OpenEmbedded's recipe builds it with the same settings.
#   SOURCE       U-Boot's source
#   DEFCONFIG    the board's firmware.u_boot.defconfig
#   BOOTCOMMAND  what runs the boot script
# The results are in $(O).
# U-Boot has variables of these names too.
MAKEOVERRIDES :=
OBJECTS := $(O)/objects
RESULTS := u-boot-nodtb.bin u-boot.dtb spl/u-boot-spl.bin

# Only binman needs Python. The date is fixed, so that two builds are equal.
U_BOOT = SOURCE_DATE_EPOCH=0 $(MAKE) -C $(SOURCE) O=$(OBJECTS) CROSS_COMPILE=$(CROSS_COMPILE) \
	HOSTCC=$(HOSTCC) HOSTCFLAGS=-O1 DTC="$$(command -v dtc)" CONFIG_PYLIBFDT=

.PHONY: all
all:
	@[ -f $(SOURCE)/configs/$(DEFCONFIG) ] || { echo 'U-Boot has no $(DEFCONFIG)'; exit 1; }
	mkdir -p $(OBJECTS)
	cat $(SOURCE)/configs/$(DEFCONFIG) ringmaster.cfg >$(OBJECTS)/.config
	echo 'CONFIG_BOOTCOMMAND="$(BOOTCOMMAND)"' >>$(OBJECTS)/.config
	+$(U_BOOT) olddefconfig
	+$(U_BOOT) $(RESULTS)
	cp $(RESULTS:%=$(OBJECTS)/%) $(O)
	cp $(OBJECTS)/.config $(O)/u-boot.config
	rm -rf $(OBJECTS)
