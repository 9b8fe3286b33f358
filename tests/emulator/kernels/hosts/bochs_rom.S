// The last 64 KiB of a 2 MiB boot ROM, which run a static Linux program on Bochs's CPU without a kernel. The program's
// file is at the ROM's start, its output goes to port 0xe9, and its arguments are the strings ARGUMENT1 and ARGUMENT2.

#define ROM 0xf0000
#define PAGE_TABLES 0x1000
#define STACK 0x400000
#define IMAGE 0x2000000
#define HEAP 0x3000000
#define HEAP_END 0x8000000
#define BREAK 0x8000

        .code16
start:  cli
        cld
        xor %ax, %ax
        mov $PAGE_TABLES, %di
        mov $0x3000, %cx
        rep stosb
        // Map the first 128 MiB to itself, in pages of 2 MiB.
        movl $PAGE_TABLES + 0x1003, PAGE_TABLES
        movl $PAGE_TABLES + 0x2003, PAGE_TABLES + 0x1000
        mov $PAGE_TABLES + 0x2000, %di
        mov $0x83, %eax
1:      mov %eax, (%di)
        add $8, %di
        add $0x200000, %eax
        cmp $HEAP_END, %eax
        jb 1b
        movl $0xffe00083, PAGE_TABLES + 0x2000 + (IMAGE >> 21) * 8  // But for IMAGE, which shows the ROM.
        mov $PAGE_TABLES, %eax
        mov %eax, %cr3
        mov $0x40620, %eax  // OSXSAVE, OSXMMEXCPT, OSFXSR and PAE
        mov %eax, %cr4
        mov $0xc0000080, %ecx  // EFER: long mode and SYSCALL
        mov $0x101, %eax
        xor %edx, %edx
        wrmsr
        lgdtl %cs:gdt_pointer - start
        mov $0x80000023, %eax
        mov %eax, %cr0
        ljmpl $8, $ROM + long_mode - start

        .code64
long_mode:
        xor %ecx, %ecx  // XCR0: the state of x87, SSE, AVX and AVX-512
        mov $0xe7, %eax
        xsetbv
        mov $0xc0000082, %ecx  // LSTAR
        mov $ROM + system_call - start, %eax
        wrmsr
        movq $HEAP, BREAK

        // Copy the loadable segments.
        mov $IMAGE, %ebx
        add IMAGE + 32, %rbx
        movzwl IMAGE + 56, %edx
        mov $STACK, %esp
        push $0; push $0        // The auxiliary vector, from its end:
        push %rbx; push $3      // AT_PHDR
        push %rdx; push $5      // AT_PHNUM
        push $4096; push $6     // AT_PAGESZ
        push $IMAGE; push $25   // AT_RANDOM
1:      cmpl $1, (%rbx)
        jne 2f
        mov 8(%rbx), %rsi
        add $IMAGE, %rsi
        mov 16(%rbx), %rdi
        mov 32(%rbx), %rcx
        rep movsb
        mov 40(%rbx), %rcx
        sub 32(%rbx), %rcx
        xor %eax, %eax
        rep stosb
2:      add $56, %rbx
        dec %edx
        jnz 1b
        push $0; push $0  // The ends of the environment and of the arguments
        push $ROM + argument2 - start
        push $ROM + argument1 - start
        push $ROM + argument1 - start
        push $3
        jmp *IMAGE + 24

// The calls that the C library cannot do without. It leaves the stack alone, and returns to %rcx.
system_call:
        mov %rcx, %r11
        cmp $1, %eax
        je write
        cmp $10, %eax  // mprotect
        je succeed
        cmp $12, %eax
        je brk
        cmp $158, %eax
        je set_thread_pointer
        cmp $231, %eax
        je exit
        mov $-38, %rax  // ENOSYS
        jmp *%r11

write:  xor %ecx, %ecx
1:      cmp %rdx, %rcx
        je 2f
        mov (%rsi, %rcx), %al
        out %al, $0xe9
        inc %rcx
        jmp 1b
2:      mov %rdx, %rax
        jmp *%r11

brk:    lea -HEAP(%rdi), %rax
        cmp $HEAP_END - HEAP, %rax
        ja 1f
        mov %rdi, %rcx  // The C library counts on new memory being zero.
        xchg %rdi, BREAK
        sub %rdi, %rcx
        jb 2f
        xor %eax, %eax
        rep stosb
2:      mov BREAK, %rdi
1:      mov BREAK, %rax
        jmp *%r11

set_thread_pointer:
        mov %rdx, BREAK + 8
        mov $0xc0000100, %ecx
        mov %esi, %eax
        xor %edx, %edx
        wrmsr
        mov BREAK + 8, %rdx
succeed:
        xor %eax, %eax
        jmp *%r11

exit:   ud2  // With no handler, that stops Bochs.

        .balign 8
gdt:    .quad 0, 0x00209b0000000000
gdt_pointer:
        .word 15
        .long ROM + gdt - start
argument1:
        .asciz ARGUMENT1
argument2:
        .asciz ARGUMENT2

        .code16
        .org 0xfff0
        ljmp $ROM >> 4, $0
        .org 0x10000
