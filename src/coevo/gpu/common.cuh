// Comes before every .cu file.

#define EACH(item, count)                                                                \
    for (long long item = (long long)blockIdx.x * blockDim.x + threadIdx.x; item < count; \
         item += (long long)gridDim.x * blockDim.x)
