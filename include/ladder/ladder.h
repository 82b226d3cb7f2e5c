/* Kernel Ladder's tuned kernels, for the CPU and for CUDA GPUs. This header is C99 and C++.
 *
 * Arrays are row-major and in the memory of the handle's device. They need only their element type's
 * alignment. An array with no elements may be NULL. An output must not overlap an input, except
 * where a function allows it. Extents and leading dimensions are at most 2,000,000,000.
 *
 * A CPU call returns when its output is complete. A GPU call is asynchronous on the handle's stream,
 * and can be captured in a CUDA graph. The handle owns the workspace and the cached plans, so a
 * repeated call neither allocates nor synchronizes. One thread may use a handle at a time.
 *
 * No function throws, prints or aborts. A call that returns LADDER_INVALID_ARGUMENT,
 * LADDER_OUT_OF_MEMORY or LADDER_NOT_SUPPORTED leaves the handle usable. */
#ifndef LADDER_LADDER_H
#define LADDER_LADDER_H

#include <stdint.h>

#define LADDER_VERSION_MAJOR 0
#define LADDER_VERSION_MINOR 1
#define LADDER_VERSION_PATCH 0

#ifdef __GNUC__
#define LADDER_API __attribute__((visibility("default")))
#else
#define LADDER_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ladder_context* ladder_handle;

typedef enum {
  LADDER_SUCCESS,
  LADDER_INVALID_ARGUMENT, /* the call was rejected before it wrote any output */
  LADDER_OUT_OF_MEMORY,    /* a plan or the workspace could not be allocated */
  LADDER_NOT_SUPPORTED,    /* there is no GPU, or this build has no code for it */
  LADDER_DEVICE_ERROR      /* a CUDA call failed, possibly because of earlier asynchronous work */
} ladder_status;

typedef enum { LADDER_UINT32, LADDER_INT32, LADDER_FLOAT32 } ladder_key_type;

/* batch and filters may be 0. kernel_size, stride and padding apply to both axes, and are at most
 * 32,767. The kernel must fit in the padded input. */
typedef struct {
  int64_t batch, channels, height, width, filters, kernel_size, stride, padding;
} ladder_conv_shape;

/* The device_index of the OpenMP kernels. Indices from 0 are CUDA devices. */
#define LADDER_DEVICE_CPU (-1)

/* Stores a new handle in *handle, or NULL on failure. A GPU handle starts on the default stream. */
LADDER_API ladder_status ladder_create_handle(ladder_handle* handle, int device_index);

/* Frees the handle and its workspace, once the calls that use the workspace have finished. Graphs
 * that captured its calls must have finished, and must not be launched again. NULL is ignored. */
LADDER_API void ladder_destroy_handle(ladder_handle handle);

/* Selects the cudaStream_t of later calls; NULL is the legacy default stream, and the only value
 * that a CPU handle accepts. Calls that use the workspace stay in order across a change of stream,
 * even if the previous stream has been destroyed. The caller orders launches of captured graphs. */
LADDER_API ladder_status ladder_set_stream(ladder_handle handle, void* cuda_stream);

/* The message of the calling thread's last failed call, or "" if none has failed. It names the
 * parameter and its value, and is overwritten by the thread's next failure. */
LADDER_API const char* ladder_get_last_error(void);

/* C = alpha * op(A) * op(B) + beta * C, where op(A) is m x k, op(B) is k x n and C is m x n.
 *
 * transpose_a is 0 if A is stored as m x k, and 1 if it is stored as k x m; likewise transpose_b.
 * lda, ldb and ldc are the distances between stored rows in elements, and at least the row lengths.
 * As in BLAS, A and B are not read if alpha or k is 0, and C is not read if beta is 0. */
LADDER_API ladder_status ladder_sgemm(ladder_handle handle, int transpose_a, int transpose_b,
                                      int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                                      int64_t lda, const float* b, int64_t ldb, float beta,
                                      float* c, int64_t ldc);

/* 2D cross-correlation with zero padding and no bias, as in deep-learning libraries.
 *
 *   input    batch x channels x height x width (NCHW)
 *   weights  filters x channels x kernel_size x kernel_size (KCRS)
 *   output   batch x filters x output_height x output_width
 *
 * output_height is (height + 2 * padding - kernel_size) / stride + 1; likewise output_width.
 * `shape` is in host memory. The product of an infinite or NaN weight with the padding is either
 * NaN or omitted. */
LADDER_API ladder_status ladder_conv2d(ladder_handle handle, const ladder_conv_shape* shape,
                                       const float* input, const float* weights, float* output);

/* Sorts key_count 32-bit keys into ascending order. Floats are in IEEE 754 total order: negative
 * NaNs first, -0 before +0, and positive NaNs last. input may equal output. */
LADDER_API ladder_status ladder_sort_keys(ladder_handle handle, ladder_key_type key_type,
                                          const void* input, void* output, int64_t key_count);

/* For each pixel, the Shannon entropy in bits of the square window around it, clipped at the borders.
 *
 * bit_depth is 4 or 8 for uint8_t pixels and 16 for uint16_t. With bit_depth 4, the entropy of a
 * window that contains a pixel above 15 is unspecified. window_size is 1 to 255, and the window starts
 * window_size / 2 rows above and columns to the left of its pixel. Both arrays are
 * row_count x column_count. */
LADDER_API ladder_status ladder_compute_local_entropy(ladder_handle handle, const void* input,
                                                      int bit_depth, int64_t row_count,
                                                      int64_t column_count, int window_size,
                                                      float* output);

#ifdef __cplusplus
}
#endif

#endif
