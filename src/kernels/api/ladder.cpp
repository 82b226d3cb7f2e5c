// The C interface: it validates the arguments, and turns exceptions into status codes.
// needs: kernels/conv kernels/cuda kernels/entropy kernels/gemm kernels/sort
#include "ladder/ladder.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <new>

#include "kernels/api/context.h"
#include "kernels/support/errors.h"

using namespace ladder;
using namespace ladder::api;

struct ladder_context {
  std::unique_ptr<Context> context;
};

namespace {

// A fixed buffer, so that reporting an error cannot fail.
thread_local char last_error[512];

ladder_status record_error(ladder_status status, const char* function_name, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s: %s", function_name, message);
  return status;
}

ladder_status translate_exceptions(const char* function_name, auto function) {
  try {
    function();
    return LADDER_SUCCESS;
  } catch (const OutOfMemoryError& error) {
    return record_error(LADDER_OUT_OF_MEMORY, function_name, error.what());
  } catch (const std::bad_alloc&) {
    return record_error(LADDER_OUT_OF_MEMORY, function_name, "cannot allocate host memory");
  } catch (const InvalidArgumentError& error) {
    return record_error(LADDER_INVALID_ARGUMENT, function_name, error.what());
  } catch (const UnsupportedCaseError& error) {
    return record_error(LADDER_NOT_SUPPORTED, function_name, error.what());
  } catch (const std::exception& error) {
    return record_error(LADDER_DEVICE_ERROR, function_name, error.what());
  }
}

Context& get_context(ladder_handle handle) {
  validate_not_null("handle", handle);
  return *handle->context;
}

}  // namespace

ladder_status ladder_create_handle(ladder_handle* handle, int device_index) {
  return translate_exceptions(__func__, [&] {
    validate_not_null("handle", static_cast<void*>(handle));
    *handle = nullptr;
    if (device_index < LADDER_DEVICE_CPU) {
      throw InvalidArgumentError(format_text(
          "device_index must be LADDER_DEVICE_CPU or a CUDA device's index, got %d", device_index));
    }
    *handle = new ladder_context{
        device_index == LADDER_DEVICE_CPU ? make_cpu_context() : make_gpu_context(device_index)};
  });
}

void ladder_destroy_handle(ladder_handle handle) { delete handle; }

ladder_status ladder_set_stream(ladder_handle handle, void* cuda_stream) {
  return translate_exceptions(__func__, [&] { get_context(handle).set_stream(cuda_stream); });
}

const char* ladder_get_last_error() { return last_error; }

ladder_status ladder_sgemm(ladder_handle handle, int transpose_a, int transpose_b, int64_t m,
                           int64_t n, int64_t k, float alpha, const float* a, int64_t lda,
                           const float* b, int64_t ldb, float beta, float* c, int64_t ldc) {
  return translate_exceptions(__func__, [&] {
    Context& context = get_context(handle);
    validate_range("transpose_a", transpose_a, 0, 1);
    validate_range("transpose_b", transpose_b, 0, 1);
    validate_extent("m", m);
    validate_extent("n", n);
    validate_extent("k", k);
    validate_range("lda", lda, transpose_a ? m : k, kMaxExtent);
    validate_range("ldb", ldb, transpose_b ? k : n, kMaxExtent);
    validate_range("ldc", ldc, n, kMaxExtent);
    if (m == 0 || n == 0) return;

    // A plan with k = 0 scales C by beta, and reads neither A nor B.
    if (alpha == 0) k = 0;
    const std::array arrays = {
        validate_matrix("a", a, transpose_a ? k : m, transpose_a ? m : k, lda),
        validate_matrix("b", b, transpose_b ? n : k, transpose_b ? k : n, ldb),
        validate_matrix("c", c, m, n, ldc)};
    validate_no_overlap(arrays[2], arrays[0]);
    validate_no_overlap(arrays[2], arrays[1]);
    if (k == 0 && beta == 1) return;
    context.run_kernel(gemm::Shape{.m = int(m),
                                   .n = int(n),
                                   .k = int(k),
                                   .transpose_a = transpose_a == 1,
                                   .transpose_b = transpose_b == 1},
                       gemm::Arguments{a, lda, b, ldb, c, ldc, k == 0 ? 0 : alpha, beta}, arrays);
  });
}

