# Needs arm-none-eabi-gcc.
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m55 -mfloat-abi=soft -Og -g -Wall -ffreestanding -nostdlib -T link.ld
CORSTONE = -Wl,--defsym=CODE=0x10000000
STM32N6 = -Wl,--defsym=CODE=0x34000400

all: corstone.elf crash.elf stm32n6.elf no_clock.elf

corstone.elf: corstone.c start.h
	$(CC) $(CFLAGS) $(CORSTONE) $< -o $@
crash.elf: corstone.c start.h
	$(CC) $(CFLAGS) $(CORSTONE) -DWRONG_ADDRESS $< -o $@
stm32n6.elf: stm32n6.c start.h
	$(CC) $(CFLAGS) $(STM32N6) $< -o $@
no_clock.elf: stm32n6.c start.h
	$(CC) $(CFLAGS) $(STM32N6) -DFORGET_CLOCK $< -o $@
