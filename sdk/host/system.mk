# With TABLES, the file that the composer renders from a description, the library serves that whole
# system. It then has the secure OS's own code for channels, names, buses and registers.
ifdef TABLES
FEATURES := $(addprefix $(O)/host/features/,bus.o channels.o names.o registers.o)
SYSTEM := $(patsubst $(SDK)/%.c,$(O)/host/%.o,$(sort $(wildcard $(SDK)/host/system/*.c)))
OBJECTS := $(filter-out %/alone.o %/task_stacks.o %/udp.o,$(OBJECTS)) $(SYSTEM) $(FEATURES) $(O)/host/tables.o
KERNEL_INCLUDES := -iquote $(SDK)/host/system/board -iquote $(ROOT)/secure-os -iquote $(SDK)/host

# ThreadSanitizer must not see the kernel's lock, which would hide races between the program's tasks.
AS_KERNEL = $(KERNEL_INCLUDES) -fno-sanitize=thread

$(O)/host/host/%.o: $(SDK)/host/%.c $(O)/host/command
	mkdir -p $(@D)
	$(COMPILE) $(AS_KERNEL) -o $@ $<

$(O)/host/features/%.o: $(ROOT)/secure-os/features/%.c $(O)/host/command
	mkdir -p $(@D)
	$(COMPILE) $(AS_KERNEL) -o $@ $<

$(O)/host/tables.o: $(TABLES) $(O)/host/command
	$(COMPILE) $(AS_KERNEL) -o $@ $<

.DEFAULT_GOAL := all
endif
