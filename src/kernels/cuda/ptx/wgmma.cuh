// Hopper's warpgroup matrix multiply-accumulate (wgmma): the four warps of a warpgroup multiply 64
// rows of A by N columns of B, asynchronously.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/ptx/mbarrier.cuh"

namespace ladder::hopper {

constexpr int kWarpgroupSize = 128;
constexpr int kWgmmaM = 64, kWgmmaK = 16, kWgmmaTf32K = 8;  // the shape of one instruction

// Register reallocation: a producer warpgroup releases registers, and the consumers acquire them.
template <int kRegisterCount>
__device__ void decrease_register_limit() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisterCount));
}
template <int kRegisterCount>
__device__ void increase_register_limit() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisterCount));
}

// Describes an operand in the layout that the TMA writes: 128-byte rows, swizzled in groups of 8.
// An operand with longer rows continues in another box, `box_stride_bytes` further on.
__device__ inline uint64_t make_matrix_descriptor(const void* data, uint32_t box_stride_bytes = 0) {
  constexpr uint64_t kRowGroupBytes = 8 * 128, kSwizzle128 = 1;
  return (get_shared_address(data) & 0x3ffff) >> 4 | uint64_t{box_stride_bytes >> 4} << 16 |
         (kRowGroupBytes >> 4) << 32 | kSwizzle128 << 62;
}

// Orders this warpgroup's register accesses before the wgmma instructions that follow.
__device__ inline void fence_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void commit_wgmma_group() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most kMaxPending committed groups are unfinished.
template <int kMaxPending>
__device__ void wait_wgmma_group() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kMaxPending) : "memory");
}

// Keeps the compiler from moving accesses to `registers` above a preceding wait_wgmma_group().
template <int kCount>
__device__ void fence_operand_registers(float (&registers)[kCount]) {
#pragma unroll
  for (float& value : registers) asm volatile("" : "+f"(value)::"memory");
}

// The instruction lists each accumulator register: a thread has N / 2 of them.
// clang-format off
#define SUMS_8(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), \
                  "+f"(sums[i + 4]), "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define SUMS_32(i) SUMS_8(i), SUMS_8(i + 8), SUMS_8(i + 16), SUMS_8(i + 24)
#define SUMS_N64 SUMS_32(0)
#define SUMS_N128 SUMS_N64, SUMS_32(32)
#define SUMS_N192 SUMS_N128, SUMS_32(64)
#define SUMS_N256 SUMS_N192, SUMS_32(96)
#define NAMES_N64 \
  "%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18," \
  "%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34"
#define NAMES_N128 NAMES_N64 "," \
  "%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50," \
  "%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66"
#define NAMES_N192 NAMES_N128 "," \
  "%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82," \
  "%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98"
#define NAMES_N256 NAMES_N192 "," \
  "%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,%114," \
  "%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129,%130"
// The last two operands select K-major A and N-major B, which is how row-major matrices are stored.
#define WGMMA(N, TYPE)                                                                   \
  asm volatile("{ .reg .pred add;\nsetp.ne.b32 add, %2, 0;\n"                            \
               "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE           \
               " {" NAMES_N##N "}, %0, %1, add, 1, 1, 0, 1; }"                           \
               : "+l"(a_descriptor), "+l"(b_descriptor), "+r"(accumulate), SUMS_N##N)
#define WGMMA_OF(TYPE)                             \
  if constexpr (kCount == 32) WGMMA(64, TYPE);     \
  if constexpr (kCount == 64) WGMMA(128, TYPE);    \
  if constexpr (kCount == 96) WGMMA(192, TYPE);    \
  if constexpr (kCount == 128) WGMMA(256, TYPE)
// TF32 operands are both K-major. A is in registers, which are numbered after the accumulators.
#define WGMMA_TF32(N, A)                                                                 \
  asm volatile("{ .reg .pred add;\nsetp.ne.b32 add, %2, 0;\n"                            \
               "wgmma.mma_async.sync.aligned.m64n" #N "k8.f32.tf32.tf32"                 \
               " {" NAMES_N##N "}, {" A "}, %1, add, 1, 1; }"                            \
               : "=l"(unused), "+l"(b_descriptor), "+r"(accumulate), SUMS_N##N           \
               : "r"(get_a_bits(0)), "r"(get_a_bits(1)), "r"(get_a_bits(2)), "r"(get_a_bits(3)))
// clang-format on

// Starts sums = A B, or sums += A B if `accumulate`. Of the 64 x N result, warp w holds rows 16 w
// to 16 w + 15. A lane's sums[4 j + 2 h + i] is row lane / 4 + 8 h, column 8 j + 2 (lane % 4) + i.
template <class T, int kCount>
__device__ void issue_wgmma(float (&sums)[kCount], uint64_t a_descriptor, uint64_t b_descriptor,
                            int accumulate) {
  static_assert(kCount % 32 == 0 && kCount <= 128);
  if constexpr (std::is_same_v<T, __half>) {
    WGMMA_OF("f16");
  } else {
    WGMMA_OF("bf16");
  }
}

// The same for TF32, which is a float32 whose low 13 bits are ignored. A lane's a[2 i + h] is row
// lane / 4 + 8 h of its warp's 16, at k = lane % 4 + 4 i.
template <int kCount>
__device__ void issue_wgmma_tf32(float (&sums)[kCount], const float* a, uint64_t b_descriptor,
                                 int accumulate) {
  static_assert(kCount == 32 || kCount == 64);
  const auto get_a_bits = [=](int i) { return __float_as_uint(a[i]); };
  uint64_t unused;
  if constexpr (kCount == 32) WGMMA_TF32(64, "%35,%36,%37,%38");
  if constexpr (kCount == 64) WGMMA_TF32(128, "%67,%68,%69,%70");
}

}  // namespace ladder::hopper
