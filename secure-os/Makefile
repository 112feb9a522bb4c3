# The secure OS, as a raw BL32 image.
#   CONFIG  the secure-os/ folder that `ringmaster compose` rendered
#   IMAGES  a folder with each enclave's stripped ELF file
#   MBEDTLS the source of Mbed TLS 3.6
include ../sdk/freestanding.mk

O ?= build
MBEDTLS ?= $(error Set MBEDTLS to a folder with the source of Mbed TLS 3.6)
firmwaredir ?= /lib/firmware

SOURCES := $(sort $(wildcard arch/aarch64/*.[cS] core/*.c crypto/*.c drivers/*.c kernel/*.c))
LIBC := string.c format.c
CRYPTO := chacha20.c sha256.c
OBJECTS := $(SOURCES:%=$(O)/%.o) $(LIBC:%=$(O)/libc/%.o) $(CRYPTO:%=$(O)/mbedtls/%.o) \
	$(O)/config.o $(O)/images.o
PROGRAMS := $(wildcard $(IMAGES)/*.elf)
DIGESTS := $(PROGRAMS:$(IMAGES)/%.elf=$(O)/digests/%.digest)

# Linux's FP/SIMD registers are live in the kernel, and boot runs with the MMU off.
# The boards' overheads and the stacks' sizes hold at -O2.
COMPILE = mkdir -p $(@D) && $(CC) $(CFLAGS) -O2 $(FREESTANDING) $(WARNINGS) -I. \
	-Icrypto/include -isystem $(MBEDTLS)/include -DMBEDTLS_CONFIG_FILE='"crypto/mbedtls_config.h"' \
	-mgeneral-regs-only -mstrict-align -MMD -MP -c -o $@ $<

$(O)/bl32.bin: $(O)/secure-os.elf
	$(OBJCOPY) -O binary $< $@

$(O)/secure-os.elf: $(OBJECTS) $(CONFIG)/kernel.ld
	$(CC) $(CFLAGS) $(FREESTANDING_LINK) -T $(CONFIG)/kernel.ld -o $@ $(OBJECTS)

$(O)/%.o: %
	$(COMPILE)

$(O)/libc/%.o: $(SDK)/libc/%
	$(COMPILE)

$(O)/mbedtls/%.o: WARNINGS := -Wall -Werror
$(O)/mbedtls/%.o: $(MBEDTLS)/library/%
	$(COMPILE)

$(O)/config.o: $(CONFIG)/config.c
	$(COMPILE)

# A struct digest, for the assembler.
$(O)/digests/%.digest: $(IMAGES)/%.elf
	mkdir -p $(@D)
	{ echo ".quad $$(wc -c <$<)" && sha256sum <$< | cut -c-64 | sed 's/../.byte 0x&;/g'; } >$@

$(O)/images.o: $(CONFIG)/images.S $(PROGRAMS) $(DIGESTS)
	$(COMPILE) -Wa,-I$(IMAGES) -Wa,-I$(O)/digests

$(OBJECTS): Makefile $(SDK)/freestanding.mk

.PHONY: install
install: $(O)/bl32.bin
	install -D -m 644 $< $(DESTDIR)$(firmwaredir)/ringmaster-bl32.bin

-include $(OBJECTS:.o=.d)
