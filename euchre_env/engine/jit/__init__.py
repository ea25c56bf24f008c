"""How the engine is compiled: Numba decorators, the disk cache of machine code, and low-level operations.

All the code that touches LLVM or Numba's private members is in this package.
"""
