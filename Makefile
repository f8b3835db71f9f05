# make            build/ardent and build/libardent.so
# make test       the test suite (make sanitize: the same under ASan and UBSan)
# make lint       formatters and linters
# make bench      the benchmarks, beside the peers
# make install    also: uninstall, dist; with PREFIX and DESTDIR
#
# Where pkg-config does not know the libraries, set MPICC, LIB_CFLAGS and LIB_LIBS.

MPICC ?= mpicc
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BUILD ?= build

PACKAGES := hdf5-openmpi scalapack-openmpi lapacke openblas inih zlib
ifeq ($(origin LIB_CFLAGS),undefined)
LIB_CFLAGS := $(shell pkg-config --cflags $(PACKAGES))
endif
ifeq ($(origin LIB_LIBS),undefined)
# Plain -lmatio: its pkg-config entry would select the serial HDF5.
LIB_LIBS := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lmatio
endif

VERSION := $(shell sed -n 's/.*ARDENT_RELEASE "\(.*\)"/\1/p' src/base/version.h)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc -Iinclude $(patsubst -I%,-isystem %,$(LIB_CFLAGS))
WARNINGS := -Wall -Wextra -Wconversion $(if $(WERROR),-Werror)
COMPILE = $(MPICC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS)
LINK = $(MPICC) $(CFLAGS) $(LDFLAGS)
LIBS = $(LIB_LIBS) -lm

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(filter $(BUILD)/src/cli/%,$(OBJECTS))
CORE_OBJECTS := $(filter-out $(CLI_OBJECTS),$(OBJECTS))

.PHONY: all clean
all: $(BUILD)/ardent

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(KERNEL_FLAGS) -MMD -MP -c $< -o $@

# Only a kernel's own file is built for its instruction set; the choice is made at run time.
ifneq ($(filter x86_64%,$(shell $(MPICC) -dumpmachine)),)
FLAGS_avx2 := -mavx2 -mfma
FLAGS_avx512 := -mavx512f -mavx512dq -mfma
endif
$(BUILD)/src/kernels/%.o: KERNEL_FLAGS = -ffp-contract=fast -fno-math-errno $(FLAGS_$(basename $(@F)))

$(BUILD)/core.a: $(CORE_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/ardent: $(CLI_OBJECTS) $(BUILD)/core.a
	$(LINK) $^ $(LIBS) -o $@

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d)
