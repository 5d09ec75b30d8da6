from libc.stdint cimport uintptr_t


cdef inline void* scratch(list owner, Py_ssize_t size) except NULL:
    """Zeroed memory that starts on a cache line and lives as long as `owner`."""
    cdef bytearray block = bytearray(size + 64)
    owner.append(block)
    return <void*>((<uintptr_t><char*>block + 63) & ~<uintptr_t>63)
