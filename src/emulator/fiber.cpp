#include "fiber.h"

#include <sys/mman.h>

#include <algorithm>

#include "diagnostics.h"
#include "options.h"

// A context is a stack pointer, with the callee-saved registers and the return address above it.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl emulator_switch_context
emulator_switch_context:
  .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
  .endr
  ret
  .popsection
)");
// The last word is the null return address of the entry function, which ends a backtrace.
constexpr int kContextWords = 8, kEntryWord = 6;
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .balign 4
  .macro transfer_registers instruction
    \instruction x19, x20, [sp, 0]
    \instruction x21, x22, [sp, 16]
    \instruction x23, x24, [sp, 32]
    \instruction x25, x26, [sp, 48]
    \instruction x27, x28, [sp, 64]
    \instruction x29, x30, [sp, 80]
    \instruction d8, d9, [sp, 96]
    \instruction d10, d11, [sp, 112]
    \instruction d12, d13, [sp, 128]
    \instruction d14, d15, [sp, 144]
  .endm
  .globl emulator_switch_context
emulator_switch_context:
  sub sp, sp, 160
  transfer_registers stp
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  transfer_registers ldp
  add sp, sp, 160
  mov x16, x30
  mov x30, 0  // the null return address of the entry function, which ends a backtrace
  ret x16
  .popsection
)");
constexpr int kContextWords = 20, kEntryWord = 11;
#else
#error "the emulator supports x86-64 and AArch64"
#endif

namespace emulator {
namespace {

// A GPU allows 512 KiB of local memory for each thread. The odd numbers of pages and of cache lines
// spread the stacks' active frames over the sets of the CPU's TLB and caches.
constexpr size_t kGuardBytes = 64 << 10, kStackBytes = 177 * 4096 + 9 * 64;

char* free_stacks[kMaxBlockThreads];
size_t free_stack_count = 0, created_stack_count = 0;

}  // namespace

char* local_memory = nullptr;
const size_t kLocalMemoryBytes = (kMaxBlockThreads + 1) * kStackBytes;

void map_local_memory() {
  void* memory = mmap(nullptr, kLocalMemoryBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) report_fault("cannot map the threads' stacks", "Check ulimit -v.");
  local_memory = static_cast<char*>(memory);
}

char* acquire_stack() {
  if (free_stack_count > 0) return free_stacks[--free_stack_count];
  char* lowest_address = local_memory + ++created_stack_count * kStackBytes;
  mprotect(lowest_address + -uintptr_t(lowest_address) % kGuardBytes, kGuardBytes, PROT_NONE);
  return lowest_address + kStackBytes;
}

void release_stack(char* stack) { free_stacks[free_stack_count++] = stack; }

void* make_context(char* stack, void (*entry)()) {
  void** context = reinterpret_cast<void**>(stack) - kContextWords;
  std::fill_n(context, kContextWords, nullptr);
  context[kEntryWord] = reinterpret_cast<void*>(entry);
  return static_cast<void*>(context);
}

}  // namespace emulator
