// Fibers: stacks and a context switch. Unlike swapcontext, the switch makes no system call.
#pragma once

#include <cstddef>

namespace emulator {

// One mapping holds a kernel's parameters and then every stack, so that one comparison recognizes
// an access to a thread's local memory.
extern char* local_memory;
extern const size_t kLocalMemoryBytes;
void map_local_memory();

// A stack is identified by its highest address.
char* acquire_stack();
void release_stack(char* stack);

// Returns a context that calls `entry`, which must not return, on the stack.
void* make_context(char* stack, void (*entry)());
void switch_context(void** saved_context, void* next_context) __asm__("emulator_switch_context");

}  // namespace emulator
