// For clang-tidy only: clang's CUDA headers lack this intrinsic for the types that we store.
template <class T>
__attribute__((device)) void __stcs(T* address, T value);
