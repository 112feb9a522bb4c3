# Read after the secure OS's Makefile. The linker puts the probe around the trace points, so the
# kernel's own code knows nothing of it. SETTINGS is the folder with settings.h.
PROBE := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
PROBE_OBJECTS := $(patsubst %,$(O)/probe/%.o,costs figures hangs input parts probe profile registers restarts) \
	$(O)/libc/format.c.o
WRAPPED := $(shell sed -n 's/^TRACE_FUNCTION.\([a-z0-9_]*\), .*FOR_DRILL.*/\1/p' $(PROBE)/trace_points.h)

OBJECTS += $(PROBE_OBJECTS)
FREESTANDING_LINK += $(WRAPPED:%=-Wl,--wrap=%)

$(O)/secure-os.elf: $(PROBE_OBJECTS)

$(O)/probe/%.o: $(PROBE)/%.c
	$(COMPILE) -I$(SETTINGS)

-include $(PROBE_OBJECTS:.o=.d)
