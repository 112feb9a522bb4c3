# The secure OS, as a raw BL32 image.
#   CONFIG  the secure-os/ folder that `ringmaster compose` rendered
#   IMAGES  a folder with each enclave's stripped ELF file
include ../sdk/freestanding.mk

O ?= build
firmwaredir ?= /lib/firmware

SOURCES := $(sort $(wildcard arch/aarch64/*.[cS] core/*.c drivers/*.c kernel/*.c))
LIBC := string.c format.c
OBJECTS := $(SOURCES:%=$(O)/%.o) $(LIBC:%=$(O)/libc/%.o) $(O)/config.o $(O)/images.o

# Linux's FP/SIMD registers are live in the kernel, and boot runs with the MMU off.
COMPILE = mkdir -p $(@D) && $(CC) $(CFLAGS) $(FREESTANDING) $(WARNINGS) -I. \
	-mgeneral-regs-only -mstrict-align -MMD -MP -c -o $@ $<

$(O)/bl32.bin: $(O)/secure-os.elf
	$(OBJCOPY) -O binary $< $@

$(O)/secure-os.elf: $(OBJECTS) $(CONFIG)/kernel.ld
	$(CC) $(CFLAGS) $(FREESTANDING_LINK) -T $(CONFIG)/kernel.ld -o $@ $(OBJECTS)

$(O)/%.o: %
	$(COMPILE)

$(O)/libc/%.o: $(SDK)/libc/%
	$(COMPILE)

$(O)/config.o: $(CONFIG)/config.c
	$(COMPILE)

$(O)/images.o: $(CONFIG)/images.S $(wildcard $(IMAGES)/*.elf)
	$(COMPILE) -Wa,-I$(IMAGES)

$(OBJECTS): Makefile $(SDK)/freestanding.mk

.PHONY: install
install: $(O)/bl32.bin
	install -D -m 644 $< $(DESTDIR)$(firmwaredir)/ringmaster-bl32.bin

-include $(OBJECTS:.o=.d)
