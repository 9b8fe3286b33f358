/* Code at CODE, which the Makefile gives, and the stack in the DTCM. These programs have no static variables. */
ENTRY(reset)
stack_top = 0x30008000;
SECTIONS {
  .text CODE : { KEEP(*(.vectors)) *(.text* .rodata*) }
}
