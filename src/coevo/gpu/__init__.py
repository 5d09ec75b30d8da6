"""CuPy and CUDA counterparts of the tile kernels. Nothing else imports CuPy."""