ladder_status ladder_conv2d(ladder_handle handle, const ladder_conv_shape* shape,
                            const float* input, const float* weights, float* output) {
  return translate_exceptions(__func__, [&] {
    Context& context = get_context(handle);
    validate_not_null("shape", shape);
    const auto [batch, channels, height, width, filters, kernel_size, stride, padding] = *shape;
    validate_extent("batch", batch);
    validate_extent("filters", filters);
    // make_shape() accepts no empty output, but the other members must be valid even then.
    const conv::Shape plan_shape = conv::make_shape({.batch = std::max<int64_t>(batch, 1),
                                                     .channels = channels,
                                                     .height = height,
                                                     .width = width,
                                                     .filters = std::max<int64_t>(filters, 1),
                                                     .kernel_size = kernel_size,
                                                     .stride = stride,
                                                     .padding = padding});
    if (batch == 0 || filters == 0) return;

    const std::array arrays = {
        validate_array("input", input, sizeof(float), {batch, channels, height, width}),
        validate_array("weights", weights, sizeof(float),
                       {filters, channels, kernel_size, kernel_size}),
        validate_array("output", output, sizeof(float),
                       {batch, filters, plan_shape.out_height, plan_shape.out_width})};
    validate_no_overlap(arrays[2], arrays[0]);
    validate_no_overlap(arrays[2], arrays[1]);
    context.run_kernel(plan_shape, conv::Arguments{input, weights, output}, arrays);
  });
}

ladder_status ladder_sort_keys(ladder_handle handle, ladder_key_type key_type, const void* input,
                               void* output, int64_t key_count) {
  return translate_exceptions(__func__, [&] {
    constexpr std::array kKeyTypes = {sort::KeyType::kUint32, sort::KeyType::kInt32,
                                      sort::KeyType::kFloat32};
    Context& context = get_context(handle);
    // A C caller can pass any integer, which C++ may not load as the enumeration.
    int key_type_index = 0;
    std::memcpy(&key_type_index, &key_type, sizeof key_type);
    validate_range("key_type", key_type_index, LADDER_UINT32, LADDER_FLOAT32);
    validate_range("key_count", key_count, 0, INT64_MAX);
    if (key_count == 0) return;

    const std::array arrays = {validate_array("input", input, sizeof(uint32_t), {key_count}),
                               validate_array("output", output, sizeof(uint32_t), {key_count})};
    if (input != output) validate_no_overlap(arrays[1], arrays[0]);
    context.run_kernel(sort::Shape{.key_count = key_count, .key_type = kKeyTypes[key_type_index]},
                       sort::Arguments{input, output}, arrays);
  });
}

ladder_status ladder_compute_local_entropy(ladder_handle handle, const void* input, int bit_depth,
                                           int64_t row_count, int64_t column_count, int window_size,
                                           float* output) {
  return translate_exceptions(__func__, [&] {
    Context& context = get_context(handle);
    if (bit_depth != 4 && bit_depth != 8 && bit_depth != 16) {
      throw InvalidArgumentError(format_text("bit_depth must be 4, 8 or 16, got %d", bit_depth));
    }
    validate_extent("row_count", row_count);
    validate_extent("column_count", column_count);
    validate_range("window_size", window_size, 1, entropy::kMaxWindowSize);
    if (row_count == 0 || column_count == 0) return;

    const std::array arrays = {
        validate_array("input", input, bit_depth == 16 ? 2 : 1, {row_count, column_count}),
        validate_array("output", output, sizeof(float), {row_count, column_count})};
    validate_no_overlap(arrays[1], arrays[0]);
    context.run_kernel(entropy::Shape{.rows = int(row_count),
                                      .cols = int(column_count),
                                      .window_size = window_size,
                                      .bit_depth = bit_depth},
                       entropy::Arguments{input, output}, arrays);
  });
}
