// Traps, stack overflows and exit in the kernels of the cpu device. Signals belong to the
// program, so the device link has an image call these in place of faulting.
#define _GNU_SOURCE
#include "_cgo_export.h"
#include "shim.h"

#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static struct {
  atomic_flag taken;
  uintptr_t pc, stack_bytes;
  // The image that holds pc.
  const char *path;
  uintptr_t base;
} fault = {ATOMIC_FLAG_INIT, .path = ""};

static int find_image(struct dl_phdr_info *object, size_t size, void *unused) {
  if (!shim_object_holds(object, fault.pc))
    return 0;
  fault.path = object->dlpi_name;
  fault.base = object->dlpi_addr;
  return 1;
}

static void *report(void *unused) {
  dl_iterate_phdr(find_image, NULL);
  shim_enter();
  goKernelFault((char *)fault.path, strlen(fault.path), fault.pc - fault.base, fault.stack_bytes);
  return NULL;
}

// Another thread reports, since this one may have no stack left. It stays for a debugger to see.
// A trap has no stack_bytes.
static _Noreturn void fail(void *return_address, uintptr_t stack_bytes) {
  if (!atomic_flag_test_and_set(&fault.taken)) {
    fault.pc = (uintptr_t)return_address - 1;
    fault.stack_bytes = stack_bytes;
    pthread_t reporter;
    if (pthread_create(&reporter, NULL, report, NULL) != 0)
      report(NULL);
  }
  for (;;)
    pause();
}

void __offcc_cpu_trap(void) { fail(__builtin_return_address(0), 0); }

void __offcc_cpu_exit(int status) { shim_end("", status & 0xff); }

void __offcc_cpu_fail(const char *message) { shim_die(message); }

// The type's name follows the pointer that starts its type_info, which precedes the table's functions.
static bool is_standard_class(const char *const *const *table) {
  const char *name = table[-1] ? table[-1][1] : "";
  name += name[0] == 'N';
  return (name[0] == 'S' && name[1] >= 'a' && name[1] <= 'z') || strncmp(name, "9__gnu_cxx", 10) == 0;
}

// A kernel may call into other images and the host's libraries, but the program's own host
// code would see the host's variables. The loader may put the C++ library's tables in the program.
void __offcc_cpu_check_table(void *table, const char *message) {
  if (!is_standard_class(table) && shim_is_host_side(table))
    shim_die(message);
}

// A frame that ends below this needs a closer look. At first all do. Images read it too.
__attribute__((tls_model("initial-exec"))) __thread uintptr_t __offcc_cpu_stack_floor = UINTPTR_MAX;

// What is kept free, for this file and for the small frames that have no probe: an eighth of the stack, within these.
enum { LEAST_MARGIN = 8 << 10, MOST_MARGIN = 64 << 10 };

// The bounds are asked for again each time, since the main thread's follow setrlimit.
__attribute__((visibility("hidden"), used)) void shim_check_stack(uintptr_t frame_bytes, void **top) {
  pthread_attr_t attributes;
  void *bottom = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
  }
  uintptr_t left = (uintptr_t)top - (uintptr_t)bottom;
  // A coroutine's stack has no bounds to be found.
  if (left >= size) {
    __offcc_cpu_stack_floor = 0;
    return;
  }
  uintptr_t margin = size / 8 < LEAST_MARGIN ? LEAST_MARGIN : size / 8 > MOST_MARGIN ? MOST_MARGIN : size / 8;
  if (left < margin || frame_bytes > left - margin)
    fail(*top, size);
  __offcc_cpu_stack_floor = (uintptr_t)bottom + margin;
}

// LLVM calls this before it moves the stack pointer down by rax, and expects every register back.
__asm__(".pushsection .text\n"
        ".globl __offcc_cpu_probe_stack\n"
        ".type __offcc_cpu_probe_stack, @function\n"
        ".p2align 4\n"
        "__offcc_cpu_probe_stack:\n"
        "  .cfi_startproc\n"
        "  endbr64\n"
        "  mov %rcx, -8(%rsp)\n"
        "  mov %rdx, -16(%rsp)\n"
        "  mov __offcc_cpu_stack_floor@gottpoff(%rip), %rcx\n"
        "  mov %rsp, %rdx\n"
        "  sub %rax, %rdx\n"
        "  jb 1f\n"
        "  cmp %fs:(%rcx), %rdx\n"
        "1:mov -8(%rsp), %rcx\n"
        "  mov -16(%rsp), %rdx\n"
        "  jb 2f\n"
        "  ret\n"
        "2:push %rbp\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  .irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "  push %\\r\n"
        "  .endr\n"
        // The state up to AVX-512 takes 2,688 bytes, with a header at 512 that must start as zeros.
        "  sub $2688, %rsp\n"
        "  and $-64, %rsp\n"
        "  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "  movq $0, \\offset(%rsp)\n"
        "  .endr\n"
        "  mov %rax, %rdi\n"
        "  lea 8(%rbp), %rsi\n"
        "  mov $1, %eax\n"
        "  cpuid\n"
        "  bt $27, %ecx\n" // OSXSAVE
        "  jnc 3f\n"
        "  mov $0xe7, %eax\n"
        "  xor %edx, %edx\n"
        "  xsave (%rsp)\n"
        "  call shim_check_stack\n"
        "  mov $0xe7, %eax\n"
        "  xor %edx, %edx\n"
        "  xrstor (%rsp)\n"
        "  jmp 4f\n"
        "3:fxsave (%rsp)\n"
        "  call shim_check_stack\n"
        "  fxrstor (%rsp)\n"
        "4:lea -80(%rbp), %rsp\n"
        "  .irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax, rbp\n"
        "  pop %\\r\n"
        "  .endr\n"
        "  .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size __offcc_cpu_probe_stack, . - __offcc_cpu_probe_stack\n"
        ".popsection\n");
