"""How the engine is compiled. All that touches LLVM or Numba's private members is here."""
