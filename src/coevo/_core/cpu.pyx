cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS __builtin_cpu_supports
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") \
                        && HAS("avx512vl") && HAS("avx512vpopcntdq"))
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def supported_levels():
    """The CPU levels that this machine can run, slowest first."""
    return ["baseline"] + ["avx2"] * HAS_AVX2 + ["avx512"] * HAS_AVX512
