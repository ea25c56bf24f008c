"""Matrix products of bytes, by the processor's own instructions for them. Numba does not find those in a plain loop.

`intrinsics.py` explains how an intrinsic is written. The sums are exact, so every processor gives the same ones.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from euchre_env.engine.jit.intrinsics import call_llvm
from euchre_env.util.types import Array

ROWS, COLUMNS = 4, 16  # of the tile that `multiply_tile` computes


def packed(weights: Array, word: type[np.signedinteger[Any]]) -> Array:
    """Pad an int8 matrix with zeros, and rearrange it for `multiply_tile` as ``(tiles, words, COLUMNS)``.

    A ``word`` is the run of one row's weights that an instruction multiplies at once. It is `np.int64` for an Arm
    processor with the ``i8mm`` extension, and otherwise `np.int32`.
    """
    padding = [(0, -size % step) for size, step in zip(weights.shape, (COLUMNS, np.dtype(word).itemsize), strict=True)]
    words = np.pad(weights, padding).view(word)
    return np.ascontiguousarray(words.reshape(-1, COLUMNS, words.shape[1]).swapaxes(1, 2))


if TYPE_CHECKING:

    def multiply_tile(inputs: Array, weights: Array, tile: int, sums: Array) -> None:
        """Set `COLUMNS` columns of ``sums`` to ``inputs @ matrix.T``, where ``weights`` is the `packed` matrix.

        ``inputs`` are `ROWS` rows of int8 from 0 to 127, the weights are from -127 to 127, and ``sums`` are int32. On
        Arm, the processor must have the ``dotprod`` extension.
        """

else:
    _BYTE, _SHORT, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)

    def _arm(builder: Any, extension: str, instruction: str, *operands: Any) -> Any:
        """Emit an Arm instruction by name, since LLVM does not learn from the host which extensions it has."""
        binding.initialize_native_asmparser()
        kind = ir.FunctionType(operands[0].type, [each.type for each in operands])
        code = f".arch_extension {extension}\n{instruction} $0.4s, $2.16b, $3.16b"
        return builder.asm(kind, code, "=w,0,w,w", operands, side_effect=False)

    def _add_dot_products(builder: Any, target: Any, totals: Any, inputs: Any, weights: Any) -> Any:
        """Emit, for each int32 of three vectors, the total plus the dot product of the other two's four bytes."""
        triple, _, features = target
        if triple.startswith(("aarch64", "arm64")):
            return _arm(builder, "dotprod", "sdot", totals, inputs, weights)
        kind, features = totals.type, set(features.split(","))
        if "+avxvnni" in features or {"+avx512vnni", "+avx512vl"} <= features:
            return call_llvm(builder, "llvm.x86.avx512.vpdpbusd.256", kind, totals, inputs, weights)
        size = 4 * kind.count
        factors = [builder.bitcast(each, ir.VectorType(_BYTE, size)) for each in (inputs, weights)]
        if "+avx2" in features:  # neighbouring products are added in 16 bits, which 2 * 127 * 127 just fits
            pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", ir.VectorType(_SHORT, size // 2), *factors)
            return builder.add(totals, call_llvm(builder, "llvm.x86.avx2.pmadd.wd", kind, pairs, pairs.type(1)))
        products = builder.mul(*(builder.sext(each, ir.VectorType(_INT, size)) for each in factors))
        for byte in range(4):
            totals = builder.add(totals, _pick(builder, products, products, range(byte, size, 4)))
        return totals

    def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
        """Emit a vector of some lanes of two others, which are numbered on from the first into the second."""
        return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))

    def _vector_of(builder: Any, values: list[Any]) -> Any:
        vector = ir.VectorType(values[0].type, len(values))(None)
        for lane, value in enumerate(values):
            vector = builder.insert_element(vector, value, _INT(lane))
        return vector

    @intrinsic
    def multiply_tile(_: Any, inputs: Any, weights: Any, tile: Any, sums: Any) -> Any:
        """Emit a loop along the rows that keeps every running total in a register."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            target, index, word = context.codegen().magic_tuple(), cgutils.intp_t, ir.IntType(weights.dtype.bitwidth)
            left, right, out = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 1, 3))
            vector = ir.VectorType(_INT, 8 if "+avx2" in target[2].split(",") else 4)
            # With `i8mm`, one instruction multiplies two rows by two columns. The others take one row at a time.
            in_pairs = word.width == 64
            rows_at_once, columns_at_once = (2, 2) if in_pairs else (1, vector.count)

            def pointer(array: Any, kind: Any, entries: int, *place: Any) -> Any:
                """Return a pointer to a ``kind`` that covers some entries of an array, from ``place`` on."""
                *outer, start = (index(each) if isinstance(each, int) else each for each in place)
                offset, shape = index(0), cgutils.unpack_tuple(builder, array.shape)
                for at, size in zip((*outer, start), shape, strict=True):
                    if context.enable_boundscheck:
                        last = builder.add(at, index(entries - 1)) if at is start else at
                        cgutils.do_boundscheck(context, builder, last, size)
                    offset = builder.add(builder.mul(offset, size), at)
                return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

            rows, columns = range(0, ROWS, rows_at_once), range(0, COLUMNS, columns_at_once)
            totals = {(i, j): cgutils.alloca_once_value(builder, vector(0)) for i in rows for j in columns}
            with cgutils.for_range(builder, builder.extract_value(right.shape, 1)) as loop:
                start = builder.mul(loop.index, index(size := word.width // 8))
                words = [builder.load(pointer(left, word, size, i, start), align=1) for i in range(ROWS)]
                for (i, j), total in totals.items():
                    values = _vector_of(builder, words[i : i + 2] if in_pairs else [words[i]] * vector.count)
                    factors = builder.load(pointer(right, vector, columns_at_once, args[2], loop.index, j), align=1)
                    operands = (builder.load(total), builder.bitcast(values, vector), factors)
                    if in_pairs:
                        builder.store(_arm(builder, "i8mm", "smmla", *operands), total)
                    else:
                        builder.store(_add_dot_products(builder, target, *operands), total)
            for i in range(ROWS):
                for j in range(0, COLUMNS, vector.count):
                    found, odd = builder.load(totals[i - i % rows_at_once, j]), 2 * (i % 2)
                    if in_pairs:
                        beside = builder.load(totals[i - i % 2, j + 2])
                        found = _pick(builder, found, beside, [odd, odd + 1, odd + 4, odd + 5])
                    column = builder.add(builder.mul(args[2], index(COLUMNS)), index(j))
                    builder.store(found, pointer(out, vector, vector.count, i, column), align=4)

        if any(array.layout != "C" for array in (inputs, weights, sums)):
            return None
        return types.none(inputs, weights, types.intp, sums), generate
