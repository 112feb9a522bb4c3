# The secure OS, as a raw BL32 image.
#   CONFIG  the secure-os/ folder that `ringmaster compose` rendered
#   IMAGES  a folder with each enclave's stripped ELF file
#   MBEDTLS the source of Mbed TLS 3.6
# For `secrets`, SECRETS names their folder, or /dev/null to leave each one empty.
# For `attest: true`, ATTESTATION_KEY may name a file with the 32 bytes of a P-256 private key.
include ../sdk/freestanding.mk

O ?= build
MBEDTLS ?= $(error Set MBEDTLS to a folder with the source of Mbed TLS 3.6)
firmwaredir ?= /lib/firmware

# A feature that the system doesn't declare is not even compiled.
FEATURES := $(shell sed -n 's/^.define WITH_\([A-Z]*\) 1$$/\1/p' $(CONFIG)/declared.h | tr A-Z a-z)
SOURCES := $(sort $(wildcard arch/aarch64/*.[cS] portable/*.c crypto/*.c drivers/*.c kernel/*.c)) \
	$(FEATURES:%=features/%.c)
LIBC := string.c
CRYPTO := chacha20.c sha256.c $(if $(filter attestation updates,$(FEATURES)),p256-m.c)
P256 := $(MBEDTLS)/3rdparty/p256-m/p256-m
OBJECTS := $(SOURCES:%=$(O)/%.o) $(LIBC:%=$(O)/libc/%.o) $(CRYPTO:%=$(O)/mbedtls/%.o) \
	$(O)/config.o $(O)/stage2.o $(O)/images.o
PROGRAMS := $(wildcard $(IMAGES)/*.elf)
DIGESTS := $(PROGRAMS:$(IMAGES)/%.elf=$(O)/digests/%.digest)

# Linux's FP/SIMD registers are live in the kernel, and boot runs with the MMU off.
# The boards' overheads and the stacks' sizes hold at -O2.
COMPILE = mkdir -p $(@D) && $(CC) $(CFLAGS) -O2 $(FREESTANDING) $(WARNINGS) -I. -I$(CONFIG) \
	-Icrypto/include -isystem $(MBEDTLS)/include -isystem $(P256) \
	-DMBEDTLS_CONFIG_FILE='"crypto/mbedtls_config.h"' \
	-mgeneral-regs-only -mstrict-align -MMD -MP -c -o $@ $<

# A stage-2 header ends with a checksum, which is the first half of gzip's trailer.
$(O)/bl32.bin: $(O)/secure-os.elf
	$(OBJCOPY) -O binary $< $@
ifneq ($(shell grep -l stage2_header $(CONFIG)/stage2.S),)
	gzip -1 <$@ | tail -c 8 >$(O)/trailer
	dd if=$(O)/trailer of=$@ bs=4 count=1 seek=14 conv=notrunc status=none
endif

$(O)/secure-os.elf: $(OBJECTS) $(CONFIG)/kernel.ld
	$(CC) $(CFLAGS) $(FREESTANDING_LINK) -T $(CONFIG)/kernel.ld -o $@ $(OBJECTS)

$(O)/%.o: %
	$(COMPILE)

$(O)/libc/%.o: $(SDK)/libc/%
	$(COMPILE)

$(O)/mbedtls/%.o: WARNINGS := -Wall -Werror
$(O)/mbedtls/%.o: FREESTANDING := -Icrypto/include $(FREESTANDING) -fbuiltin
$(O)/mbedtls/%.o: $(MBEDTLS)/library/%
	$(COMPILE)

$(O)/mbedtls/p256-m.c.o: $(P256)/p256-m.c
	$(COMPILE) -DMBEDTLS_PSA_P256M_DRIVER_ENABLED

SECRET_FILES := $(shell sed -n 's|^.include "secrets/\(.*\)\.inc"$$|\1|p' $(CONFIG)/config.c)

$(O)/config.o: $(CONFIG)/config.c $(SECRET_FILES:%=$(O)/secrets/%.inc)
	$(COMPILE) -I$(O)

# A string for the compiler, without the line ends that an editor has left.
secret = $(if $(filter /dev/null,$(SECRETS)),/dev/null,"$(SECRETS)/$*")
$(O)/secrets/%.inc: always
	mkdir -p $(@D)
	tr -d '\0' <$(secret) | cmp -s - $(secret) || { echo 'the secret $* is missing, or is not text'; exit 1; }
	umask 077 && printf %s "$$(tr -d '\r' <$(secret))" | od -An -v -tx1 | sed 's/ /\\x/g; s/.*/"&"/' >$@

$(O)/stage2.o: $(CONFIG)/stage2.S
	$(COMPILE)

# A struct digest, for the assembler.
$(O)/digests/%.digest: $(IMAGES)/%.elf
	mkdir -p $(@D)
	{ echo ".quad $$(wc -c <$<)" && sha256sum <$< | cut -c-64 | sed 's/../.byte 0x&;/g'; } >$@

$(O)/images.o: $(CONFIG)/images.S $(PROGRAMS) $(DIGESTS) $(ATTESTATION_KEY)
	$(COMPILE) -Wa,-I$(IMAGES) -Wa,-I$(O)/digests \
		$(if $(ATTESTATION_KEY),-DATTESTATION_KEY='"$(ATTESTATION_KEY)"')

$(OBJECTS): Makefile $(SDK)/freestanding.mk

.DELETE_ON_ERROR:
.PHONY: always install
install: $(O)/bl32.bin
	install -D -m 644 $< $(DESTDIR)$(firmwaredir)/ringmaster-bl32.bin

-include $(OBJECTS:.o=.d)
