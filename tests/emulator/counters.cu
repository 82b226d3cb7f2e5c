// Kernels of one warp, whose counters can be computed by hand.

constexpr int kLanes = 32, kWords = 32 * 32;

__global__ void store_consecutive(float* out) { out[threadIdx.x] = 1; }
__global__ void store_shifted(float* out) { out[threadIdx.x + 1] = 1; }
__global__ void store_strided(float* out) { out[8 * threadIdx.x] = 1; }
__global__ void store_vectors(float4* out) { out[threadIdx.x] = make_float4(1, 2, 3, 4); }
__global__ void add_to_one_word(float* out) { atomicAdd(out, 1.0f); }

__global__ void store_from_even_lanes(float* out) {
  if (threadIdx.x % 2 == 0) out[threadIdx.x] = 1;
}

// A different quarter of the lanes is active in each iteration.
__global__ void store_in_divergent_loop(float* out) {
  for (unsigned step = 0; step < 4; ++step) {
    if (threadIdx.x / 8 == step) out[threadIdx.x] = 1;
  }
}

// Half of the lanes leave the inner loop early, and all reconverge for the next row.
__global__ void store_in_nested_loops(float* out) {
  for (unsigned row = 0; row < 2; ++row) {
    for (unsigned i = 0; i <= threadIdx.x / 16; ++i) out[(2 * row + i) * kLanes + threadIdx.x] = 1;
  }
}

template <class T>
__device__ void store_shared(int stride) {
  __shared__ T values[2 * kWords];
  values[stride * threadIdx.x] = T{};
}
__global__ void use_all_banks() { store_shared<float>(1); }
__global__ void use_even_banks() { store_shared<float>(2); }
__global__ void use_one_bank() { store_shared<float>(32); }
__global__ void use_padded_rows() { store_shared<float>(33); }
__global__ void use_one_word() { store_shared<float>(0); }
__global__ void use_consecutive_bytes() { store_shared<char>(1); }
__global__ void use_shared_doubles() { store_shared<double>(1); }
__global__ void use_shared_vectors() { store_shared<float4>(1); }

__global__ void merge_shared_stores() {
  __shared__ float values[4 * kLanes];
  for (int i = 0; i < 4; ++i) values[4 * threadIdx.x + i] = 1;
}

int main() {
  float* out = nullptr;
  cudaMalloc(&out, kWords * sizeof(float));
  cudaMemset(out, 0, kWords * sizeof(float));
  for (const auto kernel : {store_consecutive, store_shifted, store_strided, add_to_one_word,
                            store_from_even_lanes, store_in_divergent_loop, store_in_nested_loops})
    kernel<<<1, kLanes>>>(out);
  store_vectors<<<1, kLanes>>>(reinterpret_cast<float4*>(out));
  for (const auto kernel :
       {use_all_banks, use_even_banks, use_one_bank, use_padded_rows, use_one_word,
        use_consecutive_bytes, use_shared_doubles, use_shared_vectors, merge_shared_stores})
    kernel<<<1, kLanes>>>();
}
