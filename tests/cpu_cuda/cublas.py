"""The one cuBLAS call that coevo makes, on raw column-major memory."""

import ctypes

import numpy as np

CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT = 0, 1, 72, -1


def _matrix(address, element, rows, columns, leading):
    assert leading >= rows
    assert leading % 4 == address % 4 == 0
    memory = (element * (leading * columns)).from_address(address)
    return np.ctypeslib.as_array(memory).reshape(columns, leading).T[:rows]


def gemmEx(
    handle,
    transa,
    transb,
    m,
    n,
    k,
    alpha,
    A,
    Atype,
    lda,
    B,
    Btype,
    ldb,
    beta,
    C,
    Ctype,
    ldc,
    computeType,
    algo,
):
    assert (transa, transb, Atype, Btype, Ctype) == (CUBLAS_OP_T, CUBLAS_OP_N, 3, 3, 10)
    assert computeType == CUBLAS_COMPUTE_32I
    a, b = _matrix(A, ctypes.c_int8, k, m, lda), _matrix(B, ctypes.c_int8, k, n, ldb)
    c = _matrix(C, ctypes.c_int32, m, n, ldc)
    alpha, beta = (ctypes.c_int32.from_address(address).value for address in (alpha, beta))
    c[:] = alpha * (a.T.astype(float) @ b) + beta * c
