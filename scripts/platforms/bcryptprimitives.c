/* Rust's standard library takes its random numbers from this library, which Wine 8 lacks. */
int SystemFunction036(void *buffer, unsigned long length);

__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long length) {
  return SystemFunction036(buffer, length);
}
