// The remaining functions that g++ -fsanitize=thread calls. It replaces the atomic operations of
// host code, such as std::shared_ptr's, by calls to these.

#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define DEFINE_UPDATE(bits, name, builtin)                                                     \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t value) { \
    return builtin(address, value, __ATOMIC_SEQ_CST);                                          \
  }
#define DEFINE_COMPARE_EXCHANGE(bits, name)                                               \
  bool __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t* expected,    \
                                    uint##bits##_t value) {                               \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, \
                                       __ATOMIC_SEQ_CST);                                 \
  }
#define DEFINE_ATOMICS(bits)                                                        \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* address) {        \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                              \
  }                                                                                 \
  void __tsan_atomic##bits##_store(uint##bits##_t* address, uint##bits##_t value) { \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                             \
  }                                                                                 \
  DEFINE_UPDATE(bits, exchange, __atomic_exchange_n)                                \
  DEFINE_UPDATE(bits, fetch_add, __atomic_fetch_add)                                \
  DEFINE_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                \
  DEFINE_UPDATE(bits, fetch_and, __atomic_fetch_and)                                \
  DEFINE_UPDATE(bits, fetch_or, __atomic_fetch_or)                                  \
  DEFINE_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                \
  DEFINE_COMPARE_EXCHANGE(bits, compare_exchange_strong)                            \
  DEFINE_COMPARE_EXCHANGE(bits, compare_exchange_weak)

extern "C" {

DEFINE_ATOMICS(8)
DEFINE_ATOMICS(16)
DEFINE_ATOMICS(32)
DEFINE_ATOMICS(64)
void __tsan_atomic_thread_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence() {}
void __tsan_vptr_update() {}
void __tsan_init() {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
