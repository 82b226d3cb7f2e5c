// The error check for the versions that call cuBLAS.
#pragma once

#include <cublas_v2.h>

#include <stdexcept>

#include "harness/text.h"

#define CUBLAS_CHECK(call) ::ladder::check_cublas(call, #call)

namespace ladder {

inline void check_cublas(cublasStatus_t status, const char* operation) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(format_text("%s: %s", operation, cublasGetStatusString(status)));
}

}  // namespace ladder
